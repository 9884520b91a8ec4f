/* The steps of the slow path, for the core's own writers and handlers. */
#ifndef TRACE_RECORD_INTERNAL_H
#define TRACE_RECORD_INTERNAL_H

#include <trace/record.h>

/* Allocates each CPU's scratch buffer. */
int trace_record_init(void);

/* Takes scratch space until trace_scratch_pop(), or returns NULL. Context: probe. */
void *trace_scratch_push(size_t size);

/* Copies a finished record, in whole words, into the ring, if it is recording and has room. */
bool trace_record_store(const struct trace_binding *binding, const void *record, size_t size);

/* The general handler: applies pid lists, triggers, the filter and the stack trace option. */
TRACE_HIDDEN trace_handler trace_record_handle;

/* Whether the instance's pid lists let a record through. Context: probe. */
bool trace_pids_allow(const struct trace_binding *binding, const struct trace_entry *entry);

#endif
