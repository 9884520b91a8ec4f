/* Setting a ring up and reading it. Context: control, on any CPU, while its writers run. */
#ifndef TRACE_RING_READ_H
#define TRACE_RING_READ_H

#include <trace/ring.h>
TRACE_BEGIN_C

#define RING_SLOTS_MIN 2
#define RING_SLOTS_MAX ((1u << RING_INDEX_BITS) - 2)

/* The memory that a ring needs. `page_size` is a power of two, RING_PAGE_MIN to RING_PAGE_MAX. */
size_t ring_memory_size(uint32_t slot_count, uint32_t page_size);

/*
 * Moves the ring, which starts as all zeros, into `memory`, and returns the memory that it had.
 * It keeps the newest records that fit, or none if the page size changes. With NULL, the ring is
 * left without memory and must not be written. No writer may be inside the ring or enter it.
 */
void *ring_move(struct ring *ring, void *memory, uint32_t slot_count, uint32_t page_size);

/* Discards every record. No writer may be inside the ring or enter it. */
void ring_clear(struct ring *ring);

struct ring_counts ring_count(const struct ring *ring);
struct ring_counts ring_count_since_clear(const struct ring *ring);
void ring_counts_add(struct ring_counts *sum, struct ring_counts more);

/* The room that held records take; an estimate while writers run. */
size_t ring_held_bytes(const struct ring *ring);

/* Whether ring_peek() may find a record. Context: any; a hint without the lock. */
bool ring_has_records(const struct ring *ring);

struct ring_record {
	const void *data;
	size_t size; /* rounded up to a word */
	uint64_t time;
	uint64_t lost; /* records missing just before this one */
	uint32_t end;  /* offset of what follows it in its page */
};

/* The oldest record. It stays in place, and stays the oldest, until it is consumed. */
bool ring_peek(struct ring *ring, struct ring_record *record);
void ring_consume(struct ring *ring, const struct ring_record *record);

/* Reads without consuming, up to the last record that was committed when it was opened. */
struct ring_iterator {
	const struct ring *ring;
	struct ring_cursor cursor;
	uint64_t last_sequence;
	uint32_t last_offset;
};

/* Starts at the oldest record, or `pages` pages from the end if that is later. */
void ring_iterator_open(struct ring_iterator *iterator, const struct ring *ring, uint64_t pages);

/*
 * Finds the next record that is still held. A writer may overwrite it at any time, so up to `room`
 * bytes of it are copied to `copy`, in whole and aligned words. `copy` may be NULL.
 */
bool ring_iterator_peek(struct ring_iterator *iterator, struct ring_record *record, void *copy,
			size_t room);
void ring_iterator_advance(struct ring_iterator *iterator, const struct ring_record *record);

/* A page as the follower, which is a recording, copies it: once, whole, without consuming it. */
struct ring_copy {
	uint64_t sequence, records_before, dropped_before; /* as in struct ring_page */
	uint64_t time;
	uint32_t records; /* 0 if the page was empty, or was overwritten during the copy */
	uint32_t length;
};

/*
 * Copies the records of the next finished page to `bytes`, or returns false if there is none. With
 * `last`, which is only for RING_FOLLOW_ALL, the unfinished page is copied too.
 */
bool ring_follow(struct ring *ring, bool last, struct ring_copy *copy, void *bytes);

/* The finished pages that are yet to be copied. Context: any; a hint without the lock. */
uint64_t ring_backlog(const struct ring *ring);

/*
 * If set, this is called to copy the pages before number `until`, when the reader is about to take
 * one or a writer to overwrite one. With RING_FOLLOW_ALL there is no writer inside, and the ring is
 * about to be cleared, moved or freed. It must serialise ring_follow(). Unless `may_wait`, it runs
 * in probe context and may give up.
 */
extern void (*ring_follower)(struct ring *ring, uint64_t until, bool may_wait);
#define RING_FOLLOW_ALL UINT64_MAX

TRACE_END_C
#endif
