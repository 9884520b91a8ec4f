/* Running a filter's program on a record, and storing one that passes. Context: probe. */
#include "../record_internal.h"
#include "glob.h"
#include "program.h"
#include <trace/field.h>

/* A longer one is cut. 4096 holds any path, but a task, an interrupt and an NMI each need room. */
#define POINTED_STRING_SIZE (TRACE_ASIDE_SIZE >= 3 * (TRACE_RECORD_MAX + 4096) ? 4096 : 1024)

static bool in_set(uint64_t cpus, uint64_t cpu)
{
	return cpu < TRACE_CPU_LIMIT && (cpus >> cpu & 1);
}

/* A cpumask has 64 bits. */
static uint64_t mask_in(const struct trace_field *field, const void *record, size_t size)
{
	return TRACE_READ_AS(uint64_t, trace_field_bytes(field, record, size).at);
}

/* The string ends at a NUL, or after `limit` bytes. */
static bool fits(const struct filter_pattern *pattern, const char *string, size_t limit)
{
	size_t length = trace_span_length(pattern->text);

	if (pattern->kind == FILTER_PATTERN_GLOB) {
		struct trace_span whole = { string, string + trace_strnlen(string, limit) };

		return trace_glob_match(pattern->text, whole);
	}
	if (length > limit)
		return false;
	for (size_t i = 0; i < length; i++) {
		if (string[i] != pattern->text.at[i])
			return false;
	}
	return pattern->kind == FILTER_PATTERN_PREFIX || length == limit || !string[length];
}

static bool string_passes(const struct filter_test *test, const char *string, size_t limit)
{
	return fits(&test->pattern, string, limit) != test->pattern.negated;
}

/* The copy is too large for a stack that interrupts share. */
static bool pointed_string_passes(const struct filter_test *test, uintptr_t address)
{
	char *copy = trace_scratch_push(POINTED_STRING_SIZE);
	bool passes;

	if (!copy)
		return false;
	passes = trace_port_read_string(copy, POINTED_STRING_SIZE, address,
					test->kind == FILTER_USER_STRING) &&
		 string_passes(test, copy, POINTED_STRING_SIZE);
	trace_scratch_pop(copy);
	return passes;
}

static bool passes(const struct filter_test *test, const void *record, size_t size)
{
	struct trace_span bytes;

	switch (test->kind) {
	case FILTER_CPU_IN_SET:
		return in_set(test->cpus, trace_port_cpu());
	case FILTER_FIELD_IN_SET:
		return in_set(test->cpus, trace_field_number(test->field, record));
	case FILTER_MASK_MEETS:
		return mask_in(test->field, record, size) & test->cpus;
	case FILTER_MASK_EQUALS:
		return mask_in(test->field, record, size) == test->cpus;
	case FILTER_COMM:
		return string_passes(test, trace_port_task_name(), SIZE_MAX);
	case FILTER_STRING:
		bytes = trace_field_bytes(test->field, record, size);
		return string_passes(test, bytes.at, trace_span_length(bytes));
	default:
		return pointed_string_passes(test,
					     (uintptr_t)trace_field_number(test->field, record));
	}
}

/* Runs FILTER_WORD tests. Returns the first test of another kind, or NULL if they reject. */
TRACE_INLINE const struct filter_test *run_words(const struct filter_test *test, const char *record)
{
	for (;;) {
		while (filter_in_range(&test->range,
				       TRACE_READ_AS(uint64_t, record + test->offset)))
			test++;
		if (test->kind != FILTER_WORD)
			return test;
		test = test->failed.target;
		if (!test)
			return NULL;
	}
}

/* Out of line, so that a filter of only FILTER_WORD tests calls nothing and saves no registers. */
static __attribute__((__noinline__)) bool run_rest(const struct filter_test *test,
						   const void *record, size_t size)
{
	while (test && test->kind != FILTER_ACCEPT) {
		test = passes(test, record, size) != test->opposite ? test + 1
								    : test->failed.target;
		if (test)
			test = run_words(test, record);
	}
	return test != NULL;
}

bool trace_filter_match(const struct trace_filter *filter, const void *record, size_t size)
{
	const struct filter_test *test = run_words(filter->tests, record);

	return test && (test->kind == FILTER_ACCEPT || run_rest(test, record, size));
}

/* Copies a small record 8 bytes at a time; the last two copies may overlap. `size` is >= 8. */
TRACE_INLINE void copy_words(char *to, const char *from, size_t size)
{
	size_t last = size - sizeof(uint64_t);

	__builtin_memcpy(to + last, from + last, sizeof(uint64_t));
#pragma GCC unroll 12
	for (size_t at = 0; at < sizeof(struct trace_small_record); at += sizeof(uint64_t)) {
		if (at >= last)
			break;
		__builtin_memcpy(to + at, from + at, sizeof(uint64_t));
	}
}

static __attribute__((__noinline__)) bool store_again(const struct trace_binding *binding,
						      const void *record, size_t size,
						      struct ring *entered)
{
	ring_commit_slowly(entered);
	return trace_record_store(binding, record, size);
}

bool trace_filter_store(const struct trace_binding *binding, const void *record, size_t size)
{
	struct ring *ring;
	void *room;

	if (trace_unlikely(size > sizeof(struct trace_small_record)) ||
	    !trace_enter_ring(&binding->buffers[trace_port_cpu()], &ring))
		return trace_record_store(binding, record, size);
	if (!ring_reserve_fast(ring, size, &room))
		return store_again(binding, record, size, ring);
	copy_words(room, record, ring_words(size) * RING_WORD);
	ring_commit_fast(ring);
	return true;
}

static __attribute__((__noinline__)) void record_if_rest_passes(const struct trace_binding *binding,
								const void *record, size_t size,
								const struct filter_test *test)
{
	if (run_rest(test, record, size))
		trace_filter_store(binding, record, size);
}

/* Every call here is a tail call, so it needs no stack frame. */
void trace_filter_record(const struct trace_binding *binding, const void *record, size_t size)
{
	const struct trace_filter *filter = trace_acquire(binding->filter);
	const struct filter_test *test;

	if (!filter) {
		trace_filter_store(binding, record, size);
		return;
	}
	test = run_words(filter->tests, record);
	if (!test)
		return;
	if (test->kind == FILTER_ACCEPT)
		trace_filter_store(binding, record, size);
	else
		record_if_rest_passes(binding, record, size, test);
}
