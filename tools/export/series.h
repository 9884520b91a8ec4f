/* Merges the recording's instances and CPUs: one series of records for each clock. */
#pragma once

#include "record.h"

struct series {
	const char *clock;
	uint64_t rate; /* ticks a second. If 0, a tick counts as 1 us, from the first record. */
	int64_t origin;
	GArray *heads; /* of struct record: the next one of each ring that has any */
	int taken;     /* the head that was last given out, or -1 */
	unsigned count;
	struct copies *copies; /* NULL for a single instance */

	/* For a compressed file. */
	GPtrArray *handles; /* that the series has opened for itself */
	size_t unpacked;    /* bytes of records since then */
};

/* The main buffer's clock is first. Clocks without records are left out. */
GPtrArray *series_open_all(void);

/* In order of time, which is in nanoseconds. A record lasts until the next call. */
const struct record *series_next(struct series *series);
