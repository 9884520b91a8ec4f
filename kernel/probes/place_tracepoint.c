/* The places of tracepoint probes and event probes: each listens to a tracepoint. */
#include "probe.h"
#include <kernel/string.h>
#include <trace/filter.h>

static void on_tracepoint(const u64 *arguments, void *data)
{
	struct probe_place *place = data;
	uintptr_t address = (uintptr_t)place->arguments.tracepoint;

	probe_fire(place, &(struct probe_hit){ .place = place,
					       .data = arguments,
					       .stack = (uintptr_t)arguments,
					       .addresses = { address } });
}

static void on_record(const struct trace_binding *tap, const void *record, size_t size)
{
	struct probe_place *place = container_of(tap, struct probe_place, record.tap);

	if (!place->record.filter || trace_filter_match(place->record.filter, record, size))
		probe_fire(place,
			   &(struct probe_hit){ .place = place, .data = record, .size = size });
}

static int locate_tracepoint(struct probe_place *place, struct trace_span *target, char *name,
			     struct trace_error *error)
{
	struct tracepoint *tracepoint = trace_tappable_tracepoint(*target);

	if (!tracepoint)
		return trace_refuse(error, target->at, "No such tracepoint");
	trace_raw_tap_init(&place->arguments, tracepoint, on_tracepoint, place);
	tracepoint->pins++;
	snprintf(name, PROBE_NAME_SIZE, "%s", tracepoint->name);
	return 0;
}

/* SYSTEM.EVENT or SYSTEM/EVENT. An event probe on another could nest without bound. */
static int locate_event(struct probe_place *place, struct trace_span *target, char *name,
			struct trace_error *error)
{
	struct trace_span rest = *target, system = { 0 };
	struct trace_dynamic *dynamic;
	struct trace_event *event;

	if (!trace_take_until(&rest, '/', &system))
		trace_take_until(&rest, '.', &system);
	if (trace_span_empty(system) || trace_span_empty(rest))
		return trace_refuse(error, target->at,
				    "This requires both group and event name to attach");
	event = trace_event_find(system, rest);
	dynamic = trace_dynamic_of(event);
	if (!event || !event->tracepoint || (dynamic && dynamic->leaving))
		return trace_fail(error, ENODEV, target->at, "Attached event does not exist");
	if (dynamic && *dynamic->kind->letters == 'e')
		return trace_refuse(error, target->at, "An event probe cannot attach to another");
	trace_tap_init(&place->record.tap, event, on_record);
	event->tracepoint->pins++;
	if (dynamic)
		dynamic->holds++;
	snprintf(name, PROBE_NAME_SIZE, "%s", event->name);
	return 0;
}

/* The tracepoint that it listens to, if it has one yet; and its probe there. */
static struct tracepoint *tracepoint_of(const struct probe_place *place)
{
	if (place->kind == PROBE_EVENT)
		return place->record.tap.event ? place->record.tap.event->tracepoint : NULL;
	return place->kind == PROBE_TRACEPOINT ? place->arguments.tracepoint : NULL;
}

static struct trace_probe *probe_of(struct probe_place *place)
{
	return place->kind == PROBE_EVENT ? &place->record.tap.probe : &place->arguments.probe;
}

static int start(struct probe_place *place)
{
	int err = tracepoint_start(tracepoint_of(place));

	if (!err)
		tracepoint_attach(tracepoint_of(place), probe_of(place));
	return err;
}

static void stop(struct probe_place *place)
{
	tracepoint_detach(tracepoint_of(place), probe_of(place));
	tracepoint_stop(tracepoint_of(place));
}

static void release(struct probe_place *place)
{
	if (tracepoint_of(place))
		tracepoint_of(place)->pins--;
	if (place->kind == PROBE_EVENT) {
		if (trace_dynamic_of(place->record.tap.event))
			trace_dynamic_of(place->record.tap.event)->holds--;
		trace_filter_free(place->record.filter);
	}
}

const struct place_ops tracepoint_places = { locate_tracepoint, start, stop, release };
const struct place_ops event_places = { locate_event, start, stop, release };
