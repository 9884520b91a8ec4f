/* The core's own events, and the steps of registering one. */
#ifndef TRACE_EVENT_INTERNAL_H
#define TRACE_EVENT_INTERNAL_H

#include <trace/instance.h>

extern struct trace_event trace_marker_event, trace_stack_event;

/* For an event or instance: tells it from any that had its address before. */
uint64_t trace_next_serial(void);

/*
 * trace_event_register() in steps, for a request that must register several events or none. Only
 * preparing can fail. Each prepared event is published or cancelled before the lock is released.
 */
bool trace_event_name_is_taken(const struct trace_event *event);
int trace_event_prepare(struct trace_event *event);
void trace_event_publish(struct trace_event *event);
void trace_event_cancel(struct trace_event *event);

#endif
