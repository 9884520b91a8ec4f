/* Copying whole pages out without consuming them, as a recording does. */
#include "ring_layout.h"

void (*ring_follower)(struct ring *ring, uint64_t until, bool may_wait);

static uint64_t next_to_follow(const struct ring *ring)
{
	uint64_t followed = trace_load(ring->followed), oldest = trace_load(ring->reader.sequence);

	return followed > oldest ? followed : oldest;
}

TRACE_NOTRACE bool ring_follow(struct ring *ring, bool last, struct ring_copy *copy, void *bytes)
{
	if (!ring->data)
		return false;

	/* In this order: a page is `wanted_page` before it leaves its slot, so none is missed. */
	uint64_t first = next_to_follow(ring), sequence = first, slot = 0;
	bool in_slot = ring_find_page(ring, &sequence, &slot);
	uint32_t index = trace_acquire(ring->wanted_page);
	uint64_t wanted = trace_acquire(ring->pages[index].sequence);

	if (wanted >= first && wanted < sequence)
		sequence = wanted;
	else if (in_slot)
		index = slot_index(slot);
	else
		return false;
	if (!last && sequence >= trace_acquire(ring->commit_sequence))
		return false;

	uint64_t end = ring_page_end(ring, index);

	*copy = (struct ring_copy){
		.sequence = sequence,
		.records_before = trace_load(ring->pages[index].records_before),
		.dropped_before = trace_load(ring->pages[index].dropped_before),
		.time = trace_load(ring_header(ring, index)->time),
		.records = position_records(end),
		.length = position_offset(end),
	};
	__builtin_memcpy(bytes, ring_records(ring, index), copy->length);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (trace_load(ring->pages[index].sequence) != sequence) /* a writer is reusing it */
		copy->records = 0;
	trace_publish(ring->followed, sequence + 1);
	return true;
}

uint64_t ring_backlog(const struct ring *ring)
{
	uint64_t next = next_to_follow(ring), newest = trace_load(ring->commit_sequence);

	return newest > next ? newest - next : 0;
}
