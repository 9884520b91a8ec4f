/*
 * A compiled filter is a flat program with one test for each comparison in the text, and then
 * FILTER_ACCEPT. A test either goes on to the next or jumps, to a later one or out to a rejection.
 * So &&, ||, ! and brackets cost nothing when it runs, it needs no stack, and no test runs twice.
 *
 * A program is immutable, and is one allocation with its text, into which its patterns point.
 */
#ifndef TRACE_FILTER_PROGRAM_H
#define TRACE_FILTER_PROGRAM_H

#include <trace/filter.h>

#define FILTER_ERROR_SOURCE "event filter parse error"

enum filter_kind {
	FILTER_WORD = 1, /* eight bytes of the record are in `range` */
	FILTER_ACCEPT,
	FILTER_CPU_IN_SET,    /* this CPU is one of `cpus` */
	FILTER_FIELD_IN_SET,  /* `field` is one of `cpus` */
	FILTER_MASK_MEETS,    /* the cpumask in `field` has one of `cpus` */
	FILTER_MASK_EQUALS,   /* it has just those */
	FILTER_COMM,	      /* the current task's name fits `pattern` */
	FILTER_STRING,	      /* the string in `field` does */
	FILTER_KERNEL_STRING, /* the string that `field` points to does */
	FILTER_USER_STRING,
};

/*
 * The words whose bits under `mask` are from `low` to `low + span`, wrapping round. That expresses
 * every comparison of a number of any size and sign, or its opposite, and short strings as well.
 */
struct filter_range {
	uint64_t mask, low, span;
};

#define FILTER_NO_WORD ((struct filter_range){ .low = 1 })

static inline bool filter_in_range(const struct filter_range *range, uint64_t word)
{
	return (word & range->mask) - range->low <= range->span;
}

enum filter_pattern_kind {
	FILTER_PATTERN_EQUAL,
	FILTER_PATTERN_PREFIX,
	FILTER_PATTERN_GLOB,
};

struct filter_pattern {
	struct trace_span text;
	enum filter_pattern_kind kind;
	bool negated; /* unlike a `!` before the test, this does not pass an unreadable string */
};

/* Until the compiler reaches its target, an exit is in a list of those that will share it. */
union filter_exit {
	const struct filter_test *target;
	union filter_exit *pending;
};

/* In a finished program, only `failed` jumps. Its target is NULL to reject. */
struct filter_test {
	enum filter_kind kind;
	uint32_t offset; /* of a FILTER_WORD's bytes */
	struct filter_range
		range; /* FILTER_NO_WORD in any other kind, which so stops a run of them */
	union filter_exit passed, failed;
	bool opposite; /* another kind fails where it would pass */
	const struct trace_field *field;
	union {
		struct filter_pattern pattern;
		uint64_t cpus;
	};
};

struct trace_filter {
	char *text;
	struct filter_test tests[];
};

/* The part of a write that is the filter. Fails if it is too long, having filled in `error`. */
int filter_delimit(struct trace_span *text, struct trace_error *error);

/*
 * Takes one comparison and fills in all of `test` but its exits. Sets `inverted` if the test is of
 * the opposite.
 */
int filter_take_term(const struct trace_event *event, struct trace_span *cursor,
		     struct filter_test *test, bool *inverted, struct trace_error *error);

/* The cause that filter_take_term() gives for a field that the event does not have. */
extern const char filter_no_such_field[];

/* Such as "0,2-5". Fails on a CPU that does not exist. */
bool filter_parse_cpus(struct trace_span list, uint64_t *cpus);

#endif
