#include "paths.h"

struct path *path_new(const char *name, uint64_t weight, struct path *children)
{
	struct path *path = g_new(struct path, 1);

	*path = (struct path){ .name = name, .weight = weight, .children = children };
	return path;
}

struct path *paths_merge(struct path *into, struct path *from)
{
	if (!into)
		return from;
	for (struct path *next; from; from = next) {
		struct path *same = into;

		next = from->next;
		while (same && same->name != from->name)
			same = same->next;
		if (same) {
			same->weight += from->weight;
			same->children = paths_merge(same->children, from->children);
			g_free(from);
		} else {
			from->next = into;
			into = from;
		}
	}
	return into;
}

void paths_free(struct path *paths)
{
	for (struct path *next; paths; paths = next) {
		next = paths->next;
		paths_free(paths->children);
		g_free(paths);
	}
}
