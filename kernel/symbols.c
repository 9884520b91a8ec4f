/* Look-ups in the symbol table that tools/gen_symbols.py builds into the image. */
#include <kernel/string.h>
#include <kernel/symbols.h>

_Static_assert(sizeof(struct symbol) == 16, "tools/gen_symbols.py writes this layout");

const struct symbol *symbol_at(unsigned long address)
{
	const struct symbol *symbol;
	u32 low = 0, high = symbol_count;

	while (high - low > 1) {
		u32 middle = low + (high - low) / 2;

		if (symbol_table[middle].address <= address)
			low = middle;
		else
			high = middle;
	}
	symbol = &symbol_table[low];
	return address - symbol->address < symbol->size ? symbol : NULL;
}

const struct symbol *symbol_named(const char *name)
{
	for (u32 i = 0; i < symbol_count; i++) {
		if (!strcmp(symbol_name(&symbol_table[i]), name))
			return &symbol_table[i];
	}
	return NULL;
}
