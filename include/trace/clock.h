/* The clocks that can stamp records. */
#ifndef TRACE_CLOCK_H
#define TRACE_CLOCK_H

#include <trace/ring.h>
TRACE_BEGIN_C

struct trace_clock {
	const char *name;
	ring_clock *read; /* NULL for the port's clock */
	bool in_ns;	  /* prints as seconds, rather than as a bare count */
};

extern const struct trace_clock trace_clock_local, trace_clock_global, trace_clock_counter;

/* The clocks that can be chosen by name, and then NULL. A kernel with more sets it at start-up. */
extern const struct trace_clock *const *trace_clocks;

/* Context: any. */
TRACE_INLINE uint64_t trace_clock_read(const struct trace_clock *clock)
{
	return clock->read ? clock->read() : trace_port_clock();
}

TRACE_END_C
#endif
