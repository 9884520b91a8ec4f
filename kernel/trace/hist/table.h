/* A hash table that only grows. An entry is an array of words that starts with its key. */
#ifndef HIST_TABLE_H
#define HIST_TABLE_H

#include "pool.h"

#define HIST_HASH_FACTOR 0x9e3779b97f4a7c15u /* 2^64 divided by the golden ratio */

struct hist_table {
	/* Immutable. */
	uint32_t size; /* the most entries; a power of two */
	uint32_t key_words;
	uint32_t slot_mask;
	uint32_t hash_shift;

	/* Atomic. */
	uint64_t **slots; /* twice `size` of them, so a search always ends */
	uint64_t **log;	  /* the entries, oldest first */
	uint32_t count;	  /* how many of the log's are also in the slots */
	uint64_t dropped;
	struct hist_pool pool;
};

/* Context: control. The table starts as zeros, and must be freed even after a failure. */
bool hist_table_init(struct hist_table *table, uint32_t size, uint32_t key_words, uint32_t words);
void hist_table_free(struct hist_table *table);

TRACE_INLINE size_t hist_first_slot(const struct hist_table *table, const uint64_t *key,
				    size_t key_words)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < key_words; i++)
		hash = ((hash << 32 | hash >> 32) ^ key[i]) * HIST_HASH_FACTOR;
	return (size_t)(hash >> table->hash_shift);
}

/* `key_words` is the table's; a caller that knows it gets a search without loops over the key. */
TRACE_INLINE uint64_t *hist_table_find(const struct hist_table *table, const uint64_t *key,
				       size_t key_words)
{
	for (size_t slot = hist_first_slot(table, key, key_words);;
	     slot = (slot + 1) & table->slot_mask) {
		uint64_t *entry = trace_acquire(table->slots[slot]);
		size_t same = 0;

		if (!entry)
			return NULL;
		while (same < key_words && entry[same] == key[same])
			same++;
		if (same == key_words)
			return entry;
	}
}

/*
 * The entry for the key at `start`. A new one begins with `words` from there, and then has zeros.
 * If the table is full, counts a drop and returns NULL. Context: probe.
 */
uint64_t *hist_table_add(struct hist_table *table, const uint64_t *start, size_t words);

#endif
