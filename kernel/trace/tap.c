/* Attaching consumers other than the rings, such as perf and BPF. */
#include <trace/image.h>
#include <trace/instance.h>
#include <trace/tap.h>

static int attach(struct tracepoint *tracepoint, struct trace_probe *probe)
{
	int err = tracepoint_start(tracepoint);

	if (err)
		return err;
	tracepoint->pins++;
	tracepoint_attach(tracepoint, probe);
	tracepoint_apply();
	return 0;
}

static void detach(struct tracepoint *tracepoint, struct trace_probe *probe)
{
	tracepoint_detach(tracepoint, probe);
	tracepoint_stop(tracepoint);
	tracepoint_apply();
	tracepoint->pins--;
}

struct trace_event *trace_tappable_event(uint64_t id)
{
	struct trace_event *event = trace_event_by_id(id);

	return event && event->tracepoint && !event->hidden ? event : NULL;
}

void trace_tap_init(struct trace_binding *tap, struct trace_event *event, trace_handler *take)
{
	*tap = (struct trace_binding){
		.event = event,
		.id = event->id,
		.slow_path = TRACE_SLOW_TAP,
		.handler = take,
		.probe = { .function = event->class->aside ?: event->class->probe, .data = tap },
	};
}

int trace_tap_attach(struct trace_binding *tap)
{
	return attach(tap->event->tracepoint, &tap->probe);
}

int trace_tap_open(struct trace_binding *tap, struct trace_event *event, trace_handler *take)
{
	trace_tap_init(tap, event, take);
	return trace_tap_attach(tap);
}

void trace_tap_close(struct trace_binding *tap)
{
	detach(tap->event->tracepoint, &tap->probe);
}

struct tracepoint *trace_tappable_tracepoint(struct trace_span name)
{
	struct tracepoint *tracepoint = tracepoint_find(name);

	trace_for_each(image, trace_images) {
		if (image->hidden && tracepoint >= image->sections.tracepoints &&
		    tracepoint < image->sections.tracepoints_end)
			return NULL;
	}
	return tracepoint && tracepoint->raw_probe ? tracepoint : NULL;
}

void trace_raw_tap_init(struct trace_raw_tap *tap, struct tracepoint *tracepoint,
			trace_raw_handler *take, void *data)
{
	*tap = (struct trace_raw_tap){
		{ .function = tracepoint->raw_probe, .data = tap }, tracepoint, take, data
	};
}

int trace_raw_tap_open(struct trace_raw_tap *tap, struct tracepoint *tracepoint,
		       trace_raw_handler *take, void *data)
{
	trace_raw_tap_init(tap, tracepoint, take, data);
	return attach(tracepoint, &tap->probe);
}

void trace_raw_tap_close(struct trace_raw_tap *tap)
{
	detach(tap->tracepoint, &tap->probe);
}
