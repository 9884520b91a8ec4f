/* Tracers: what `current_tracer` chooses. An instance runs one, beside its events. */
#ifndef TRACE_TRACER_H
#define TRACE_TRACER_H

#include <trace/instance.h>

/* Each function is optional. */
struct trace_tracer {
	const char *name;
	int (*prepare)(struct trace_instance *instance); /* gets what `start` needs, or fails */
	void (*start)(struct trace_instance *instance);
	void (*stop)(struct trace_instance *instance); /* it records no more on return */
	struct trace_tracer *next;
};

/* The first of the list, which does nothing. */
extern struct trace_tracer trace_nop_tracer;

void trace_tracer_register(struct trace_tracer *tracer);
const struct trace_tracer *trace_tracer_find(struct trace_span name);

/* A change clears the rings, since a tracer decides how they read. On failure nothing changes. */
int trace_set_tracer(struct trace_instance *instance, const struct trace_tracer *tracer);

#endif
