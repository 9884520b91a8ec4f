/* A binding: the state of one event in one instance, and the probe that records it there. */
#ifndef TRACE_BINDING_H
#define TRACE_BINDING_H

#include <trace/event.h>
TRACE_BEGIN_C

/* Why a record takes the slow path: it is built in scratch space and given to a handler. */
#define TRACE_SLOW_PIDS 0x01
#define TRACE_SLOW_FILTER 0x02
#define TRACE_SLOW_STACK 0x04
#define TRACE_SLOW_HELD 0x08
#define TRACE_SLOW_LATE_TRIGGERS 0x10
#define TRACE_SLOW_TAP 0x20

struct trace_binding;

/* Takes a finished record on the slow path. Context: probe. */
typedef void trace_handler(const struct trace_binding *binding, const void *record, size_t size);

struct trace_binding {
	/* Immutable. */
	struct trace_buffer *buffers; /* the instance's */
	struct trace_event *event;
	struct trace_instance *instance;
	uint16_t id; /* the event's */

	/* Write: control; read: probe context. */
	uint32_t slow_path; /* TRACE_SLOW_ bits */
	trace_handler *handler;
	struct trace_filter *filter;
	struct trace_trigger *triggers;
	struct trace_probe probe, aside;

	/* Atomic: 0 or 1. Not a bool: triggers swap it, and not every CPU can swap a byte. */
	unsigned enabled;

	/* Control. */
	unsigned holds;		    /* by triggers that watch it or switch it */
	char *filter_refusal;	    /* what the `filter` file shows of the last refusal, or NULL */
	char *system_refusal;	    /* the same for its system's file */
	struct trace_binding *next; /* of the same event */
	bool attached;
	bool changed, wanted; /* it is part of a change, and what `enabled` then becomes */
	struct trace_binding *next_changed;
};

/*
 * NULL for a NULL event, as trace_event_find() gives for a wrong name. Enabling that, setting its
 * filter or triggers and showing its histograms give -TRACE_ENOENT.
 */
struct trace_binding *trace_binding_of(const struct trace_instance *instance,
				       const struct trace_event *event);

TRACE_END_C
#endif
