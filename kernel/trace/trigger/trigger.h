/* Counted triggers, which is all but `hist`: NAME[:SYSTEM:EVENT][:COUNT][ if FILTER]. */
#ifndef TRACE_TRIGGER_COUNTED_H
#define TRACE_TRIGGER_COUNTED_H

#include <trace/instance.h>
#include <trace/trigger.h>

_Static_assert(TRACE_WITH_TRIGGERS, "without triggers, leave out trigger/, hist/ and synth/");

struct counted_trigger {
	struct trace_trigger trigger;
	struct trace_binding *target; /* immutable; the event that it switches, if any */
	bool unlimited;		      /* immutable */
	unsigned long left;	      /* atomic */
};

struct counted_type {
	struct trace_trigger_type type;
	const struct counted_type *opposite; /* an event has one of the two, for each target */
	bool has_target;
	bool on; /* for the two of a pair, which share their functions */

	/*
	 * Whether acting now would change anything; if not, no count is used. NULL means always.
	 * Another CPU may still get there first, and `act` then returns false. Context: probe.
	 */
	bool (*is_due)(const struct counted_trigger *trigger, bool on);
	bool (*act)(const struct counted_trigger *trigger, bool on);

	/* Optional: get, and give back, what `act` needs. */
	int (*prepare)(const struct counted_trigger *trigger);
	void (*finish)(const struct counted_trigger *trigger);
};

int trace_counted_command(const struct trace_trigger_command *command);
void trace_counted_fire(struct trace_trigger *trigger, const struct trace_hit *hit);
void trace_counted_show(struct trace_text *text, const struct trace_trigger *trigger);
void trace_counted_destroy(struct trace_trigger *trigger);

extern const struct counted_type trace_traceon_trigger, trace_traceoff_trigger,
	trace_snapshot_trigger, trace_stacktrace_trigger, trace_enable_event_trigger,
	trace_disable_event_trigger, trace_enable_hist_trigger, trace_disable_hist_trigger;

#endif
