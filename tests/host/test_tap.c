/* Taps: what they see, and that they and the rings do not disturb one another. */
#include "support.h"
#include <trace/filter.h>
#include <trace/reader.h>
#include <trace/tap.h>

struct listener {
	struct trace_binding tap;
	int count;
	size_t size;
	uint64_t last[TRACE_RECORD_MAX / sizeof(uint64_t)];
};

static void keep_last(const struct trace_binding *tap, const void *record, size_t size)
{
	struct listener *listener = (struct listener *)tap;

	listener->count++;
	listener->size = size;
	memcpy(listener->last, record, size);
}

static void listen_to(struct listener *listener, const char *system, const char *name)
{
	struct trace_event *event = binding(system, name)->event;

	*listener = (struct listener){ 0 };
	assert_ptr_equal(trace_tappable_event(event->id), event);
	trace_tap_open(&listener->tap, event, keep_last);
}

/* Padding is left out, since nothing writes it. */
static void assert_same_fields(const struct listener *listener, const char *stored)
{
	const char *tapped = (const char *)listener->last;
	const size_t some_end = 9, flags_start = 16, list_end = 36, data_start = 40;

	assert_memory_equal(tapped, stored, some_end);
	assert_memory_equal(tapped + flags_start, stored + flags_start, list_end - flags_start);
	assert_memory_equal(tapped + data_start, stored + data_start, listener->size - data_start);
}

/* One record fits the probe's stack, and the other does not. */
static void a_tap_sees_the_bytes_that_the_ring_holds(void **state)
{
	static struct trace_reader reader;
	static short list[500];
	const size_t counts[] = { 2, TRACE_COUNT(list) };
	struct listener listener;

	(void)state;
	for (size_t i = 0; i < TRACE_COUNT(list); i++)
		list[i] = (short)(i + 1);
	enable("everything");
	listen_to(&listener, "other", "everything");
	for (size_t i = 0; i < TRACE_COUNT(counts); i++) {
		trace_everything("odd", 0x15, list, counts[i]);
		trace_reader_open(&reader, instance, TRACE_ALL_CPUS, TRACE_READ_LIVE);
		for (size_t record = 0; record <= i; record++)
			assert_true(trace_reader_next(&reader, fresh_text()));
		assert_true(listener.size > counts[i] * sizeof(list[0]));
		assert_same_fields(&listener, (const char *)reader.copy);
	}
	trace_tap_close(&listener.tap);
}

static void a_tap_alone_records_nothing_and_ends_when_closed(void **state)
{
	struct listener listener;

	(void)state;
	listen_to(&listener, "sample", "first");
	trace_first(1);
	trace_second(2);
	trace_tap_close(&listener.tap);
	assert_false(trace_first_enabled());
	trace_first(3);
	assert_int_equal(listener.count, 1);
	assert_string_equal(read_bodies(true), "");
}

static void taps_and_a_filtered_event_leave_each_other_alone(void **state)
{
	struct listener early, late;

	(void)state;
	listen_to(&early, "sample", "first");
	enable("first");
	assert_int_equal(
		trace_filter_set(binding("sample", "first"), trace_span_of("value > 1"), &error),
		0);
	listen_to(&late, "sample", "first");
	trace_first(1);
	trace_first(2);
	trace_tap_close(&early.tap);
	trace_first(3);
	enable("!first");
	trace_first(4);
	trace_tap_close(&late.tap);
	assert_int_equal(early.count, 2);
	assert_int_equal(late.count, 4);
	assert_string_equal(read_bodies(true), "first: value=2\nfirst: value=3\n");
}

static void an_id_out_of_range_cannot_be_tapped(void **state)
{
	(void)state;
	assert_null(trace_tappable_event(UINT64_MAX));
	assert_null(trace_tappable_event(binding("sample", "first")->id + (1ULL << 32)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		instance_test(a_tap_sees_the_bytes_that_the_ring_holds),
		instance_test(a_tap_alone_records_nothing_and_ends_when_closed),
		instance_test(taps_and_a_filtered_event_leave_each_other_alone),
		instance_test(an_id_out_of_range_cannot_be_tapped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
