/* Paths of calls with their weights, as a forest. A forest is its first tree; NULL is empty. */
#pragma once

#include "text.h"

struct path {
	const char *name; /* interned, and unlike that of any sibling */
	uint64_t weight;  /* its own, without its children's */
	struct path *children, *next;
};

/* These take over the forests that they are given. */
struct path *path_new(const char *name, uint64_t weight, struct path *children);
struct path *paths_merge(struct path *into, struct path *from);
void paths_free(struct path *paths);
