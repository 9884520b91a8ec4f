/* The core's own events, and the steps of registering one. */
#ifndef TRACE_EVENT_INTERNAL_H
#define TRACE_EVENT_INTERNAL_H

#include <trace/instance.h>

extern struct trace_event trace_marker_event, trace_stack_event;

/* For an event or instance: tells it from any that had its address before. */
uint64_t trace_next_serial(void);

/*
 * The steps of registering an event. The first gives it a binding in each instance and an id, which
 * is a tombstone's or the first unused one. Only that can fail. The second lets it be found.
 */
int trace_event_take_id(struct trace_event *event, unsigned id);
void trace_event_link(struct trace_event *event);

void trace_event_unlink(struct trace_event *event);
void trace_event_unbind(struct trace_event *event);

#endif
