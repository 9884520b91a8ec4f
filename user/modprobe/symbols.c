#include <elf.h>
#include <lib/io.h>
#include <modprobe/symbols.h>
#include <string.h>

/* EXPORT_SYMBOL(NAME) defines a symbol of this prefix and NAME. */
#define EXPORT_PREFIX "__ksymtab_"

static bool holds(const struct buffer *file, uint64_t offset, uint64_t size)
{
	return offset <= file->length && size <= file->length - offset;
}

/* Copies one entry of the table at `offset`, if the file has it. */
static bool read_entry(const struct buffer *file, uint64_t offset, uint64_t index, void *entry,
		       size_t size)
{
	if (!holds(file, offset, (index + 1) * size))
		return false;
	memcpy(entry, file->data + offset + index * size, size);
	return true;
}

static bool find_tables(const struct buffer *file, Elf64_Shdr *table, Elf64_Shdr *names)
{
	Elf64_Ehdr header;

	if (!read_entry(file, 0, 0, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	for (unsigned int i = 0; i < header.e_shnum; i++) {
		if (read_entry(file, header.e_shoff, i, table, sizeof(*table)) &&
		    table->sh_type == SHT_SYMTAB)
			return read_entry(file, header.e_shoff, table->sh_link, names,
					  sizeof(*names)) &&
			       holds(file, names->sh_offset, names->sh_size);
	}
	return false;
}

/* A module loads without its weak imports, so they are no reason to load another. */
static void add_symbol(struct module_symbols *symbols, const Elf64_Sym *symbol, const char *name)
{
	if (symbol->st_shndx == SHN_UNDEF) {
		if (ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL)
			strings_add(&symbols->imports, xstrdup(name));
	} else if (starts_with(name, EXPORT_PREFIX)) {
		strings_add(&symbols->exports, xstrdup(name + strlen(EXPORT_PREFIX)));
	}
}

void module_symbols_read(const char *path, struct module_symbols *symbols)
{
	struct buffer file = { 0 };
	Elf64_Shdr table, names;
	Elf64_Sym symbol;

	if (read_file(path, &file) && find_tables(&file, &table, &names)) {
		for (uint64_t i = 0; i < table.sh_size / sizeof(symbol); i++) {
			if (!read_entry(&file, table.sh_offset, i, &symbol, sizeof(symbol)))
				break;
			/* At the latest, a name ends at the NUL that follows any buffer. */
			if (symbol.st_name < names.sh_size)
				add_symbol(symbols, &symbol,
					   file.data + names.sh_offset + symbol.st_name);
		}
	}
	buffer_free(&file);
}
