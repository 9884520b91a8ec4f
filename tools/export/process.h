/*
 * This process's output, its watchdog, and the ways in which it fails.
 *
 * A damaged file can crash trace-cmd's libraries, keep them busy for ever, or end a CPU's data
 * early with only a warning. So a warning is a failure here, and a stall ends in SIGPROF.
 */
#pragma once

#include "text.h"

/* tools/tracekern/exporter.py makes one line of the status and of what standard error says. */
enum failure {
	FAILED = 1,
	DAMAGED = 2,
	UNWRITABLE = 3, /* with the errno, in decimal */
};

_Noreturn void fail(enum failure status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Takes standard output and standard error away from the libraries. */
void process_start(void);

/* Fails if a library has warned, or else winds up the watchdog. */
void process_check_progress(void);

/* What is still to be written. Call output_drain() after each line. */
extern GString *output;

void output_drain(void);
void output_flush(void);
