/*
 * trace_port_alloc() and trace_port_free() for a kernel with no heap, out of one array of its own.
 *
 * Below `top`, blocks lie end to end, each a header and then its bytes. The first that fits is
 * taken, and free neighbours are joined on the way to it. The time is linear in the number of
 * blocks, which only control context sees. Context: control.
 */
#ifndef TRACE_ARENA_H
#define TRACE_ARENA_H

#include <trace/base.h>

/* A block's header, and the unit that blocks are measured in. */
struct trace_arena_unit {
	size_t units; /* with this one */
	bool taken;
} __attribute__((__aligned__(_Alignof(max_align_t))));

struct trace_arena {
	struct trace_arena_unit *start, *top, *end;
	size_t peak; /* the least size, in bytes, that would have served so far */
};

/* Defines `name`, an arena of `bytes` bytes. */
#define TRACE_DEFINE_ARENA(name, bytes)                                                         \
	static struct trace_arena_unit name##_units[(bytes) / sizeof(struct trace_arena_unit)]; \
	struct trace_arena name = { name##_units, name##_units,                                 \
				    name##_units + TRACE_COUNT(name##_units), 0 }

/* The first free block of at least `units`, or else `top`, which is lowered as far as it can be. */
static inline struct trace_arena_unit *trace_arena_find(struct trace_arena *arena, size_t units)
{
	struct trace_arena_unit *block;

	for (block = arena->start; block < arena->top; block += block->units) {
		if (block->taken)
			continue;
		while (block + block->units < arena->top && !block[block->units].taken)
			block->units += block[block->units].units;
		if (block + block->units == arena->top)
			arena->top = block;
		if (block == arena->top || block->units >= units)
			break;
	}
	return block;
}

/* Zeroed memory, or NULL. */
static inline void *trace_arena_alloc(struct trace_arena *arena, size_t size)
{
	const size_t unit = sizeof(struct trace_arena_unit);
	size_t units = 1 + size / unit + (size % unit != 0);
	struct trace_arena_unit *block = trace_arena_find(arena, units);

	if (block == arena->top) {
		if (units > (size_t)(arena->end - block))
			return NULL;
		arena->top += units;
		if (arena->peak < (size_t)(arena->top - arena->start) * unit)
			arena->peak = (size_t)(arena->top - arena->start) * unit;
	} else if (block->units > units) {
		block[units] = (struct trace_arena_unit){ block->units - units, false };
	}
	*block = (struct trace_arena_unit){ .units = units, .taken = true };
	return __builtin_memset(block + 1, 0, size);
}

/* Accepts NULL. */
static inline void trace_arena_free(void *memory)
{
	if (memory)
		((struct trace_arena_unit *)memory)[-1].taken = false;
}

#endif
