/* Tracers: what `current_tracer` chooses. An instance runs one, beside its events. */
#ifndef TRACE_TRACER_H
#define TRACE_TRACER_H

#include <trace/instance.h>
TRACE_BEGIN_C

struct trace_image;
struct trace_reader;

/* Each function is optional. */
struct trace_tracer {
	const char *name;
	int (*prepare)(struct trace_instance *instance); /* gets what `start` needs, or fails */
	void (*start)(struct trace_instance *instance);
	void (*stop)(struct trace_instance *instance);	 /* it records no more on return */
	void (*update)(struct trace_instance *instance); /* an option or a pid list has changed */

	/* It keeps what `trace` shows in the snapshot, which it has to itself. This aims a reader.
	 */
	void (*show_kept)(struct trace_reader *reader);

	/* Its own layout, for the top of `trace` and for every record. */
	void (*header)(struct trace_text *text, const struct trace_instance *instance);
	void (*print)(struct trace_text *text, struct trace_reader *reader, unsigned cpu,
		      const struct ring_record *record);
	struct trace_tracer *next;
};

/* The first of the list, which does nothing. */
extern struct trace_tracer trace_nop_tracer;

void trace_tracer_register(struct trace_tracer *tracer);
const struct trace_tracer *trace_tracer_find(struct trace_span name);

/* A change clears the rings, since a tracer decides how they read. On failure nothing changes. */
int trace_set_tracer(struct trace_instance *instance, const struct trace_tracer *tracer);

/* What the core calls in function/, with TRACE_WITH_FUNCTIONS. */
int ftrace_init(void);
int ftrace_image_add(const struct trace_image *image);
void ftrace_image_remove(const struct trace_image *image);
int ftrace_instance_create(struct trace_instance *instance);
void ftrace_instance_destroy(struct trace_instance *instance);

TRACE_END_C
#endif
