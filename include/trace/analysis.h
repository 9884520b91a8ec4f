/* What the rest of the core calls of filters and triggers, if <trace/config.h> has them built. */
#ifndef TRACE_ANALYSIS_H
#define TRACE_ANALYSIS_H

#include <trace/instance.h>
TRACE_BEGIN_C

/* One firing of an event. The record is aligned to 8 bytes. */
struct trace_hit {
	const struct trace_binding *binding;
	const void *record;
	size_t size;
};

/* Context: probe. */
bool trace_filter_match(const struct trace_filter *filter, const void *record, size_t size);

/* Does what trace_record_store() does, with a fast path for small records. Context: probe. */
TRACE_HIDDEN bool trace_filter_store(const struct trace_binding *binding, const void *record,
				     size_t size);

/* Stores the record unless the binding's filter rejects it. Context: probe. */
TRACE_HIDDEN void trace_filter_record(const struct trace_binding *binding, const void *record,
				      size_t size);

/* Frees what a binding that is being destroyed holds of filters. */
void trace_filter_release(struct trace_binding *binding);

/* Context: probe. */
void trace_triggers_fire(const struct trace_hit *hit, bool after_record);

/* The handler of a binding that is held, and has no other reason for the slow path. */
TRACE_HIDDEN trace_handler trace_triggers_record;

/* Whether any fires only once the record is in the ring. */
bool trace_triggers_any_late(const struct trace_binding *binding);

/* Removes all the triggers of an instance that is going. */
void trace_triggers_release(struct trace_instance *instance);

TRACE_END_C
#endif
