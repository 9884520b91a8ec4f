/*
 * A kernel that takes the core's arch/ as it is. CPU 0 patches and unpatches what the others are
 * running, and then records a graph of calls that are hard to follow. It exits with a `status`.
 */
#define CREATE_TRACE_POINTS
#include "machine.h"
#include <trace/buffer.h>
#include <trace/enable.h>
#include <trace/function.h>
#include <trace/recovery.h>
#include <trace/tracepoint.h>

#define ROUNDS 4
#define LINGER 200000

/* What a test looks for in the graph must stay a call, under its own name. */
#ifdef __clang__
#define CALLED __attribute__((__noinline__))
#else
#define CALLED __attribute__((__noipa__))
#endif

enum status {
	PASSED = 1,
	REFUSED,
	STALE_SITE,
	PROBE_OUTLIVED_ITS_WAIT,
	WRONG_RESULT
};

#undef TRACE_SYSTEM
#define TRACE_SYSTEM test

/* clang-format off */
TRACE_EVENT(step,
	TP_PROTO(unsigned int cpu),
	TP_ARGS(cpu),
	TP_STRUCT__entry(__field(unsigned int, cpu) __string(name, cpu ? "other" : "first")),
	TP_fast_assign(__entry->cpu = cpu; __assign_str(name);),
	TP_printk("cpu=%u", __entry->cpu)
);
/* clang-format on */

static TRACE_NOTRACE void check(bool holds, enum status otherwise)
{
	if (!holds)
		machine_exit(otherwise);
}

/* The port, beside ready/defaults.c. No hook is marked TRACE_NOTRACE. */

static struct task {
	void *stack;
	struct ftrace_returns returns;
} tasks[2], *current; /* CPU 0's; the other CPUs have none */

static bool interrupted[CPUS];
static unsigned ready; /* atomic */

/* clang-format off */
CALLED unsigned hook_helper(void) { return machine_cpu(); }
CALLED uint64_t late_hook_helper(void) { return machine_clock(); }

unsigned trace_port_cpu(void) { return hook_helper(); }
unsigned trace_port_cpu_count(void) { return CPUS; }
uint64_t trace_port_clock(void) { return trace_load(ready) ? late_hook_helper() : machine_clock(); }
void trace_port_interrupt_cpu(unsigned cpu) { machine_interrupt(cpu); }
/* clang-format on */

void trace_port_describe(struct trace_entry *entry, uint16_t type)
{
	unsigned cpu = trace_port_cpu();

	*entry =
		(struct trace_entry){ .type = type,
				      .flags = (machine_irqs_on() ? 0 : TRACE_FLAG_IRQS_OFF) |
					       (interrupted[cpu] ? TRACE_FLAG_HARDIRQ : 0),
				      .pid = !cpu && current ? (int32_t)(current - tasks) + 1 : 0 };
}

struct ftrace_returns *trace_port_current_returns(void)
{
	return !trace_port_cpu() && current ? &current->returns : NULL;
}

void on_interrupt(void)
{
	interrupted[machine_cpu()] = true;
	trace_patch_poll();
	interrupted[machine_cpu()] = false;
}

/* Calls whose arguments and results the trampolines must keep. */

struct large {
	long words[5];
};

CALLED long weigh(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
}

/* On i386, it pops the address of its result. */
CALLED struct large large(long first)
{
	return (struct large){ { first, 1, 2, 3, first + 4 } };
}

CALLED uint64_t wide(uint64_t number)
{
	__asm__ volatile(""); /* or clang works the call out by itself */
	return ~number;
}

CALLED uint64_t tail(uint64_t number)
{
	return wide(number + 1);
}

CALLED void fire(unsigned cpu)
{
	trace_step(cpu);
}

CALLED void work(long n)
{
	check(weigh(n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8) == 45 * n + 240,
	      WRONG_RESULT);
	check(large(n).words[4] == n + 4, WRONG_RESULT);
	check(tail((uint64_t)n << 32) == ~(((uint64_t)n << 32) + 1), WRONG_RESULT);
	fire(machine_cpu());
}

/* Atomic. Each round is these four phases, and the last is followed by DONE. */
static unsigned phase, seen[CPUS], probed[CPUS];
enum {
	OFF,
	TURNING_ON,
	ON,
	TURNING_OFF,
	PHASES,
	DONE = ROUNDS * PHASES + 1
};

/* It stays well into the wait for it, after which the phase is OFF. */
static void probe(void *data, unsigned cpu)
{
	if (trace_acquire(phase) % PHASES != ON || trace_load(seen[cpu]) % PHASES != ON)
		return;
	trace_publish(probed[cpu], trace_load(seen[cpu]));
	while (trace_acquire(phase) % PHASES == ON)
		;
	for (unsigned i = 0; i < LINGER; i++)
		check(trace_acquire(phase) % PHASES == TURNING_OFF, PROBE_OUTLIVED_ITS_WAIT);
}

static void follow(unsigned cpu)
{
	trace_patch_join();
	trace_add(ready, 1);
	for (unsigned now, n = 0; (now = trace_acquire(phase)) != DONE; n++) {
		bool on = trace_step_enabled();

		if (now == trace_acquire(phase) && (now % PHASES == ON || now % PHASES == OFF))
			check(on == (now % PHASES == ON), STALE_SITE);
		trace_store(seen[cpu], now);
		work(n % 1000);
	}
	trace_publish(seen[cpu], DONE);
	for (;;)
		;
}

static void await(unsigned *each)
{
	for (unsigned cpu = 1; cpu < CPUS; cpu++) {
		while (trace_acquire(each[cpu]) != phase)
			;
	}
}

static TRACE_NOTRACE void set_tracer(struct trace_instance *instance, const char *name)
{
	check(!trace_set_tracer(instance, trace_tracer_find(trace_span_of(name))), REFUSED);
}

static void patch_under_others(struct trace_instance *instance)
{
	static const char *const tracers[] = { "function_graph", "nop", "function_graph",
					       "function" };

	machine_start_others();
	while (trace_acquire(ready) < CPUS - 1)
		;
	for (unsigned round = 0; round < ROUNDS; round++) {
		set_tracer(instance, tracers[round % TRACE_COUNT(tracers)]);
		trace_publish(phase, phase + 1);
		check(!register_trace_step(probe, NULL), REFUSED);
		trace_publish(phase, phase + 1);
		await(probed);
		trace_publish(phase, phase + 1);
		check(!unregister_trace_step(probe, NULL), REFUSED);
		trace_publish(phase, phase + 1);
		await(seen);
	}
	set_tracer(instance, "nop");
	trace_publish(phase, DONE);
	await(seen);
}

CALLED void yield(void)
{
	struct task *from = current;

	current = &tasks[current == tasks];
	machine_switch(&from->stack, current->stack);
}

CALLED void second_task(void)
{
	check(wide(0) == UINT64_MAX, WRONG_RESULT);
	yield();
	check(false, WRONG_RESULT);
}

CALLED void first_task(void)
{
	yield();
	work(1);
}

static void start(void)
{
	static struct trace_unit unit = TRACE_UNIT_OF_IMAGE;
	static void (*stack[STACK_SIZE / sizeof(void *)])(void) __attribute__((__aligned__(16)));
	struct trace_instance *graph = NULL, *calls = NULL;

	check(!trace_init(&unit) && !trace_instance_create("", 16, &graph) &&
		      !trace_instance_create("calls", 16, &calls),
	      REFUSED);
	trace_recovery_init();
	patch_under_others(graph);

	for (size_t i = TRACE_COUNT(stack) - 16; i < TRACE_COUNT(stack); i++)
		stack[i] = second_task;
	tasks[1].stack = &stack[TRACE_COUNT(stack) - 16];
	current = tasks;
	check(!trace_enable_system(graph, "test", true), REFUSED);
	set_tracer(calls, "function");
	set_tracer(graph, "function_graph");
	first_task();
	machine_exit(PASSED);
}

void start_cpu(void)
{
	if (machine_cpu())
		follow(machine_cpu());
	start();
}
