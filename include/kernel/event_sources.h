/* Kinds of probe that perf_event_open(2) can create, and whose BPF programs get registers. */
#ifndef KERNEL_EVENT_SOURCES_H
#define KERNEL_EVENT_SOURCES_H

#include <kernel/node.h>

struct perf_event_attr;
struct trace_event;

/*
 * A probe on a probe event's tracepoint. `cause` is for the probe of the event's class, which
 * writes the record. For an event that a PMU owns, `data` is a struct pt_regs with every member
 * set.
 */
typedef void probe_consumer(void *binding, const void *cause, const void *data);

/* A table. */
struct probe_pmu {
	u32 type; /* of perf_event_attr */

	/* An event with no name or id, for one tap; or an ERR_PTR. Context: task, no trace lock. */
	struct trace_event *(*create)(const struct perf_event_attr *attr);
	void (*destroy)(struct trace_event *event);

	/* Whether an event, with a name or without, is of this kind. Context: the trace lock. */
	bool (*owns)(struct trace_event *event);

	bool in_programs; /* its probes fire in user code */

	/* Optional, under the trace lock: at which function's entry or return it fires, or 0. */
	unsigned long (*function_of)(struct trace_event *event);
};

/* A table, for a layer that changes programs' return addresses. Context: probe. */
struct user_stack_hook {
	unsigned long (*real_caller)(unsigned long address);
	bool (*at_entry)(void); /* whether the task is known to be at the start of a function */
};

/* /sys/bus/event_source/devices, for NODE_ADD(). */
extern const struct node event_source_devices[];

#endif
