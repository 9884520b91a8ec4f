/*
 * Giving a ring its memory, and clearing it. No writer is inside the ring meanwhile, though some
 * may be counting what they could not write. Sequence numbers and counts carry on through both, so
 * open iterators stay valid.
 */
#include "ring_layout.h"

size_t ring_memory_size(uint32_t slot_count, uint32_t page_size)
{
	return ((size_t)slot_count + 1) * (page_size + sizeof(struct ring_page)) +
	       slot_count * sizeof(uint64_t);
}

/* The pages come first, so that they are as well aligned as the memory is. */
static void lay_out(struct ring *ring, char *memory, uint32_t slot_count, uint32_t page_size)
{
	ring->data = memory;
	trace_store(ring->slot_count, slot_count);
	ring->page_size = page_size;
	if (!memory)
		return;
	ring->pages = (void *)(memory + ((size_t)slot_count + 1) * page_size);
	ring->slots = (void *)(ring->pages + slot_count + 1);
	for (uint32_t i = 0; i < slot_count; i++)
		ring->slots[i] = RING_SLOT_EMPTY | i;
	ring->reader_page = ring->wanted_page = slot_count;
}

/* The next record opens a page, which then carries the count of those dropped meanwhile. */
static void resume_after(struct ring *ring, uint64_t position)
{
	ring->reserve = position | RING_CLOSED;
	trace_store(ring->commit, ring->reserve);
	ring->last.position = 0;
}

static void discard_all(struct ring *ring, void *memory, uint32_t slot_count, uint32_t page_size)
{
	uint64_t sequence = ring->commit_sequence + 1;
	uint64_t dropped = trace_load(ring->dropped);

	ring->discarded += ring_count(ring).held;

	uint64_t stored = ring->read + ring->overwritten + ring->discarded;

	lay_out(ring, memory, slot_count, page_size);
	if (memory)
		ring->pages[ring->reader_page] = (struct ring_page){
			.sequence = sequence,
			.records_before = stored,
			.dropped_before = dropped,
		};
	ring_set_reader(ring,
			&(struct ring_cursor){ .sequence = sequence, .number = stored + dropped });
	trace_store(ring->commit_sequence, sequence);
	resume_after(ring, position_at(ring->reader_page));
	ring->cleared = ring_count(ring);
}

static void begin_change(struct ring *ring)
{
	if (ring_follower && ring->data)
		ring_follower(ring, RING_FOLLOW_ALL, true);
	trace_store(ring->changing, true);
	trace_barrier();
}

void ring_clear(struct ring *ring)
{
	begin_change(ring);
	discard_all(ring, ring->data, ring->slot_count, ring->page_size);
	trace_publish(ring->changing, false);
}

/* Discards the oldest pages until the rest fit `slot_count` slots and the reader's page. */
static void discard_oldest(struct ring *ring, uint32_t slot_count)
{
	uint64_t oldest = ring->reader.sequence + 1;
	uint64_t slot;

	while (ring_find_page(ring, &oldest, &slot) &&
	       ring->commit_sequence - oldest >= slot_count) {
		uint64_t number = ring->reader.number;

		ring_cursor_skip_page(&ring->reader, ring);
		ring->discarded += ring->reader.number - number;
		ring_take_page(ring);
	}
}

static void copy_page(struct ring *ring, uint32_t index, const struct ring *old, uint32_t old_index)
{
	__builtin_memcpy(ring_header(ring, index), ring_header(old, old_index), ring->page_size);
	ring->pages[index] = old->pages[old_index];
	if (old_index == position_index(old->commit))
		resume_after(ring, old->commit - position_at(old_index) + position_at(index));
}

static void keep_newest(struct ring *ring, void *memory, uint32_t slot_count, uint32_t page_size)
{
	uint64_t slot;

	discard_oldest(ring, slot_count);

	/* Only these fields are copied: refused writers are still updating the counts. */
	const struct ring old = {
		.commit = ring->commit,
		.commit_sequence = ring->commit_sequence,
		.data = ring->data,
		.pages = ring->pages,
		.slots = ring->slots,
		.slot_count = ring->slot_count,
		.page_size = page_size,
		.reader_page = ring->reader_page,
	};

	lay_out(ring, memory, slot_count, page_size);
	copy_page(ring, ring->reader_page, &old, old.reader_page);
	for (uint64_t sequence = ring->reader.sequence + 1; ring_find_page(&old, &sequence, &slot);
	     sequence++) {
		uint32_t index = slot_index(*ring_slot(ring, sequence));

		copy_page(ring, index, &old, slot_index(slot));
		*ring_slot(ring, sequence) = slot_holding(sequence, index);
	}
}

void *ring_move(struct ring *ring, void *memory, uint32_t slot_count, uint32_t page_size)
{
	void *old_memory = ring->data;

	begin_change(ring);
	if (memory && old_memory && page_size == ring->page_size)
		keep_newest(ring, memory, slot_count, page_size);
	else
		discard_all(ring, memory, slot_count, page_size);
	trace_publish(ring->changing, false);
	return old_memory;
}
