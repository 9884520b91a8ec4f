/* Probes that bind by name, and tracepoints and events that come and go with an image. */
#define CREATE_TRACE_POINTS
#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM visitor

/* The visitor's definitions go to sections of their own, as a module's would. */
#pragma push_macro("TRACE_IN_SECTION")
#undef TRACE_IN_SECTION
#define TRACE_IN_SECTION(name) __attribute__((section("visitor" name), used, aligned(8)))

/* clang-format off */
DECLARE_TRACE(bell, TP_PROTO(void), TP_ARGS());
DEFINE_TRACE(bell);

TRACE_EVENT(knock,
	TP_PROTO(int times, const char *who),
	TP_ARGS(times, who),
	TP_STRUCT__entry(__field(int, times) __string(who, who)),
	TP_fast_assign(__entry->times = times; __assign_str(who);),
	TP_printk("%s knocked %d times", __get_str(who), __entry->times)
);
/* clang-format on */

#pragma pop_macro("TRACE_IN_SECTION")
#undef CREATE_TRACE_POINTS
#undef TRACE_SYSTEM

#include "support.h"
#include <trace/image.h>
#include <trace/registration.h>
#include <trace/tap.h>
#include <trace/trigger.h>

TRACE_SECTION_BOUNDS(struct tracepoint, visitor__tracepoints);
TRACE_SECTION_BOUNDS(struct trace_definition, visitor__trace_events);

static struct trace_image visitor = { .sections = {
					      .tracepoints = __start_visitor__tracepoints,
					      .tracepoints_end = __stop_visitor__tracepoints,
					      .events = __start_visitor__trace_events,
					      .events_end = __stop_visitor__trace_events,
				      } };

static const char *culprit;
static int calls;

static void arrive(void)
{
	assert_int_equal(trace_image_add(&visitor, &culprit), 0);
	trace_image_reveal(&visitor);
}

static void unload(void)
{
	assert_int_equal(trace_image_retire(&visitor, &culprit), 0);
	trace_image_remove(&visitor);
}

static struct trace_event *knock_event(void)
{
	return trace_event_find(trace_span_of("visitor"), trace_span_of("knock"));
}

static int write_trigger(const struct trace_event *event, const char *text)
{
	return trace_trigger_write(trace_binding_of(instance, event), trace_span_of(text), &error);
}

static void count_call(void *data)
{
	calls = calls * 10 + *(int *)data;
}

static void ring_again(void *data)
{
	(void)data;
	calls++;
	trace_bell();
}

static void prototypes_agree_whatever_their_parameters_are_called(void **state)
{
	const char *file = "struct file *file, unsigned int n;file, n";

	(void)state;
	assert_true(trace_prototypes_agree(file, "struct file*f,unsigned  int count;f,count"));
	assert_true(trace_prototypes_agree("void (*f)(int), int a[];f, a",
					   "void (*g)(int), int b[];g, b"));
	assert_false(trace_prototypes_agree(file, "struct inode *inode, unsigned int n;inode, n"));
	assert_false(trace_prototypes_agree(file, "struct file *file, unsigned long n;file, n"));
	assert_false(trace_prototypes_agree(file, "struct file *file;file"));
	assert_false(trace_prototypes_agree("void;", file));
}

static void probes_wait_for_their_tracepoint_and_keep_their_order(void **state)
{
	int one = 1, two = 2;

	(void)state;
	assert_int_equal(register_trace_bell(count_call, &two), 0);
	assert_int_equal(register_trace_bell(count_call, &one), 0);
	assert_false(trace_bell_enabled());
	for (int round = 0; round < 2; round++) {
		arrive();
		calls = 0;
		trace_bell();
		assert_int_equal(calls, 21);
		unload();
		assert_false(trace_bell_enabled());
	}
	assert_int_equal(unregister_trace_bell(count_call, &one), 0);
	assert_int_equal(unregister_trace_bell(count_call, &two), 0);
	assert_null(trace_registrations);
}

static void a_probe_with_another_prototype_is_never_attached(void **state)
{
	trace_function *probe = (trace_function *)count_call;

	(void)state;
	assert_int_equal(tracepoint_register("bell", "int x;x", probe, NULL), 0);
	arrive();
	assert_false(trace_bell_enabled());
	assert_int_equal(tracepoint_register("bell", "int x;x", probe, &calls), -TRACE_EINVAL);
	assert_int_equal(tracepoint_unregister("bell", probe, NULL), 0);
	unload();
}

static void a_probe_that_fires_its_own_tracepoint_is_cut_off_and_counted(void **state)
{
	(void)state;
	arrive();
	assert_int_equal(register_trace_bell(ring_again, NULL), 0);
	calls = 0;
	trace_bell();
	trace_bell();
	assert_int_equal(calls, 2 * TRACE_PROBE_DEPTH_MAX);
	assert_int_equal(trace_registrations->probe.skipped, 2);
	assert_int_equal(unregister_trace_bell(ring_again, NULL), 0);
	unload();
}

static void a_name_cannot_be_defined_twice(void **state)
{
	struct tracepoint second = { .name = "knock" };
	struct trace_image rival = { .sections = { .tracepoints = &second,
						   .tracepoints_end = &second + 1 } };

	(void)state;
	arrive();
	assert_int_equal(trace_image_add(&rival, &culprit), -TRACE_EEXIST);
	assert_string_equal(culprit, "knock");
	unload();
}

static void records_outlast_their_image_and_it_gets_its_id_back(void **state)
{
	unsigned id;

	(void)state;
	assert_int_equal(trace_image_add(&visitor, &culprit), 0);
	assert_null(knock_event());
	trace_image_reveal(&visitor);
	id = knock_event()->id;
	assert_int_equal(enable("visitor"), 0);
	trace_knock(3, "wolf");
	unload();
	assert_null(knock_event());
	assert_non_null(strstr(read_bodies(false), "knock: times=3 who=wolf\n"));
	arrive();
	assert_int_equal(knock_event()->id, id);
	assert_non_null(strstr(read_bodies(false), "knock: wolf knocked 3 times\n"));
	unload();
}

static void an_image_takes_its_own_triggers_but_stays_for_those_of_others(void **state)
{
	const struct trace_event *marker = instance->marker->event;

	(void)state;
	arrive();
	assert_int_equal(write_trigger(knock_event(), "hist:keys=common_pid:n=times"), 0);
	assert_int_equal(write_trigger(knock_event(), "traceoff"), 0);

	assert_int_equal(write_trigger(marker, "enable_event:visitor:knock"), 0);
	assert_int_equal(trace_image_retire(&visitor, &culprit), -TRACE_EBUSY);
	assert_string_equal(culprit, "knock");
	assert_int_equal(write_trigger(marker, "!enable_event:visitor:knock"), 0);

	assert_int_equal(write_trigger(marker, "hist:keys=common_pid:vals=$n"), 0);
	assert_int_equal(trace_image_retire(&visitor, &culprit), -TRACE_EBUSY);
	assert_int_equal(write_trigger(marker, "!hist:keys=common_pid:vals=$n"), 0);

	unload();
	assert_false(trace_knock_enabled());
}

static void an_image_that_lacks_memory_leaves_nothing(void **state)
{
	int failures = 0;

	(void)state;
	for (port_failing_allocation = 1; trace_image_add(&visitor, &culprit);
	     port_failing_allocation = ++failures + 1)
		assert_null(tracepoint_find(trace_span_of("knock")));
	port_failing_allocation = 0;
	assert_true(failures >= 2);
	trace_image_remove(&visitor);
}

static void count_record(const struct trace_binding *tap, const void *record, size_t size)
{
	(void)tap, (void)record, (void)size;
	calls++;
}

static void a_tap_pins_its_image(void **state)
{
	struct trace_binding tap;
	uint64_t id;

	(void)state;
	arrive();
	id = knock_event()->id;
	trace_tap_open(&tap, trace_tappable_event(id), count_record);
	assert_int_equal(trace_image_retire(&visitor, &culprit), -TRACE_EBUSY);
	assert_string_equal(culprit, "knock");
	calls = 0;
	trace_knock(1, "someone");
	assert_int_equal(calls, 1);
	trace_tap_close(&tap);
	assert_int_equal(trace_image_retire(&visitor, &culprit), 0);
	assert_null(trace_tappable_event(id));
	trace_image_remove(&visitor);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(prototypes_agree_whatever_their_parameters_are_called),
		instance_test(probes_wait_for_their_tracepoint_and_keep_their_order),
		instance_test(a_probe_with_another_prototype_is_never_attached),
		instance_test(a_probe_that_fires_its_own_tracepoint_is_cut_off_and_counted),
		instance_test(a_name_cannot_be_defined_twice),
		instance_test(records_outlast_their_image_and_it_gets_its_id_back),
		instance_test(an_image_takes_its_own_triggers_but_stays_for_those_of_others),
		instance_test(an_image_that_lacks_memory_leaves_nothing),
		instance_test(a_tap_pins_its_image),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
