/* The listings of kprobes: their counts, where they are, and where they cannot be. */
#include "probe.h"
#include <kernel/init.h>
#include <kernel/symbols.h>

void kprobe_profile_show(struct trace_text *text)
{
	trace_for_each(dynamic, trace_dynamics) {
		unsigned long hits = 0, missed = 0;

		if (dynamic->kind != &kprobe_kind)
			continue;
		trace_for_each(place, probe_event_of(dynamic)->places) {
			hits += trace_load(place->hits);
			missed += trace_load(place->function.missed);
		}
		trace_printf(text, "  %-44s %15lu %15lu\n", dynamic->event.name, hits, missed);
	}
}

void kprobe_list_show(struct trace_text *text)
{
	trace_for_each(dynamic, trace_dynamics) {
		if (dynamic->kind != &kprobe_kind)
			continue;
		trace_for_each(place, probe_event_of(dynamic)->places) {
			const struct code_probe *probe = &place->function;
			struct trace_symbol symbol;

			if (probe->entry && symbol_at(probe->entry, &symbol))
				trace_printf(text, "%016lx  %c  %s+0x%lx  %s  %s%s\n", probe->entry,
					     "kr"[place->at_return], symbol.name,
					     probe->entry - symbol.start, symbol.module ?: "",
					     dynamic->tracepoint.users ? "" : "[DISABLED]",
					     probe->moment == AT_INSTRUCTION ? "" : "[FTRACE]");
		}
	}
}

void kprobe_blacklist_show(struct trace_text *text)
{
	for (u32 i = 0; i < kernel_symbols.count; i++) {
		const struct symbol *symbol = &kernel_symbols.symbols[i];

		if (symbol->size && lies_in(symbol->address, _stext, (size_t)(_etext - _stext)) &&
		    !ftrace_find(symbol->address, NULL))
			trace_printf(text, "0x%016lx-0x%016lx\t%s\n", symbol->address,
				     symbol->address + symbol->size,
				     kernel_symbols.names + symbol->name_offset);
	}
}
