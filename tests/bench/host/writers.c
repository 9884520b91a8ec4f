/*
 * Nanoseconds for one 48-byte event on the real CPU, beside the floor: a clock read and a copy of
 * the same record into a buffer of the same size. Each figure is the best of several rounds.
 */
#define CREATE_TRACE_POINTS
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <trace/enable.h>
#include <trace/tracepoint.h>
#include <trace/unit.h>

#define TRACE_SYSTEM bench
#define RING_KIB 1408
#define EVENTS 2000000
#define ROUNDS 25
#define WRITERS_MAX 2

/* clang-format off */
TRACE_EVENT(sample,
	TP_PROTO(long number, const char *name),
	TP_ARGS(number, name),
	TP_STRUCT__entry(__field(long, number) __array(char, name, 32)),
	TP_fast_assign(__entry->number = number; memcpy(__entry->name, name, sizeof(__entry->name));),
	TP_printk("%ld %s", __entry->number, __entry->name)
);
/* clang-format on */

struct stamped {
	uint64_t time;
	trace_record_sample_t record;
};

static char name[32] = "a name";
static struct stamped plain[WRITERS_MAX][RING_KIB * 1024UL / sizeof(struct stamped)];

static void *write_events(void *cpu)
{
	bench_cpu = (unsigned)(uintptr_t)cpu;
	for (long i = 0; i < EVENTS; i++)
		trace_sample(i, name);
	return NULL;
}

static void *write_plainly(void *cpu)
{
	struct stamped *first = plain[(uintptr_t)cpu], *at = first;

	for (long i = 0; i < EVENTS; i++) {
		at->time = trace_port_clock();
		at->record.ent = (struct trace_entry){ 0 };
		at->record.number = i;
		memcpy(at->record.name, name, sizeof(name));
		__asm__ volatile("" : : "r"(at) : "memory");
		if (++at == first + TRACE_COUNT(plain[0]))
			at = first;
	}
	return NULL;
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_round(void *(*write)(void *), uintptr_t writers)
{
	pthread_t threads[WRITERS_MAX];
	double start = now_ns();

	for (uintptr_t cpu = 0; cpu < writers; cpu++) {
		if (pthread_create(&threads[cpu], NULL, write, (void *)cpu))
			errx(1, "cannot start a thread");
	}
	for (uintptr_t cpu = 0; cpu < writers; cpu++)
		pthread_join(threads[cpu], NULL);
	return (now_ns() - start) / (double)(EVENTS * writers);
}

static void report(const char *label, void *(*write)(void *), uintptr_t writers)
{
	double best = time_round(write, writers);

	for (int round = 1; round < ROUNDS; round++) {
		double each = time_round(write, writers);

		best = each < best ? each : best;
	}
	printf("%s_%lu %.2f\n", label, writers, best);
}

int main(void)
{
	static struct trace_unit unit = TRACE_UNIT_OF_IMAGE;
	struct trace_error error = { 0 };
	struct trace_instance *instance;

	if (trace_init(&unit) || trace_instance_create("", RING_KIB, &instance) ||
	    trace_enable_patterns(instance, trace_span_of("sample"), &error))
		errx(1, "cannot start the tracer");
	for (uintptr_t writers = 1; writers <= WRITERS_MAX; writers++) {
		report("floor", write_plainly, writers);
		report("event", write_events, writers);
	}
	if (trace_count(instance, TRACE_ALL_CPUS).written != 3UL * ROUNDS * EVENTS)
		errx(1, "the events were not all written");
	return 0;
}
