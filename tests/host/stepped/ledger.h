/* What became of each write of a run, against which all that readers are given is checked. */
#ifndef LEDGER_H
#define LEDGER_H

#include <trace/ring_read.h>

/* How a run lost records. */
#define OVERWROTE 0x1
#define DROPPED 0x2
#define DISCARDED 0x4

enum fate {
	FATE_OPEN,
	FATE_STORED,
	FATE_DROPPED,
	FATE_DISCARDED,
	FATE_FILTERED
};

struct write {
	uint32_t serial;
	size_t size;
	unsigned began, ended; /* in the ledger's own order of events */
	uint64_t time;	       /* its own last reading of the clock */
	enum fate fate;
	bool consumed;
};

/* How far one reader has come. */
struct progress {
	uint64_t time, records, lost;
};

struct write *ledger_begin(size_t size);
void ledger_end(struct write *write, enum fate fate);

/* Checks the next record that a reader got, which says that it is `serial`. Returns its write. */
struct write *ledger_check(struct progress *progress, const struct ring_record *record,
			   uint32_t serial);

/* Checks the ring's counts while no writer is inside. Returns how records have been lost. */
unsigned ledger_audit(struct ring_counts counts, uint64_t held);

#endif
