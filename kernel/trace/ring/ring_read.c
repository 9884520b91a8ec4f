/*
 * The consuming reader. It reads only its own page, which no writer can reuse, so it needs no
 * copies and no retries. <trace/ring.h> has the invariants.
 */
#include "ring_layout.h"

struct ring_tail ring_tail(const struct ring *ring)
{
	struct ring_tail tail;
	uint64_t sequence;

	/* The page that `commit` is in cannot be reused until commit_sequence has moved on. */
	do {
		sequence = trace_acquire(ring->commit_sequence);
		uint64_t commit = trace_acquire(ring->commit);
		const struct ring_page *page = &ring->pages[position_index(commit)];

		tail.sequence = trace_acquire(page->sequence);
		tail.records = trace_acquire(page->records_before) + position_records(commit);
		tail.offset = position_offset(commit);
	} while (trace_load(ring->commit_sequence) != sequence);
	return tail;
}

TRACE_NOTRACE bool ring_find_page(const struct ring *ring, uint64_t *sequence, uint64_t *slot)
{
	for (;; ++*sequence) {
		uint64_t newest = trace_acquire(ring->commit_sequence);

		if (*sequence > newest)
			return false;
		if (newest - *sequence >= ring->slot_count)
			*sequence = newest - ring->slot_count + 1;
		*slot = trace_acquire(*ring_slot(ring, *sequence));
		if (slot_holds(*slot, *sequence))
			return true;
	}
}

TRACE_NOTRACE uint64_t ring_page_end(const struct ring *ring, uint32_t index)
{
	uint64_t commit = trace_acquire(ring->commit);

	return position_index(commit) == index ? commit : trace_load(ring->pages[index].end);
}

static uint64_t first_number(const struct ring_page *page)
{
	return trace_load(page->records_before) + trace_load(page->dropped_before);
}

void ring_cursor_enter(struct ring_cursor *cursor, const struct ring *ring, uint64_t slot)
{
	uint64_t number = first_number(&ring->pages[slot_index(slot)]);

	cursor->lost += number - cursor->number;
	cursor->number = number;
	cursor->time = trace_load(ring_header(ring, slot_index(slot))->time);
	/* In this order, so that no image of RAM has the old page's offset in the new page. */
	trace_store(cursor->offset, 0);
	trace_publish(cursor->sequence, slot_sequence(slot));
}

void ring_cursor_skip_page(struct ring_cursor *cursor, const struct ring *ring)
{
	const struct ring_page *page = &ring->pages[ring->reader_page];

	cursor->number = first_number(page) + position_records(page->end);
	trace_store(cursor->offset, position_offset(page->end));
}

/* An iterator's page may be overwritten meanwhile, so every length read from it is checked. */
bool ring_cursor_decode(const struct ring_cursor *cursor, const struct ring *ring, uint32_t index,
			struct ring_record *record)
{
	const ring_word *words = (const void *)ring_records(ring, index);
	size_t end = position_offset(ring_page_end(ring, index)) / RING_WORD;
	size_t at = cursor->offset / RING_WORD;
	uint64_t time = cursor->time;

	while (at + 2 <= end) {
		uint32_t header = trace_load(words[at++]);
		size_t count = header & ((1u << RING_TYPE_BITS) - 1);

		if (count >= RING_TYPE_EXTEND) {
			if (count == RING_TYPE_TIME)
				time = time >> RING_TIME_BITS << RING_TIME_BITS;
			time += (uint64_t)trace_load(words[at++]) << RING_DELTA_BITS |
				header >> RING_TYPE_BITS;
			continue;
		}
		if (count == RING_TYPE_LONG)
			count = (size_t)(trace_load(words[at++]) / RING_WORD) - 1;
		if (count > end - at)
			return false;
		*record = (struct ring_record){
			.data = &words[at],
			.size = count * RING_WORD,
			.time = time + (header >> RING_TYPE_BITS),
			.lost = cursor->lost,
			.end = (uint32_t)((at + count) * RING_WORD),
		};
		return true;
	}
	return false;
}

__attribute__((__flatten__)) bool ring_take_page(struct ring *ring)
{
	uint64_t sequence = ring->reader.sequence + 1;
	uint64_t slot;

	do {
		if (!ring_find_page(ring, &sequence, &slot))
			return false;
		offer_to_follower(ring, sequence, true);
		trace_publish(ring->wanted_page, slot_index(slot));
	} while (!slot_swap(ring_slot(ring, sequence), &slot, RING_SLOT_EMPTY | ring->reader_page));
	trace_store(ring->reader_page, slot_index(slot));
	ring_cursor_enter(&ring->reader, ring, slot);
	return true;
}

static __attribute__((__noinline__)) bool peek_onwards(struct ring *ring,
						       struct ring_record *record)
{
	bool finished;

	do {
		/* Check before decoding: a page that is finished only later may gain records. */
		finished = reader_page_is_finished(ring);
		if (ring_cursor_decode(&ring->reader, ring, ring->reader_page, record))
			return true;
	} while (finished && ring_take_page(ring));
	return false;
}

__attribute__((__flatten__)) bool ring_peek(struct ring *ring, struct ring_record *record)
{
	return ring->data && (ring_cursor_decode(&ring->reader, ring, ring->reader_page, record) ||
			      peek_onwards(ring, record));
}

void ring_consume(struct ring *ring, const struct ring_record *record)
{
	ring_cursor_pass(&ring->reader, record);
	ring->read++;
}
