/*
 * Events that come and go. One that is removed leaves a tombstone: its layout, which keeps its id,
 * since its records may still be in a ring.
 */
#ifndef TRACE_TOMBSTONE_H
#define TRACE_TOMBSTONE_H

#include <trace/instance.h>

/*
 * Registers an event in two steps, so that a request can register several or none. Only preparing
 * can fail, and it does not look at the name. Each prepared event is published or cancelled before
 * the lock is released.
 */
int trace_event_prepare(struct trace_event *event);
void trace_event_publish(struct trace_event *event);
void trace_event_cancel(struct trace_event *event);

/* For a published event whose tracepoint has no probe. Its records still print, as field=value. */
void trace_event_remove(struct trace_event *event);

#endif
