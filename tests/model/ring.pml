/*
 * The ring of <trace/ring.h>, for Spin: one CPU whose writers nest, and a reader on another.
 * Names are those of the C code. test_ring_model.py sets the sizes and runs it.
 *
 * A step is one access to memory that another party uses, so an interrupt or the other CPU can come
 * between any two. Memory is sequentially consistent: the model checks the algorithm, and not
 * whether the C code's acquires and releases are enough, which is ThreadSanitizer's job.
 *
 * Left out: clearing and resizing, which exclude writers, and the wrapping of 64-bit counters.
 * A step is a d_step, or an atomic where Spin allows no jump to one.
 * Steps zero the locals that they are done with, which only merges equal states.
 */

/* Set by whoever runs it:
 *
 * OVERWRITE	0 or 1
 * SLOTS	2 or 3
 * WRITES	how many there are in all
 * INTERRUPTS	how many of those may cut into another, at any step
 * LEVELS	how many writers may be inside the ring at once
 * SIZES	the records that each write chooses from
 * READS	the operations that the reader chooses from, any number of times
 *
 * and at most one MISTAKE_..., each of which is a fault that the check must find.
 */

/* SIZES */
#define SMALL 1	   /* one cell */
#define LARGE 2	   /* a whole page */
#define OVERSIZE 4 /* more than a page */
#define LATE 8	   /* one cell, too long after the last record for a delta */

/* READS */
#define PEEK 1
#define SPAN 2
#define ITERATE 4
#define COUNT 8

#define PAGES (SLOTS + 1)
#define CAPACITY 4 /* cells in a page; an absolute time takes one */
#define JUNK 255   /* in whatever a page's new owner has yet to write */

/* A position is dropped << 9 | page index << 7 | records << 4 | closed | offset. */
#define CLOSED 8
#define ONE_RECORD 16
#define DROPPED 512
#define INDEX_SHIFT 7
#define position_at(index) ((index) << INDEX_SHIFT)
#define position_index(position) ((position) >> INDEX_SHIFT & 3)
#define position_records(position) ((position) >> 4 & 7)
#define position_offset(position) ((position) & 7)

/* A slot is sequence << 3 | empty | page index. */
#define EMPTY 4
#define slot_holding(sequence, index) ((sequence) << 3 | (index))
#define slot_index(slot) ((slot) & 3)
#define slot_sequence(slot) ((slot) >> 3)
#define slot_holds(slot, sequence) ((slot) == slot_holding(sequence, slot_index(slot)))
#define ring_slot(sequence) slots[(sequence) % SLOTS]

/* A cell's type is a record's length, or one of these. */
#define TYPE_JUNK 0
#define TYPE_TIME (CAPACITY + 1)

typedef Cell {
	byte type;
	byte time; /* a delta, unless the type is TYPE_TIME */
	byte body; /* the record's serial, which counts from 1; 0 until it is written */
}

typedef Page {
	short end; /* with the next four, struct ring_page */
	byte sequence, records_before, dropped_before, next;
	byte time; /* struct ring_page_header */
	Cell cells[CAPACITY];
}

typedef Cursor {
	byte sequence, number, time, lost, offset;
}

/* struct ring. `last.next` and `last.end` follow from `last.position`. */
short reserve, last_position, commit;
byte depth, last_time, commit_sequence, overwritten, dropped;
Page pages[PAGES];
byte slots[SLOTS];
Cursor reader;
byte reader_page, read;

byte running; /* the level that has the writers' CPU, or 0 */
byte interrupts;

#include "ring_truth.pml"
#include "ring_write.pml"
#include "ring_read.pml"

/* The ring as ring_move() first leaves it. */
init {
	byte i;

	atomic {
		d_step {
			for (i : 0 .. SLOTS - 1) {
				slots[i] = EMPTY | i
			}
			reader_page = SLOTS;
			pages[SLOTS].sequence = 1;
			reader.sequence = 1;
			commit_sequence = 1;
			reserve = position_at(SLOTS) | CLOSED;
			commit = reserve
		}
		for (i : 1 .. LEVELS) {
			run writer()
		}
		run other_cpu()
	}
}
