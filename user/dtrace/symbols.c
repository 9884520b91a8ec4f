/* Names for addresses, from /proc/kallsyms and programs' files. Each is read when first wanted. */
#include <dtrace/dtrace.h>
#include <elf.h>
#include <inttypes.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <stdlib.h>
#include <string.h>

#define KALLSYMS "/proc/kallsyms"

/* In a program, the address is an offset in the file. A size of 0 reaches to the next symbol. */
struct symbol {
	uint64_t address, size;
	const char *name, *module;
};

struct table {
	const char *path;
	struct buffer file;
	struct symbol *symbols;
	size_t count, capacity;
	struct table *next;
};

struct place {
	const char *module, *function; /* NULL where unknown */
	uint64_t module_start, function_start;
};

static void add_symbol(struct table *table, struct symbol symbol)
{
	if (table->count == table->capacity) {
		table->capacity = 2 * table->capacity + 256;
		table->symbols = xrealloc(table->symbols, table->capacity * sizeof(symbol));
	}
	table->symbols[table->count++] = symbol;
}

/* A line is "ADDRESS TYPE NAME", and for a module's symbol a tab and "[MODULE]". */
static void read_kernel(struct table *table)
{
	char *text = table->file.data;

	for (char *line; (line = strsep(&text, "\n"));) {
		struct symbol symbol = { .address = strtoull(strsep(&line, " "), NULL, 16) };

		strsep(&line, " ");
		symbol.name = strsep(&line, "\t");
		strsep(&line, "[");
		symbol.module = line ? strsep(&line, "]") : "kernel";
		if (symbol.address && symbol.name)
			add_symbol(table, symbol);
	}
}

/* One entry of the table at `offset`, or NULL if the file lacks it. */
static const void *entry_at(const struct buffer *file, uint64_t offset, uint64_t index, size_t size)
{
	if (offset > file->length || (index + 1) * size > file->length - offset)
		return NULL;
	return file->data + offset + index * size;
}

static const Elf64_Shdr *section_at(const struct buffer *file, uint32_t index)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)file->data;

	return index < header->e_shnum ? entry_at(file, header->e_shoff, index, sizeof(Elf64_Shdr))
				       : NULL;
}

/* At the latest, a name ends at the NUL that follows any buffer. */
static void read_section(struct table *table, const Elf64_Shdr *section)
{
	const struct buffer *file = &table->file;
	const Elf64_Shdr *names = section_at(file, section->sh_link);
	const Elf64_Sym *symbol;

	for (uint64_t i = 0; names && i < section->sh_size / sizeof(*symbol) &&
			     (symbol = entry_at(file, section->sh_offset, i, sizeof(*symbol)));
	     i++) {
		const Elf64_Shdr *home = section_at(file, symbol->st_shndx);
		const char *name = entry_at(file, names->sh_offset, symbol->st_name, 1);

		if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx && home && name)
			add_symbol(table, (struct symbol){ symbol->st_value - home->sh_addr +
								   home->sh_offset,
							   symbol->st_size, name, NULL });
	}
}

static void read_program(struct table *table)
{
	const Elf64_Ehdr *header = entry_at(&table->file, 0, 0, sizeof(*header));
	const Elf64_Shdr *section;

	if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != ELFCLASS64)
		return;
	for (uint32_t i = 0; (section = section_at(&table->file, i)); i++) {
		if (section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM)
			read_section(table, section);
	}
}

static int compare_addresses(const void *a, const void *b)
{
	const struct symbol *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

static const struct table *table_of(const char *path, void (*read_symbols)(struct table *table))
{
	static struct table *tables;
	struct table *table;

	for (table = tables; table; table = table->next) {
		if (strcmp(table->path, path) == 0)
			return table;
	}
	table = xzalloc(sizeof(*table));
	table->path = path;
	table->next = tables;
	if (read_file(path, &table->file))
		read_symbols(table);
	if (table->count)
		qsort(table->symbols, table->count, sizeof(*table->symbols), compare_addresses);
	return tables = table;
}

static const struct symbol *find_symbol(const struct table *table, uint64_t address)
{
	const struct symbol *symbol;
	size_t low = 0;

	for (size_t high = table->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (table->symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	symbol = low ? &table->symbols[low - 1] : NULL;
	return symbol && (!symbol->size || address - symbol->address < symbol->size) ? symbol
										     : NULL;
}

static struct place locate_in_kernel(uint64_t address, enum d_detail detail)
{
	const struct table *table = table_of(KALLSYMS, read_kernel);
	const struct symbol *symbol = find_symbol(table, address), *first = table->symbols;

	if (!symbol)
		return (struct place){ NULL, NULL, address, address };
	while (detail == D_TO_MODULE && strcmp(first->module, symbol->module) != 0)
		first++;
	return (struct place){ symbol->module, symbol->name, first->address, symbol->address };
}

static struct place locate(const struct d_space *space, uint64_t address, enum d_detail detail)
{
	struct place place = { NULL, NULL, address, address };
	const struct mapping *mapping;
	const struct symbol *symbol;
	const char *slash;

	if (!space)
		return locate_in_kernel(address, detail);
	mapping = mappings_find(space, address);
	if (!mapping)
		return place;
	slash = strrchr(mapping->path, '/');
	place.module = slash ? slash + 1 : mapping->path;
	place.module_start = mapping->start;
	symbol = find_symbol(table_of(mapping->path, read_program),
			     address - mapping->start + mapping->offset);
	if (symbol) {
		place.function = symbol->name;
		place.function_start = symbol->address - mapping->offset + mapping->start;
	}
	return place;
}

uint64_t symbol_start(const struct d_space *space, uint64_t address, enum d_detail detail)
{
	struct place place = locate(space, address, detail);

	if (detail == D_TO_OFFSET)
		return address;
	return detail == D_TO_MODULE ? place.module_start : place.function_start;
}

char *symbol_name(const struct d_space *space, uint64_t address, enum d_detail detail)
{
	struct place place = locate(space, address, detail);

	if (!place.module)
		return xasprintf("0x%" PRIx64, address);
	if (detail == D_TO_MODULE)
		return xstrdup(place.module);
	if (!place.function)
		return xasprintf("%s`0x%" PRIx64, place.module, address);
	if (detail == D_TO_FUNCTION || place.function_start == address)
		return xasprintf("%s`%s", place.module, place.function);
	return xasprintf("%s`%s+0x%" PRIx64, place.module, place.function,
			 address - place.function_start);
}
