/*
 * A ring of pages with one writing CPU and one reader at a time. This is its state and its write
 * path; <trace/ring_read.h> has the reader's side.
 *
 * Writers take no lock. They nest, as interrupts do, and agree through two words:
 *
 *   reserve  Where the next record goes. A writer takes its room with one CPU-local compare and
 *            swap, having read the clock in between, so records are in time order.
 *   commit   What readers may see; commit <= reserve. Only the outermost writer advances it, so a
 *            nested one cannot expose a half-written record.
 *
 * Pages are filled in sequence, and page number S lives in slots[S % slot_count]. The reader owns
 * one more page, and takes the oldest by swapping the two. A writer that needs the slot swaps the
 * same word, so a page is either read or overwritten, never both. The reader may take the page that
 * is being filled; it then reads up to `commit`, and keeps the page until `commit` has left it.
 *
 * A page that holds uncommitted records is never reused, so `reserve` cannot come round to the same
 * value under an interrupted writer.
 */
#ifndef TRACE_RING_H
#define TRACE_RING_H

#include <trace/port.h>
TRACE_BEGIN_C

/* Linux's page and record layouts, as events/header_page and events/header_event give them. */
struct ring_page_header {
	uint64_t time;
	uint64_t length; /* with the flags below; filled in as the page is handed out */
};

#define RING_PAGE_LOST (1ull << 31)	    /* records were lost before this page */
#define RING_PAGE_LOST_COUNTED (1ull << 30) /* and their number follows its data */

#define RING_TYPE_BITS 5 /* a record's first word: delta << RING_TYPE_BITS | type */
#define RING_DELTA_BITS 27
#define RING_TIME_BITS 59      /* of an absolute time; the rest are those of its page's time */
#define RING_TYPE_LONG 0       /* the next word is 4 + the size */
#define RING_TYPE_SHORT_MAX 28 /* 1 to 28: the size in words */
#define RING_TYPE_EXTEND 30    /* no record: a long delta, laid out as the next */
#define RING_TYPE_TIME 31      /* no record: absolute time, its high bits in the next word */
#define RING_WORD 4

#define RING_PAGE_MIN 4096
#define RING_PAGE_MAX 524288

/* A position is page index << 40 | records before it in the page << 21 | closed | byte offset. */
#define RING_CLOSED (1ull << 20) /* nothing more may go into this page */
#define RING_ONE_RECORD (1ull << 21)
#define RING_INDEX_SHIFT 40
#define RING_INDEX_BITS 23

/* Only in `reserve`: set by each drop, so that a writer who is opening a page cannot miss one. */
#define RING_DROPPED (1ull << 63)

/* A slot is sequence << 24 | empty | page index. */
#define RING_SLOT_EMPTY (1ull << RING_INDEX_BITS)
#define RING_SEQUENCE_SHIFT 24

/* What is known about a page. Readers may use a field once `commit` has reached the page. */
struct ring_page {
	uint64_t sequence;
	uint64_t records_before; /* stored in all earlier pages */
	uint64_t dropped_before; /* refused before it was opened */
	uint64_t end;		 /* its last position; valid once `commit` has left it */
	uint64_t next;		 /* index of the page that follows; valid with `end` */
};

/* How far a reader has come in one page. */
struct ring_cursor {
	uint64_t sequence;
	uint64_t number; /* of the next record, counting dropped ones: a jump is a loss */
	uint64_t time;	 /* what the next delta is added to */
	uint64_t lost;	 /* records missing just before the next one */
	uint32_t offset;
};

/* Always: written = held + read + overwritten + dropped + discarded. */
struct ring_counts {
	uint64_t written, held, read, overwritten, dropped, discarded;
};

struct ring {
	/* Writers, on the ring's CPU. */
	uint64_t reserve;
	uint32_t depth; /* writers between reserve and commit */

	/* The end of the last record, cached for the fast path. Valid if position == reserve. */
	struct {
		uint64_t position;
		uint64_t time;
		char *next;
		char *end;
	} last;

	/* Write: writers; read: anyone. */
	uint64_t commit;
	uint64_t commit_sequence; /* of commit's page; published after `commit` */
	uint64_t overwritten;
	uint64_t dropped;
	uint64_t turned_away; /* arrived during a clear, so discarded without being stored */

	/* Control; fixed while writers may run, apart from `overwrite`. */
	char *data; /* slot_count + 1 pages; also the start of the ring's memory */
	struct ring_page *pages;
	uint64_t *slots; /* swapped by writers and the reader */
	uint32_t slot_count;
	uint32_t page_size;
	bool overwrite; /* when full, lose the oldest records rather than the newest */
	bool changing;	/* in a clear or a move; tells recovery that the ring is inconsistent */

	/* Write: the follower; read: anyone. Earlier pages have been copied, and may be reused. */
	uint64_t followed;

	/* The reader. Lockless polls also read the cursor's sequence and offset. */
	struct ring_cursor reader;
	uint32_t reader_page;
	uint32_t wanted_page; /* the same, but set before the swap, so the follower can find it */
	uint64_t read;
	uint64_t discarded;
	struct ring_counts cleared; /* the counts at the last clear */
};

typedef uint64_t ring_clock(void);
typedef uint32_t ring_word __attribute__((__may_alias__));

/* Context for the rest of this file: probe, on the ring's CPU. */

void *ring_reserve_slowly(struct ring *ring, size_t size, ring_clock *clock);
void ring_commit_slowly(struct ring *ring);

/* Counts a record that could not be written, and ends the page so that readers see where. */
void ring_drop(struct ring *ring);

/* Only ends the page, for a record that is counted in `dropped` already. */
void ring_end_page(struct ring *ring);

TRACE_INLINE size_t ring_words(size_t size)
{
	return (size + RING_WORD - 1) / RING_WORD;
}

/* The room that a record of `size` bytes takes, with its header. */
TRACE_INLINE size_t ring_length(size_t size)
{
	return (ring_words(size) + (ring_words(size) > RING_TYPE_SHORT_MAX ? 2 : 1)) * RING_WORD;
}

/* Writes a record's header, which an iterator may be reading, and returns where its bytes go. */
TRACE_INLINE void *ring_put_header(void *at, size_t size, uint32_t delta)
{
	ring_word *word = (ring_word *)at;

	if (ring_words(size) <= RING_TYPE_SHORT_MAX) {
		trace_store(word[0], delta << RING_TYPE_BITS | (uint32_t)ring_words(size));
		return &word[1];
	}
	trace_store(word[0], delta << RING_TYPE_BITS | RING_TYPE_LONG);
	trace_store(word[1], (uint32_t)(ring_words(size) + 1) * RING_WORD);
	return &word[2];
}

/* Returns whether the caller is the outermost writer. Interrupts leave `depth` unchanged. */
TRACE_INLINE bool ring_enter(struct ring *ring)
{
	uint32_t depth = ring->depth;

	ring->depth = depth + 1;
	trace_barrier();
	return depth == 0;
}

/*
 * The fast path: for the outermost writer, if its record follows the last on the same page. Only it
 * writes `last`, and if the swap fails, a nested writer has made all of that invalid.
 */
TRACE_INLINE bool ring_reserve_fast(struct ring *ring, size_t size, void **record)
{
	uint64_t now = trace_port_clock(), delta = now - ring->last.time, after;
	char *at = ring->last.next;

	if (trace_unlikely((uintptr_t)at + ring_length(size) > (uintptr_t)ring->last.end ||
			   delta >= 1u << RING_DELTA_BITS))
		return false;
	ring->last.time = now;
	ring->last.next = at + ring_length(size);
	after = ring->last.position + RING_ONE_RECORD + ring_length(size);
	if (trace_unlikely(!trace_port_local_swap(&ring->reserve, ring->last.position, after)))
		return false;
	ring->last.position = after;
	*record = ring_put_header(at, size, (uint32_t)delta);
	return true;
}

/*
 * Returns room for a record of `size` bytes, at least 1, stamped by the port's clock; the caller
 * fills it and calls ring_commit(). Or returns NULL, having counted the record as dropped.
 */
TRACE_INLINE void *ring_reserve(struct ring *ring, size_t size)
{
	void *record;

	if (trace_likely(ring_enter(ring) && ring_reserve_fast(ring, size, &record)))
		return record;
	return ring_reserve_slowly(ring, size, NULL);
}

/* The same with another clock, which must not run backwards on a CPU either. */
TRACE_INLINE void *ring_reserve_clocked(struct ring *ring, size_t size, ring_clock *clock)
{
	ring_enter(ring);
	return ring_reserve_slowly(ring, size, clock);
}

/*
 * Leaves as the outermost writer, having published `position`. Returns false, still inside, if a
 * nested writer has reserved more in the meantime.
 */
TRACE_INLINE bool ring_leave(struct ring *ring, uint64_t position)
{
	trace_barrier();
	ring->depth = 0;
	trace_barrier();
	if (trace_likely(trace_load(ring->reserve) == position))
		return true;
	ring_enter(ring);
	return false;
}

/* After ring_reserve_fast(): the record followed the last, so all before it is committed. */
TRACE_INLINE void ring_commit_fast(struct ring *ring)
{
	uint64_t after = ring->last.position;

	trace_publish(ring->commit, after);
	if (trace_unlikely(!ring_leave(ring, after)))
		ring_commit_slowly(ring);
}

TRACE_INLINE void ring_commit(struct ring *ring)
{
	uint64_t position = trace_load(ring->reserve);

	if (trace_likely(ring->depth == 1 && !((position ^ ring->commit) >> RING_INDEX_SHIFT))) {
		trace_publish(ring->commit, position);
		if (ring_leave(ring, position))
			return;
	}
	ring_commit_slowly(ring);
}

TRACE_END_C
#endif
