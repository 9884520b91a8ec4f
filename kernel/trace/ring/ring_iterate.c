/*
 * Reading without consuming. An iterator reads pages in their slots, where a writer may overwrite
 * them at any time. As with a sequence lock, it trusts what it has read only if the slot is
 * unchanged afterwards. Its loads are atomic, but an event's fields are stored plainly, so it
 * relies on that race giving no worse than a wrong value.
 */
#include "ring_layout.h"

static bool is_before(const struct ring_cursor *cursor, uint64_t sequence, uint32_t offset)
{
	return cursor->sequence < sequence ||
	       (cursor->sequence == sequence && cursor->offset < offset);
}

/* Moves to the start of the first page from `sequence` on that is still held. */
static bool enter_page(struct ring_iterator *iterator, uint64_t sequence)
{
	struct ring_cursor cursor;
	uint64_t slot;

	do {
		if (!ring_find_page(iterator->ring, &sequence, &slot))
			return false;
		cursor = iterator->cursor;
		ring_cursor_enter(&cursor, iterator->ring, slot);
	} while (!slot_unchanged(iterator->ring, slot));
	iterator->cursor = cursor;
	return true;
}

void ring_iterator_open(struct ring_iterator *iterator, const struct ring *ring, uint64_t pages)
{
	*iterator = (struct ring_iterator){ .ring = ring, .cursor = ring->reader };
	if (!ring->data)
		return;

	struct ring_tail tail = ring_tail(ring);

	iterator->last_sequence = tail.sequence;
	iterator->last_offset = tail.offset;
	if (tail.sequence - ring->reader.sequence >= pages)
		enter_page(iterator, tail.sequence - pages + 1);
}

static void copy_record(ring_word *copy, const struct ring_record *record, size_t room)
{
	const ring_word *words = record->data;

	for (size_t i = 0; i < (record->size < room ? record->size : room) / RING_WORD; i++)
		copy[i] = trace_load(words[i]);
}

/* Returns false at the end of the cursor's page, or if that has been overwritten. */
static bool read_record(const struct ring_iterator *iterator, struct ring_record *record,
			void *copy, size_t room)
{
	const struct ring *ring = iterator->ring;
	uint64_t sequence = iterator->cursor.sequence;
	bool safe = sequence == ring->reader.sequence;
	uint64_t slot = safe ? slot_holding(sequence, ring->reader_page)
			     : trace_acquire(*ring_slot(ring, sequence));

	if (!slot_holds(slot, sequence) ||
	    !ring_cursor_decode(&iterator->cursor, ring, slot_index(slot), record))
		return false;
	if (copy)
		copy_record(copy, record, room);
	record->data = copy;
	return safe || slot_unchanged(ring, slot);
}

bool ring_iterator_peek(struct ring_iterator *iterator, struct ring_record *record, void *copy,
			size_t room)
{
	const struct ring_cursor *reader = &iterator->ring->reader;

	if (!iterator->ring->data)
		return false;
	/* What has been consumed or cleared since is gone, but was not lost. */
	if (is_before(&iterator->cursor, reader->sequence, reader->offset))
		iterator->cursor = *reader;
	while (is_before(&iterator->cursor, iterator->last_sequence, iterator->last_offset)) {
		if (read_record(iterator, record, copy, room))
			return true;
		if (!enter_page(iterator, iterator->cursor.sequence + 1))
			break;
	}
	return false;
}

void ring_iterator_advance(struct ring_iterator *iterator, const struct ring_record *record)
{
	ring_cursor_pass(&iterator->cursor, record);
}
