/* What the targets of the tracing files share: an instance, events to fire, and judging a write. */
#ifndef FUZZ_TRACING_H
#define FUZZ_TRACING_H

#include "../host/support.h"
#include "fuzz.h"

#define SAMPLES 4 /* different records of each event */

/* Gives each input an `instance` of its own. Stopping also removes the synthetic events. */
void tracing_start(void);
void tracing_stop(void);

/* Fires every event that is not synthetic once, with the values, task and CPU of that sample. */
void tracing_fire(unsigned sample);

/* Prints the records, the snapshot and every histogram. */
void tracing_print(void);

typedef int tracing_store(struct trace_span text);

/*
 * Writes to a control file, whose `store` leaves its complaint in `error`. A refusal must have a
 * cause, point into the text and change no setting. "%N " before the text makes the write's Nth
 * allocation fail. Tells whether it was accepted.
 */
bool tracing_write(tracing_store *store, struct trace_span text);

#endif
