/* Filters: their limits, their refusals, and what they do to an event's records. */
#include "support.h"
#include <pthread.h>
#include <stdio.h>
#include <trace/filter.h>

static char text[2 * TRACE_FILTER_TEXT_MAX];

static int set_on(const char *system, const char *event, const char *filter)
{
	error = (struct trace_error){ 0 };
	return trace_filter_set(binding(system, event), trace_span_of(filter), &error);
}

static int set(const char *filter)
{
	return set_on("sample", "first", filter);
}

static int set_system(const char *filter)
{
	error = (struct trace_error){ 0 };
	return trace_system_filter_set(instance, "sample", trace_span_of(filter), &error);
}

static const char *filter_of(const char *event)
{
	trace_filter_show(fresh_text(), binding("sample", event));
	return shown();
}

static uint64_t written(void)
{
	return trace_count_lifetime(instance, port_cpu).written;
}

static bool keeps(int value)
{
	uint64_t before = written();

	enable("first");
	trace_first(value);
	return written() > before;
}

static bool keeps_everything(const char *filter, const char *name, unsigned long flags)
{
	uint64_t before = written();

	enable("everything");
	assert_int_equal(set_on("other", "everything", filter), 0);
	trace_everything(name, flags, NULL, 0);
	return written() > before;
}

static char *repeat(char *at, const char *piece, size_t count)
{
	for (*at = '\0'; count; count--)
		at = stpcpy(at, piece);
	return at;
}

static const char *nested(const char *opening, size_t depth)
{
	repeat(stpcpy(repeat(text, opening, depth), "value == 1"), ")", depth);
	return text;
}

static void assert_refused(const char *filter, const char *cause, ptrdiff_t column)
{
	if (set_on("other", "everything", filter) != -TRACE_EINVAL)
		fail_msg("%s: not refused", filter);
	if (strcmp(error.cause, cause) != 0 || error.at - filter != column)
		fail_msg("%s: %s at %td", filter, error.cause, error.at - filter);
}

static void a_refusal_has_a_cause_and_a_place(void **state)
{
	static const struct {
		const char *filter, *cause;
		ptrdiff_t column;
	} cases[] = {
		{ "", "No filter found", 0 },
		{ "some == 1 && nothing == 2", "Field not found", 21 },
		{ "some = 1", "Invalid operator", 6 },
		{ "some == 1 &&", "Meaningless filter expression", 12 },
		{ "some == 1 && || some == 0", "Expected a field", 13 },
		{ "()", "Expected a field", 1 },
		{ "some == 1 some == 0", "Too many terms in predicate expression", 10 },
		{ "some == 1 && ((some == 1)", "Too many '('", 13 },
		{ "some == 1)", "Too few '('", 9 },
		{ "name == 'a\"", "Missing matching quote", 8 },
		{ "name == a", "Invalid value (did you forget quotes)?", 9 },
		{ "name == 1", "Expecting string field", 9 },
		{ "name < 'a'", "Illegal operation for field type", 8 },
		{ "list == 1", "Illegal operation for field type", 9 },
		{ "flags == 'a'", "Expecting numeric field", 10 },
		{ "flags == -1", "Illegal integer value", 10 },
		{ "flags == 09", "Illegal integer value", 10 },
		{ "flags == 0x10000000000000000", "Illegal integer value", 10 },
		{ "some == 256", "Integer does not fit the field", 9 },
		{ "common_pid < 2147483648", "Integer does not fit the field", 14 },
		{ "common_pid > -2147483649", "Integer does not fit the field", 14 },
		{ "common_pid & 0x100000000", "Integer does not fit the field", 14 },
		{ "flags.function == nothing", "Function not found", 26 },
		{ "CPU & CPUS{4}", "Invalid cpulist", 13 },
	};

	(void)state;
	for (size_t i = 0; i < TRACE_COUNT(cases); i++)
		assert_refused(cases[i].filter, cases[i].cause, cases[i].column);
}

static void a_filter_may_have_4095_bytes(void **state)
{
	char *end = text;

	(void)state;
	for (int value = 1000; value < 1314; value++)
		end += sprintf(end, "value==%d||", value);
	stpcpy(end, "value ==    7");
	assert_int_equal(strlen(text), 4095);
	assert_int_equal(set(text), 0);
	assert_true(keeps(1000) && keeps(1313) && keeps(7) && !keeps(1314));
	stpcpy(end, "value ==     7");
	assert_refused(text, "Filter is too long", 4095);
}

static void brackets_may_nest_64_deep(void **state)
{
	(void)state;
	assert_int_equal(set(nested("value > 0 && !(", 64)), 0);
	assert_true(keeps(1) && !keeps(2) && !keeps(0));
	assert_refused(nested("(", 65), "Brackets are nested too deeply", 64);
	assert_refused(nested("(", 2000), "Brackets are nested too deeply", 64);
}

static void a_string_may_have_255_bytes(void **state)
{
	char name[256];

	(void)state;
	repeat(name, "n", 255);
	sprintf(text, "name == '%s'", name);
	assert_true(keeps_everything(text, name, 0));
	assert_false(keeps_everything(text, name + 1, 0));
	sprintf(text, "name == '%sn'", name);
	assert_refused(text, "Operand too long", 266);
}

static void *set_and_fire(void *filter)
{
	return !set(filter) && keeps(1) ? filter : NULL;
}

/* Runs it on a painted stack, and finds the lowest byte that changed. */
static size_t stack_used_by(const char *filter)
{
	static _Alignas(4096) char stack[1 << 20];
	pthread_attr_t attributes;
	size_t untouched = 0;
	pthread_t thread;
	void *result;

	memset(stack, 'S', sizeof(stack));
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, sizeof(stack));
	assert_int_equal(pthread_create(&thread, &attributes, set_and_fire, (void *)filter), 0);
	pthread_join(thread, &result);
	pthread_attr_destroy(&attributes);
	assert_non_null(result);
	while (stack[untouched] == 'S')
		untouched++;
	return sizeof(stack) - untouched;
}

static void the_stack_does_not_grow_with_the_filter(void **state)
{
	size_t limit;

	(void)state;
	/* The first run also pays for the dynamic linker. Then allow 8 bytes for each level. */
	stack_used_by("value == 1");
	limit = stack_used_by("value == 1") + TRACE_FILTER_DEPTH_MAX * sizeof(void *);
	assert_in_range(stack_used_by(nested("value > 0 && !(", 64)), 1, limit);
	stpcpy(repeat(text, "!", 4000), "value == 1");
	assert_in_range(stack_used_by(text), 1, limit);
	stpcpy(repeat(text, "value>0&&", 450), "value == 1");
	assert_in_range(stack_used_by(text), 1, limit);
}

/* A matcher that tried every length for every star would never finish. */
static void a_glob_of_many_stars_ends(void **state)
{
	char name[3002];
	char *end = repeat(name, "a", 3000);

	(void)state;
	stpcpy(repeat(stpcpy(text, "name ~ '"), "*a", 126), "*b'");
	assert_false(keeps_everything(text, name, 0));
	stpcpy(end, "b");
	assert_true(keeps_everything(text, name, 0));
}

static void a_function_is_every_address_in_it(void **state)
{
	static const char *const filters[] = { "flags.function == " PORT_SYMBOL_NAME,
					       "(flags.function == 0x1010)",
					       "!(flags.function != " PORT_SYMBOL_NAME ")" };
	unsigned long end = PORT_SYMBOL_START + PORT_SYMBOL_SIZE;

	(void)state;
	for (size_t i = 0; i < TRACE_COUNT(filters); i++) {
		assert_false(keeps_everything(filters[i], "", PORT_SYMBOL_START - 1));
		assert_true(keeps_everything(filters[i], "", PORT_SYMBOL_START));
		assert_true(keeps_everything(filters[i], "", end - 1));
		assert_false(keeps_everything(filters[i], "", end));
	}
}

static void a_list_of_cpus_is_a_set(void **state)
{
	static const struct {
		const char *test;
		unsigned cpus;
	} cases[] = {
		{ "& CPUS{0,2-3}", 0xd },   { "& CPUS{ 1, N }", 0xa }, { "& CPUS{all}", 0xf },
		{ "& CPUS{0-N:1/2}", 0x5 }, { "== CPUS{2}", 0x4 },     { "!= CPUS{2}", 0xb },
		{ "== CPUS{1-2}", 0 },
	};

	(void)state;
	for (size_t i = 0; i < TRACE_COUNT(cases); i++) {
		for (port_cpu = 0; port_cpu < PORT_CPUS; port_cpu++) {
			bool listed = cases[i].cpus >> port_cpu & 1;

			sprintf(text, "CPU %s", cases[i].test);
			assert_int_equal(keeps_everything(text, "", 0), listed);
			sprintf(text, "flags %s", cases[i].test);
			assert_int_equal(keeps_everything(text, "", port_cpu), listed);
		}
	}
	port_cpu = 0;
	assert_false(keeps_everything("flags & CPUS{all}", "", 64));
}

static void a_rejected_event_takes_no_room(void **state)
{
	(void)state;
	enable("first");
	assert_int_equal(set("value < 0"), 0);
	trace_first(-1);
	for (int value = 0; value < 20000; value++)
		trace_first(value);
	trace_first(-2);
	assert_int_equal(written(), 2);
	assert_string_equal(read_bodies(false), "first: value=-1\nfirst: value=-2\n");
}

static void a_kept_record_of_any_size_is_copied_whole(void **state)
{
	char name[160] = "";

	(void)state;
	for (size_t length = 0; length < sizeof(name) - 1; length++) {
		assert_true(keeps_everything("flags == 1", name, 1));
		sprintf(text, "everything: abc %s flags=A kind=one bytes=0 first=0\n", name);
		assert_string_equal(read_bodies(true), text);
		name[length] = (char)('a' + length % 26);
	}
}

static void a_refusal_leaves_the_working_filter(void **state)
{
	(void)state;
	assert_int_equal(set("value == 1\n"), 0);
	assert_int_equal(set_system("valeu == 2"), -TRACE_EINVAL);
	assert_string_equal(filter_of("first"), "value == 1\n");
	assert_int_equal(set("valeu == 2"), -TRACE_EINVAL);
	assert_string_equal(filter_of("first"),
			    "value == 1\nvaleu == 2\n      ^\nparse_error: Field not found\n\n");
	assert_true(keeps(1) && !keeps(2));
	assert_int_equal(set("0"), 0);
	assert_string_equal(filter_of("first"), "none\n");
	assert_true(keeps(2));
}

static void a_system_filter_changes_all_events_or_none_when_memory_runs_out(void **state)
{
	long allocations;
	int err;

	(void)state;
	assert_int_equal(set_system("value == 1"), 0);
	allocations = port_live_allocations;
	for (unsigned failing = 1;; failing++) {
		port_failing_allocation = failing;
		err = set_system("value == 2");
		assert_int_equal(port_live_allocations, allocations);
		assert_string_equal(filter_of("first"), err ? "value == 1\n" : "value == 2\n");
		assert_string_equal(filter_of("second"), err ? "value == 1\n" : "value == 2\n");
		if (!err)
			break;
		assert_int_equal(err, -TRACE_ENOMEM);
	}
	port_failing_allocation = 0;
}

static bool stop;

static void *fire_until_stopped(void *count)
{
	port_cpu = 1;
	while (!trace_load(stop)) {
		trace_first(1);
		trace_first(2);
		trace_add(*(uint64_t *)count, 1);
	}
	return NULL;
}

static void no_event_slips_between_two_filters(void **state)
{
	uint64_t fired = 0;
	pthread_t thread;

	(void)state;
	enable("first");
	set("value == 1");
	pthread_create(&thread, NULL, fire_until_stopped, &fired);
	for (unsigned round = 0; round < 50 || trace_load(fired) < 1000; round++)
		assert_int_equal(set(round % 2 ? "value == 1" : "value != 2 && COMM ~ '*'"), 0);
	trace_store(stop, true);
	pthread_join(thread, NULL);
	assert_int_equal(trace_count_lifetime(instance, 1).written, fired);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		instance_test(a_refusal_has_a_cause_and_a_place),
		instance_test(a_filter_may_have_4095_bytes),
		instance_test(brackets_may_nest_64_deep),
		instance_test(a_string_may_have_255_bytes),
		instance_test(the_stack_does_not_grow_with_the_filter),
		instance_test(a_glob_of_many_stars_ends),
		instance_test(a_function_is_every_address_in_it),
		instance_test(a_list_of_cpus_is_a_set),
		instance_test(a_rejected_event_takes_no_room),
		instance_test(a_kept_record_of_any_size_is_copied_whole),
		instance_test(a_refusal_leaves_the_working_filter),
		instance_test(a_system_filter_changes_all_events_or_none_when_memory_runs_out),
		instance_test(no_event_slips_between_two_filters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
