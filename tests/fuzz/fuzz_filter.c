/* The input is written to the `filter` of each event and system, and then judges records. */
#include "tracing.h"
#include <trace/filter.h>

static struct trace_binding *target;

static int store_in_event(struct trace_span text)
{
	return trace_filter_set(target, text, &error);
}

static int store_in_system(struct trace_span text)
{
	return trace_system_filter_set(instance, target->event->system, text, &error);
}

/* A bit for each sample that the target records. */
static unsigned kept_samples(void)
{
	unsigned kept = 0;

	PROMISE(!trace_enable_event(target, true));
	for (unsigned sample = 0; sample < SAMPLES; sample++) {
		uint64_t before = trace_count(instance, TRACE_ALL_CPUS).written;

		tracing_fire(sample);
		kept |= (trace_count(instance, TRACE_ALL_CPUS).written > before) << sample;
	}
	PROMISE(!trace_enable_event(target, false));
	return kept;
}

/* The text that the file shows, negated, keeps just the other records. */
static void compare_with_negation(void)
{
	unsigned kept = kept_samples();
	const char *text = trace_filter_text(target->filter);
	size_t brackets = 0;

	for (const char *at = text; *at; at++)
		brackets += *at == '(';
	trace_printf(fresh_text(), "!(%s)", text);
	if (brackets >= TRACE_FILTER_DEPTH_MAX || strlen(shown()) > TRACE_FILTER_TEXT_MAX)
		return;
	if (store_in_event(trace_span_of(shown())))
		fuzz_fail("%s is refused: %s", shown(), error.cause);
	PROMISE((kept ^ kept_samples()) == (1u << SAMPLES) - 1);
}

void fuzz(struct trace_span input)
{
	static const char *const events[][2] = {
		{ "sample", "first" },
		{ "other", "everything" },
		{ "other", "widths" },
	};

	tracing_start();
	for (size_t i = 0; i < TRACE_COUNT(events); i++) {
		target = binding(events[i][0], events[i][1]);
		if (tracing_write(store_in_event, input) && target->filter) {
			fuzz_accepted();
			compare_with_negation();
		}
		trace_filter_show(fresh_text(), target);
	}
	tracing_write(store_in_system, input);
	trace_system_filter_show(fresh_text(), instance, target->event->system);
	tracing_stop();
}
