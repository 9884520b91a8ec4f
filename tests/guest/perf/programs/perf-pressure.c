/* Perf events where they press on the rest of the kernel: its timers and its memory. */
#define _GNU_SOURCE
#include "../../programs/perf-check.h"

/*
 * Each read stops and starts the event's timer, far more often than the hardware's may fire. For a
 * guest whose clock counts instructions.
 */
static void busy_reader_is_still_sampled(void)
{
	const u64 period = MILLISECOND / 5, periods = 100;
	struct perf_event_attr attr = software(PERF_COUNT_SW_TASK_CLOCK);
	struct ring ring;
	u64 samples;

	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP;
	ring = map_ring(OPEN(attr, SELF, ANY, NO_GROUP), 4);
	while (count_of(ring.fd) < periods * period)
		continue;
	samples = count_samples(&ring);
	if (samples < periods * 9 / 10)
		fprintf(stderr, "%lu samples\n", samples);
	CHECK(samples >= periods * 9 / 10);
}

/* Every fault comes from a read of trace_pipe_raw, which holds the trace lock. */
static void exhaust_memory_under_the_trace_lock(void)
{
	int marker = open("/sys/kernel/tracing/trace_marker", O_WRONLY);
	int raw = open("/sys/kernel/tracing/per_cpu/cpu0/trace_pipe_raw", O_RDONLY);
	struct ring ring = map_ring(OPEN(sampling(PERF_SAMPLE_RAW), ANY, 0, NO_GROUP), 1);

	CHECK(close(ring.fd) == 0);
	for (;;) {
		char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				  -1, 0);

		CHECK(page != MAP_FAILED && write(marker, "x", 1) == 1);
		CHECK(read(raw, page, PAGE) == PAGE);
	}
}

/* Closing an event takes the trace lock, and here only the victim's mapping keeps it open. */
static void oom_victim_holds_an_event(void)
{
	pid_t child = fork();
	int status;

	if (child == 0)
		exhaust_memory_under_the_trace_lock();
	status = status_of(child);
	CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "busy-reader-is-still-sampled", busy_reader_is_still_sampled },
		{ "oom-victim-holds-an-event", oom_victim_holds_an_event },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
