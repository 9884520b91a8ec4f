/*
 * A treap: a search tree in which a parent's rank is above its children's. Ranks are as good as
 * random, so it is balanced in whatever order events come.
 */
#include "index.h"

/* By the serial where there is one, so that what a search costs does not depend on the linker. */
static uint32_t rank_of(const struct trace_event *event)
{
	uint32_t seed = (uint32_t)(event->serial ?: (uintptr_t)event);
	uint32_t bits = seed * 0x9e3779b1u; /* 2^32 over the golden ratio */

	return (bits ^ bits >> 16) * 0x9e3779b1u;
}

struct trace_event **trace_index_seek(struct trace_event **link, trace_order *order,
				      const void *key)
{
	for (int side; *link && (side = order(key, *link));)
		link = &(*link)->children[side > 0];
	return link;
}

void trace_index_insert(struct trace_event **link, trace_order *order, const void *key,
			struct trace_event *event)
{
	struct trace_event **ends[2] = { &event->children[0], &event->children[1] };

	while (*link && rank_of(*link) > rank_of(event))
		link = &(*link)->children[order(key, *link) > 0];
	/* What was here is split into those before the event and those after. */
	for (struct trace_event *rest = *link; rest;) {
		bool after = order(key, rest) <= 0;

		*ends[after] = rest;
		ends[after] = &rest->children[!after];
		rest = *ends[after];
	}
	*ends[0] = *ends[1] = NULL;
	*link = event;
}

void trace_index_remove(struct trace_event **link)
{
	struct trace_event *sides[2] = { (*link)->children[0], (*link)->children[1] };

	while (sides[0] && sides[1]) {
		bool after = rank_of(sides[1]) > rank_of(sides[0]);

		*link = sides[after];
		link = &sides[after]->children[!after];
		sides[after] = *link;
	}
	*link = sides[0] ? sides[0] : sides[1];
}
