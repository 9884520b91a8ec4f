/*
 * Bindings of events to instances, and enabling them.
 *
 * A binding's probe is attached while it is enabled or held. Triggers hold the event that they
 * watch and the one that they switch, since they cannot patch code from probe context. A held
 * binding always takes the slow path, where `enabled` is tested.
 */
#include "binding_internal.h"
#include "record_internal.h"
#include <trace/analysis.h>
#include <trace/enable.h>
#include <trace/stack.h>
#include <trace/tracer.h>

int trace_binding_create(struct trace_instance *instance, struct trace_event *event)
{
	struct trace_binding *binding = trace_port_alloc(sizeof(*binding));

	if (!binding)
		return -TRACE_ENOMEM;
	*binding = (struct trace_binding){
		.buffers = instance->buffers,
		.id = event->id,
		.enabled = (event->flags & TRACE_EVENT_INTERNAL) != 0,
		.probe = { .function = event->class->probe, .data = binding },
		.aside = { .function = event->class->aside, .data = binding },
		.event = event,
		.instance = instance,
		.next = event->bindings,
	};
	trace_binding_update(binding);
	event->bindings = binding;
	return 0;
}

void trace_binding_destroy(struct trace_instance *instance, struct trace_event *event)
{
	for (struct trace_binding **link = &event->bindings; *link; link = &(*link)->next) {
		struct trace_binding *binding = *link;

		if (binding->instance == instance) {
			*link = binding->next;
			if (TRACE_WITH_FILTERS)
				trace_filter_release(binding);
			trace_port_free(binding);
			return;
		}
	}
}

struct trace_binding *trace_binding_of(const struct trace_instance *instance,
				       const struct trace_event *event)
{
	struct trace_binding *binding = event ? event->bindings : NULL;

	while (binding && binding->instance != instance)
		binding = binding->next;
	return binding;
}

void trace_binding_update(struct trace_binding *binding)
{
	const struct trace_instance *instance = binding->instance;
	uint32_t slow_path = 0;

	if (!(binding->event->flags & TRACE_EVENT_INTERNAL)) {
		if (instance->pids[TRACE_PIDS_ONLY] || instance->pids[TRACE_PIDS_NEVER])
			slow_path |= TRACE_SLOW_PIDS;
		if (instance->options & (1u << TRACE_OPTION_STACKTRACE | trace_sequel.option_mask))
			slow_path |= TRACE_SLOW_STACK;
	}
	if (binding->filter)
		slow_path |= TRACE_SLOW_FILTER;
	if (binding->holds)
		slow_path |= TRACE_SLOW_HELD;
	if (TRACE_WITH_TRIGGERS && trace_triggers_any_late(binding))
		slow_path |= TRACE_SLOW_LATE_TRIGGERS;
	if (TRACE_WITH_FILTERS && slow_path == TRACE_SLOW_FILTER)
		trace_publish(binding->handler, trace_filter_record);
	else if (TRACE_WITH_TRIGGERS && slow_path == TRACE_SLOW_HELD)
		trace_publish(binding->handler, trace_triggers_record);
	else
		trace_publish(binding->handler, trace_record_handle);
	trace_publish(binding->slow_path, slow_path);
	binding->probe.shortcut = slow_path && binding->aside.function ? &binding->aside : NULL;
	if (binding->attached)
		tracepoint_update_single(binding->event->tracepoint);
}

void trace_bindings_update(struct trace_instance *instance)
{
	trace_for_each(event, trace_events)
		trace_binding_update(trace_binding_of(instance, event));
	if (instance->tracer->update)
		instance->tracer->update(instance);
	trace_port_wait_for_probes();
}

static bool needs_start(const struct trace_binding *binding)
{
	return binding->event->tracepoint && !binding->attached;
}

/* To attach, its tracepoint must have been started. */
static void attach_if_needed(struct trace_binding *binding)
{
	struct tracepoint *tracepoint = binding->event->tracepoint;
	bool needed = tracepoint && (trace_load(binding->enabled) || binding->holds);

	if (binding->attached == needed)
		return;
	binding->attached = needed;
	if (needed) {
		tracepoint_attach(tracepoint, &binding->probe);
	} else {
		tracepoint_detach(tracepoint, &binding->probe);
		tracepoint_stop(tracepoint);
	}
}

int trace_binding_hold(struct trace_binding *binding)
{
	int err = needs_start(binding) ? tracepoint_start(binding->event->tracepoint) : 0;

	if (err)
		return err;
	binding->holds++;
	trace_binding_update(binding);
	attach_if_needed(binding);
	tracepoint_apply();
	trace_port_wait_for_probes();
	return 0;
}

/*
 * Clear the slow-path flag only after tracepoint_apply() has waited: a probe that is still running
 * would take the fast path and record an event that is disabled.
 */
void trace_binding_put(struct trace_binding *binding)
{
	binding->holds--;
	attach_if_needed(binding);
	tracepoint_apply();
	trace_binding_update(binding);
}

void trace_change_add(struct trace_change *change, struct trace_binding *binding, bool on)
{
	binding->wanted = on;
	if (!binding->changed) {
		binding->changed = true;
		binding->next_changed = change->first;
		change->first = binding;
	}
}

/* Starts the tracepoints of all that are to be enabled, or of none. */
static int start_all(const struct trace_change *change)
{
	struct trace_binding *binding, *failed = NULL;
	int err = 0;

	for (binding = change->first; binding && !err; binding = binding->next_changed) {
		if (binding->wanted)
			err = trace_event_keep_format(binding->event);
		if (binding->wanted && !err && needs_start(binding))
			err = tracepoint_start(binding->event->tracepoint);
		failed = binding;
	}
	for (binding = change->first; err && binding != failed; binding = binding->next_changed) {
		if (binding->wanted && needs_start(binding))
			tracepoint_stop(binding->event->tracepoint);
	}
	return err;
}

int trace_change_finish(struct trace_change *change, int err)
{
	struct trace_binding *binding;
	bool any_held = false;

	err = err ?: start_all(change);
	for (binding = change->first; binding; binding = binding->next_changed) {
		binding->changed = false;
		if (err)
			continue;
		trace_store(binding->enabled, binding->wanted);
		attach_if_needed(binding);
		any_held |= binding->holds > 0;
	}
	change->first = NULL;
	tracepoint_apply();
	/* A held probe stays attached, so nothing else has waited for it to see the change. */
	if (any_held)
		trace_port_wait_for_probes();
	return err;
}
