/*
 * The writers: <trace/ring.h> and ring_write.c. There is a process for each level of nesting, and
 * one runs only while no higher level does, so an interrupt runs to its end.
 *
 * Tests of `depth` share a step with what follows, since an interrupt leaves it as it found it.
 */

#define NO_PAGE JUNK
#define length (size == LARGE -> CAPACITY : 1)

#ifdef MISTAKE_OVERWRITES_UNCOMMITTED
#define may_overwrite OVERWRITE
#else
#define may_overwrite (OVERWRITE && slot_sequence(found) < commit_sequence)
#endif

inline ring_enter() {
	found = depth;
	d_step { depth = found + 1; found = 0 }
}

/* Sets `index`. */
inline claim_page() {
	found = ring_slot(sequence);
	do
	:: d_step { slot_holds(found, sequence) -> index = slot_index(found) }; break
	:: d_step {
		!slot_holds(found, sequence) && !(found & EMPTY) && !may_overwrite ->
		index = NO_PAGE
	   }; break
	:: d_step {
		!slot_holds(found, sequence) && ((found & EMPTY) || may_overwrite) ->
		index = slot_index(found);
		unread = ((found & EMPTY) -> 0 : position_records(pages[index].end))
	   };
		if /* slot_swap() */
		:: d_step {
#ifndef MISTAKE_WRITER_STORES_SLOT
			ring_slot(sequence) == found ->
#endif
			ring_slot(sequence) = slot_holding(sequence, index);
			note_recycled(index)
		   };
#ifndef MISTAKE_OVERWRITE_UNCOUNTED
			d_step { overwritten = overwritten + unread; unread = 0 };
#endif
			break
		:: d_step { ring_slot(sequence) != found -> found = ring_slot(sequence); unread = 0 }
		fi
	od;
	atomic {
		if
		:: index != NO_PAGE -> pages[index].sequence = sequence
		:: else
		fi;
		sequence = 0; found = 0
	}
}

#ifdef MISTAKE_DROP_UNSEEN_BY_OPENER
#define DROP_MARKS CLOSED
#else
#define DROP_MARKS (CLOSED | DROPPED)
#endif

/* The fast path's test, which includes the swap's: a stale note only makes that fail. */
#define note_is_usable \
	(size != LATE && position_offset(position) + length <= CAPACITY && reserve == position)

#ifdef MISTAKE_NESTED_USES_DELTA
#define is_relative (size != LATE && position == last_position || depth > 1)
#else
#define is_relative (size != LATE && position == last_position && depth == 1)
#endif
#define room (length + !relative)
#define fits (!(position & CLOSED) && position_offset(position) + room <= CAPACITY)

#ifdef MISTAKE_NESTED_COMMITS
#define is_outermost true
#else
#define is_outermost (depth == 1)
#endif

#define cell pages[position_index(position)].cells[at]

#define level _pid /* from 1, as init starts them first */

proctype writer() provided (running <= level)
{
	byte size, serial, drops_at_start;
	short position;
	byte now, delta, at, sequence, found, index, unread, drops;
	bool relative;

end:	atomic {
		written < WRITES && running == level - 1 && (level == 1 || interrupts < INTERRUPTS);
		if
		:: SIZES & SMALL -> size = SMALL
		:: SIZES & LARGE -> size = LARGE
		:: SIZES & OVERSIZE -> size = OVERSIZE
		:: (SIZES & LATE) && level == 1 -> size = LATE
		fi;
		running = level;
		interrupts = interrupts + (level > 1);
		written++;
		undisturbed = false;
		drops_at_start = drops_done
	};
	ring_enter();

	/* ring_reserve(), or ring_drop() */
	if
	:: size == OVERSIZE -> goto drop_and_leave
	:: size != OVERSIZE && depth != 1 -> goto ring_reserve_slowly
	:: d_step { size != OVERSIZE && depth == 1 -> position = last_position }
	fi;
	d_step { now = written; delta = now - last_time };
	if
	:: d_step {
		note_is_usable ->
		at = position_offset(position);
		position = position + ONE_RECORD + length;
		reserve = position;
		note_stored()
	   }; goto start_record
	:: d_step { !note_is_usable -> position = 0; now = 0; delta = 0 }
	fi;

ring_reserve_slowly:
#ifdef MISTAKE_CLOCK_BEFORE_POSITION
	now = written;
	d_step { position = reserve; relative = is_relative };
#else
	position = reserve;
	d_step { now = written; relative = is_relative };
#endif
	if
	:: d_step {
		fits && reserve == position ->
		delta = (relative -> now - last_time : 0);
		at = position_offset(position);
		position = position + ONE_RECORD + room;
		reserve = position;
		note_stored()
	   };
		if
		:: d_step { relative -> relative = false }
		:: d_step { !relative -> cell.type = TYPE_TIME; cell.time = now; at++ } /* put_time() */
		fi;
		goto start_record
	:: d_step { fits && reserve != position -> position = 0; now = 0; relative = false };
		goto ring_reserve_slowly
	:: d_step {
		!fits -> sequence = pages[position_index(position)].sequence + 1; relative = false
	   }
	fi;
	claim_page();

	/* open_page() */
	if
	:: d_step { index == NO_PAGE -> index = 0; position = 0; now = 0 }; goto drop_and_leave
	:: index != NO_PAGE && !(position & DROPPED)
	:: d_step {
		index != NO_PAGE && (position & DROPPED) && reserve == position ->
		position = position & ~DROPPED;
		reserve = position
	   }
	:: d_step {
		index != NO_PAGE && (position & DROPPED) && reserve != position ->
		index = 0; position = 0; now = 0
	   }; goto ring_reserve_slowly
	fi;
	drops = dropped;
	if
	:: d_step {
		reserve == position ->
		reserve = position_at(index) + ONE_RECORD + length;
		note_stored()
	   }
	:: d_step { reserve != position -> index = 0; position = 0; now = 0; drops = 0 };
		goto ring_reserve_slowly
	fi;
	pages[position_index(position)].end = position;
	d_step {
		pages[position_index(position)].next = index;
		position = position_at(index) + ONE_RECORD + length
	};
	d_step { pages[index].dropped_before = drops; drops = 0 };
	d_step { pages[index].time = now; index = 0 };

start_record:
	atomic { /* only the outermost writer uses the note */
		if
		:: depth == 1 -> last_position = position; last_time = now
		:: else
		fi;
		now = 0
	};
	d_step { cell.type = length; cell.time = delta; delta = 0 }; /* ring_put_header() */
	d_step { cell.body = serial; serial = 0; at = 0; size = 0; position = 0 }; /* the caller */

	/* ring_commit() */
	position = reserve;
	if
	:: is_outermost && (position ^ commit) >> INDEX_SHIFT == 0 -> commit = position; goto ring_leave
	:: d_step { !(is_outermost && (position ^ commit) >> INDEX_SHIFT == 0) -> position = 0 };
		goto ring_commit_slowly
	fi;

drop_and_leave:
	atomic {
		insist("BROKEN: dropped rather than overwrote\n",
		       !OVERWRITE || size == OVERSIZE || interrupts > 0);
		dropped++; drops_begun++; size = JUNK; drops_at_start = 0
	};
#ifndef MISTAKE_DROP_LEAVES_PAGE_OPEN
	do /* close_page() */
	:: position = reserve;
		if
		:: d_step { reserve == position -> reserve = position | DROP_MARKS; position = 0 };
			break
		:: d_step { reserve != position -> position = 0 }
		fi
	od;
#endif

ring_commit_slowly:
	if
	:: d_step { depth > 1 -> found = depth };
		d_step { depth = found - 1; found = 0 };
		goto done
	:: d_step { depth <= 1 -> position = reserve; index = position_index(commit) }
	fi;

	/* publish() */
#ifdef MISTAKE_COMMIT_BEFORE_NUMBERING
	commit = position & ~DROPPED;
#endif
	do
	:: d_step {
		index != position_index(position) ->
		pages[pages[index].next].records_before =
			pages[index].records_before + position_records(pages[index].end);
		index = pages[index].next
	   }
#ifdef MISTAKE_SEQUENCE_BEFORE_COMMIT
	:: d_step { index == position_index(position) -> commit_sequence = pages[index].sequence };
		d_step { commit = position & ~DROPPED; index = 0 };
#else
	:: d_step { index == position_index(position) -> commit = position & ~DROPPED };
		d_step { commit_sequence = pages[index].sequence; index = 0 };
#endif
		break
	od;
	atomic {
		if
		:: last_position != position -> last_position = 0; last_time = 0
		:: else
		fi
	};

ring_leave:
#ifdef MISTAKE_NESTED_COMMITS
	depth--;
#else
	depth = 0;
#endif
	if
#ifdef MISTAKE_LEAVES_WITHOUT_LOOKING
	:: position = 0
#else
	:: d_step { reserve == position -> position = 0 }
	:: d_step { reserve != position -> position = 0 };
		ring_enter();
		goto ring_commit_slowly
#endif
	fi;

done:	atomic {
		drops_done = drops_done + (size == JUNK);
		size = 0;
		running = level - 1;
		if
		:: d_step { running == 0 -> check_settled(); committed = stored }
		:: else
		fi
	};
	goto end
}
