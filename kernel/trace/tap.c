#include "core.h"
#include <trace/tap.h>

struct trace_event *trace_tappable_event(uint64_t id)
{
	struct trace_event *event = id < TRACE_EVENT_LIMIT ? trace_events_by_id[id] : NULL;

	return event && event->tracepoint && !event->hidden ? event : NULL;
}

void trace_tap_open(struct trace_binding *tap, struct trace_event *event, trace_judge *take)
{
	*tap = (struct trace_binding){
		.event = event,
		.id = event->id,
		.detours = TRACE_DETOUR_TAP,
		.judge = take,
		.probe = { .function = event->class->probe, .data = tap },
	};
	event->tracepoint->pins++;
	tracepoint_attach(event->tracepoint, &tap->probe);
	tracepoint_apply();
}

void trace_tap_close(struct trace_binding *tap)
{
	tracepoint_detach(tap->event->tracepoint, &tap->probe);
	tracepoint_apply();
	tap->event->tracepoint->pins--;
}
