/*
 * Adding an entry takes three steps: claim the log's next place with a finished entry, put that
 * entry in a slot, and advance the count. Only the first decides anything. Whoever loses a place
 * does the other two for the winner, so nobody waits for a CPU that was interrupted.
 *
 * Place N is claimed only by someone who saw a count of N and then did not find the key. So no key
 * is there twice, exactly `size` keys get in, and only a key that will never get in is dropped.
 * Each retry sees a greater count, which bounds them.
 */
#include "table.h"

bool hist_table_init(struct hist_table *table, uint32_t size, uint32_t key_words, uint32_t words)
{
	table->size = size;
	table->key_words = key_words;
	table->slot_mask = 2 * size - 1;
	table->hash_shift = 64;
	for (uint32_t mask = table->slot_mask; mask; mask >>= 1)
		table->hash_shift--;
	table->slots = trace_port_alloc(2 * (size_t)size * sizeof(*table->slots));
	table->log = trace_port_alloc(size * sizeof(*table->log));
	return table->slots && table->log && hist_pool_init(&table->pool, size, words);
}

void hist_table_free(struct hist_table *table)
{
	hist_pool_free(&table->pool);
	trace_port_free(table->log);
	trace_port_free(table->slots);
}

/* Fills an empty place, and returns what is in it then. */
static uint64_t *claim(uint64_t **place, uint64_t *entry)
{
	uint64_t *owner = NULL;

	trace_swap(*place, owner, entry);
	return owner ? owner : entry;
}

/* Any number of CPUs may do this for one entry, however late: they all stop at the same slot. */
static void finish_adding(struct hist_table *table, uint32_t place, uint64_t *entry)
{
	size_t slot = hist_first_slot(table, entry, table->key_words);

	while (claim(&table->slots[slot], entry) != entry)
		slot = (slot + 1) & table->slot_mask;
	trace_swap(table->count, place, place + 1);
}

uint64_t *hist_table_add(struct hist_table *table, const uint64_t *start, size_t words)
{
	uint64_t *entry;
	uint32_t mine = 0;

	for (;;) {
		uint32_t place = trace_acquire(table->count);

		entry = hist_table_find(table, start, table->key_words);
		if (entry || place == table->size)
			break;
		if (!mine) {
			mine = hist_pool_take(&table->pool);
			if (!mine)
				break;
			__builtin_memcpy(hist_pool_item(&table->pool, mine), start,
					 words * sizeof(*start));
		}
		entry = claim(&table->log[place], hist_pool_item(&table->pool, mine));
		finish_adding(table, place, entry);
		if (entry == hist_pool_item(&table->pool, mine))
			return entry;
	}
	if (mine)
		hist_pool_give(&table->pool, mine);
	if (!entry)
		trace_add(table->dropped, 1);
	return entry;
}
