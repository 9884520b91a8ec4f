/* The consuming reader, for those who take whole pages and wait for a ring to fill. */
#include "ring_layout.h"
#include <trace/ring_span.h>

unsigned ring_percent_full(const struct ring *ring)
{
	uint64_t taken = trace_load(ring->reader.sequence);
	uint64_t begun = trace_load(ring->commit_sequence) - taken;
	uint32_t slots = trace_load(ring->slot_count);

	return begun >= slots ? 100 : (unsigned)(begun * 100 / slots);
}

bool ring_has_finished_page(const struct ring *ring)
{
	return trace_acquire(ring->commit_sequence) > trace_load(ring->reader.sequence) &&
	       ring_has_records(ring);
}

/* Moves on from a page that has been read to its end. True if the page is now a finished one. */
static bool reach_finished_page(struct ring *ring)
{
	if (!ring->data || !reader_page_is_finished(ring))
		return false;
	return ring->reader.offset < position_offset(ring->pages[ring->reader_page].end) ||
	       (ring_take_page(ring) && reader_page_is_finished(ring));
}

/*
 * Most spans are all of a finished page. It is the reader's own, so it can be completed in place,
 * and no record need be decoded.
 */
static bool peek_whole_page(struct ring *ring, struct ring_span *span)
{
	if (!reach_finished_page(ring) || ring->reader.offset || ring->reader.lost)
		return false;

	struct ring_page_header *header = ring_header(ring, ring->reader_page);
	char *records = ring_records(ring, ring->reader_page);
	const ring_word *page_end = (void *)(records + ring_capacity(ring));
	uint64_t end = ring->pages[ring->reader_page].end;
	uint32_t length = position_offset(end);

	if (!length)
		return false;
	span->page = header;
	span->header = (struct ring_page_header){ header->time, length };
	span->data = records;
	span->length = length;
	span->lost = 0;
	span->finished = true;
	span->after = (struct ring_cursor){ .sequence = ring->reader.sequence,
					    .number = ring->reader.number + position_records(end),
					    .time = header->time,
					    .offset = length };
	header->length = length;
	for (ring_word *word = (void *)(records + length); word < page_end; word++)
		*word = 0;
	return true;
}

static __attribute__((__noinline__)) bool peek_part_of_page(struct ring *ring,
							    struct ring_span *span)
{
	const struct ring_cursor *start = &ring->reader;
	struct ring_record record;

	if (!ring_peek(ring, &record))
		return false;

	uint32_t limit = start->offset + ring_capacity(ring) - (start->lost ? sizeof(uint64_t) : 0);

	span->after = *start;
	span->finished = reader_page_is_finished(ring);
	if (span->finished && position_offset(ring->pages[ring->reader_page].end) <= limit) {
		ring_cursor_skip_page(&span->after, ring);
	} else {
		while (ring_cursor_decode(&span->after, ring, ring->reader_page, &record) &&
		       record.end <= limit)
			ring_cursor_pass(&span->after, &record);
	}
	span->after.lost = 0;
	span->page = NULL;
	span->data = ring_records(ring, ring->reader_page) + start->offset;
	span->length = span->after.offset - start->offset;
	span->lost = start->lost;
	span->header.time = start->time;
	span->header.length =
		span->length | (span->lost ? RING_PAGE_LOST | RING_PAGE_LOST_COUNTED : 0);
	return true;
}

bool ring_peek_span(struct ring *ring, struct ring_span *span)
{
	return peek_whole_page(ring, span) || peek_part_of_page(ring, span);
}

void ring_consume_span(struct ring *ring, const struct ring_span *span)
{
	ring->read += span->after.number - ring->reader.number;
	ring_set_reader(ring, &span->after);
}
