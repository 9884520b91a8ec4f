/* /sys/kernel/debug/probes: the probes that register_trace_NAME() has registered, in order. */
#include <kernel/debugfs.h>
#include <trace/image.h>
#include <trace/registration.h>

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

DEBUGFS_ADD(debugfs_root, "probes", .show = probes_show);
