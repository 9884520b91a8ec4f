/* A search tree of events, so that n of them take time in proportion to n log n. */
#ifndef TRACE_INDEX_H
#define TRACE_INDEX_H

#include <trace/event.h>

/* As strcmp(): how `key` compares with an event. An event is in at most one index at a time. */
typedef int trace_order(const void *key, const struct trace_event *event);

/* The link to the event that equals `key`, or else a link that holds NULL. */
struct trace_event **trace_index_seek(struct trace_event **link, trace_order *order,
				      const void *key);

/* `key` is the event's own. */
void trace_index_insert(struct trace_event **link, trace_order *order, const void *key,
			struct trace_event *event);
void trace_index_remove(struct trace_event **link);

/* The order of the list of events, with another event as the key: by system, then name. */
TRACE_HIDDEN trace_order trace_order_by_name;

#endif
