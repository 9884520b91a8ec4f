/*
 * What really happened, which the algorithm never looks at, and the properties in those terms.
 * None of this is a step of its own.
 */

byte written; /* writes begun; it is also the clock, so writes that overlap can tell their order */
byte stored;  /* the serial of the last record that was given room */
byte settled, committed; /* those two, when no writer was last inside */
byte latest;		 /* the last record's time */
byte drops_begun, drops_done;
bool undisturbed; /* no writer has been inside since the reader began to look */
byte destroyed; /* records in the pages that writers took back */

/* By serial, for as long as the record is held. */
typedef Truth {
	byte time;
	byte drops_least; /* that were over before its write began */
	byte drops_most;  /* that had begun when it got its room */
	bool held;
}
Truth truth[WRITES + 1];

byte scan, tally; /* 0 between steps */

#define insist(property, condition) \
	if \
	:: !(condition) -> printf(property); assert(false) \
	:: else \
	fi

inline forget(serial) {
	truth[serial].time = 0;
	truth[serial].drops_least = 0;
	truth[serial].drops_most = 0;
	truth[serial].held = false
}

inline note_stored() {
	stored++;
	serial = stored;
	insist("BROKEN: time ran backwards\n", now >= latest);
	latest = now;
	truth[serial].time = now;
	truth[serial].drops_least = drops_at_start;
	truth[serial].drops_most = drops_begun;
	truth[serial].held = true;
	drops_at_start = 0
}

/* A page is junk from the moment that it is given up or claimed, the worst that can happen. */
inline note_recycled(index) {
	for (scan : 0 .. CAPACITY - 1) {
		tally = pages[index].cells[scan].body;
		if
		:: truth[tally].held -> forget(tally); destroyed++
		:: else
		fi;
		pages[index].cells[scan].type = TYPE_JUNK;
		pages[index].cells[scan].time = 0;
		pages[index].cells[scan].body = 0
	}
	scan = 0; tally = 0;
	pages[index].sequence = JUNK;
	pages[index].records_before = JUNK;
	pages[index].dropped_before = JUNK;
	pages[index].end = 7 * ONE_RECORD + CAPACITY;
	pages[index].next = JUNK;
	pages[index].time = JUNK;
	insist("BROKEN: destroyed\n", OVERWRITE || destroyed == 0)
}

inline count_held(below) {
	for (scan : 1 .. WRITES) {
		tally = tally + (truth[scan].held && scan < below)
	}
	scan = 0
}

/* Whenever no writer is inside. `held` is counted record by record, and not worked out. */
inline check_settled() {
	settled = written;
	count_held(JUNK);
	insist("BROKEN: unaccounted\n",
	       written == tally + read + overwritten + dropped && overwritten == destroyed);
	tally = 0;
	insist("BROKEN: uncommitted\n",
	       depth == 0 && commit == (reserve & ~DROPPED) &&
	       commit_sequence == pages[position_index(commit)].sequence)
}

/*
 * A record that a reader has been given, with the number that the cursor has for it. That counts
 * every record and every reported loss before it, so all but the drops must be earlier serials.
 */
inline check_record(serial, when, numbered) {
	insist("BROKEN: torn\n", serial != 0);
	insist("BROKEN: repeated or overwritten\n", truth[serial].held);
	insist("BROKEN: wrong time\n", when == truth[serial].time);
	insist("BROKEN: loss misreported\n",
	       numbered - (serial - 1) >= truth[serial].drops_least &&
	       numbered - (serial - 1) <= truth[serial].drops_most)
}

inline check_consumed(serial, when, numbered) {
	check_record(serial, when, numbered);
	count_held(serial);
	insist("BROKEN: out of order\n", tally == 0);
	forget(serial)
}

/* A reader that no writer has disturbed finds nothing only if there is nothing. */
inline check_none_missed() {
	count_held(JUNK);
	insist("BROKEN: missed\n", !undisturbed || tally == 0);
	undisturbed = false; tally = 0
}

/* An iterator goes forwards, and passes over only what is gone. */
byte iterated_to;

inline check_none_passed(below) {
	for (scan : 1 .. WRITES) {
		insist("BROKEN: missed\n", !(truth[scan].held && scan > iterated_to && scan < below))
	}
	scan = 0
}

inline check_iterated(serial) {
	insist("BROKEN: out of order\n", serial > iterated_to);
	check_none_passed(serial);
	iterated_to = serial
}

inline check_iterated_all(serial) {
	check_none_passed(serial + 1);
	iterated_to = 0
}
