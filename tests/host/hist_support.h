/* What the tests of histograms share. */
#ifndef HIST_SUPPORT_H
#define HIST_SUPPORT_H

#include "support.h"
#include <trace/hist.h>
#include <trace/synth.h>

/* Any event of the tests, by its name alone. */
static inline struct trace_binding *named(const char *name)
{
	trace_for_each(event, trace_events) {
		if (!strcmp(event->name, name))
			return trace_binding_of(instance, event);
	}
	fail_msg("no event %s", name);
	return NULL;
}

static inline int command(const char *event, const char *text)
{
	error = (struct trace_error){ 0 };
	return trace_trigger_write(named(event), trace_span_of(text), &error);
}

#define must(event, text) assert_int_equal(command(event, text), 0)

static inline int synthesize(const char *text)
{
	return trace_synth_write(trace_span_of(text), &error);
}

static inline const char *triggers(const char *event)
{
	trace_trigger_show(fresh_text(), named(event));
	return shown();
}

/* The `hist` file without its comments and empty lines, and with single spaces. */
static inline const char *table(const char *event)
{
	char *text, *to;

	assert_int_equal(trace_hist_show(fresh_text(), named(event)), 0);
	to = text = (char *)shown();
	for (const char *at = text; *at; at++) {
		bool starts_line = to == text || to[-1] == '\n';

		if (starts_line && *at == '#')
			at = strchr(at, '\n');
		else if (!(trace_is_space(*at) && (starts_line || (*at == ' ' && to[-1] == ' '))))
			*to++ = *at;
	}
	*to = '\0';
	return text;
}

#define TOTALS(hits, entries, dropped) \
	"Totals:\nHits: " #hits "\nEntries: " #entries "\nDropped: " #dropped "\n"

/* Synthetic events can go only if the instance has let go of them. */
static inline int stop_histograms(void **state)
{
	return stop_instance(state) || trace_dynamic_remove_all(NULL, &error);
}

#define hist_test(name) cmocka_unit_test_setup_teardown(name, start_instance, stop_histograms)

#endif
