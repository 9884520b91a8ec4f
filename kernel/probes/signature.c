/* The parameters of what a place is in, if some layer knows the kernel's types. */
#include "probe.h"
#include <kernel/symbols.h>

/* Types are known by name, so not for a module's function, nor for one that shares its name. */
static const char *function_of(const struct probe_place *place)
{
	struct trace_symbol symbol;
	uintptr_t entry;

	if (!place->function.entry || place->function.moment == AT_INSTRUCTION ||
	    !symbol_at(place->function.entry, &symbol) || symbol.module ||
	    function_named(trace_span_of(symbol.name), &entry))
		return NULL;
	return symbol.name;
}

const struct type_source *place_signature(const struct probe_place *place,
					  struct signature *signature)
{
	bool of_tracepoint = place->kind == PROBE_TRACEPOINT;
	const char *name = NULL;

	table_for_each(source, type_source) {
		if (of_tracepoint)
			name = place->arguments.tracepoint->name;
		else if (place->kind <= PROBE_FPROBE)
			name = function_of(place);
		if (name && !source->signature(name, of_tracepoint, signature))
			return source;
	}
	return NULL;
}
