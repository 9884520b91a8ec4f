/*
 * /sys/kernel/debug/tracepoints: what can be probed by name, with its arguments.
 * /sys/kernel/debug/probes: the probes that register_trace_NAME() has registered, in order.
 */
#include "debugfs.h"
#include <trace/registration.h>
#include <trace/unit.h>

static const char *state_of(const struct trace_registration *registration)
{
	if (registration->tracepoint)
		return "attached";
	return tracepoint_find(trace_span_of(registration->name)) ? "mismatched" : "waiting";
}

static void probes_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	(void)entry;
	trace_for_each(registration, trace_registrations)
		trace_printf(text, "%s %s skipped=%lu %ps\n", registration->name,
			     state_of(registration), trace_load(registration->probe.skipped),
			     (void *)registration->probe.function);
}

const struct debugfs_node debugfs_probes_node = { .show = probes_show };

static void show_tracepoint(struct trace_text *text, const struct tracepoint *tracepoint)
{
	trace_printf(text, "%s %u ", tracepoint->name, tracepoint->argument_count);
	trace_put_until(text, tracepoint->prototype, ';');
	trace_putc(text, '\n');
}

static void tracepoints_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	(void)entry;
	trace_for_each(unit, trace_units) {
		for (const struct tracepoint *each = unit->tracepoints;
		     each < unit->tracepoints_end; each++) {
			if (each->prototype && !unit->hidden)
				show_tracepoint(text, each);
		}
	}
}

const struct debugfs_node debugfs_tracepoints_node = { .show = tracepoints_show };
