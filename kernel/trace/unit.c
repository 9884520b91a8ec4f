#include "core.h"
#include <trace/enable.h>
#include <trace/tracepoint.h>
#include <trace/trigger.h>
#include <trace/unit.h>

struct trace_unit *trace_units;

/* So that the sections, and their bounds, exist in a kernel that has no event yet. */
TRACE_IN_SECTION("__tracepoints") static struct tracepoint no_tracepoints[0];
TRACE_IN_SECTION("__trace_events") static struct trace_definition no_events[0];

struct tracepoint *tracepoint_find(struct trace_span name)
{
	trace_for_each(unit, trace_units) {
		for (struct tracepoint *each = unit->tracepoints; each < unit->tracepoints_end;
		     each++) {
			if (trace_span_is(name, each->name))
				return each;
		}
	}
	return NULL;
}

static int register_internal(struct trace_event *event)
{
	int err = trace_event_register(event);

	return err ? err : trace_event_keep_format(event);
}

int trace_init(struct trace_unit *image)
{
	int err = trace_port_cpu_count() > TRACE_CPU_LIMIT ? -TRACE_ERANGE : trace_record_init();

	trace_units = image;
	for (const struct trace_site *site = image->sites; site < image->sites_end; site++) {
		if (!site->tracepoint->sites)
			site->tracepoint->sites = site;
		site->tracepoint->sites_end = site + 1;
	}
	if (!err)
		err = register_internal(&trace_marker_event);
	if (!err)
		err = register_internal(&trace_stack_event);
	for (struct trace_definition *each = image->events; !err && each < image->events_end;
	     each++) {
		each->event.class = each->class();
		err = trace_event_register(&each->event);
	}
	return err;
}

static int add_event(struct trace_definition *definition)
{
	struct trace_event *event = &definition->event;
	int err;

	event->class = definition->class();
	event->hidden = true;
	event->remains = trace_departed_create(event);
	if (!event->remains)
		return -TRACE_ENOMEM;
	err = trace_event_register(event);
	if (err)
		trace_departed_free(event->remains);
	return err;
}

/* Those before `end`. They have no probes, and their remains are ready, so none can fail. */
static void remove_events(const struct trace_unit *unit, const struct trace_definition *end)
{
	for (struct trace_definition *each = unit->events; each < end; each++)
		trace_event_unregister(&each->event);
}

static struct trace_unit **link_to(const struct trace_unit *unit)
{
	struct trace_unit **link = &trace_units;

	while (*link != unit)
		link = &(*link)->next;
	return link;
}

int trace_unit_add(struct trace_unit *unit, const char **culprit)
{
	for (struct tracepoint *each = unit->tracepoints; each < unit->tracepoints_end; each++) {
		if (tracepoint_find(trace_span_of(each->name))) {
			*culprit = each->name;
			return -TRACE_EEXIST;
		}
	}
	for (struct trace_definition *each = unit->events; each < unit->events_end; each++) {
		int err = add_event(each);

		if (err) {
			*culprit = each->event.name;
			remove_events(unit, each);
			return err;
		}
	}
	unit->hidden = true;
	unit->next = NULL;
	*link_to(NULL) = unit;
	for (struct tracepoint *each = unit->tracepoints; each < unit->tracepoints_end; each++)
		trace_registrations_attach(each);
	trace_sites_added();
	tracepoint_apply();
	return 0;
}

void trace_unit_reveal(struct trace_unit *unit)
{
	for (struct trace_definition *each = unit->events; each < unit->events_end; each++)
		each->event.hidden = false;
	unit->hidden = false;
}

static bool is_needed(const struct trace_event *event)
{
	trace_for_each(binding, event->bindings) {
		if (TRACE_WITH_TRIGGERS && trace_triggers_need(binding))
			return true;
	}
	return false;
}

int trace_unit_retire(struct trace_unit *unit, const char **culprit)
{
	for (struct tracepoint *each = unit->tracepoints; each < unit->tracepoints_end; each++) {
		if (each->pins) {
			*culprit = each->name;
			return -TRACE_EBUSY;
		}
	}
	for (struct trace_definition *each = unit->events; each < unit->events_end; each++) {
		if (is_needed(&each->event)) {
			*culprit = each->event.name;
			return -TRACE_EBUSY;
		}
	}
	for (struct trace_definition *each = unit->events; each < unit->events_end; each++) {
		each->event.hidden = true;
		trace_for_each(binding, each->event.bindings) {
			if (TRACE_WITH_TRIGGERS)
				trace_triggers_remove(binding);
		}
	}
	unit->hidden = true;
	return 0;
}

void trace_unit_remove(struct trace_unit *unit)
{
	struct trace_change change = { 0 };

	/* First, since its sites will not run again and need no patching. */
	*link_to(unit) = unit->next;
	for (struct tracepoint *each = unit->tracepoints; each < unit->tracepoints_end; each++)
		trace_registrations_detach(each);
	for (struct trace_definition *each = unit->events; each < unit->events_end; each++) {
		trace_for_each(binding, each->event.bindings)
			trace_change_add(&change, binding, false);
	}
	trace_change_finish(&change, 0);
	remove_events(unit, unit->events_end);
}
