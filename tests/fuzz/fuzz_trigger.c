/*
 * The input is a session with the `trigger` files, and every event fires after each accepted line:
 *
 *	@EVENT		turns to that event's file, which at first is sample:first's
 *	>		opens the file with O_TRUNC
 *	*		fires sample:first with more values than the smallest table holds
 *	+TEXT		writes to `synthetic_events`
 *	TEXT		writes to the file
 */
#include "tracing.h"
#include <trace/synth.h>
#include <trace/trigger.h>

#define LINES_MAX 24
#define BURST 140

static struct trace_span event_name;
static bool any_refused;

/* Found anew for each use, since a synthetic event may have gone. */
static struct trace_binding *target(void)
{
	trace_for_each(event, trace_events) {
		if (trace_span_is(event_name, event->name) &&
		    !(event->flags & TRACE_EVENT_NO_TRIGGERS))
			return trace_binding_of(instance, event);
	}
	return binding("sample", "first");
}

static int store_trigger(struct trace_span text)
{
	return trace_trigger_write(target(), text, &error);
}

static int store_synthetic(struct trace_span text)
{
	return trace_synth_write(text, &error);
}

/* Tells whether it may have changed the triggers. */
static bool run_line(struct trace_span line)
{
	bool accepted;

	if (trace_take(&line, "@")) {
		event_name = line;
		return false;
	}
	if (trace_span_is(line, "*")) {
		for (int value = 0; value < BURST; value++)
			trace_first(value);
		return false;
	}
	if (trace_take(&line, ">")) {
		trace_trigger_truncate(target());
		return true;
	}
	accepted = trace_take(&line, "+") ? tracing_write(store_synthetic, line)
					  : tracing_write(store_trigger, line);
	any_refused |= !accepted;
	return accepted;
}

static void fire_samples(void)
{
	for (unsigned sample = 0; sample < SAMPLES; sample++)
		tracing_fire(sample);
}

void fuzz(struct trace_span input)
{
	tracing_start();
	event_name = trace_span_of("first");
	any_refused = false;
	for (int i = 0; i < LINES_MAX && !trace_span_empty(input); i++) {
		if (run_line(trace_take_item(&input, '\n')))
			fire_samples();
	}
	if (!any_refused)
		fuzz_accepted();
	if (trace_first_in_system("synthetic"))
		PROMISE(!trace_enable_system(instance, "synthetic", true));
	fire_samples();
	tracing_print();
	tracing_stop();
}
