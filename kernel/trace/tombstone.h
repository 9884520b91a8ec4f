/* Tombstones: the layouts of removed events, whose records may still be in a ring. */
#ifndef TRACE_TOMBSTONE_H
#define TRACE_TOMBSTONE_H

#include <trace/instance.h>

struct trace_event *trace_tombstone_create(const struct trace_event *event);
void trace_tombstone_free(struct trace_event *tombstone);

/* An id that is free or that a tombstone can give up, or 0. */
uint16_t trace_choose_id(const struct trace_event *event);

#endif
