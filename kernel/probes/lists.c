/* The listings of kprobes: their counts, where they are, and where they cannot be. */
#include "probe.h"
#include <kernel/init.h>
#include <kernel/symbols.h>
#include <kernel/table.h>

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

void kprobe_list_line(struct trace_text *text, uintptr_t address, bool at_return, bool gone,
		      bool disabled)
{
	struct trace_symbol symbol;

	trace_printf(text, "%016lx  %c  ", address, "kr"[at_return]);
	if (!gone && symbol_at(address, &symbol))
		trace_printf(text, "%s+0x%lx  %s  ", symbol.name, address - symbol.start,
			     symbol.module ?: "");
	else
		trace_printf(text, "%016lx [GONE]", address);
	trace_printf(text, "%s%s\n", disabled ? "[DISABLED]" : "",
		     !gone && ftrace_find(address, NULL) ? "[FTRACE]" : "");
}

/* A place whose module has never been loaded has no address, and so no line. */
void kprobe_list_show(struct trace_text *text)
{
	trace_for_each(dynamic, trace_dynamics) {
		if (dynamic->kind != &kprobe_kind)
			continue;
		trace_for_each(place, probe_event_of(dynamic)->places) {
			uintptr_t address = place->function.entry ?: place->in_module.gone_from;

			if (address)
				kprobe_list_line(text, address, place->at_return,
						 !place->function.entry,
						 !dynamic->tracepoint.users);
		}
	}
	table_for_each(lister, kprobe_lister)
		lister->list(text);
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
