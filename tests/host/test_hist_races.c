/* Histograms are exact under threads, and when an update is interrupted at any instruction. */
#include "../../kernel/trace/hist/table.h"
#include "hist_support.h"
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define SIZE 128
#define KEYS 160
#define ROUNDS 50
#define RISES 20000

static pthread_barrier_t start;
static void (*work)(void);

static void *run_cpu(void *number)
{
	port_cpu = (unsigned)(uintptr_t)number;
	pthread_barrier_wait(&start);
	work();
	return NULL;
}

static void on_all_cpus(void (*function)(void))
{
	pthread_t threads[PORT_CPUS];

	work = function;
	pthread_barrier_init(&start, NULL, PORT_CPUS);
	for (uintptr_t i = 0; i < PORT_CPUS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, run_cpu, (void *)i), 0);
	for (size_t i = 0; i < PORT_CPUS; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&start);
}

static void hit_every_key(void)
{
	for (int key = 0; key < KEYS; key++)
		trace_first(key);
}

/* Every CPU offers the keys in the same order, so the first SIZE of them must get all their hits.
 */
static void racing_cpus_fill_a_table_exactly(void **state)
{
	char expected[SIZE * 32], *end = expected;

	(void)state;
	for (int key = 0; key < SIZE; key++)
		end += sprintf(end, "{ value: %d } hitcount: %d\n", key, PORT_CPUS);
	strcpy(end, TOTALS(512, 128, 128));
	must("first", "hist:keys=value:size=128");
	for (int round = 0; round < ROUNDS; round++) {
		on_all_cpus(hit_every_key);
		assert_string_equal(table("first"), expected);
		must("first", "hist:keys=value:clear");
	}
}

static void hit_every_key_second(void)
{
	for (int key = 0; key < KEYS; key++)
		trace_second(key);
}

static void one_of_racing_readers_consumes_a_variable(void **state)
{
	(void)state;
	must("first", "hist:keys=value:set=value");
	must("second", "hist:keys=value:used=$set+1");
	for (int round = 0; round < ROUNDS; round++) {
		hit_every_key();
		on_all_cpus(hit_every_key_second);
	}
	assert_non_null(strstr(table("second"), TOTALS(8000, 160, 0)));
}

static void rise(void)
{
	static int next;

	for (int i = 0; i < RISES; i++) {
		port_pid = trace_add(next, 1) + 1;
		trace_first(port_pid);
	}
}

static void a_maximum_keeps_its_own_saved_fields(void **state)
{
	(void)state;
	must("first", "hist:keys=0:vals=value:v=value:onmax($v).save(common_pid)");
	on_all_cpus(rise);
	assert_string_equal(table("first"), "{ 0: 0 } hitcount: 80000 value: 3200040000\n"
					    "max: 80000 common_pid: 80000\n" TOTALS(80000, 1, 0));
}

static void store_and_carry_names(void)
{
	char name[200] = { 0 };

	memset(name, 'a' + (int)port_cpu, sizeof(name) - 1);
	for (int i = 0; i < RISES; i++) {
		trace_everything(name, 0, NULL, 0);
		trace_first(1);
	}
}

static void a_string_variable_is_never_torn(void **state)
{
	(void)state;
	assert_int_equal(synthesize("carried char name[]"), 0);
	must("carried", "hist:keys=name:size=128");
	must("everything", "hist:keys=0:n=name:size=128");
	must("first", "hist:keys=0:size=128:onmatch(other.everything).carried($n)");
	on_all_cpus(store_and_carry_names);
	for (const char *row = table("carried"); (row = strstr(row, "name: "));) {
		row += strlen("name: ");
		assert_int_equal(strspn(row, (char[]){ *row, 0 }), 199);
	}
	assert_non_null(strstr(table("carried"), "Hits: 80000\n"));
}

static void hit_first(void)
{
	trace_first(1);
}

static void hit_second(void)
{
	trace_second(0);
}

/* The sum is of 100, of 1 or of both. */
static void check_operands(void)
{
	hit_second();
	if (strstr(table("second"), "hitcount: 2 ") && !strstr(table("second"), ": 101\n"))
		_exit(1);
}

static void an_operand_that_is_being_replaced_is_not_consumed_twice(void **state)
{
	(void)state;
	must("first", "hist:keys=0:set=value:size=128");
	must("second", "hist:keys=0:vals=$used:used=$set+0:size=128");
	trace_first(100);
	assert_true(port_interrupt_everywhere(hit_first, hit_second, check_operands) > 0);
}

static void interrupt_once(void *pending, const struct trace_synth_value *values)
{
	(void)values;
	if (!*(bool *)pending)
		return;
	*(bool *)pending = false;
	port_flags = TRACE_FLAG_HARDIRQ;
	trace_first(1);
	port_flags = 0;
}

static void an_interrupt_in_a_chain_has_its_own_whole_chain(void **state)
{
	bool pending = true;
	struct trace_probe probe = { .function = (trace_function *)interrupt_once,
				     .data = &pending };
	char expected[32];

	(void)state;
	assert_int_equal(synthesize("again int value"), 0);
	must("again", "hist:keys=value:onmatch(synthetic.again).again(value)");
	must("first", "hist:keys=value:onmatch(sample.first).again(value)");
	tracepoint_attach(named("again")->event->tracepoint, &probe);
	trace_first(1);
	tracepoint_detach(named("again")->event->tracepoint, &probe);
	snprintf(expected, sizeof(expected), "Hits: %d\n", 2 * TRACE_SYNTH_DEPTH_MAX);
	assert_non_null(strstr(table("again"), expected));
}

static struct hist_table small;
static uint64_t keys[2], *entries[2];

static void add_outer(void)
{
	entries[0] = hist_table_add(&small, &keys[0], 1);
}

static void add_inner(void)
{
	entries[1] = hist_table_add(&small, &keys[1], 1);
}

/* There was room for one more: both have it if their keys are equal, and otherwise just one. */
static void check_last_place(void)
{
	bool same = keys[0] == keys[1];

	if (small.count != small.size || small.dropped != !same ||
	    (same ? entries[0] != entries[1] : !entries[0] == !entries[1]))
		_exit(1);
	for (size_t i = 0; i < TRACE_COUNT(keys); i++) {
		if (hist_table_find(&small, &keys[i], 1) != entries[i])
			_exit(1);
	}
}

static void an_interrupt_anywhere_in_an_insertion_neither_waits_nor_duplicates(void **state)
{
	(void)state;
	for (keys[1] = 0; keys[1] < 2; keys[1]++) {
		small = (struct hist_table){ 0 };
		assert_true(hist_table_init(&small, 2, 1, 1));
		assert_non_null(hist_table_add(&small, &(uint64_t){ 99 }, 1));
		assert_true(port_interrupt_everywhere(add_outer, add_inner, check_last_place) > 0);
		hist_table_free(&small);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			an_interrupt_anywhere_in_an_insertion_neither_waits_nor_duplicates),
		hist_test(a_string_variable_is_never_torn),
		hist_test(an_operand_that_is_being_replaced_is_not_consumed_twice),
		hist_test(an_interrupt_in_a_chain_has_its_own_whole_chain),
		hist_test(racing_cpus_fill_a_table_exactly),
		hist_test(one_of_racing_readers_consumes_a_variable),
		hist_test(a_maximum_keeps_its_own_saved_fields),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
