/*
 * Taps: an event's records for a consumer other than the rings, such as perf or BPF. A tap is a
 * probe like any other. Its records are in scratch space, and last until its function returns.
 */
#ifndef TRACE_TAP_H
#define TRACE_TAP_H

#include <trace/instance.h>
TRACE_BEGIN_C

/* The event of that id, if it can be tapped; or NULL. */
struct trace_event *trace_tappable_event(uint64_t id);

/*
 * `tap` belongs to no instance, and is what `take` receives. While it is open, its event cannot be
 * removed. After closing, no CPU is still in `take`.
 */
int trace_tap_open(struct trace_binding *tap, struct trace_event *event, trace_handler *take);
void trace_tap_close(struct trace_binding *tap);

typedef void trace_raw_handler(const uint64_t *arguments, void *data);

/* The same for a tracepoint's arguments. */
struct tracepoint *trace_tappable_tracepoint(struct trace_span name);
int trace_raw_tap_open(struct trace_raw_tap *tap, struct tracepoint *tracepoint,
		       trace_raw_handler *take, void *data);
void trace_raw_tap_close(struct trace_raw_tap *tap);

/* Instead of opening, for one that attaches the tap's probe as part of a larger request. */
void trace_tap_init(struct trace_binding *tap, struct trace_event *event, trace_handler *take);
void trace_raw_tap_init(struct trace_raw_tap *tap, struct tracepoint *tracepoint,
			trace_raw_handler *take, void *data);

/* Opens a tap that was initialised, and perhaps given another probe to run before its event's. */
int trace_tap_attach(struct trace_binding *tap);

TRACE_END_C
#endif
