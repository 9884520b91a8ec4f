/* Running code once for every way in which interrupts can land between its instructions. */
#ifndef EXPLORE_H
#define EXPLORE_H

#include <stdbool.h>

struct exploration {
	unsigned long runs;
	unsigned results; /* of all of them, or'ed together */
};

/*
 * Calls `run`, which then ends once for each combination of places for its interrupts. Between
 * runs the program's static data and the run's stack are rolled back, and nothing else is. Each
 * exploration starts from the data that the first one found.
 */
struct exploration explore(unsigned (*run)(const void *), const void *argument);

/*
 * Within a run: calls `code`, with `interrupt` cutting in after any one of its instructions, and
 * again there or later for as long as it returns true. An interrupt may call this too.
 */
void run_interruptible(void (*code)(void *), bool (*interrupt)(void *), void *argument);

/* If a run never ended, as after a failed assertion, prints where its interrupts landed. */
void explore_report(void);

#endif
