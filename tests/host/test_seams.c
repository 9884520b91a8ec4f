/* What layers build on: tracers, kinds of dynamic event, and sources that can fail to start. */
#include "support.h"
#include <stdio.h>
#include <trace/marker.h>
#include <trace/synth.h>
#include <trace/tap.h>
#include <trace/tracer.h>
#include <trace/trigger.h>

/* A toy event is defined by "tNAME". Its source refuses those whose names start with "bad". */
struct toy {
	struct trace_dynamic dynamic;
	char name[16];
};

static int running, batches;

static int toy_start(struct tracepoint *tracepoint)
{
	running += strncmp(tracepoint->name, "bad", 3) != 0;
	return strncmp(tracepoint->name, "bad", 3) ? 0 : -TRACE_ERANGE;
}

static void toy_stop(struct tracepoint *tracepoint)
{
	assert_null(tracepoint->probes);
	running--;
}

static void toy_apply(void)
{
	batches++;
}

static void toy_show(struct trace_text *text, const struct trace_dynamic *dynamic)
{
	trace_printf(text, "t%s\n", dynamic->event.name);
}

static void toy_free(struct trace_dynamic *dynamic)
{
	free(dynamic);
}

static struct trace_dynamic_kind toy_kind;

static int toy_create(struct trace_span line, struct trace_error *why)
{
	static struct trace_source source = { .start = toy_start,
					      .stop = toy_stop,
					      .apply = toy_apply };
	static const struct trace_event_class class = { .print_format = "" };
	struct toy *toy = calloc(1, sizeof(*toy));

	memcpy(toy->name, line.at + 1, trace_span_length(line) - 1);
	toy->dynamic.event =
		(struct trace_event){ .system = "toys", .name = toy->name, .class = &class };
	toy->dynamic.tracepoint.source = &source;
	return trace_dynamic_add(&toy->dynamic, &toy_kind, why);
}

static struct trace_dynamic_kind toy_kind = {
	.letters = "t", .create = toy_create, .show = toy_show, .free = toy_free
};

static int define(const char *text)
{
	return trace_dynamic_write(trace_span_of(text), &error);
}

static const char *definitions(void)
{
	trace_dynamic_show(fresh_text());
	return shown();
}

static int stop(void **state)
{
	return stop_instance(state) || trace_dynamic_remove_all(NULL, &error) || running;
}

static void one_request_may_have_several_kinds_and_is_all_or_nothing(void **state)
{
	(void)state;
	assert_int_equal(define("tone\ns:one u8 x\nttwo"), 0);
	assert_int_equal(define("-:two\ntthree\ns:four u8 x\nzzz"), -TRACE_EINVAL);
	assert_string_equal(definitions(), "tone\ns:synthetic/one\tu8 x\nttwo\n");
	assert_int_equal(trace_synth_write(trace_span_of("!two"), &error), -TRACE_ENOENT);
	assert_int_equal(define("-:toys/one\ntone\ntthree\n-:three"), 0);
	assert_string_equal(definitions(), "s:synthetic/one\tu8 x\nttwo\ntone\n");
	assert_int_equal(define("-:one"), 0);
	assert_string_equal(definitions(), "ttwo\n");
}

static void a_source_runs_while_it_has_users_and_is_applied_once_a_request(void **state)
{
	struct trace_binding tap;

	(void)state;
	assert_int_equal(define("ta\ntb"), 0);
	batches = 0;
	assert_int_equal(enable("toys"), 0);
	assert_true(running == 2 && batches == 1);
	assert_int_equal(trace_tap_open(&tap, binding("toys", "a")->event, NULL), 0);
	assert_int_equal(enable("!toys"), 0);
	assert_true(running == 1 && batches == 2);
	trace_tap_close(&tap);
}

static void a_start_that_fails_undoes_the_whole_request(void **state)
{
	struct trace_binding tap, *bad;

	(void)state;
	assert_int_equal(define("ta\ntbad\ntc\ntd"), 0);
	bad = binding("toys", "bad");
	assert_int_equal(enable("d"), 0);
	assert_int_equal(enable("a !d bad c"), -TRACE_ERANGE);
	assert_int_equal(trace_tap_open(&tap, bad->event, NULL), -TRACE_ERANGE);
	assert_int_equal(trace_trigger_write(bad, trace_span_of("enable_event:toys:a"), &error),
			 -TRACE_ERANGE);
	assert_int_equal(trace_trigger_write(bad, trace_span_of("hist:keys=common_pid"), &error),
			 -TRACE_ERANGE);
	assert_int_equal(trace_trigger_write(binding("toys", "a"),
					     trace_span_of("enable_event:toys:bad"), &error),
			 -TRACE_ERANGE);
	assert_true(running == 1 && !bad->triggers);
	trace_show_events(fresh_text(), instance);
	assert_string_equal(shown(), "toys:d\n");
}

static void events_stay_in_order_and_can_be_found_as_they_come_and_go(void **state)
{
	enum {
		COUNT = 1200
	};
	static bool defined[COUNT];
	char line[16];

	(void)state;
	for (int step = 0; step < 6 * COUNT; step++) {
		unsigned number = step < COUNT ? (unsigned)step : random_below(COUNT);

		snprintf(line, sizeof(line), "%s%04u", defined[number] ? "-:" : "t", number);
		assert_int_equal(define(line), 0);
		defined[number] ^= true;
	}

	struct trace_event *next = trace_first_in_system("toys");

	for (unsigned number = 0; number < COUNT; number++) {
		snprintf(line, sizeof(line), "%04u", number);
		assert_ptr_equal(trace_event_find(trace_span_of("toys"), trace_span_of(line)),
				 defined[number] ? next : NULL);
		if (defined[number]) {
			assert_ptr_equal(trace_event_by_id(next->id), next);
			next = trace_next_in_system(next);
		}
	}
	assert_null(next);
}

static int refusal;

static int tracer_prepare(struct trace_instance *in)
{
	assert_ptr_equal(in, instance);
	return refusal;
}

static void tracer_start(struct trace_instance *in)
{
	running += in == instance;
}

static void tracer_stop(struct trace_instance *in)
{
	running -= in == instance;
}

static void a_tracer_clears_the_rings_unless_it_is_refused_and_ends_with_its_instance(void **state)
{
	static struct trace_tracer toy = {
		.name = "toy", .prepare = tracer_prepare, .start = tracer_start, .stop = tracer_stop
	};

	(void)state;
	trace_tracer_register(&toy);
	trace_marker_write(instance, 0, "x", 1);
	refusal = -TRACE_ENOMEM;
	assert_int_equal(trace_set_tracer(instance, trace_tracer_find(trace_span_of("toy"))),
			 refusal);
	assert_true(!running && trace_count(instance, TRACE_ALL_CPUS).held == 1);
	refusal = 0;
	assert_int_equal(trace_set_tracer(instance, &toy) | trace_set_tracer(instance, &toy), 0);
	assert_true(running == 1 && !trace_count(instance, TRACE_ALL_CPUS).held);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start_instance, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(one_request_may_have_several_kinds_and_is_all_or_nothing),
		TEST(a_source_runs_while_it_has_users_and_is_applied_once_a_request),
		TEST(a_start_that_fails_undoes_the_whole_request),
		TEST(events_stay_in_order_and_can_be_found_as_they_come_and_go),
		TEST(a_tracer_clears_the_rings_unless_it_is_refused_and_ends_with_its_instance),
	};

	trace_dynamic_register(&toy_kind);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
