/* Finding a function by its name, and deciding what kind of probe an address can have. */
#include "kprobe.h"
#include <kernel/hash.h>
#include <kernel/slab.h>
#include <kernel/symbols.h>
#include <uapi/errno.h>

#define BUCKETS 1024

/* The kernel's own functions, chained by a hash of their names. A link is 1 plus an index, or 0. */
static struct {
	u32 first[BUCKETS];
	u32 next[];
} * by_name; /* control: made at the first search */

static u32 *bucket_of(struct trace_span name)
{
	u64 hash = FNV_BASIS;

	while (name.at < name.end)
		hash = fnv_add(hash, *name.at++);
	return &by_name->first[hash % BUCKETS];
}

static bool index_names(struct ftrace_table *kernel)
{
	by_name = kzalloc(sizeof(*by_name) + kernel->count * sizeof(*by_name->next));
	for (u32 i = 0; by_name && i < kernel->count; i++) {
		u32 *bucket = bucket_of(trace_span_of(ftrace_name(kernel, &kernel->functions[i])));

		by_name->next[i] = *bucket;
		*bucket = i + 1;
	}
	return by_name;
}

int function_named(struct trace_span name, uintptr_t *entry)
{
	struct trace_span module = { 0 };
	unsigned found = 0;

	trace_take_until(&name, ':', &module);
	if (!by_name && !index_names(ftrace_tables))
		return -ENOMEM;
	trace_for_each(table, ftrace_tables) {
		bool indexed = table == ftrace_tables;

		for (size_t link = indexed ? *bucket_of(name) : table->count; link;
		     link = indexed ? by_name->next[link - 1] : link - 1) {
			struct ftrace_function *function = &table->functions[link - 1];

			if (trace_span_is(name, ftrace_name(table, function)) &&
			    (!module.at ||
			     (table->module && trace_span_is(module, table->module)))) {
				*entry = function->entry;
				found++;
			}
		}
	}
	return found == 1 ? 0 : found ? -EADDRNOTAVAIL : -ENOENT;
}

int code_probe_aim(struct code_probe *probe, uintptr_t address, bool at_return, const char **cause)
{
	struct trace_symbol symbol;
	int err;

	*cause = BAD_ADDRESS;
	if (!symbol_at(address, &symbol))
		return -ENOENT;
	if (!ftrace_find(symbol.start, NULL))
		return -EINVAL;
	if (address != symbol.start) {
		*cause = NOT_AN_ENTRY;
		err = at_return ? -EINVAL : breakpoint_check(symbol.start, address, cause);
		if (err)
			return err;
	}
	probe->entry = address;
	probe->moment = at_return ? AT_RETURN : address == symbol.start ? AT_ENTRY : AT_INSTRUCTION;
	return 0;
}
