/* Triggers, snapshots, instances and events that come and go. */
#include "../../kernel/trace/event_internal.h"
#include "../../kernel/trace/tombstone.h"
#include "support.h"
#include <pthread.h>
#include <trace/marker.h>
#include <trace/reader.h>
#include <trace/snapshot.h>
#include <trace/trigger.h>

static int trigger_on(const char *system, const char *event, const char *command)
{
	error = (struct trace_error){ 0 };
	return trace_trigger_write(binding(system, event), trace_span_of(command), &error);
}

static int trigger(const char *command)
{
	return trigger_on("sample", "first", command);
}

static const char *triggers(void)
{
	trace_trigger_show(fresh_text(), binding("sample", "first"));
	return shown();
}

static void fire_up_to(int last)
{
	for (int value = 1; value <= last; value++)
		trace_first(value);
}

static unsigned count_snapshot(void)
{
	static struct trace_reader reader;
	unsigned count = 0;

	trace_reader_open(&reader, instance, TRACE_ALL_CPUS, TRACE_READ_SNAPSHOT);
	while (trace_reader_next(&reader, fresh_text()))
		count++;
	return count;
}

static void the_record_that_stops_or_starts_tracing_is_kept(void **state)
{
	(void)state;
	enable("first second");
	assert_int_equal(trigger("traceoff if value == 2"), 0);
	assert_int_equal(trigger_on("sample", "second", "traceon:1"), 0);
	for (int round = 0; round < 2; round++) {
		fire_up_to(3);
		trace_second(round);
	}
	assert_string_equal(read_bodies(false), "first: value=1\nfirst: value=2\nsecond: value=0\n"
						"first: value=1\nfirst: value=2\n");
}

static void a_count_is_used_only_by_a_change(void **state)
{
	(void)state;
	assert_int_equal(trigger("enable_event:sample:second:3 if value > 1"), 0);
	fire_up_to(5);
	assert_string_equal(triggers(), "enable_event:sample:second:count=2 if value > 1\n");
}

static void a_disabled_event_fires_triggers_and_records_nothing(void **state)
{
	(void)state;
	assert_int_equal(trigger("enable_event:sample:second if value == 2"), 0);
	for (int value = 1; value <= 2; value++) {
		trace_first(value);
		trace_second(value);
	}
	assert_int_equal(trigger("!enable_event:sample:second:unlimited if anything"), 0);
	assert_false(trace_first_enabled());
	trace_second(3);
	assert_string_equal(read_bodies(false), "second: value=2\nsecond: value=3\n");
}

static void a_stack_follows_its_record(void **state)
{
	(void)state;
	enable("first");
	assert_int_equal(trigger("stacktrace:1"), 0);
	fire_up_to(2);
	assert_string_equal(read_bodies(true), "first: value=1\n<stack trace>\n => known_function\n"
					       " => 0xbeef\nfirst: value=2\n");
	trace_set_option(instance, TRACE_OPTION_STACKTRACE, true);
	fire_up_to(2);
	assert_int_equal(trace_count(instance, 0).held, 4);
}

static void the_record_that_takes_a_snapshot_is_in_it(void **state)
{
	(void)state;
	enable("first");
	assert_int_equal(trigger("snapshot:1 if value >= 3"), 0);
	fire_up_to(4);
	assert_int_equal(count_snapshot(), 3);
	assert_string_equal(read_bodies(false), "first: value=4\n");
	assert_int_equal(trace_snapshot_free(instance), -TRACE_EBUSY);
	assert_int_equal(trace_resize(instance, TRACE_ALL_CPUS, 200), 0);
	assert_int_equal(count_snapshot(), 3);
	assert_int_equal(trigger("!snapshot"), 0);
	assert_int_equal(trace_snapshot_free(instance), 0);
	assert_int_equal(trace_count_lifetime(instance, 0).discarded, 3);
}

static void a_marker_is_matched_as_it_was_written(void **state)
{
	(void)state;
	assert_int_equal(trigger_on("ftrace", "print", "traceoff if buf == \"stop\""), 0);
	assert_int_equal(trace_marker_write(instance, 0, "go", 2), 2);
	assert_int_equal(trace_marker_write(instance, 0, "stop", 4), 4);
	assert_int_equal(trace_marker_write(instance, 0, "late", 4), -TRACE_EBADF);
	assert_string_equal(read_bodies(false), "0x0: go\n0x0: stop\n");
}

static void a_bad_command_points_at_its_fault_and_changes_nothing(void **state)
{
	static const char *const cases[][2] = {
		{ "tracon", "tracon" },
		{ "stacktrace:many", "many" },
		{ "stacktrace:", "" },
		{ "stacktrace unless value", "unless value" },
		{ "stacktrace if", "" },
		{ "enable_event:sample", "sample" },
		{ "enable_event:ftrace:print", "ftrace:print" },
		{ "enable_event:sample:second:1:2", "1:2" },
	};

	(void)state;
	assert_int_equal(trigger("traceon"), 0);
	assert_int_equal(trigger("traceoff"), -TRACE_EEXIST);
	for (size_t i = 0; i < TRACE_COUNT(cases); i++) {
		assert_int_equal(trigger(cases[i][0]), -TRACE_EINVAL);
		assert_string_equal(error.at, cases[i][1]);
	}
	assert_string_equal(triggers(), "traceon:unlimited\n");
}

static void an_instance_keeps_to_itself_and_leaves_nothing(void **state)
{
	struct trace_instance *first = instance;

	(void)state;
	enable("first second");

	long live = port_live_allocations;

	assert_int_equal(trace_instance_create("other", 8, &instance), 0);
	enable("first");
	assert_int_equal(trigger("snapshot if value == 9"), 0);
	assert_int_equal(trigger("disable_event:sample:second"), 0);
	assert_int_equal(trigger("traceoff"), 0);
	fire_up_to(2);
	trace_second(3);
	assert_string_equal(read_bodies(false), "first: value=1\n");
	assert_int_equal(trace_instance_destroy(instance), 0);
	assert_int_equal(port_live_allocations, live);
	instance = first;
	assert_int_equal(trace_count(instance, 0).held, 3);
}

static void each_failed_allocation_leaves_nothing_behind(void **state)
{
	struct trace_instance *other;
	long live = port_live_allocations;
	unsigned failing = 1;

	(void)state;
	for (; port_failing_allocation = failing, trace_instance_create("x", 8, &other); failing++)
		assert_int_equal(port_live_allocations, live);
	port_failing_allocation = 0;
	trace_instance_destroy(other);
	for (failing = 1; port_failing_allocation = failing, trigger("snapshot if value > 0");
	     failing++) {
		assert_int_equal(port_live_allocations, live);
		assert_false(trace_first_enabled());
	}
	assert_true(failing > PORT_CPUS);
}

static void larger_pages_hold_larger_records_and_keep_the_size(void **state)
{
	static char text[TRACE_MARKER_MAX + 1];

	(void)state;
	memset(text, 'x', sizeof(text));
	assert_int_equal(trace_set_page_size(instance, 513), -TRACE_EINVAL);
	assert_int_equal(trace_set_page_size(instance, 100), 0);
	assert_int_equal(trace_size_kib(instance, 0), 256);
	assert_int_equal(trace_marker_write(instance, 0, text, sizeof(text)), TRACE_MARKER_MAX);
	assert_int_equal(trace_set_page_size(instance, 1), 0);
	assert_int_equal(trace_size_kib(instance, 0), 64);
	assert_int_equal(trace_count_lifetime(instance, 0).discarded, 1);
}

static void records_of_a_removed_event_still_print_and_it_gets_its_id_back(void **state)
{
	struct trace_event *event = binding("other", "everything")->event;
	const short list[] = { 0x201 };
	uint16_t id;

	(void)state;
	/* Again, as one that can be removed. */
	trace_event_unlink(event);
	trace_event_unbind(event);
	assert_int_equal(trace_event_prepare(event), 0);
	trace_event_publish(event);
	id = event->id;
	enable("everything");
	trace_everything("name", 5, list, 1);
	enable("!everything");
	trace_event_remove(event);
	assert_int_equal(enable("everything"), -TRACE_EINVAL);
	assert_string_equal(read_bodies(false),
			    "everything: some=1 flags=5 tag=abc name=name list={01 02}\n");
	assert_int_equal(trace_event_prepare(event), 0);
	trace_event_publish(event);
	assert_int_equal(event->id, id);
	assert_non_null(strstr(read_bodies(false), "flags=A|URGENT"));
}

#define RACING_RECORDS 300000

static unsigned writers_left;

static void *fire_in_a_thread(void *cpu)
{
	port_cpu = (unsigned)(uintptr_t)cpu;
	fire_up_to(RACING_RECORDS);
	__atomic_fetch_sub(&writers_left, 1, __ATOMIC_RELEASE);
	return NULL;
}

static void snapshots_from_several_cpus_under_control_lose_no_count(void **state)
{
	pthread_t writers[2];

	(void)state;
	enable("first");
	assert_int_equal(trigger("snapshot if value & 64"), 0);
	writers_left = TRACE_COUNT(writers);
	for (uintptr_t i = 0; i < TRACE_COUNT(writers); i++)
		assert_int_equal(
			pthread_create(&writers[i], NULL, fire_in_a_thread, (void *)(i + 1)), 0);
	while (trace_acquire(writers_left)) {
		assert_int_equal(trace_resize(instance, TRACE_ALL_CPUS, 8 + random_below(32)), 0);
		count_snapshot();
		read_lines(false);
		trace_snapshot_clear(instance, 1);
		trace_clear(instance, 2);
	}
	for (unsigned i = 0; i < TRACE_COUNT(writers); i++) {
		pthread_join(writers[i], NULL);
		assert_int_equal(trace_count_lifetime(instance, i + 1).written, RACING_RECORDS);
	}
}

static struct ring *late_writers_ring;

/*
 * A wait covers only the probes that had begun. During the first, a new writer enters the live
 * ring, and then an old probe, which saw the snapshot ready, makes that ring the spare.
 */
static void write_across_a_late_swap(void)
{
	struct trace_buffer *buffer = &instance->buffers[0];

	if (late_writers_ring) {
		ring_commit(late_writers_ring);
		port_during_wait = NULL;
		return;
	}
	late_writers_ring = trace_ring(buffer);
	trace_port_describe(ring_reserve(late_writers_ring, sizeof(struct trace_entry)), 0);
	buffer->live = (uintptr_t)trace_spare_ring(buffer);
}

static void a_spare_ring_is_changed_only_once_its_last_writer_has_left(void **state)
{
	(void)state;
	assert_int_equal(trace_snapshot_allocate(instance), 0);
	port_during_wait = write_across_a_late_swap;
	trace_snapshot_clear(instance, 0);
	port_during_wait = NULL;
	assert_int_equal(trace_count_lifetime(instance, 0).discarded, 1);
}

static void switch_off(void)
{
	trace_set_recording(instance, false);
}

static void switch_on(void)
{
	trace_set_recording(instance, true);
}

static void check_that_cpus_agree(void)
{
	trace_for_each_cpu(cpu, TRACE_ALL_CPUS)
		assert_int_equal(!instance->buffers[cpu].flags, trace_is_recording(instance));
}

static void traceon_in_the_middle_of_traceoff_leaves_all_cpus_alike(void **state)
{
	(void)state;
	assert_true(port_interrupt_everywhere(switch_off, switch_on, check_that_cpus_agree) > 0);
}

static struct trace_trigger *racing;

static void fire_racing(void)
{
	racing->type->fire(racing, NULL);
}

static void check_that_one_count_is_used(void)
{
	assert_non_null(strstr(triggers(), ":count=4\n"));
}

static void two_firings_that_make_one_change_use_one_count(void **state)
{
	static const char *const removals[] = { "!traceoff:5", "!traceon:5",
						"!enable_event:sample:second:5",
						"!disable_event:sample:second:5" };

	(void)state;
	for (size_t i = 0; i < TRACE_COUNT(removals); i++) {
		assert_int_equal(trigger(removals[i] + 1), 0);
		racing = binding("sample", "first")->triggers;
		assert_true(port_interrupt_everywhere(fire_racing, fire_racing,
						      check_that_one_count_is_used) > 0);
		assert_int_equal(trigger(removals[i]), 0);
	}
}

static void a_second_line_is_not_ignored(void **state)
{
	static const char *const writes[] = {
		"!traceoff\n!stacktrace",	 "!traceoff:1 if value > 1\n!stacktrace",
		"!hist:keys=value\n!stacktrace", "!hist:keys=value if value > 1\n!stacktrace",
		"snapshot\n!stacktrace",	 "hist:keys=common_pid\n!stacktrace",
	};
	char before[512];

	(void)state;
	assert_int_equal(trigger("traceoff") | trigger("stacktrace") | trigger("hist:keys=value"),
			 0);
	strcpy(before, triggers());
	for (size_t i = 0; i < TRACE_COUNT(writes); i++) {
		assert_int_equal(trigger(writes[i]), -TRACE_EINVAL);
		assert_string_equal(triggers(), before);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		instance_test(the_record_that_stops_or_starts_tracing_is_kept),
		instance_test(a_count_is_used_only_by_a_change),
		instance_test(a_disabled_event_fires_triggers_and_records_nothing),
		instance_test(a_stack_follows_its_record),
		instance_test(the_record_that_takes_a_snapshot_is_in_it),
		instance_test(a_marker_is_matched_as_it_was_written),
		instance_test(a_bad_command_points_at_its_fault_and_changes_nothing),
		instance_test(an_instance_keeps_to_itself_and_leaves_nothing),
		instance_test(each_failed_allocation_leaves_nothing_behind),
		instance_test(larger_pages_hold_larger_records_and_keep_the_size),
		instance_test(records_of_a_removed_event_still_print_and_it_gets_its_id_back),
		instance_test(snapshots_from_several_cpus_under_control_lose_no_count),
		instance_test(a_spare_ring_is_changed_only_once_its_last_writer_has_left),
		instance_test(traceon_in_the_middle_of_traceoff_leaves_all_cpus_alike),
		instance_test(two_firings_that_make_one_change_use_one_count),
		instance_test(a_second_line_is_not_ignored),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
