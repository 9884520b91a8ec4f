/* BPF's objects where they meet the rest of the kernel: mappings, wake-ups, epoll and nesting. */
#define _GNU_SOURCE
#include "../../programs/bpf-check.h"

#include <sys/epoll.h>

#define STACK_BOTTOM (-512)

static int create_ring(void)
{
	return create(BPF_MAP_TYPE_RINGBUF, 0, 0, PAGE, 0);
}

static void the_producers_page_never_becomes_writable(void)
{
	const int both = PROT_READ | PROT_WRITE;
	int ring = create_ring();
	char *pages = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, ring, 0);

	CHECK(pages != MAP_FAILED);
	CHECK(mmap(pages, PAGE, both, MAP_SHARED | MAP_FIXED, ring, 0) == pages);
	CHECK(mprotect(pages, PAGE, PROT_READ) == 0); /* the two now look alike */
	CHECK_FAILS(mprotect(pages, 2 * PAGE, both), EACCES);
	CHECK(mprotect(pages, PAGE, both) == 0);
	CHECK(mremap(pages, PAGE, 2 * PAGE, MREMAP_MAYMOVE) == MAP_FAILED);
	CHECK(mremap(pages, 0, 2 * PAGE, MREMAP_MAYMOVE) == MAP_FAILED);
}

static void a_ring_goes_with_a_wake_up_pending(void)
{
	for (int round = 0; round < 100; round++) {
		int ring = create_ring();
		int program = PROGRAM(RAW, STORE(DW, FP, KEY, round), MAP(R1, ring), STACK(R2, KEY),
				      ALU(MOV, R3, 8), ALU(MOV, R4, BPF_RB_FORCE_WAKEUP),
				      CALL(ringbuf_output), EXIT);

		CHECK(close(ring) == 0);
		CHECK(run(program, 0, 0) == 0);
		CHECK(close(program) == 0);
	}
	CHECK(no_objects());
}

static int open_output(u64 more_fields)
{
	struct perf_event_attr attr = software(PERF_COUNT_SW_BPF_OUTPUT);

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_RAW | more_fields;
	return OPEN(attr, SELF, ANY, NO_GROUP);
}

static void an_array_closes_an_event_that_epoll_watches(void)
{
	int array = create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, 4, 1, 0);
	int set = epoll_create1(0), event = open_output(0);
	struct epoll_event seen = { .events = EPOLLIN };

	CHECK(epoll_ctl(set, EPOLL_CTL_ADD, event, &seen) == 0);
	CHECK(update(array, 0, event, BPF_ANY) == 0 && close(event) == 0);
	CHECK(epoll_wait(set, &seen, 1, 0) == 1); /* an event without a ring has hung up */
	CHECK(erase(array, 0) == 0);
	CHECK(epoll_wait(set, &seen, 1, 0) == 0);
}

/* A program prints, others hear it and record a call chain, and a clock interrupts them all. */
static void nested_programs_do_not_recurse(void)
{
	enum {
		INNER_RUNS,
		INNER_PRINT,
		TICKS,
		OUTPUTS,
		ENOUGH = 200
	};
	struct board board = make_board();
	int array = create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, 4, 1, 0);
	int event = open_output(PERF_SAMPLE_CALLCHAIN), outer;
	struct perf_event_attr clock = software(PERF_COUNT_SW_CPU_CLOCK);

	/* clang-format off */
#define PRINT STORE(DW, FP, STACK_BOTTOM, 'x'), STACK(R1, STACK_BOTTOM), ALU(MOV, R2, 2), \
	CALL(trace_printk)
	CHECK(mmap(NULL, 5 * PAGE, PROT_READ, MAP_SHARED, event, 0) != MAP_FAILED);
	CHECK(update(array, 0, event, BPF_ANY) == 0);
	for (int copy = 0; copy < 2; copy++) /* one can run while the other is interrupted */
		attach_raw("bpf_trace_printk", PROGRAM(RAW,
			ALU_X(MOV, R6, R1), TALLY(board.fd, INNER_RUNS),
			PRINT, VALUE(R1, board.fd), STORE_X(DW, R1, 8 * INNER_PRINT, R0),
			ALU_X(MOV, R1, R6), MAP(R2, array), ALU(MOV, R3, 0),
			STACK(R4, STACK_BOTTOM), ALU(MOV, R5, 8), CALL(perf_event_output),
			JUMP(JNE, R0, 0, 4), TALLY(board.fd, OUTPUTS), RETURN(0)));
	/* clang-format on */
	outer = PROGRAM(RAW, PRINT, RETURN(0));
	run(outer, 0, 0);
	CHECK(board.words[INNER_RUNS] == 2 && board.words[OUTPUTS] == 2);

	clock.sample_period = MILLISECOND;
	attach(clock, SELF, ANY,
	       PROGRAM(BPF_PROG_TYPE_PERF_EVENT, PRINT, TALLY(board.fd, TICKS), RETURN(0)));
	while (board.words[TICKS] < ENOUGH)
		run(outer, 0, 0);
	CHECK(board.words[INNER_PRINT] == (u64)-EBUSY);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "the-producers-page-never-becomes-writable",
		  the_producers_page_never_becomes_writable },
		{ "a-ring-goes-with-a-wake-up-pending", a_ring_goes_with_a_wake_up_pending },
		{ "an-array-closes-an-event-that-epoll-watches",
		  an_array_closes_an_event_that_epoll_watches },
		{ "nested-programs-do-not-recurse", nested_programs_do_not_recurse },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
