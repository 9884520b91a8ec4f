/* Histograms: their tables, variables, actions and refusals. */
#include "hist_support.h"
#include <stdio.h>
#include <trace/snapshot.h>

static void hit_as(int32_t pid, void (*event)(int), int value)
{
	port_pid = pid;
	event(value);
}

static void first(int value)
{
	trace_first(value);
}

static void second(int value)
{
	trace_second(value);
}

static void rows_are_summed_and_sorted_by_two_columns(void **state)
{
	(void)state;
	must("first", "hist:keys=common_pid,value.buckets=10:vals=value.hex:"
		      "sort=hitcount.descending,common_pid.descending");
	hit_as(1, first, 3);
	hit_as(2, first, 25);
	hit_as(1, first, 12);
	hit_as(1, first, 19);
	assert_string_equal(
		table("first"),
		"{ common_pid: 1, value: ~ 10-19 } hitcount: 2 value: 1f\n"
		"{ common_pid: 2, value: ~ 20-29 } hitcount: 1 value: 19\n"
		"{ common_pid: 1, value: ~ 0-9 } hitcount: 1 value: 3\n" TOTALS(4, 3, 0));
}

static void shares_are_of_the_total_and_bars_of_the_greatest(void **state)
{
	(void)state;
	must("first", "hist:keys=value.log2:vals=hitcount.percent,hitcount.graph:nohitcount");
	for (int value = 2; value <= 4; value++)
		first(value);
	assert_string_equal(
		table("first"),
		"{ value: ~ 2^1 } hitcount (%): 33.33 hitcount: ########## \n"
		"{ value: ~ 2^2 } hitcount (%): 66.66 hitcount: ####################\n" TOTALS(3, 2,
											       0));
}

static void strings_and_stacks_are_keys(void **state)
{
	(void)state;
	must("everything", "hist:keys=name,tag,stacktrace:sort=name");
	port_stack[0] = PORT_SYMBOL_START + 4;
	port_stack[1] = 0;
	trace_everything("longer", 0, NULL, 0);
	trace_everything("a\n", 0, NULL, 0);
	trace_everything("longer", 0, NULL, 0);
	assert_string_equal(table("everything"),
			    "{ name: a\\n , tag: abc , common_stacktrace:\n"
			    "known_function+0x4/0x80\n} hitcount: 1\n"
			    "{ name: longer , tag: abc , common_stacktrace:\n"
			    "known_function+0x4/0x80\n} hitcount: 2\n" TOTALS(3, 2, 0));
}

static void histograms_of_one_name_share_a_table_that_outlives_the_first(void **state)
{
	(void)state;
	must("first", "hist:name=both:keys=value");
	must("second", "hist:name=both:keys=value");
	assert_int_equal(command("everything", "hist:name=both:keys=flags"), -TRACE_EINVAL);
	first(7);
	must("first", "!hist:name=both:keys=value");
	second(7);
	assert_string_equal(table("second"), "{ value: 7 } hitcount: 2\n" TOTALS(2, 1, 0));
}

static void a_paused_histogram_keeps_its_rows_until_it_is_cleared(void **state)
{
	(void)state;
	must("first", "hist:keys=value:pause");
	must("second", "enable_hist:sample:first");
	first(1);
	second(0);
	first(2);
	must("first", "hist:keys=value:pause");
	first(3);
	assert_string_equal(table("first"), "{ value: 2 } hitcount: 1\n" TOTALS(1, 1, 0));
	must("first", "hist:keys=value:clear");
	must("first", "hist:keys=value:cont");
	first(4);
	assert_string_equal(table("first"), "{ value: 4 } hitcount: 1\n" TOTALS(1, 1, 0));
}

static void an_operand_is_read_once_and_an_alias_is_not(void **state)
{
	(void)state;
	must("first", "hist:keys=common_pid:start=value,kept=value");
	must("second", "hist:keys=common_pid:vals=$span:span=value-$start*2");
	must("second", "hist:keys=common_pid:vals=$alias:alias=sample.first.$kept");
	hit_as(1, first, 10);
	hit_as(2, second, 99);
	hit_as(1, second, 25);
	hit_as(1, second, 99);
	assert_string_equal(
		table("second"),
		"{ common_pid: 1 } hitcount: 1 span: 5\n" TOTALS(
			1, 1, 0) "{ common_pid: 1 } hitcount: 2 alias: 20\n" TOTALS(2, 1, 0));
}

static void dividing_by_a_zero_field_gives_all_ones(void **state)
{
	(void)state;
	must("first", "hist:keys=16-8/2*3:vals=$q.hex,$n.hex:q=8/value,n=-(value+2)");
	first(0);
	assert_non_null(strstr(table("first"),
			       ": 4 } hitcount: 1 q: ffffffffffffffff n: fffffffffffffffe\n"));
}

static void an_action_carries_the_matched_events_fields(void **state)
{
	(void)state;
	assert_int_equal(synthesize("pair u64 took; char name[]; int value; long[] stack"), 0);
	must("everything", "hist:keys=common_pid:t=common_timestamp,s=stacktrace:clock=counter");
	must("second", "hist:keys=common_pid:d=common_timestamp-$t:clock=counter:"
		       "onmatch(other.everything).pair($d,name,value,$s)");
	enable("pair");
	port_stack[0] = PORT_SYMBOL_START;
	port_stack[1] = 0;
	trace_everything("carried", 0, NULL, 0);
	port_stack[0] = 0;
	second(5);
	assert_string_equal(read_bodies(true), "pair: took=1 name=carried value=5 stack=STACK:\n"
					       "=> known_function+0x0/0x80\n");
	enable("!pair");
	assert_int_equal(synthesize("!pair"), -TRACE_EBUSY);
	assert_non_null(strstr(triggers("everything"), "synthetic_name=name"));
	trace_trigger_truncate(named("second"));
	assert_null(strstr(triggers("everything"), "synthetic_name"));
}

static void onmax_and_onchange_save_fields_and_take_a_snapshot(void **state)
{
	const char *text;

	(void)state;
	must("first",
	     "hist:keys=common_cpu:v=value:onmax($v).save(common_pid):onmax($v).snapshot()");
	must("first", "hist:keys=common_cpu:w=value:onchange($w).save(common_pid)");
	hit_as(1, first, 5);
	hit_as(2, first, 9);
	hit_as(3, first, 7);
	hit_as(4, first, 7);
	text = table("first");
	assert_non_null(strstr(text, "hitcount: 4\nmax: 9 common_pid: 2\nSnapshot taken"));
	assert_non_null(strstr(text, "value { onmax($v) }: 9\ttriggered by event with key: {"));
	assert_non_null(strstr(text, "hitcount: 4\nchanged: 7 common_pid: 3\nTotals"));
	assert_int_equal(trace_snapshot_free(instance), -TRACE_EBUSY);
}

static void a_cycle_of_synthetic_events_ends(void **state)
{
	char expected[32];

	(void)state;
	assert_int_equal(synthesize("again int value"), 0);
	must("again", "hist:keys=value:onmatch(synthetic.again).again(value)");
	must("first", "hist:keys=value:onmatch(sample.first).again(value)");
	first(1);
	snprintf(expected, sizeof(expected), "Hits: %d\n", TRACE_SYNTH_DEPTH_MAX);
	assert_non_null(strstr(table("again"), expected));
	assert_non_null(strstr(table("again"), "Synthetic events cut off: 1\n"));
	assert_null(strstr(table("first"), "cut off"));
}

static void a_cycle_that_branches_is_cut_short(void **state)
{
	char text[512] = "hist:keys=value", expected[32];

	(void)state;
	for (int i = 0; i < 8; i++)
		strcat(text, ":onmatch(synthetic.again).again(value)");
	assert_int_equal(synthesize("again int value"), 0);
	must("again", text);
	must("first", "hist:keys=value:onmatch(sample.first).again(value)");
	first(1);
	first(1);
	snprintf(expected, sizeof(expected), "Hits: %d\n", 2 * TRACE_SYNTH_CHAIN_MAX);
	assert_non_null(strstr(table("again"), expected));
}

static void a_variable_that_is_read_cannot_be_removed(void **state)
{
	(void)state;
	must("first", "hist:keys=value:a=value");
	must("second", "hist:keys=value:b=$a");
	assert_int_equal(command("first", "!hist:keys=value:a=value"), -TRACE_EBUSY);
	trace_trigger_truncate(named("first"));
	assert_non_null(named("first")->triggers);
	must("second", "!hist:keys=value:b=$a");
	must("first", "hist:keys=value:c=$a");
	trace_trigger_truncate(named("first"));
	assert_null(named("first")->triggers);
}

static void a_line_of_the_trigger_file_removes_its_histogram(void **state)
{
	static const char *const definitions[] = {
		"hist:key=value.buckets=4,cpu:val=value.hex:sort=value.descending:size=200",
		"hist:keys=value.log2:sort=value:vals=hitcount.graph:NOHC  if  value > 1 ",
		"hist:keys=$k:vals=$b,$c:k=value+1:a=value:b=$a:c=2*3+$a",
		"hist:keys=value.sym-offset:v=common_timestamp.usecs:onmax($v).save(value, cpu)",
	};
	char line[256];

	(void)state;
	for (size_t i = 0; i < TRACE_COUNT(definitions); i++) {
		must("first", definitions[i]);
		snprintf(line, sizeof(line), "!%s", triggers("first"));
		*strchr(line, '[') = '\0';
		must("first", line);
		assert_null(named("first")->triggers);
	}
}

static void a_refusal_has_a_position_and_changes_nothing(void **state)
{
	static const char *const refused[] = {
		"^hist:vals=value",
		"hist:^keys=",
		"hist:keys=value,^",
		"hist:keys=^nothing",
		"hist:keys=value.^percent",
		"hist:keys=value.^buckets=0",
		"hist:keys=value,value,value,^value",
		"hist:keys=^$a",
		"hist:keys=value:vals=^stacktrace",
		"hist:keys=value:size=^131073",
		"hist:keys=value:clock=^sundial",
		"hist:keys=value:^sort=value,",
		"hist:keys=value:sort=value.^up",
		"hist:keys=value:x=^1+2+3+4+5",
		"hist:keys=value:x=-(^1)+2",
		"hist:keys=value:x=^$x",
		"hist:keys=value:x=1,^x=2",
		"hist:keys=value:x=1+^stacktrace",
		"^hist:keys=value:x=common_timestamp-common_timestamp.usecs",
		"hist:keys=value:onmax($^a).save(value)",
		"hist:keys=value:onmatch(sample.first).^snapshot()",
		"hist:keys=value:onmatch(sample.first).^absent(sample.first.value)",
		"hist:keys=value:onmatch(sample.first).wide(^sample.first.value)",
		"hist:keys=value:onmatch(sample.first).wide(^nothing)",
		"hist:keys=value:onmatch(sample.first).^wide(1,2)",
	};
	char line[128];
	long live;

	(void)state;
	assert_int_equal(synthesize("wide u64 number"), 0);
	must("first", "hist:keys=value:a=value");
	live = port_live_allocations;
	for (size_t i = 0; i < TRACE_COUNT(refused); i++) {
		int caret = (int)strcspn(refused[i], "^");

		snprintf(line, sizeof(line), "%.*s%s", caret, refused[i], refused[i] + caret + 1);
		if (command("second", line) != -TRACE_EINVAL ||
		    (error.at ? error.at : line) != line + caret)
			fail_msg("%s: %s at %s", refused[i], error.cause, error.at);
		assert_int_equal(port_live_allocations, live);
	}
}

#define ELABORATE                                                             \
	"hist:keys=value:d=value-$a:onmax($d).save(sample.first.common_pid):" \
	"onmatch(sample.first).narrow($d) if value > 0"

static void running_out_of_memory_changes_nothing(void **state)
{
	long live;
	int err = -TRACE_ENOMEM;

	(void)state;
	assert_int_equal(synthesize("narrow int number"), 0);
	must("first", "hist:keys=value:a=value");
	live = port_live_allocations;
	for (unsigned failing = 1; err == -TRACE_ENOMEM; failing++) {
		assert_int_equal(port_live_allocations, live);
		port_failing_allocation = failing;
		err = command("second", ELABORATE);
	}
	port_failing_allocation = 0;
	assert_int_equal(err, 0);
}

/* The sanitizers judge this one. */
static void damaged_commands_are_refused_or_run(void **state)
{
	static const char alphabet[] = "$.,:=()+-*/ 0a";
	unsigned accepted = 0;

	(void)state;
	assert_int_equal(synthesize("narrow int number"), 0);
	must("first", "hist:keys=value:a=value");
	for (int round = 0; round < 5000; round++) {
		char line[] = ELABORATE;
		size_t at = random_below(sizeof(line) - 1), cut = random_below(12);

		if (at + cut < sizeof(line))
			memmove(line + at, line + at + cut, sizeof(line) - at - cut);
		if (round % 2)
			line[random_below(sizeof(line) - 1)] =
				alphabet[random_below(sizeof(alphabet) - 1)];
		if (command("second", line)) {
			assert_non_null(error.cause);
			continue;
		}
		accepted++;
		first(1);
		second(1);
		table("second");
		trace_trigger_truncate(named("second"));
	}
	assert_in_range(accepted, 100, 2500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		hist_test(rows_are_summed_and_sorted_by_two_columns),
		hist_test(shares_are_of_the_total_and_bars_of_the_greatest),
		hist_test(strings_and_stacks_are_keys),
		hist_test(histograms_of_one_name_share_a_table_that_outlives_the_first),
		hist_test(a_paused_histogram_keeps_its_rows_until_it_is_cleared),
		hist_test(an_operand_is_read_once_and_an_alias_is_not),
		hist_test(dividing_by_a_zero_field_gives_all_ones),
		hist_test(an_action_carries_the_matched_events_fields),
		hist_test(onmax_and_onchange_save_fields_and_take_a_snapshot),
		hist_test(a_cycle_of_synthetic_events_ends),
		hist_test(a_cycle_that_branches_is_cut_short),
		hist_test(a_variable_that_is_read_cannot_be_removed),
		hist_test(a_line_of_the_trigger_file_removes_its_histogram),
		hist_test(a_refusal_has_a_position_and_changes_nothing),
		hist_test(running_out_of_memory_changes_nothing),
		hist_test(damaged_commands_are_refused_or_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
