/* The pool's lock-free free list; pool.h describes handles. */
#include "pool.h"

/* A task, an interrupt, an exception and an NMI may each hold an item on one CPU. */
#define HOLDERS_PER_CPU 4

bool hist_pool_init(struct hist_pool *pool, uint32_t kept, uint32_t words)
{
	pool->first = 1;
	pool->count = kept + HOLDERS_PER_CPU * trace_port_cpu_count();
	pool->words = words;
	pool->skips = trace_port_alloc(pool->count * sizeof(*pool->skips));
	pool->items = trace_port_alloc((size_t)pool->count * words * sizeof(*pool->items));
	return pool->skips && pool->items;
}

void hist_pool_free(struct hist_pool *pool)
{
	trace_port_free(pool->skips);
	trace_port_free(pool->items);
}

uint32_t hist_pool_take(struct hist_pool *pool)
{
	for (;;) {
		uint64_t seen = trace_acquire(pool->first);
		uint32_t number = (uint32_t)seen;

		if (number > pool->count)
			return 0;
		if (hist_handle_replace(&pool->first, seen,
					number + 1 + trace_load(pool->skips[number - 1]))) {
			/* A late reader that sees its new words must see the new handle. */
			__atomic_thread_fence(__ATOMIC_RELEASE);
			return number;
		}
	}
}

void hist_pool_give(struct hist_pool *pool, uint32_t number)
{
	uint64_t seen;

	do {
		seen = trace_acquire(pool->first);
		trace_store(pool->skips[number - 1], (uint32_t)seen - number - 1);
	} while (!hist_handle_replace(&pool->first, seen, number));
}

uint64_t hist_pool_read(const struct hist_pool *pool, const uint64_t *handle, uint64_t *copy,
			size_t words)
{
	for (;;) {
		uint64_t seen = trace_acquire(*handle);
		uint32_t number = (uint32_t)seen;

		for (size_t i = 0; i < words; i++)
			copy[i] = number ? trace_load(hist_pool_item(pool, number)[i]) : 0;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (trace_load(*handle) == seen)
			return seen;
	}
}
