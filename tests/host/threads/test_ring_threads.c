/*
 * A writer on each CPU, readers and control, as threads under ThreadSanitizer. It reports any two
 * accesses that no acquire and release put in order, whether or not this machine would reorder
 * them. So the threads pace each other only by relaxed atomics, which order nothing.
 */
#define CREATE_TRACE_POINTS
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <host_port.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trace/enable.h>
#include <trace/filter.h>
#include <trace/reader.h>
#include <trace/ring_span.h>
#include <trace/snapshot.h>
#include <trace/tracepoint.h>
#include <trace/unit.h>

#define RING_KIB 12
#define ROUNDS (getenv("TRACEKERN_TORTURE") ? 6000 : 150)
#define BURST 40 /* records between a writer's pauses: more than a page */
#define WORDS_MAX 60

#define TRACE_SYSTEM threads

/* clang-format off */

TRACE_EVENT(numbered,
	TP_PROTO(uint32_t number, size_t count),
	TP_ARGS(number, count),
	TP_STRUCT__entry(
		__field(uint32_t, number)
		__dynamic_array(uint32_t, words, count)
	),
	TP_fast_assign(
		__entry->number = number;
		for (size_t i = 0; i < count && i < WORDS_MAX; i++)
			((uint32_t *)__get_dynamic_array(words))[i] = number + (uint32_t)i;
	),
	TP_printk("number=%u", __entry->number)
);

/* clang-format on */

typedef trace_record_numbered_t numbered;

/* How far a reader has come in one ring. */
struct progress {
	uint64_t next, time, records;
};

typedef void job(unsigned round);

static const struct scene {
	bool overwrite;
	bool exact; /* each gap must be a loss that the ring reports */
	void (*write)(uint32_t number);
	job *jobs[6]; /* each has a thread */
} * scene;

static struct trace_instance *instance;
static uint32_t fired[PORT_CPUS];	       /* relaxed */
static bool stopping;			       /* relaxed */
static struct progress consumed[PORT_CPUS][2]; /* the lock; for each of a CPU's rings */
static uint64_t iterated;		       /* the lock */

static size_t words_in(uint32_t number)
{
	return 1 + number % WORDS_MAX;
}

static void fire(uint32_t number)
{
	trace_numbered(number, number % 997 ? words_in(number) : TRACE_RECORD_MAX);
}

static void fire_and_take_snapshots(uint32_t number)
{
	fire(number);
	if (number % 499 == 0) {
		trace_port_probe_enter();
		trace_snapshot_take(instance, TRACE_ALL_CPUS);
		trace_port_probe_leave();
	}
}

/*
 * An iterator copies a record that may be being overwritten, and then throws the copy away, like
 * the reader of a sequence lock. In C's terms that is free of races only if the record's own words
 * are stored atomically, as here; all that the ring itself stores must be so in any case.
 */
static void store_atomically(uint32_t number)
{
	struct ring *ring = trace_ring(&instance->buffers[port_cpu]);
	numbered *event = ring_reserve(ring, sizeof(*event) + words_in(number) * sizeof(uint32_t));

	trace_store(event->number, number);
	for (uint32_t i = 0; i < words_in(number); i++)
		trace_store(((uint32_t *)(event + 1))[i], number + i);
	ring_commit(ring);
}

static void check(struct progress *progress, const struct ring_record *record)
{
	const numbered *event = record->data;
	const uint32_t *words = (const void *)(event + 1);

	assert_int_equal(record->size, sizeof(*event) + words_in(event->number) * sizeof(*words));
	for (uint32_t i = 0; i < words_in(event->number); i++)
		assert_int_equal(words[i], event->number + i);
	if (scene->exact)
		assert_int_equal(event->number, progress->next + record->lost);
	assert_true(event->number >= progress->next);
	assert_true(record->time > progress->time);
	*progress = (struct progress){ event->number + 1, record->time, progress->records + 1 };
}

static struct progress *progress_in(unsigned cpu, const struct ring *ring)
{
	return &consumed[cpu][ring - instance->buffers[cpu].rings];
}

static void consume_records(unsigned round)
{
	struct ring_record record;

	trace_port_lock();
	trace_for_each_cpu(cpu, TRACE_ALL_CPUS) {
		struct ring *ring = trace_ring(&instance->buffers[cpu]);
		unsigned left = round % 10 ? round % 50 : 500; /* enough to reach the open page */

		for (; left && ring_peek(ring, &record); left--) {
			check(progress_in(cpu, ring), &record);
			ring_consume(ring, &record);
		}
	}
	trace_port_unlock();
}

/* Decodes a page as a tool would. */
static void check_span(struct progress *progress, const struct ring_span *span)
{
	const uint32_t *word = span->data, *end = word + span->length / RING_WORD;
	struct ring_record record = { .time = span->header.time, .lost = span->lost };

	while (word < end) {
		uint32_t type = *word % (1u << RING_TYPE_BITS), delta = *word >> RING_TYPE_BITS;

		word++;
		if (type == RING_TYPE_TIME) {
			record.time = (uint64_t)*word++ << RING_DELTA_BITS | delta;
			continue;
		}
		record.size = type == RING_TYPE_LONG ? *word++ - RING_WORD : type * RING_WORD;
		record.time += delta;
		record.data = word;
		check(progress, &record);
		record.lost = 0;
		word += record.size / RING_WORD;
	}
	progress->next += scene->exact ? record.lost : 0;
}

static void consume_page(unsigned round)
{
	unsigned cpu = round % PORT_CPUS;
	struct ring_span span;

	trace_port_lock();
	struct ring *ring = trace_ring(&instance->buffers[cpu]);

	if (ring_peek_span(ring, &span)) {
		check_span(progress_in(cpu, ring), &span);
		ring_consume_span(ring, &span);
	}
	trace_port_unlock();
}

static void iterate(unsigned round)
{
	unsigned cpu = round % PORT_CPUS;
	uint32_t copy[sizeof(numbered) / RING_WORD + WORDS_MAX];
	struct ring_iterator iterator;
	struct ring_record record;

	trace_port_lock();
	const struct ring *ring = &instance->buffers[cpu].rings[round / PORT_CPUS % 2];
	struct progress progress = *progress_in(cpu, ring);

	ring_iterator_open(&iterator, ring, UINT64_MAX);
	while (ring_iterator_peek(&iterator, &record, copy, sizeof(copy))) {
		check(&progress, &record);
		ring_iterator_advance(&iterator, &record);
		/* Lets the writer overtake it. */
		if (++iterated % 32 == 0)
			sched_yield();
	}
	trace_port_unlock();
}

static void read_text(unsigned round)
{
	static struct trace_reader reader;
	char line[256];

	trace_port_lock();
	trace_reader_open(&reader, instance, TRACE_ALL_CPUS,
			  round % 2 ? TRACE_READ_LIVE : TRACE_READ_SNAPSHOT);
	for (int left = 10; left; left--) {
		struct trace_text text = trace_text_on(line, sizeof(line));

		if (!trace_reader_next(&reader, &text))
			break;
		assert_non_null(strstr(trace_text_string(&text), " numbered: number="));
	}
	trace_port_unlock();
}

/* What `poll` and the `stats` file ask. */
static void watch(unsigned round)
{
	const struct ring *ring = trace_ring(&instance->buffers[round % PORT_CPUS]);

	ring_has_records(ring);
	ring_has_finished_page(ring);
	assert_true(ring_percent_full(ring) <= 100);

	trace_port_lock();
	ring_held_bytes(ring);
	assert_true(ring_count(ring).held <= trace_load(fired[round % PORT_CPUS]) + 1ull);
	trace_port_unlock();
}

static void set_filter(const char *text)
{
	struct trace_event *event =
		trace_event_find(trace_span_of("threads"), trace_span_of("numbered"));
	struct trace_error error;

	assert_int_equal(
		trace_filter_set(trace_binding_of(instance, event), trace_span_of(text), &error),
		0);
}

static void control(unsigned round)
{
	static unsigned seed = 1;
	unsigned choice = (unsigned)rand_r(&seed), cpu = round % PORT_CPUS;

	trace_port_lock();
	switch (round % 9) {
	case 0:
		trace_clear(instance, choice % 2 ? (int)cpu : TRACE_ALL_CPUS);
		break;
	case 1:
	case 2:
		assert_int_equal(trace_resize(instance, (int)cpu, 8 + choice % 24), 0);
		break;
	case 3:
		assert_int_equal(trace_set_page_size(instance, choice % 4 ? 4 : 8), 0);
		break;
	case 4:
		assert_int_equal(choice % 4 ? trace_snapshot_allocate(instance)
					    : trace_snapshot_free(instance),
				 0);
		break;
	case 5:
		trace_snapshot_clear(instance, (int)cpu);
		break;
	case 6:
		set_filter(choice % 2 ? "number >= 0" : "0");
		break;
	case 7:
		trace_set_clock(instance, choice % 2 ? &trace_clock_global : &trace_clock_local);
		break;
	default:
		trace_set_option(instance, TRACE_OPTION_OVERWRITE, scene->overwrite && choice % 4);
	}
	trace_port_unlock();
}

static void *run_writer(void *cpu)
{
	port_cpu = (unsigned)(uintptr_t)cpu;
	for (uint32_t number = 0; !trace_load(stopping); number++) {
		scene->write(number);
		trace_store(fired[port_cpu], number + 1);
		if (number % BURST == 0)
			sched_yield();
	}
	return NULL;
}

/* Each round waits for a writer to have done more, so the threads mingle under any scheduler. */
static void *run_job(void *argument)
{
	job *const *own = argument;

	for (unsigned round = 0, rounds = ROUNDS; round < rounds; round++) {
		uint32_t before = trace_load(fired[round % PORT_CPUS]);

		while (trace_load(fired[round % PORT_CPUS]) - before < BURST)
			sched_yield();
		(*own)(round);
	}
	return NULL;
}

static void run_threads(void)
{
	pthread_t writers[PORT_CPUS], others[TRACE_COUNT(scene->jobs)];
	size_t jobs = 0;

	for (uintptr_t cpu = 0; cpu < PORT_CPUS; cpu++)
		assert_int_equal(pthread_create(&writers[cpu], NULL, run_writer, (void *)cpu), 0);
	for (; jobs < TRACE_COUNT(others) && scene->jobs[jobs]; jobs++)
		assert_int_equal(
			pthread_create(&others[jobs], NULL, run_job, (void *)&scene->jobs[jobs]),
			0);
	while (jobs)
		pthread_join(others[--jobs], NULL);
	trace_store(stopping, true);
	for (size_t cpu = 0; cpu < PORT_CPUS; cpu++)
		pthread_join(writers[cpu], NULL);
}

static void has_no_race_and_accounts_for_all(void **state)
{
	struct ring_counts all = { 0 };
	struct trace_error error;

	scene = *state;
	stopping = false;
	trace_for_each_cpu(cpu, TRACE_ALL_CPUS) {
		fired[cpu] = 0;
		consumed[cpu][0] = consumed[cpu][1] = (struct progress){ 0 };
	}
	assert_int_equal(trace_instance_create("threads", RING_KIB, &instance), 0);
	assert_int_equal(trace_enable_patterns(instance, trace_span_of("numbered"), &error), 0);
	trace_set_option(instance, TRACE_OPTION_OVERWRITE, scene->overwrite);

	run_threads();

	trace_for_each_cpu(cpu, TRACE_ALL_CPUS) {
		struct ring_counts counts = trace_count_lifetime(instance, cpu);

		assert_int_equal(counts.written, fired[cpu]);
		assert_int_equal(counts.read, consumed[cpu][0].records + consumed[cpu][1].records);
		ring_counts_add(&all, counts);
	}
	printf("# %lu written: %lu read, %lu overwritten, %lu dropped, %lu discarded\n",
	       all.written, all.read, all.overwritten, all.dropped, all.discarded);
	assert_true(all.read > 0);
	assert_true(scene->overwrite || !all.overwritten);
	assert_int_equal(trace_instance_destroy(instance), 0);
}

#define SCENE(name, ...)                                                             \
	{                                                                            \
#name, has_no_race_and_accounts_for_all, NULL, NULL, &(struct scene) \
		{                                                                    \
			__VA_ARGS__                                                  \
		}                                                                    \
	}

int main(void)
{
	static struct trace_unit unit = TRACE_UNIT_OF_IMAGE;
	const struct CMUnitTest tests[] = {
		SCENE(readers_of_a_ring_that_overwrites, true, true, fire,
		      { consume_records, consume_page, watch }),
		SCENE(readers_of_a_ring_that_drops, false, true, fire,
		      { consume_records, consume_page, watch, iterate }),
		SCENE(an_iterator_that_is_overtaken, true, true, store_atomically,
		      { consume_page, iterate }),
		SCENE(control_of_a_ring_that_overwrites, true, false, fire_and_take_snapshots,
		      { consume_records, consume_page, watch, control }),
		SCENE(control_of_a_ring_that_drops, false, false, fire_and_take_snapshots,
		      { consume_records, consume_page, watch, control, iterate, read_text }),
	};

	/* Only the main thread can go on to the next test after a failure. */
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	if (trace_init(&unit))
		return 1;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
