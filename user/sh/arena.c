#include "arena.h"

#include <lib/memory.h>
#include <stdlib.h>
#include <string.h>

struct allocation {
	struct allocation *next;
	max_align_t data[];
};

struct arena {
	unsigned references;
	struct allocation *allocations;
};

struct arena *arena_create(void)
{
	return arena_get(xzalloc(sizeof(struct arena)));
}

void *arena_alloc(struct arena *arena, size_t size)
{
	struct allocation *allocation = xzalloc(sizeof(*allocation) + size);

	allocation->next = arena->allocations;
	arena->allocations = allocation;
	return allocation->data;
}

char *arena_copy(struct arena *arena, const char *text, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1), text, length);
}

struct arena *arena_get(struct arena *arena)
{
	arena->references++;
	return arena;
}

void arena_put(struct arena *arena)
{
	if (--arena->references)
		return;
	while (arena->allocations) {
		struct allocation *allocation = arena->allocations;

		arena->allocations = allocation->next;
		free(allocation);
	}
	free(arena);
}
