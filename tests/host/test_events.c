/* Tracepoints, the event macros, and what an instance does with records. */
#include "support.h"
#include <pthread.h>
#include <trace/marker.h>
#include <trace/names.h>
#include <trace/pids.h>
#include <trace/print.h>
#include <trace/reader.h>

DECLARE_TRACE(bare, TP_PROTO(int digit), TP_ARGS(digit));
DEFINE_TRACE(bare);

static int calls;

static void note_call(void *data, int digit)
{
	calls = calls * 10 + *(int *)data + digit;
}

static void probes_are_called_in_order_until_they_are_removed(void **state)
{
	int one = 1, two = 2;

	(void)state;
	assert_false(trace_bare_enabled());
	assert_int_equal(register_trace_bare(note_call, &one), 0);
	assert_int_equal(register_trace_bare(note_call, &two), 0);
	assert_int_equal(register_trace_bare(note_call, &one), -TRACE_EEXIST);
	trace_bare(0);
	assert_int_equal(unregister_trace_bare(note_call, &one), 0);
	assert_int_equal(unregister_trace_bare(note_call, &one), -TRACE_ENOENT);
	trace_bare(5);
	assert_int_equal(unregister_trace_bare(note_call, &two), 0);
	trace_bare(0);
	assert_int_equal(calls, 127);
}

static void one_definition_gives_the_format_file(void **state)
{
	(void)state;
	trace_event_show_format(fresh_text(), binding("other", "everything")->event);
	assert_string_equal(
		strstr(shown(), "\n\n"),
		"\n\n\tfield:bool some;\toffset:8;\tsize:1;\tsigned:0;\n"
		"\tfield:unsigned long flags;\toffset:16;\tsize:8;\tsigned:0;\n"
		"\tfield:char tag[4];\toffset:24;\tsize:4;\tsigned:0;\n"
		"\tfield:__data_loc char[] name;\toffset:28;\tsize:4;\tsigned:0;\n"
		"\tfield:__data_loc short[] list;\toffset:32;\tsize:4;\tsigned:1;\n"
		"\nprint fmt: \"%s %s flags=%s kind=%s bytes=%u first=%d\", REC->tag, __get_str(name), "
		"__print_flags(REC->flags, \"|\", { 1, \"A\" }, { 0x4, \"URGENT\" }), "
		"__print_symbolic(REC->flags, { 0, \"none\" }, { 1, \"one\" }), "
		"__get_dynamic_array_len(list), REC->some ? *(short *)__get_dynamic_array(list) : 0\n");
}

static void one_definition_gives_the_record_and_its_text(void **state)
{
	const short list[] = { -7, 8, 9 };

	(void)state;
	enable("everything");
	trace_everything("even", 0x15, list, 3);
	trace_everything(NULL, 0, NULL, 0);
	trace_everything("a\nb\033", 1, list, 1);
	assert_string_equal(read_bodies(false),
			    "everything: abc even flags=A|URGENT|0x10 kind=0x15 bytes=6 first=-7\n"
			    "everything: abc (null) flags= kind=none bytes=0 first=0\n"
			    "everything: abc a\\nb\\x1b flags=A kind=one bytes=2 first=-7\n");
}

static void an_absurd_array_is_a_counted_drop(void **state)
{
	(void)state;
	enable("everything first");
	trace_everything("", 0, NULL, SIZE_MAX / 2 + 2);
	trace_first(1);
	assert_string_equal(read_bodies(true), "CPU:0 [LOST 1 EVENTS]\nfirst: value=1\n");
}

static void lines_have_linuxs_layout_and_merge_by_time(void **state)
{
	(void)state;
	enable("sample");
	trace_name_save(7, "tab\there");
	port_cpu = 3, port_pid = 7, port_clock_step = 0, port_now = 1000000499;
	trace_first(1);
	port_cpu = 0, port_pid = 0, port_now = 1000000500;
	trace_second(2);
	assert_string_equal(read_lines(false),
			    "       tab\\there-7       [003] .....     1.000000: first: value=1\n"
			    "          <idle>-0       [000] .....     1.000001: second: value=2\n");
	assert_int_equal(trace_count(instance, TRACE_ALL_CPUS).held, 2);
	read_lines(true);
	assert_string_equal(read_lines(false), "");
}

static void patterns_apply_whole_or_not_at_all(void **state)
{
	(void)state;
	assert_int_equal(enable("sample:* !second\r\n"), 0);
	assert_int_equal(enable("everything !first nothing"), -TRACE_EINVAL);
	assert_string_equal(error.at, "nothing");
	trace_show_events(fresh_text(), instance);
	assert_string_equal(shown(), "sample:first\n");
	assert_int_equal(trace_system_state(instance, "sample"), 'X');
	assert_int_equal(trace_system_state(instance, "other"), '0');
	assert_int_equal(enable("ftrace:print"), -TRACE_EINVAL);
}

static void records_of_an_instance_that_is_off_are_not_written(void **state)
{
	(void)state;
	enable("first");
	trace_set_recording(instance, false);
	trace_first(1);
	trace_set_recording(instance, true);
	trace_set_cpus(instance, 0x2);
	trace_first(2);
	port_cpu = 1;
	trace_first(3);
	assert_string_equal(read_bodies(false), "first: value=3\n");
	assert_int_equal(trace_count(instance, TRACE_ALL_CPUS).written, 1);
}

static void pid_lists_choose_tasks_and_follow_forks(void **state)
{
	(void)state;
	enable("first");
	assert_int_equal(trace_pids_add(instance, TRACE_PIDS_ONLY, trace_span_of("3 2"), &error),
			 0);
	assert_int_equal(trace_pids_add(instance, TRACE_PIDS_ONLY, trace_span_of("1 x"), &error),
			 -TRACE_EINVAL);
	assert_int_equal(trace_pids_add(instance, TRACE_PIDS_NEVER, trace_span_of("3"), &error), 0);
	trace_pids_forked(2, 4);
	trace_set_option(instance, TRACE_OPTION_EVENT_FORK, true);
	trace_pids_forked(2, 5);
	trace_pids_forked(2, 6);
	trace_pids_freed(6);
	for (port_pid = 0; port_pid < 8; port_pid++)
		trace_first(port_pid);
	assert_string_equal(read_bodies(false), "first: value=2\nfirst: value=5\n");
}

static void a_long_marker_is_cut_to_one_page(void **state)
{
	static char text[5000];

	(void)state;
	memset(text, 'x', sizeof(text));
	assert_int_equal(trace_marker_write(instance, PORT_SYMBOL_START, text, sizeof(text)), 4054);
	assert_int_equal(strlen(read_bodies(true)), strlen("known_function: \n") + 4054);
}

static void markers_of_every_length_get_one_newline(void **state)
{
	char text[160], expected[200];

	(void)state;
	for (int length = 1; length < (int)sizeof(text); length++) {
		for (int ended = 0; ended < 2; ended++) {
			memset(text, 'x', sizeof(text));
			text[length - 1] = ended ? '\n' : 'y';
			assert_int_equal(trace_marker_write(instance, PORT_SYMBOL_START, text,
							    (size_t)length),
					 length);
			trace_snprintf(expected, sizeof(expected), "known_function: %.*s\n",
				       length - ended, text);
			assert_string_equal(read_bodies(true), expected);
		}
	}
}

static void a_line_that_does_not_fit_keeps_its_start_and_ends(void **state)
{
	char whole[200];
	struct trace_text line = trace_text_on(whole, sizeof(whole));
	struct ring_record record;

	(void)state;
	enable("first");
	trace_first(1);
	assert_true(ring_peek(trace_ring(&instance->buffers[0]), &record));
	trace_print_record(&line, instance, 0, &record);
	assert_non_null(strstr(trace_text_string(&line), ": first: value=1\n"));
	for (size_t size = 1; size <= line.length; size++) {
		struct trace_text cut = trace_text_on(test_malloc(size), size);

		trace_print_record(&cut, instance, 0, &record);
		assert_int_equal(cut.length, size);
		assert_memory_equal(cut.data, whole, size - 1);
		assert_int_equal(cut.data[size - 1], '\n');
		test_free(cut.data);
	}
}

static void a_failed_resize_changes_and_leaks_nothing(void **state)
{
	(void)state;
	enable("first");
	trace_first(1);

	long live = port_live_allocations;

	for (unsigned failing = 1; failing <= PORT_CPUS; failing++) {
		port_failing_allocation = failing;
		assert_int_equal(trace_resize(instance, TRACE_ALL_CPUS, 500), -TRACE_ENOMEM);
		assert_int_equal(trace_size_kib(instance, 0), 64);
	}
	assert_int_equal(trace_resize(instance, TRACE_ALL_CPUS, UINT64_MAX), -TRACE_ENOMEM);
	assert_int_equal(trace_resize(instance, TRACE_ALL_CPUS, 101), 0);
	assert_int_equal(trace_size_kib(instance, PORT_CPUS - 1), 104);
	assert_int_equal(port_live_allocations, live);
	assert_string_equal(read_bodies(false), "first: value=1\n");
}

static void the_error_log_keeps_the_last_causes_with_a_caret(void **state)
{
	const char *command = " größe\tbad\n";

	(void)state;
	port_clock_step = 0;
	for (int i = 0; i <= TRACE_ERROR_LOG_ENTRIES; i++) {
		error = (struct trace_error){ .cause = i ? "Wrong" : "Oldest",
					      .at = strstr(command, "bad") };
		trace_error_log_add(&instance->errors, "file", trace_span_of(command), &error);
	}
	trace_error_log_show(fresh_text(), &instance->errors);
	assert_null(strstr(shown(), "Oldest"));
	assert_string_equal(strrchr(shown(), '['), "[    1.000000] file: error: Wrong\n"
						   "  Command: größe bad\n"
						   "                 ^\n");
}

static void the_last_records_can_be_read_alone(void **state)
{
	static struct trace_reader reader;

	(void)state;
	enable("first");
	for (int i = 0; i < 3000; i++) {
		port_cpu = (unsigned)i % 2;
		trace_first(i);
	}
	trace_reader_open(&reader, instance, TRACE_ALL_CPUS, TRACE_READ_LIVE);
	trace_reader_seek_last(&reader, 2);
	assert_true(trace_reader_next(&reader, fresh_text()));
	assert_non_null(strstr(shown(), "value=2998\n"));
}

#define RACING_RECORDS 1000000

static bool writer_done;

static void *fire_in_a_thread(void *unused)
{
	port_cpu = 1;
	for (int i = 0; i < RACING_RECORDS; i++)
		trace_first(i);
	trace_publish(writer_done, true);
	return unused;
}

static void clearing_and_resizing_under_a_writer_lose_no_count(void **state)
{
	pthread_t writer;

	(void)state;
	enable("first");
	assert_int_equal(pthread_create(&writer, NULL, fire_in_a_thread, NULL), 0);
	while (!trace_acquire(writer_done)) {
		assert_int_equal(trace_resize(instance, 1, 8 + random_below(64)), 0);
		read_lines(false);
		if (random_below(2))
			trace_clear(instance, TRACE_ALL_CPUS);
	}
	pthread_join(writer, NULL);
	assert_int_equal(trace_count_lifetime(instance, 1).written, RACING_RECORDS);
}

static void fire_first(void)
{
	trace_first(1);
}

/* Another CPU ends its resize, and an interrupt is the first to use the ring. */
static void open_the_gate_and_fire(void)
{
	trace_store(instance->buffers[0].flags, 0);
	trace_second(2);
}

static void the_next_record_shows_any_loss(void)
{
	trace_first(3);

	const char *text = read_bodies(true);

	assert_true(!strstr(text, "value=1") != !strstr(text, "[LOST 1 EVENTS]"));
}

static void a_drop_at_the_end_of_a_resize_is_reported_before_the_next_record(void **state)
{
	(void)state;
	enable("sample");
	trace_store(instance->buffers[0].flags, TRACE_BUFFER_MOVING);
	assert_true(port_interrupt_everywhere(fire_first, open_the_gate_and_fire,
					      the_next_record_shows_any_loss) > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		instance_test(probes_are_called_in_order_until_they_are_removed),
		instance_test(one_definition_gives_the_format_file),
		instance_test(one_definition_gives_the_record_and_its_text),
		instance_test(an_absurd_array_is_a_counted_drop),
		instance_test(lines_have_linuxs_layout_and_merge_by_time),
		instance_test(patterns_apply_whole_or_not_at_all),
		instance_test(records_of_an_instance_that_is_off_are_not_written),
		instance_test(pid_lists_choose_tasks_and_follow_forks),
		instance_test(a_long_marker_is_cut_to_one_page),
		instance_test(markers_of_every_length_get_one_newline),
		instance_test(a_line_that_does_not_fit_keeps_its_start_and_ends),
		instance_test(a_failed_resize_changes_and_leaks_nothing),
		instance_test(the_error_log_keeps_the_last_causes_with_a_caret),
		instance_test(the_last_records_can_be_read_alone),
		instance_test(clearing_and_resizing_under_a_writer_lose_no_count),
		instance_test(a_drop_at_the_end_of_a_resize_is_reported_before_the_next_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
