/* The input is writes to `set_event`, with semicolons between them. */
#include "tracing.h"

#define WRITES_MAX 8

static int store(struct trace_span text)
{
	return trace_enable_patterns(instance, text, &error);
}

/* Just the events that the file lists are recorded, and the list can be written back. */
static void compare_with_listing(void)
{
	uint64_t before = trace_count(instance, TRACE_ALL_CPUS).written, listed = 0;
	char *listing;

	trace_show_events(fresh_text(), instance);
	listing = strdup(shown());
	for (const char *at = listing; *at; at++)
		listed += *at == '\n';
	if (listed)
		fuzz_accepted();
	tracing_fire(1);
	PROMISE(trace_count(instance, TRACE_ALL_CPUS).written == before + listed);

	PROMISE(!trace_enable_system(instance, NULL, false) && !enable(listing));
	trace_show_events(fresh_text(), instance);
	PROMISE(strcmp(shown(), listing) == 0);
	free(listing);
}

void fuzz(struct trace_span input)
{
	tracing_start();
	for (int i = 0; i < WRITES_MAX && !trace_span_empty(input); i++) {
		if (tracing_write(store, trace_take_item(&input, ';')))
			compare_with_listing();
	}
	tracing_stop();
}
