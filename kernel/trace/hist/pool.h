/*
 * A fixed number of equal items, taken and given back without a lock. Context: any.
 *
 * An item is named by a handle: a word with its number, counted from 1, in the low half. The high
 * half counts the word's changes, so a compare-exchange cannot mistake a reused item for the one
 * that it saw. Such an exchange fails only because someone else's has succeeded.
 */
#ifndef HIST_POOL_H
#define HIST_POOL_H

#include <trace/port.h>

struct hist_pool {
	uint64_t first;	 /* atomic: the handle of the first free item */
	uint32_t count;	 /* immutable */
	uint32_t words;	 /* immutable: of one item */
	uint32_t *skips; /* atomic: from each free item to the next, less 1, so zeros link all */
	uint64_t *items;
};

/* Room for `kept` items, and for those that interrupted and racing CPUs hold. Context: control. */
bool hist_pool_init(struct hist_pool *pool, uint32_t kept, uint32_t words);
void hist_pool_free(struct hist_pool *pool);

/* An item's number, or 0 if there is none. */
uint32_t hist_pool_take(struct hist_pool *pool);
void hist_pool_give(struct hist_pool *pool, uint32_t number);

static inline uint64_t *hist_pool_item(const struct hist_pool *pool, uint32_t number)
{
	return pool->items + (size_t)(number - 1) * pool->words;
}

/* Makes `handle` name another item, unless it has changed since it was `seen`. */
static inline bool hist_handle_replace(uint64_t *handle, uint64_t seen, uint32_t number)
{
	return trace_swap(*handle, seen, ((seen >> 32) + 1) << 32 | number);
}

/*
 * Copies the start of the item that `handle` names, or zeros if it names none, and returns the
 * value of the handle that the copy belongs to.
 */
uint64_t hist_pool_read(const struct hist_pool *pool, const uint64_t *handle, uint64_t *copy,
			size_t words);

#endif
