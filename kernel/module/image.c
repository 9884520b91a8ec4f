/* Every field of a module's file is untrusted, so no sum is formed before it is bounded. */
#include "image.h"
#include <trace/text.h>

#define REFUSE(image, ...) \
	(trace_snprintf((image)->reason, sizeof((image)->reason), __VA_ARGS__), (image)->reason)

#define TABLE_ALIGNMENT 8
#define TRUNCATED "runs past the end of the file"

static bool fits(uint64_t offset, uint64_t size, uint64_t room)
{
	return offset <= room && size <= room - offset;
}

static uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return (value + alignment - 1) & ~(alignment - 1);
}

static const char *name_of(const struct image *image, const struct elf_section *section)
{
	return image->section_names + section->name;
}

static const char *check_header(const struct elf_header *header, size_t size)
{
	if (size < ELF_MAGIC_SIZE ||
	    __builtin_memcmp(header->magic, ELF_MAGIC, ELF_MAGIC_SIZE) != 0)
		return "not an ELF file";
	if (size < sizeof(*header))
		return "the ELF header " TRUNCATED;
	if (header->class != ELFCLASS64 || header->data != ELFDATA2LSB ||
	    header->machine != EM_X86_64)
		return "not built for x86_64";
	if (header->type != ET_REL)
		return "not a relocatable ELF file";
	if (header->shentsize != sizeof(struct elf_section) || header->shoff % TABLE_ALIGNMENT ||
	    header->shstrndx >= header->shnum)
		return "the section table is malformed";
	if (header->shnum > IMAGE_SECTIONS_MAX)
		return "too many sections";
	if (!fits(header->shoff, header->shnum * sizeof(struct elf_section), size))
		return "the section table " TRUNCATED;
	return NULL;
}

/* Its last byte is a NUL, so any offset in it starts a terminated string. */
static bool holds_strings(const struct image *image, const struct elf_section *section)
{
	return section->type != SHT_NOBITS && section->size &&
	       !image->file[section->offset + section->size - 1];
}

static bool is_table(const struct elf_section *section, size_t entry_size)
{
	return section->entsize == entry_size && !(section->size % entry_size) &&
	       !(section->offset % TABLE_ALIGNMENT);
}

enum image_part image_part_of(const struct elf_section *section)
{
	if (!(section->flags & SHF_ALLOC))
		return IMAGE_PARTS;
	if (section->flags & SHF_EXECINSTR)
		return IMAGE_CODE;
	return section->flags & SHF_WRITE ? IMAGE_VARIABLES : IMAGE_CONSTANTS;
}

static const char *check_loaded_section(struct image *image, const struct elf_section *section)
{
	const char *name = name_of(image, section);

	if ((section->flags & SHF_WRITE) && (section->flags & SHF_EXECINSTR))
		return REFUSE(image, "section %s is both writable and executable", name);
	if (section->flags & SHF_TLS)
		return REFUSE(image, "section %s is thread-local", name);
	if (section->addralign > ELF_PAGE_SIZE || (section->addralign & (section->addralign - 1)))
		return REFUSE(image, "section %s has an impossible alignment", name);
	return NULL;
}

static const char *check_sections(struct image *image, size_t size, unsigned int names_number)
{
	const struct elf_section *names = &image->sections[names_number];
	const char *reason = NULL;

	for (unsigned int i = 0; i < image->section_count; i++) {
		const struct elf_section *section = &image->sections[i];

		if (section->type != SHT_NOBITS && !fits(section->offset, section->size, size))
			return REFUSE(image, "section %u " TRUNCATED, i);
		if (section->name >= names->size)
			return REFUSE(image, "section %u has no name", i);
	}
	if (!holds_strings(image, names) || image->sections[0].flags)
		return "the section table is malformed";
	image->section_names = image->file + names->offset;
	for (unsigned int i = 0; i < image->section_count && !reason; i++) {
		if (image_part_of(&image->sections[i]) != IMAGE_PARTS)
			reason = check_loaded_section(image, &image->sections[i]);
	}
	return reason;
}

static const char *check_symbol(struct image *image, const struct elf_symbol *symbol)
{
	const char *name = image->symbol_names + symbol->name;

	if (symbol->section == SHN_UNDEF || symbol->section == SHN_ABS)
		return NULL;
	if (symbol->section >= image->section_count)
		return REFUSE(image, "symbol %s is in no section", name);
	if (!fits(symbol->value, symbol->size, image->sections[symbol->section].size))
		return REFUSE(image, "symbol %s lies outside its section", name);
	return NULL;
}

static const char *check_symbols(struct image *image)
{
	const struct elf_section *table = NULL, *names;
	const char *reason = NULL;

	for (unsigned int i = 0; i < image->section_count && !table; i++) {
		if (image->sections[i].type == SHT_SYMTAB)
			table = &image->sections[i];
	}
	if (!table)
		return "its symbols have been stripped";
	if (!is_table(table, sizeof(struct elf_symbol)) || table->link >= image->section_count ||
	    !holds_strings(image, &image->sections[table->link]))
		return "the symbol table is malformed";
	names = &image->sections[table->link];
	image->symbols = (const struct elf_symbol *)(image->file + table->offset);
	image->symbol_count = table->size / sizeof(struct elf_symbol);
	image->symbol_names = image->file + names->offset;
	for (size_t i = 0; i < image->symbol_count && !reason; i++) {
		if (image->symbols[i].name >= names->size)
			return REFUSE(image, "symbol %zu has no name", i);
		reason = check_symbol(image, &image->symbols[i]);
	}
	return reason;
}

static const char *lay_out(struct image *image)
{
	uint64_t end = 0;

	for (enum image_part part = 0; part < IMAGE_PARTS; part++) {
		image->part_start[part] = end;
		for (unsigned int i = 0; i < image->section_count; i++) {
			const struct elf_section *section = &image->sections[i];

			if (image_part_of(section) != part)
				continue;
			end = align_up(end, section->addralign ?: 1);
			if (!fits(end, section->size, IMAGE_SIZE_MAX))
				return "too large in memory";
			image->section_start[i] = (uint32_t)end;
			end += section->size;
		}
		end = align_up(end, ELF_PAGE_SIZE);
	}
	image->part_start[IMAGE_PARTS] = end;
	return NULL;
}

const char *image_open(struct image *image, const void *file, size_t size)
{
	const struct elf_header *header = file;
	const char *reason = check_header(header, size);

	if (reason)
		return reason;
	image->file = file;
	image->sections = (const struct elf_section *)(image->file + header->shoff);
	image->section_count = header->shnum;
	return check_sections(image, size, header->shstrndx) ?: check_symbols(image) ?: lay_out(image);
}

unsigned int image_section_named(const struct image *image, const char *name)
{
	for (unsigned int i = 1; i < image->section_count; i++) {
		if (image_part_of(&image->sections[i]) != IMAGE_PARTS &&
		    !trace_strcmp(name_of(image, &image->sections[i]), name))
			return i;
	}
	return 0;
}

const char *image_info(const struct image *image, const char *tag)
{
	unsigned int number = image_section_named(image, ".modinfo");
	const struct elf_section *info = &image->sections[number];
	size_t tag_length = trace_strlen(tag), length;

	if (!number || !holds_strings(image, info))
		return NULL;
	for (size_t at = 0; at < info->size; at += length + 1) {
		const char *entry = image->file + info->offset + at;

		length = trace_strlen(entry);
		if (length > tag_length && entry[tag_length] == '=' &&
		    !__builtin_memcmp(entry, tag, tag_length))
			return entry + tag_length + 1;
	}
	return NULL;
}

bool image_symbol_offset(const struct image *image, const struct elf_symbol *symbol, size_t *offset)
{
	if (symbol->section >= image->section_count ||
	    image_part_of(&image->sections[symbol->section]) == IMAGE_PARTS)
		return false;
	*offset = image->section_start[symbol->section] + symbol->value;
	return true;
}

static const struct relocation_kind {
	uint8_t size; /* 0 if the kind is unknown */
	bool relative, is_signed;
} relocation_kinds[] = {
	[R_X86_64_64] = { 8, false, false },  [R_X86_64_PC32] = { 4, true, true },
	[R_X86_64_PLT32] = { 4, true, true }, [R_X86_64_32] = { 4, false, false },
	[R_X86_64_32S] = { 4, false, true },  [R_X86_64_PC64] = { 8, true, true },
};

struct placing {
	struct image *image;
	char *memory;
	uint64_t base;
	const uint64_t *imports;
};

static bool address_of(const struct placing *placing, uint32_t number, uint64_t *address)
{
	const struct elf_symbol *symbol = &placing->image->symbols[number];
	size_t offset;

	if (symbol->section == SHN_UNDEF)
		*address = placing->imports[number];
	else if (symbol->section == SHN_ABS)
		*address = symbol->value;
	else if (image_symbol_offset(placing->image, symbol, &offset))
		*address = placing->base + offset;
	else
		return false;
	return true;
}

static const char *relocate(const struct placing *placing, unsigned int target,
			    const struct elf_relocation *relocation)
{
	struct image *image = placing->image;
	const struct elf_section *section = &image->sections[target];
	const struct relocation_kind *kind;
	uint64_t place = image->section_start[target] + relocation->offset, value;

	if (relocation->type == R_X86_64_NONE)
		return NULL;
	if (relocation->type >= TRACE_COUNT(relocation_kinds) ||
	    !relocation_kinds[relocation->type].size)
		return REFUSE(image, "unknown relocation type %u in %s", relocation->type,
			      name_of(image, section));
	kind = &relocation_kinds[relocation->type];
	if (!fits(relocation->offset, kind->size, section->size) ||
	    relocation->symbol >= image->symbol_count ||
	    !address_of(placing, relocation->symbol, &value))
		return REFUSE(image, "a relocation in %s is malformed", name_of(image, section));
	value += (uint64_t)relocation->addend - (kind->relative ? placing->base + place : 0);
	if (kind->size == sizeof(uint32_t) &&
	    value != (kind->is_signed ? (uint64_t)(int32_t)value : (uint32_t)value))
		return REFUSE(image, "a relocation in %s cannot reach %s", name_of(image, section),
			      image->symbol_names + image->symbols[relocation->symbol].name);
	__builtin_memcpy(placing->memory + place, &value, kind->size);
	return NULL;
}

static const char *relocate_section(const struct placing *placing, const struct elf_section *table)
{
	struct image *image = placing->image;
	const struct elf_relocation *relocations = (const void *)(image->file + table->offset);
	const char *reason = NULL;

	if (table->info < image->section_count &&
	    image_part_of(&image->sections[table->info]) == IMAGE_PARTS)
		return NULL;
	if (table->type != SHT_RELA || table->info >= image->section_count ||
	    !is_table(table, sizeof(*relocations)))
		return REFUSE(image, "relocation table %s is malformed", name_of(image, table));
	for (size_t i = 0; i < table->size / sizeof(*relocations) && !reason; i++)
		reason = relocate(placing, table->info, &relocations[i]);
	return reason;
}

const char *image_place(struct image *image, char *memory, uint64_t base, const uint64_t *imports)
{
	const struct placing placing = { image, memory, base, imports };
	const char *reason = NULL;

	for (unsigned int i = 0; i < image->section_count; i++) {
		const struct elf_section *section = &image->sections[i];

		if (image_part_of(section) != IMAGE_PARTS && section->type != SHT_NOBITS)
			__builtin_memcpy(memory + image->section_start[i],
					 image->file + section->offset, section->size);
	}
	for (unsigned int i = 0; i < image->section_count && !reason; i++) {
		if (image->sections[i].type == SHT_RELA || image->sections[i].type == SHT_REL)
			reason = relocate_section(&placing, &image->sections[i]);
	}
	return reason;
}
