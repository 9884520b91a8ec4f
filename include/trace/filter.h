/* Filters: conditions on a record, in Linux's syntax, compiled when they are written. */
#ifndef TRACE_FILTER_H
#define TRACE_FILTER_H

#include <trace/analysis.h>
TRACE_BEGIN_C

#define TRACE_FILTER_TEXT_MAX 4095
#define TRACE_FILTER_DEPTH_MAX 64   /* of brackets */
#define TRACE_FILTER_STRING_MAX 255 /* between quotes */

/* Fails with -TRACE_EINVAL, having filled in all of `error`, or with -TRACE_ENOMEM. */
int trace_filter_compile(const struct trace_event *event, struct trace_span text,
			 struct trace_filter **compiled, struct trace_error *error);

/* No probe may still be using it. Accepts NULL. */
void trace_filter_free(struct trace_filter *filter);

/* As it was written, less the white space at its end. */
const char *trace_filter_text(const struct trace_filter *filter);

/* The `filter` file of an event, and that of a system. */
int trace_filter_set(struct trace_binding *binding, struct trace_span text,
		     struct trace_error *error);
void trace_filter_show(struct trace_text *text, const struct trace_binding *binding);
int trace_system_filter_set(struct trace_instance *instance, const char *system,
			    struct trace_span text, struct trace_error *error);
void trace_system_filter_show(struct trace_text *text, const struct trace_instance *instance,
			      const char *system);

TRACE_END_C
#endif
