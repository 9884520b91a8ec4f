/* Synthetic events: their definitions, their records and their ids. */
#include "support.h"
#include <stdio.h>
#include <trace/synth.h>

static int define(const char *text)
{
	error = (struct trace_error){ 0 };
	return trace_synth_write(trace_span_of(text), &error);
}

static const char *definitions(void)
{
	trace_synth_show(fresh_text());
	return shown();
}

static void fire(const char *name, const struct trace_synth_value *values)
{
	trace_port_probe_enter();
	trace_synth_fire(trace_synth_find(trace_span_of(name)), values);
	trace_port_probe_leave();
}

static int remove_all(void **state)
{
	return stop_instance(state) || trace_dynamic_remove_all(NULL, &error);
}

#define synth_test(name) cmocka_unit_test_setup_teardown(name, start_instance, remove_all)

static void every_kind_of_field_is_recorded_and_printed(void **state)
{
	const uintptr_t frames[] = { PORT_SYMBOL_START + 1, 0x22 };
	const struct trace_synth_value values[] = {
		{ 0x1ff, NULL }, { 0xfffe, NULL }, { UINT64_MAX, NULL }, { 16, "too long" },
		{ 3, "abcdef" }, { 2, frames },	   { 0xab, NULL },
	};

	(void)state;
	assert_int_equal(
		define("all  u8 a s16 b ;unsigned long c;char d[4]; char[] e; long f[]; gfp_t g; # note\r\n"),
		0);
	assert_string_equal(
		definitions(),
		"all\tu8 a; s16 b; unsigned long c; char[4] d; char[] e; long[] f; gfp_t g\n");
	enable("synthetic:all");
	fire("all", values);
	assert_string_equal(read_bodies(false),
			    "all: a=255 b=-2 c=18446744073709551615 d=too e=abc f=STACK:\n"
			    "=> known_function+0x1/0x80\n=> 0x22\ng=ab\n");
}

static void a_bad_definition_points_at_its_fault(void **state)
{
	static const char *const cases[][3] = {
		{ "e short x", "short x", "Invalid type" },
		{ "e u64 x[4]", "u64 x[4]", "Invalid type" },
		{ "e unsigned x", "unsigned x", "Incomplete type" },
		{ "e u8 x; int", "int", "Invalid field" },
		{ "e u8 1x", "1x", "Illegal name" },
		{ "e/f u8 x", "e/f u8 x", "Illegal name" },
		{ "e char x[257]", "x[257]", "Invalid array specification" },
		{ "e char x[4]y", "x[4]y", "Invalid array specification" },
	};

	(void)state;
	for (size_t i = 0; i < TRACE_COUNT(cases); i++) {
		assert_int_equal(define(cases[i][0]), -TRACE_EINVAL);
		assert_string_equal(error.at, cases[i][1]);
		assert_string_equal(error.cause, cases[i][2]);
	}
	assert_string_equal(definitions(), "");
}

static int define_repeated(const char *field, int count)
{
	struct trace_text *text = fresh_text();

	trace_puts(text, "wide");
	while (count--)
		trace_puts(text, field);
	return define(shown());
}

static void a_record_has_a_limit_of_fields_and_of_size(void **state)
{
	(void)state;
	assert_int_equal(define_repeated(" u8 x;", TRACE_SYNTH_FIELDS_MAX + 1), -TRACE_EINVAL);
	assert_int_equal(define_repeated(" char x[1];", 16), -TRACE_EINVAL);
	assert_int_equal(define_repeated(" u8 x;", TRACE_SYNTH_FIELDS_MAX), 0);
}

static void an_event_in_use_stays_and_keeps_the_others(void **state)
{
	(void)state;
	assert_int_equal(define("one u8 x\ntwo u8 x"), 0);
	enable("two");
	assert_int_equal(define("!two"), -TRACE_EBUSY);
	assert_int_equal(trace_dynamic_remove_all(NULL, &error), -TRACE_EBUSY);
	assert_int_equal(define("one u16 y"), -TRACE_EEXIST);
	assert_int_equal(define("!three"), -TRACE_ENOENT);
	assert_string_equal(definitions(), "one\tu8 x\ntwo\tu8 x\n");
}

static void a_refused_line_undoes_the_lines_before_it(void **state)
{
	static const struct {
		const char *text;
		int err;
	} writes[] = {
		{ "new u8 x\nbad short x", -TRACE_EINVAL },
		{ "!one\n!three", -TRACE_ENOENT },
		{ "!one\n!one", -TRACE_ENOENT },
		{ "new u8 x\nnew u8 y", -TRACE_EEXIST },
		{ "!one\none u16 y\n!two", -TRACE_EBUSY },
	};

	(void)state;
	assert_int_equal(define("one u8 x\ntwo u8 x"), 0);
	enable("two");
	for (size_t i = 0; i < TRACE_COUNT(writes); i++) {
		assert_int_equal(define(writes[i].text), writes[i].err);
		assert_string_equal(definitions(), "one\tu8 x\ntwo\tu8 x\n");
	}
	assert_int_equal(trace_dynamic_write(trace_span_of("s:new u8 x\n-:one\nnonsense"), &error),
			 -TRACE_EINVAL);
	assert_int_equal(define("three u8 z"), 0);
	assert_string_equal(definitions(), "one\tu8 x\ntwo\tu8 x\nthree\tu8 z\n");
}

static void a_write_that_runs_out_of_memory_changes_nothing(void **state)
{
	struct trace_event *by_id[100];
	unsigned nth = 0;
	long live;
	int err;

	(void)state;
	assert_int_equal(define("back u8 x\none u8 x\ntwo u8 x"), 0);
	assert_int_equal(enable("back") | enable("!back") | define("!back"), 0);
	memcpy(by_id, trace_event_ids.events, sizeof(by_id));
	live = port_live_allocations;
	do {
		assert_string_equal(definitions(), "one\tu8 x\ntwo\tu8 x\n");
		assert_memory_equal(by_id, trace_event_ids.events, sizeof(by_id));
		assert_int_equal(port_live_allocations, live);
		port_failing_allocation = ++nth;
		err = define("back u8 x\n!one\nbrief u8 x\none u16 y\n!brief\n!two\nlast u8 z");
	} while (err == -TRACE_ENOMEM);
	port_failing_allocation = 0;
	assert_int_equal(err, 0);
	assert_true(nth > 10);
	assert_string_equal(definitions(), "back\tu8 x\none\tu16 y\nlast\tu8 z\n");
}

static void removing_all_needs_no_memory(void **state)
{
	(void)state;
	assert_int_equal(define("one u8 x\ntwo u8 x"), 0);
	port_failing_allocation = 2;
	assert_int_equal(trace_dynamic_remove_all(NULL, &error), 0);
	assert_int_equal(port_failing_allocation, 2);
	port_failing_allocation = 0;
	assert_string_equal(definitions(), "");
}

/* Defines an event that no other is like, records it once, and removes it. */
static int use_an_id(int number)
{
	char text[32];
	int err;

	snprintf(text, sizeof(text), "e u32 f%d", number);
	err = define(text);
	if (err)
		return err;
	enable("synthetic");
	fire("e", &(struct trace_synth_value){ (uint64_t)number, NULL });
	enable("!synthetic");
	return define("!e");
}

static void an_id_is_not_reused_while_a_record_might_have_it(void **state)
{
	int number = 0;

	(void)state;
	while (use_an_id(number) == 0)
		assert_true(++number < TRACE_EVENT_LIMIT);
	assert_int_equal(use_an_id(number), -TRACE_ENOSPC);
	assert_true(number > TRACE_EVENT_LIMIT - 20);
	assert_memory_equal(read_bodies(true), "e: f0=0\ne: f1=1\n", 16);
	assert_int_equal(use_an_id(number), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		synth_test(every_kind_of_field_is_recorded_and_printed),
		synth_test(a_bad_definition_points_at_its_fault),
		synth_test(a_record_has_a_limit_of_fields_and_of_size),
		synth_test(an_event_in_use_stays_and_keeps_the_others),
		synth_test(a_refused_line_undoes_the_lines_before_it),
		synth_test(a_write_that_runs_out_of_memory_changes_nothing),
		synth_test(removing_all_needs_no_memory),
		synth_test(an_id_is_not_reused_while_a_record_might_have_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
