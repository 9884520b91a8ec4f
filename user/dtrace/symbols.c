/* Names for kernel addresses, from /proc/kallsyms, which is read when the first is wanted. */
#include <dtrace/dtrace.h>
#include <inttypes.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <stdlib.h>
#include <string.h>

#define KALLSYMS "/proc/kallsyms"

struct symbol {
	uint64_t address;
	const char *name, *module;
};

static struct symbol *symbols;
static size_t symbol_count;

static int compare_addresses(const void *a, const void *b)
{
	const struct symbol *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

/* A line is "ADDRESS TYPE NAME", and for a module's symbol a tab and "[MODULE]". */
static void add_symbol(char *line)
{
	struct symbol symbol = { .address = strtoull(strsep(&line, " "), NULL, 16) };

	strsep(&line, " ");
	symbol.name = strsep(&line, "\t");
	strsep(&line, "[");
	symbol.module = line ? strsep(&line, "]") : "kernel";
	if (symbol.address && symbol.name)
		symbols[symbol_count++] = symbol;
}

static void read_symbols(void)
{
	struct buffer contents = { 0 };
	size_t lines = 1;
	char *text;

	if (!read_file(KALLSYMS, &contents))
		report(KALLSYMS ": %m");
	text = buffer_take(&contents);
	for (const char *at = text; (at = strchr(at, '\n')); at++)
		lines++;
	symbols = xzalloc(lines * sizeof(*symbols));
	for (char *line; (line = strsep(&text, "\n"));)
		add_symbol(line);
	qsort(symbols, symbol_count, sizeof(*symbols), compare_addresses);
}

char *symbol_name(uint64_t address)
{
	const struct symbol *symbol;
	size_t low = 0;

	if (!symbols)
		read_symbols();
	for (size_t high = symbol_count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return xasprintf("0x%" PRIx64, address);
	symbol = &symbols[low - 1];
	if (symbol->address == address)
		return xasprintf("%s`%s", symbol->module, symbol->name);
	return xasprintf("%s`%s+0x%" PRIx64, symbol->module, symbol->name,
			 address - symbol->address);
}
