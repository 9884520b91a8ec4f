/*
 * The ring's slow path: nested writers, new pages and losses. Context: probe, on the ring's CPU,
 * after ring_enter(). <trace/ring.h> has the invariants.
 *
 * A writer may be interrupted between any two steps by another that runs to its end. So each step
 * before its swap of `reserve` is one that the other would take too, with the same result, and
 * nobody reads what it writes afterwards until the outermost writer commits.
 */
#include "ring_layout.h"

#define NO_PAGE UINT32_MAX

/* Gets the page in the slot of `sequence`, overwriting its records if that is allowed. */
static uint32_t claim_page(struct ring *ring, uint64_t sequence)
{
	uint64_t *slot = ring_slot(ring, sequence);
	uint64_t found = trace_acquire(*slot);

	/* Only the reader, once, and a nested writer, once, can make the swap fail. */
	while (!slot_holds(found, sequence)) {
		uint32_t index = slot_index(found);
		uint32_t unread = 0;

		if (!(found & RING_SLOT_EMPTY)) {
			offer_to_follower(ring, slot_sequence(found), false);

			bool reusable = trace_load(ring->overwrite) ||
					slot_sequence(found) < trace_acquire(ring->followed);

			if (!reusable || slot_sequence(found) >= ring->commit_sequence)
				return NO_PAGE;
			unread = position_records(ring->pages[index].end);
		}
		if (slot_swap(slot, &found, slot_holding(sequence, index))) {
			/* Whoever counts these as lost must also see them as committed. */
			trace_fetch(add, ring->overwritten, unread, __ATOMIC_RELEASE);
			break;
		}
	}
	trace_publish(ring->pages[slot_index(found)].sequence, sequence);
	/* Whoever sees any of the page's new bytes must also see its new slot and sequence. */
	__atomic_thread_fence(__ATOMIC_RELEASE);
	return slot_index(found);
}

static void close_page(struct ring *ring)
{
	uint64_t position;

	do
		position = trace_load(ring->reserve);
	while (!trace_port_local_swap(&ring->reserve, position,
				      position | RING_CLOSED | RING_DROPPED));
}

/* Ends the page at `position` and takes the first `length` bytes of page `index`. */
static bool open_page(struct ring *ring, uint64_t position, uint32_t index, size_t length)
{
	struct ring_page *full = &ring->pages[position_index(position)];
	uint64_t end = position & ~RING_DROPPED;

	/* Clear RING_DROPPED first, so that a drop after the count below makes the swap fail. */
	if (end != position && !trace_port_local_swap(&ring->reserve, position, end))
		return false;

	uint64_t dropped = trace_load(ring->dropped);

	if (!trace_port_local_swap(&ring->reserve, end,
				   position_at(index) + RING_ONE_RECORD + length))
		return false;
	trace_store(full->end, end);
	trace_store(full->next, index);
	trace_store(ring->pages[index].dropped_before, dropped);
	return true;
}

/* Some readers take an absolute time for all of it, so a wider one is a delta where it can be. */
static char *put_time(const struct ring *ring, char *at, uint64_t now, bool follows)
{
	bool extend = now >> RING_TIME_BITS && follows && now >= ring->last.time;
	uint64_t time = extend ? now - ring->last.time : now;
	ring_word *word = (void *)at;

	trace_store(word[0], (uint32_t)time << RING_TYPE_BITS |
				     (extend ? RING_TYPE_EXTEND : RING_TYPE_TIME));
	trace_store(word[1], (uint32_t)(time >> RING_DELTA_BITS));
	return at + RING_TIME_LENGTH;
}

/* Writes the header of a record that ends at position `after`, and updates ring->last. */
static void *start_record(struct ring *ring, char *at, size_t size, uint64_t after, uint64_t now,
			  uint32_t delta)
{
	if (ring->depth == 1) {
		ring->last.position = after;
		ring->last.time = now;
		ring->last.next = at + ring_length(size);
		ring->last.end = ring_records(ring, position_index(after)) + ring_capacity(ring);
	}
	return ring_put_header(at, size, delta);
}

static void drop_and_leave(struct ring *ring)
{
	trace_add(ring->dropped, 1);
	close_page(ring);
	ring_commit_slowly(ring);
}

TRACE_NOTRACE void *ring_reserve_slowly(struct ring *ring, size_t size, ring_clock *clock)
{
	size_t length = ring_length(size);

	while (length <= ring_capacity(ring)) {
		uint64_t position = trace_load(ring->reserve);
		uint32_t index = position_index(position);

		trace_barrier();
		uint64_t now = clock ? clock() : trace_port_clock();
		uint64_t delta = now - ring->last.time;
		/* Only the outermost writer can know the time of the record before its own. */
		bool follows = ring->depth == 1 && position == ring->last.position;
		bool relative = follows && delta < 1u << RING_DELTA_BITS;
		size_t room = length + (relative ? 0 : RING_TIME_LENGTH);

		if (!(position & RING_CLOSED) &&
		    position_offset(position) + room <= ring_capacity(ring) &&
		    (relative ||
		     !((now ^ trace_load(ring_header(ring, index)->time)) >> RING_TIME_BITS))) {
			char *at = ring_records(ring, index) + position_offset(position);
			uint64_t after = position + RING_ONE_RECORD + room;

			if (!trace_port_local_swap(&ring->reserve, position, after))
				continue;
			if (relative)
				return start_record(ring, at, size, after, now, (uint32_t)delta);
			return start_record(ring, put_time(ring, at, now, follows), size, after,
					    now, 0);
		}

		index = claim_page(ring, ring->pages[index].sequence + 1);
		if (index == NO_PAGE)
			break;
		if (open_page(ring, position, index, length)) {
			trace_store(ring_header(ring, index)->time, now);
			return start_record(ring, ring_records(ring, index), size,
					    position_at(index) + RING_ONE_RECORD + length, now, 0);
		}
	}
	drop_and_leave(ring);
	return NULL;
}

/* Numbers the pages that were opened up to `position`, and shows them to readers. */
static void publish(struct ring *ring, uint64_t position)
{
	struct ring_page *page = &ring->pages[position_index(ring->commit)];

	while (page != &ring->pages[position_index(position)]) {
		struct ring_page *next = &ring->pages[page->next];

		trace_store(next->records_before,
			    page->records_before + position_records(page->end));
		page = next;
	}
	trace_publish(ring->commit, position & ~RING_DROPPED);
	trace_publish(ring->commit_sequence, page->sequence);

	/* Pages can now be reused, so `reserve` could come to equal a stale last.position. */
	if (ring->last.position != position)
		ring->last.position = 0;
}

TRACE_NOTRACE void ring_commit_slowly(struct ring *ring)
{
	uint64_t position;

	trace_barrier();
	if (ring->depth > 1) {
		ring->depth--;
		return;
	}
	do {
		position = trace_load(ring->reserve);
		trace_barrier();
		publish(ring, position);
	} while (!ring_leave(ring, position));
}

TRACE_NOTRACE void ring_drop(struct ring *ring)
{
	ring_enter(ring);
	drop_and_leave(ring);
}

TRACE_NOTRACE void ring_end_page(struct ring *ring)
{
	ring_enter(ring);
	close_page(ring);
	ring_commit_slowly(ring);
}
