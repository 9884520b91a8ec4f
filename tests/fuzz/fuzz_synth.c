/*
 * Each line of the input is written to `synthetic_events`, or if it has a colon second to
 * `dynamic_events`. The events are then fired, printed, removed and defined anew from the listing.
 */
#include "tracing.h"
#include <trace/field.h>
#include <trace/synth.h>

#define LINES_MAX 8
#define FRAMES 600 /* more than a page holds */

static int store(struct trace_span text)
{
	bool dynamic = trace_span_length(text) > 1 && text.at[1] == ':';

	return (dynamic ? trace_dynamic_write : trace_synth_write)(text, &error);
}

/* With strings of `length` characters, and stacks of as many frames. */
static void fire(struct trace_dynamic *synth, uint64_t number, size_t length)
{
	static uintptr_t filler[FRAMES];
	const struct trace_event_class *class = synth->event.class;
	struct trace_synth_value values[TRACE_SYNTH_FIELDS_MAX];

	memset(filler, 'a', sizeof(filler));
	for (size_t i = 0; i < class->field_count; i++) {
		const struct trace_field *field = &class->fields[i];
		size_t size = length * (trace_field_is_string(field) ? 1 : sizeof(*filler));

		/* At the end of the block, so that reading too much is caught. */
		values[i] = (struct trace_synth_value){ length, (char *)&filler[FRAMES] - size };
		if (trace_field_is_number(field))
			values[i] = (struct trace_synth_value){ number, NULL };
	}
	trace_port_probe_enter();
	trace_synth_fire(synth, values);
	trace_port_probe_leave();
}

static void record_all(void)
{
	if (!trace_first_in_system("synthetic"))
		return;
	PROMISE(!trace_enable_system(instance, "synthetic", true));
	for (struct trace_event *event = trace_first_in_system("synthetic"); event;
	     event = trace_next_in_system(event)) {
		struct trace_dynamic *synth = trace_synth_find(trace_span_of(event->name));
		uint64_t before = trace_count(instance, TRACE_ALL_CPUS).written;

		fuzz_accepted();
		trace_event_show_format(fresh_text(), event);
		fire(synth, 0, 0);
		fire(synth, INT64_MAX, 3);
		fire(synth, UINT64_MAX, FRAMES);
		PROMISE(trace_count(instance, TRACE_ALL_CPUS).written == before + 3);
	}
	PROMISE(!trace_enable_system(instance, "synthetic", false));
}

static void define_anew(void (*show)(struct trace_text *), trace_dynamic_line *write_all)
{
	char *listing;

	show(fresh_text());
	listing = strdup(shown());
	PROMISE(!trace_dynamic_remove_all(NULL, &error));
	read_lines(false);
	if (write_all(trace_span_of(listing), &error))
		fuzz_fail("%s is refused: %s", listing, error.cause);
	show(fresh_text());
	PROMISE(strcmp(shown(), listing) == 0);
	free(listing);
}

void fuzz(struct trace_span input)
{
	tracing_start();
	for (int i = 0; i < LINES_MAX && !trace_span_empty(input); i++)
		tracing_write(store, trace_take_item(&input, '\n'));
	record_all();
	read_lines(false);
	define_anew(trace_synth_show, trace_synth_write);
	define_anew(trace_dynamic_show, trace_dynamic_write);
	tracing_stop();
}
