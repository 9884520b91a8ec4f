/* What each counted trigger does. A new one is an entry here and one in trigger.c. */
#include "../binding_internal.h"
#include "../buffer_internal.h"
#include "trigger.h"
#include <trace/hist.h>
#include <trace/snapshot.h>
#include <trace/stack.h>

#define COUNTED(trigger_name, late)                                                             \
	{                                                                                       \
		.name = (trigger_name), .command = trace_counted_command,                       \
		.fire = trace_counted_fire, .after_record = (late), .show = trace_counted_show, \
		.destroy = trace_counted_destroy                                                \
	}

#define BEFORE_RECORD false
#define AFTER_RECORD true

static struct trace_instance *instance_of(const struct counted_trigger *counted)
{
	return counted->trigger.binding->instance;
}

static bool recording_differs(const struct counted_trigger *counted, bool on)
{
	return !(trace_load(instance_of(counted)->buffers[0].flags) & TRACE_BUFFER_OFF) != on;
}

static bool set_recording(const struct counted_trigger *counted, bool on)
{
	return trace_set_recording(instance_of(counted), on);
}

const struct counted_type trace_traceon_trigger = {
	.type = COUNTED("traceon", BEFORE_RECORD),
	.opposite = &trace_traceoff_trigger,
	.on = true,
	.is_due = recording_differs,
	.act = set_recording,
};

const struct counted_type trace_traceoff_trigger = {
	.type = COUNTED("traceoff", AFTER_RECORD),
	.opposite = &trace_traceon_trigger,
	.is_due = recording_differs,
	.act = set_recording,
};

static bool snapshot_is_ready(const struct counted_trigger *counted, bool on)
{
	(void)on;
	return trace_acquire(instance_of(counted)->snapshot_ready);
}

static bool take_snapshot(const struct counted_trigger *counted, bool on)
{
	(void)on;
	trace_snapshot_swap(instance_of(counted), TRACE_ALL_CPUS);
	return true;
}

static int hold_snapshot(const struct counted_trigger *counted)
{
	return trace_snapshot_hold(instance_of(counted));
}

static void put_snapshot(const struct counted_trigger *counted)
{
	trace_snapshot_put(instance_of(counted));
}

const struct counted_type trace_snapshot_trigger = {
	.type = COUNTED("snapshot", AFTER_RECORD),
	.is_due = snapshot_is_ready,
	.act = take_snapshot,
	.prepare = hold_snapshot,
	.finish = put_snapshot,
};

static bool record_stack(const struct counted_trigger *counted, bool on)
{
	(void)on;
	trace_record_stack(instance_of(counted));
	return true;
}

const struct counted_type trace_stacktrace_trigger = {
	.type = COUNTED("stacktrace", AFTER_RECORD),
	.act = record_stack,
};

static bool target_differs(const struct counted_trigger *counted, bool on)
{
	return trace_load(counted->target->enabled) != on;
}

static bool set_target(const struct counted_trigger *counted, bool on)
{
	unsigned before = !on;

	return trace_swap(counted->target->enabled, before, on);
}

static int hold_target(const struct counted_trigger *counted)
{
	return trace_event_keep_format(counted->target->event)
		       ?: trace_binding_hold(counted->target);
}

static void put_target(const struct counted_trigger *counted)
{
	trace_binding_put(counted->target);
}

const struct counted_type trace_enable_event_trigger = {
	.type = COUNTED("enable_event", BEFORE_RECORD),
	.opposite = &trace_disable_event_trigger,
	.has_target = true,
	.on = true,
	.is_due = target_differs,
	.act = set_target,
	.prepare = hold_target,
	.finish = put_target,
};

const struct counted_type trace_disable_event_trigger = {
	.type = COUNTED("disable_event", BEFORE_RECORD),
	.opposite = &trace_enable_event_trigger,
	.has_target = true,
	.is_due = target_differs,
	.act = set_target,
	.prepare = hold_target,
	.finish = put_target,
};

#if TRACE_WITH_HISTOGRAMS
static bool set_histograms(const struct counted_trigger *counted, bool on)
{
	trace_hist_pause_all(counted->target, !on);
	return true;
}

const struct counted_type trace_enable_hist_trigger = {
	.type = COUNTED("enable_hist", BEFORE_RECORD),
	.opposite = &trace_disable_hist_trigger,
	.has_target = true,
	.on = true,
	.act = set_histograms,
	.prepare = hold_target,
	.finish = put_target,
};

const struct counted_type trace_disable_hist_trigger = {
	.type = COUNTED("disable_hist", BEFORE_RECORD),
	.opposite = &trace_enable_hist_trigger,
	.has_target = true,
	.act = set_histograms,
	.prepare = hold_target,
	.finish = put_target,
};
#endif
