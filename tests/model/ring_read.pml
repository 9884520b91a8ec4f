/*
 * The reader: ring_read.c, ring_span.c, ring_iterate.c and ring_count.c. Readers hold a lock, so
 * there is one at a time, and `reader` and `reader_page` need no steps of their own.
 */

#define cell_at(index) pages[index].cells[at]

inline copy_cursor(to, from) {
	to.sequence = from.sequence; to.number = from.number; to.time = from.time;
	to.lost = from.lost; to.offset = from.offset
}

inline zero_cursor(cursor) {
	cursor.sequence = 0; cursor.number = 0; cursor.time = 0; cursor.lost = 0; cursor.offset = 0
}

inline ring_tail() {
	do
	:: sequence = commit_sequence;
		limit = commit;
		tail_sequence = pages[position_index(limit)].sequence;
		d_step {
			tail_records =
				pages[position_index(limit)].records_before + position_records(limit);
			tail_offset = position_offset(limit);
			limit = 0
		};
		if
#ifdef MISTAKE_TAIL_UNCHECKED
		:: sequence = 0; break
#else
		:: d_step { commit_sequence == sequence -> sequence = 0 }; break
		:: d_step {
			commit_sequence != sequence ->
			sequence = 0; tail_sequence = 0; tail_records = 0; tail_offset = 0
		   }
#endif
		fi
	od
}

/* From `sequence` on. Sets `slot`, to 0 if there is none. */
inline ring_find_page() {
	do
	:: d_step { sequence > commit_sequence -> slot = 0; sequence = 0 }; break
	:: d_step {
		sequence <= commit_sequence ->
		sequence = (commit_sequence - sequence >= SLOTS ->
			    commit_sequence - SLOTS + 1 : sequence)
	   };
		if
		:: d_step { slot_holds(ring_slot(sequence), sequence) -> slot = ring_slot(sequence) };
			break
		:: d_step { !slot_holds(ring_slot(sequence), sequence) -> sequence++ }
		fi
	od
}

inline ring_cursor_enter(cursor) {
	at = pages[slot_index(slot)].records_before;
	d_step {
		at = (at + pages[slot_index(slot)].dropped_before) & 255;
		cursor.lost = (cursor.lost + at - cursor.number) & 255;
		cursor.number = at;
		at = 0
	};
	d_step {
		cursor.time = pages[slot_index(slot)].time;
		cursor.sequence = slot_sequence(slot);
		cursor.offset = 0
	}
}

/* Sets `when`, `at` and `after`, which is 0 if there is no record. Junk may pass for one. */
inline ring_cursor_decode(cursor, index) {
	if /* ring_page_end() */
	:: d_step {
		position_index(commit) == index ->
		limit = position_offset(commit); at = cursor.offset; when = cursor.time
	   }
	:: position_index(commit) != index;
		d_step {
			limit = position_offset(pages[index].end);
			at = cursor.offset; when = cursor.time
		}
	fi;
	do
	:: d_step { at < limit && cell_at(index).type == TYPE_TIME -> when = cell_at(index).time; at++ }
	:: d_step {
		at < limit && cell_at(index).type != TYPE_TIME ->
		when = (when + cell_at(index).time) & 255;
		after = at + (cell_at(index).type == TYPE_JUNK -> 1 : cell_at(index).type);
		after = (after > limit -> 0 : after);
		limit = 0
	   }; break
	:: d_step { at >= limit -> limit = 0; at = 0; when = 0 }; break
	od
}

inline ring_cursor_pass(cursor) {
	cursor.number++; cursor.time = when; cursor.lost = 0; cursor.offset = after;
	when = 0; after = 0; at = 0
}

/* Sets `finished` if it got one. */
inline ring_take_page() {
	sequence = reader.sequence + 1;
	do
	:: ring_find_page();
		if
		:: d_step { slot == 0 -> finished = false }; break
		:: d_step { /* slot_swap() */
#ifdef MISTAKE_READER_STORES_SLOT
			slot != 0 ->
#else
			slot != 0 && ring_slot(sequence) == slot ->
#endif
			ring_slot(sequence) = EMPTY | reader_page;
			note_recycled(reader_page);
			reader_page = slot_index(slot);
			sequence = 0
		   };
			ring_cursor_enter(reader);
			slot = 0;
			break
		:: d_step { slot != 0 && ring_slot(sequence) != slot -> slot = 0 }
		fi
	od
}

#define reader_page_is_finished (commit_sequence > reader.sequence)

inline ring_peek() {
	do
	::
#ifdef MISTAKE_FINISHED_ASKED_LAST
		ring_cursor_decode(reader, reader_page);
		finished = reader_page_is_finished;
#else
		finished = reader_page_is_finished;
		ring_cursor_decode(reader, reader_page);
#endif
		if
		:: d_step { after != 0 -> finished = false }; break
		:: d_step { after == 0 && !finished -> at = 0; when = 0 }; break
		:: after == 0 && finished ->
			ring_take_page();
			if
			:: finished
			:: else -> break
			fi
		fi
	od
}

inline ring_consume() {
	serial = cell_at(reader_page).body;
	check_consumed(serial, when, reader.number);
	serial = 0;
	ring_cursor_pass(reader);
	read++
}

/*
 * ring_peek_span() after its ring_peek(), and ring_consume_span(). A span is cut short only to make
 * room for the count of a loss, which is left out here.
 */
inline take_span() {
	d_step { copy_cursor(iterator, reader); finished = reader_page_is_finished; after = 0 };
	if
	:: d_step { /* ring_cursor_skip_page() */
		finished ->
		iterator.number = pages[reader_page].records_before + pages[reader_page].dropped_before +
				  position_records(pages[reader_page].end);
		iterator.offset = position_offset(pages[reader_page].end);
		finished = false
	   }
	:: !finished ->
		do
		:: ring_cursor_decode(iterator, reader_page);
			if
			:: d_step { after != 0 -> ring_cursor_pass(iterator) }
			:: after == 0 -> break
			fi
		od
	fi;
	atomic { /* what a tool makes of the bytes */
		at = reader.offset;
		when = reader.time;
		read = read + iterator.number - reader.number;
		do
		:: at < iterator.offset && cell_at(reader_page).type == TYPE_TIME ->
			when = cell_at(reader_page).time;
			at++
		:: at < iterator.offset && cell_at(reader_page).type != TYPE_TIME ->
			when = when + cell_at(reader_page).time;
			serial = cell_at(reader_page).body;
			check_consumed(serial, when, reader.number);
			reader.number++;
			at = at + cell_at(reader_page).type
		:: else -> break
		od;
		insist("BROKEN: span miscounted\n", reader.number == iterator.number);
		copy_cursor(reader, iterator);
		reader.lost = 0;
		zero_cursor(iterator);
		at = 0; when = 0; serial = 0
	}
}

#ifdef MISTAKE_ITERATOR_TRUSTS_PAGE
#define slot_unchanged true
#else
#define slot_unchanged (ring_slot(slot_sequence(slot)) == slot)
#endif
#define is_safe (iterator.sequence == reader.sequence)
#define has_more \
	(iterator.sequence < tail_sequence || \
	 iterator.sequence == tail_sequence && iterator.offset < tail_offset)

/* ring_iterator_open(), and then ring_iterator_peek() and ring_iterator_advance() to the end. */
inline iterate() {
	ring_tail();
	atomic { copy_cursor(iterator, reader); tail_records = 0 };
	do
	:: !has_more -> break
	:: d_step { /* read_record() */
		has_more ->
		slot = (is_safe -> slot_holding(reader.sequence, reader_page) :
				   ring_slot(iterator.sequence))
	   };
		if
		:: slot_holds(slot, iterator.sequence) ->
			ring_cursor_decode(iterator, slot_index(slot))
		:: else
		fi;
		serial = (after != 0 -> cell_at(slot_index(slot)).body : 0);
		if
		:: d_step {
			after != 0 && (is_safe || slot_unchanged) ->
			check_record(serial, when, iterator.number);
			check_iterated(serial);
			ring_cursor_pass(iterator);
			serial = 0; slot = 0
		   }
		:: d_step {
			!(after != 0 && (is_safe || slot_unchanged)) ->
			sequence = iterator.sequence + 1;
			serial = 0; slot = 0; when = 0; after = 0; at = 0
		   };
			do /* enter_page() */
			:: ring_find_page();
				if
				:: slot == 0 -> goto iterated
				:: d_step { slot != 0 -> copy_cursor(entered, iterator) }
				fi;
				ring_cursor_enter(entered);
				if
				:: d_step {
					slot_unchanged ->
					copy_cursor(iterator, entered); zero_cursor(entered);
					slot = 0; sequence = 0
				   }; break
				:: d_step { !slot_unchanged -> zero_cursor(entered); slot = 0 }
				fi
			od
		fi
	od;
iterated:
	atomic {
		check_iterated_all(due);
		zero_cursor(iterator);
		tail_sequence = 0; tail_offset = 0; due = 0
	}
}

/* Its total may leave out writes that are under way, and its `held` may lag behind a loss. */
inline ring_count() {
	d_step { due = settled; when = overwritten };
	at = dropped;
	ring_tail();
	atomic {
		insist("BROKEN: miscounted\n",
		       tail_records >= read + when &&
		       tail_records + at >= due && tail_records + at <= written);
		due = 0; when = 0; at = 0; tail_sequence = 0; tail_records = 0; tail_offset = 0
	}
}

proctype other_cpu()
{
	Cursor iterator, entered;
	short limit;
	byte sequence, slot, at, after, when, serial;
	byte tail_sequence, tail_records, tail_offset;
	bool finished;
	byte due; /* the truth: what was there when the operation began */

	do
	:: break /* so that a writer who is stuck shows as a deadlock */
#if READS & (PEEK | SPAN)
	:: undisturbed = (running == 0);
		ring_peek();
		if
		:: d_step { after == 0 -> check_none_missed() }
#if READS & PEEK
		:: d_step { after != 0 -> ring_consume(); undisturbed = false }
#endif
#if READS & SPAN
		:: d_step { after != 0 -> undisturbed = false }; take_span()
#endif
		fi
#endif
#if READS & ITERATE
	:: due = committed; iterate()
#endif
#if READS & COUNT
	:: ring_count()
#endif
	od
}
