/* Taking a ring's positions and slots apart; <trace/ring.h> describes them. */
#ifndef TRACE_RING_LAYOUT_H
#define TRACE_RING_LAYOUT_H

#include <trace/ring_read.h>

#define RING_TIME_LENGTH (2 * (size_t)RING_WORD)

_Static_assert(sizeof(struct ring_page_header) == 16, "Linux's page header");
_Static_assert(RING_PAGE_MAX < RING_CLOSED, "an offset fits below the closed bit");
_Static_assert(RING_PAGE_MAX / (2 * RING_WORD) * RING_ONE_RECORD < 1ull << RING_INDEX_SHIFT,
	       "a page of the smallest records can be counted");

static inline uint64_t position_at(uint32_t index)
{
	return (uint64_t)index << RING_INDEX_SHIFT;
}

static inline uint32_t position_index(uint64_t position)
{
	return (uint32_t)((position & ~RING_DROPPED) >> RING_INDEX_SHIFT);
}

static inline uint32_t position_records(uint64_t position)
{
	return (uint32_t)((position & (position_at(1) - 1)) / RING_ONE_RECORD);
}

static inline uint32_t position_offset(uint64_t position)
{
	return (uint32_t)(position & (RING_CLOSED - 1));
}

static inline uint64_t slot_holding(uint64_t sequence, uint32_t index)
{
	return sequence << RING_SEQUENCE_SHIFT | index;
}

static inline uint32_t slot_index(uint64_t slot)
{
	return (uint32_t)(slot & (RING_SLOT_EMPTY - 1));
}

static inline uint64_t slot_sequence(uint64_t slot)
{
	return slot >> RING_SEQUENCE_SHIFT;
}

static inline bool slot_holds(uint64_t slot, uint64_t sequence)
{
	return slot == slot_holding(sequence, slot_index(slot));
}

static inline uint64_t *ring_slot(const struct ring *ring, uint64_t sequence)
{
	return &ring->slots[sequence % ring->slot_count];
}

/* The one step that a writer and the reader race for. A failure reloads *expected. */
static inline bool slot_swap(uint64_t *slot, uint64_t *expected, uint64_t desired)
{
	return trace_swap(*slot, *expected, desired);
}

/* Call after reading a page in its slot: true if no writer has begun to reuse the page. */
static inline bool slot_unchanged(const struct ring *ring, uint64_t slot)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return trace_load(*ring_slot(ring, slot_sequence(slot))) == slot;
}

static inline uint32_t ring_capacity(const struct ring *ring)
{
	return ring->page_size - (uint32_t)sizeof(struct ring_page_header);
}

static inline struct ring_page_header *ring_header(const struct ring *ring, uint32_t index)
{
	return (void *)(ring->data + (size_t)index * ring->page_size);
}

static inline char *ring_records(const struct ring *ring, uint32_t index)
{
	return (char *)(ring_header(ring, index) + 1);
}

/* Call before taking the page numbered `sequence` out of its slot. */
static inline void offer_to_follower(struct ring *ring, uint64_t sequence, bool may_wait)
{
	if (trace_load(ring_follower) && trace_acquire(ring->followed) <= sequence)
		ring_follower(ring, sequence + 1, may_wait);
}

/* What the reader's files share. */

/* Where `commit` stands, by sequence number, so that it stays valid when the page is reused. */
struct ring_tail {
	uint64_t sequence;
	uint64_t records;
	uint32_t offset;
};

struct ring_tail ring_tail(const struct ring *ring);

/* Finds the first committed page from *sequence on that is still in its slot. */
bool ring_find_page(const struct ring *ring, uint64_t *sequence, uint64_t *slot);

/* The last committed position in a page that `commit` has reached. */
uint64_t ring_page_end(const struct ring *ring, uint32_t index);

void ring_cursor_enter(struct ring_cursor *cursor, const struct ring *ring, uint64_t slot);
bool ring_cursor_decode(const struct ring_cursor *cursor, const struct ring *ring, uint32_t index,
			struct ring_record *record);

static inline void ring_cursor_pass(struct ring_cursor *cursor, const struct ring_record *record)
{
	cursor->number++;
	cursor->time = record->time;
	cursor->lost = 0;
	trace_store(cursor->offset, record->end);
}

static inline void ring_set_reader(struct ring *ring, const struct ring_cursor *cursor)
{
	ring->reader.number = cursor->number;
	ring->reader.time = cursor->time;
	ring->reader.lost = cursor->lost;
	trace_store(ring->reader.sequence, cursor->sequence);
	trace_store(ring->reader.offset, cursor->offset);
}

static inline bool reader_page_is_finished(const struct ring *ring)
{
	return trace_acquire(ring->commit_sequence) > ring->reader.sequence;
}

/* Moves to the end of the reader's page, which `commit` must have left. */
void ring_cursor_skip_page(struct ring_cursor *cursor, const struct ring *ring);

/* Swaps the reader's page, which `commit` must have left, for the oldest. */
bool ring_take_page(struct ring *ring);

#endif
