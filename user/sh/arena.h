/* The memory of one top-level command. A function defined in it holds a reference. */
#ifndef SH_ARENA_H
#define SH_ARENA_H

#include <stddef.h>

struct arena;

struct arena *arena_create(void);
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t size);
char *arena_copy(struct arena *arena, const char *text, size_t length);
struct arena *arena_get(struct arena *arena);
void arena_put(struct arena *arena);

#endif
