/* Look-ups in the table that tools/gen_symbols.py builds into the image, and in modules' tables. */
#include <kernel/string.h>
#include <kernel/symbols.h>

_Static_assert(sizeof(struct symbol) == 16, "tools/gen_symbols.py writes this layout");

extern const struct symbol symbol_table[];
extern const u32 symbol_count;
extern const char symbol_names[];
extern const char __start___trace_entrances[], __stop___trace_entrances[];

struct symbol_set kernel_symbols = {
	.symbols = symbol_table,
	.names = symbol_names,
	.entrances = (unsigned long)__start___trace_entrances,
	.entrances_end = (unsigned long)__stop___trace_entrances,
};

#define for_each_set(set) \
	for (const struct symbol_set *set = &kernel_symbols; set; set = trace_acquire(set->next))

void symbols_init(void)
{
	kernel_symbols.count = symbol_count;
}

static bool describe(const struct symbol_set *set, const struct symbol *symbol,
		     struct trace_symbol *found)
{
	*found = (struct trace_symbol){ .name = set->names + symbol->name_offset,
					.module = set->module,
					.start = symbol->address,
					.size = symbol->size };
	return true;
}

bool symbol_at(unsigned long address, struct trace_symbol *found)
{
	for_each_set(set) {
		u32 low = 0, high = set->count;

		while (high - low > 1) {
			u32 middle = low + (high - low) / 2;

			if (set->symbols[middle].address <= address)
				low = middle;
			else
				high = middle;
		}
		if (high && address - set->symbols[low].address < set->symbols[low].size)
			return describe(set, &set->symbols[low], found);
	}
	return false;
}

bool symbol_named(const char *name, struct trace_symbol *found)
{
	for_each_set(set) {
		for (u32 i = 0; i < set->count; i++) {
			if (!strcmp(set->names + set->symbols[i].name_offset, name))
				return describe(set, &set->symbols[i], found);
		}
	}
	return false;
}

__notrace bool symbol_is_trace_entrance(unsigned long return_address)
{
	for_each_set(set) {
		if (return_address > set->entrances && return_address <= set->entrances_end)
			return true;
	}
	return false;
}
