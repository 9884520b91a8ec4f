/* How much a ring holds, and what became of the rest. */
#include "ring_layout.h"

bool ring_has_records(const struct ring *ring)
{
	return trace_load(ring->reader.sequence) != trace_load(ring->commit_sequence) ||
	       trace_load(ring->reader.offset) != position_offset(trace_load(ring->commit));
}

struct ring_counts ring_count(const struct ring *ring)
{
	/* Losses first: records that are stored meanwhile then only add to `held`. */
	struct ring_counts counts = {
		.read = ring->read,
		.overwritten = trace_acquire(ring->overwritten),
		.dropped = trace_load(ring->dropped),
		.discarded = ring->discarded + trace_load(ring->turned_away),
	};

	if (ring->data)
		counts.held =
			ring_tail(ring).records - ring->read - counts.overwritten - ring->discarded;
	counts.written =
		counts.held + counts.read + counts.overwritten + counts.dropped + counts.discarded;
	return counts;
}

struct ring_counts ring_count_since_clear(const struct ring *ring)
{
	struct ring_counts counts = ring_count(ring);

	counts.written -= ring->cleared.written;
	counts.read -= ring->cleared.read;
	counts.overwritten -= ring->cleared.overwritten;
	counts.dropped -= ring->cleared.dropped;
	counts.discarded -= ring->cleared.discarded;
	return counts;
}

void ring_counts_add(struct ring_counts *sum, struct ring_counts more)
{
	sum->written += more.written;
	sum->held += more.held;
	sum->read += more.read;
	sum->overwritten += more.overwritten;
	sum->dropped += more.dropped;
	sum->discarded += more.discarded;
}

size_t ring_held_bytes(const struct ring *ring)
{
	uint64_t slot;
	size_t bytes;

	if (!ring->data)
		return 0;
	bytes = position_offset(ring_page_end(ring, ring->reader_page)) - ring->reader.offset;

	uint64_t newest = trace_acquire(ring->commit_sequence);

	for (uint64_t sequence = ring->reader.sequence + 1;
	     ring_find_page(ring, &sequence, &slot) && sequence <= newest; sequence++)
		bytes += position_offset(ring_page_end(ring, slot_index(slot)));
	return bytes;
}
