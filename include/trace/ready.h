/* The short way in, with the files of ready/: one call starts tracing, and most hooks are given. */
#ifndef TRACE_READY_H
#define TRACE_READY_H

#include <trace/legend.h>
#include <trace/printk.h>
#include <trace/timeline.h>
TRACE_BEGIN_C

/*
 * Starts the core with a ring of `kib` KiB for each CPU, enables every event, and makes the trace
 * findable in RAM. The instance is `trace_instances`. Call it once, without the lock.
 */
int trace_start(unsigned kib);

/* For a panic: stops all recording, so that the rings end with what led to it. Context: any. */
void trace_stop(void);

/* Writes the trace as text, and leaves its records in place. Call it without the lock. */
void trace_dump(void (*write)(const char *bytes, size_t length));

/* The hooks that ready/defaults.c calls. They do nothing unless the kernel defines them. */

/* The running task's pid, or 0 for none. Context: probe. */
int trace_port_pid(void);

/* They nest. In between, the caller stays on its CPU and no other task runs there. Context: any. */
void trace_port_pin(void);
void trace_port_unpin(void);

TRACE_END_C
#endif
