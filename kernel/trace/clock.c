/* The clocks that need nothing of a machine beyond the port's own. Context: any. */
#include <trace/instance.h>

/* The port's clock, but never behind what another CPU has already read. */
static TRACE_NOTRACE uint64_t read_global(void)
{
	static uint64_t latest;
	uint64_t now = trace_port_clock();
	uint64_t seen = trace_load(latest);

	/* A failure means that another CPU has moved it on, which cannot go on beyond `now`. */
	while (seen < now && !trace_swap(latest, seen, now))
		;
	return seen < now ? now : seen;
}

static TRACE_NOTRACE uint64_t read_counter(void)
{
	static uint64_t count;

	return trace_add(count, 1) + 1;
}

const struct trace_clock trace_clock_local = { "local", NULL, true };
const struct trace_clock trace_clock_global = { "global", read_global, true };
const struct trace_clock trace_clock_counter = { "counter", read_counter, false };

static const struct trace_clock *const portable_clocks[] = {
	&trace_clock_local,
	&trace_clock_global,
	&trace_clock_counter,
	NULL,
};

const struct trace_clock *const *trace_clocks = portable_clocks;
