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

bool ring_peek_span(struct ring *ring, struct ring_span *span)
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
	span->data = ring_records(ring, ring->reader_page) + start->offset;
	span->length = span->after.offset - start->offset;
	span->lost = start->lost;
	span->header.time = start->time;
	span->header.length =
		span->length | (span->lost ? RING_PAGE_LOST | RING_PAGE_LOST_COUNTED : 0);
	return true;
}

void ring_consume_span(struct ring *ring, const struct ring_span *span)
{
	ring->read += span->after.number - ring->reader.number;
	ring_set_reader(ring, &span->after);
}
