/* Bindings of events to instances, and enabling them. */
#include "core.h"
#include <trace/enable.h>

int trace_binding_create(struct trace_instance *instance, struct trace_event *event)
{
	struct trace_binding *binding = trace_port_alloc(sizeof(*binding));

	if (!binding)
		return -TRACE_ENOMEM;
	*binding = (struct trace_binding){
		.buffers = instance->buffers,
		.id = event->id,
		.probe = { .function = event->class->probe, .data = binding },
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
			trace_port_free(binding);
			return;
		}
	}
}

struct trace_binding *trace_binding_of(const struct trace_instance *instance,
				       const struct trace_event *event)
{
	struct trace_binding *binding = event->bindings;

	while (binding->instance != instance)
		binding = binding->next;
	return binding;
}

void trace_binding_update(struct trace_binding *binding)
{
	struct trace_pids *const *pids = binding->instance->pids;
	uint32_t detours = 0;

	if ((pids[TRACE_PIDS_ONLY] || pids[TRACE_PIDS_NEVER]) &&
	    !(binding->event->flags & TRACE_EVENT_INTERNAL))
		detours |= TRACE_DETOUR_PIDS;
	trace_publish(binding->detours, detours);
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

static void set_enabled(struct trace_binding *binding, bool on)
{
	if (binding->enabled == on)
		return;
	binding->enabled = on;
	if (on)
		tracepoint_attach(binding->event->tracepoint, &binding->probe);
	else
		tracepoint_detach(binding->event->tracepoint, &binding->probe);
}

int trace_change_finish(struct trace_change *change, int err)
{
	struct trace_binding *binding;

	for (binding = change->first; binding && !err; binding = binding->next_changed) {
		if (binding->wanted)
			err = trace_event_keep_format(binding->event);
	}
	for (binding = change->first; binding; binding = binding->next_changed) {
		binding->changed = false;
		if (!err)
			set_enabled(binding, binding->wanted);
	}
	change->first = NULL;
	tracepoint_apply();
	return err;
}
