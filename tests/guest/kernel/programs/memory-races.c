/* Mappings that change while threads on other CPUs use them. A stale TLB entry fails these. */
#define _GNU_SOURCE
#include "../../programs/task-check.h"
#include "memory-check.h"

#include <stdatomic.h>

#define WORKERS 3
#define ROUNDS 40

static pthread_t workers[WORKERS];
static atomic_bool stopping;
static atomic_int round_started, acknowledged;
static char *memory;
static int file;

static void (*worker_step)(long worker);

static void *work(void *argument)
{
	pin(0, (int)(long)argument + 1);
	while (!stopping)
		worker_step((long)argument);
	return NULL;
}

static void start_workers(void (*step)(long worker))
{
	worker_step = step;
	for (long i = 0; i < WORKERS; i++)
		CHECK(pthread_create(&workers[i], NULL, work, (void *)i) == 0);
	pin(0, 0);
}

static void stop_workers(void)
{
	stopping = true;
	for (int i = 0; i < WORKERS; i++)
		CHECK(pthread_join(workers[i], NULL) == 0);
}

static atomic_int expected_fault;

/* Spins rather than sleeps between rounds, since a context switch would flush the TLB anyway. */
static void probe_once_a_round(long worker)
{
	static __thread int seen;

	if (round_started == seen)
		return;
	seen = round_started;
	CHECK(touch(memory + worker, WRITE) == expected_fault);
	acknowledged++;
}

static void expect_everywhere(int fault)
{
	expected_fault = fault;
	acknowledged = 0;
	round_started++;
	while (acknowledged < WORKERS)
		usleep(100);
}

static void revocation(void)
{
	file = scratch_file(1);
	memory = map_file(file, PAGE, READ_WRITE, MAP_SHARED, 0);
	start_workers(probe_once_a_round);
	for (int round = 0; round < ROUNDS / 4; round++) {
		expect_everywhere(0);
		CHECK(mprotect(memory, PAGE, PROT_READ) == 0);
		expect_everywhere(PROTECTED);
		CHECK(mprotect(memory, PAGE, READ_WRITE) == 0);
		expect_everywhere(0);
		CHECK(ftruncate(file, 0) == 0);
		expect_everywhere(PAST_END);
		CHECK(ftruncate(file, PAGE) == 0);
		expect_everywhere(0);
		CHECK(munmap(memory, PAGE) == 0);
		expect_everywhere(UNMAPPED);
		CHECK(mmap(memory, PAGE, READ_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == memory);
	}
	stop_workers();
}

static atomic_long *counter(long worker)
{
	return (atomic_long *)memory + worker;
}

/* The counters share a page, so every fork makes the workers race to copy it. */
static void count(long worker)
{
	static __thread long counted;

	CHECK((*counter(worker))++ == counted++);
}

static void fork_snapshot(void)
{
	memory = map_anonymous(PAGE, MAP_PRIVATE);
	start_workers(count);
	for (int round = 0; round < ROUNDS; round++) {
		pid_t child = fork();

		if (!child) {
			long sum = *counter(0) + *counter(1) + *counter(2);

			usleep(1000);
			_exit(sum != *counter(0) + *counter(1) + *counter(2));
		}
		CHECK(status_of(child) == 0);
	}
	stop_workers();
}

#define CHURN_PAGES 8

static void use_anyhow(long worker)
{
	static __thread long step;
	char *page = memory + (step++ + worker) % CHURN_PAGES * PAGE;
	long moved = step % 2 ? pread(file, page, PAGE, 0) : pwrite(file, page, PAGE, PAGE);

	CHECK(moved >= 0 || errno == EFAULT);
	touch(page, step % 3 ? READ : WRITE);
}

/* Faults and user copies race with every way of taking a page away. */
static void churn(void)
{
	const long size = CHURN_PAGES * PAGE;
	const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;

	file = scratch_file(CHURN_PAGES);
	memory = map_anonymous(size, MAP_PRIVATE);
	start_workers(use_anyhow);
	for (int round = 0; round < ROUNDS; round++) {
		int flags = (round % 2 ? MAP_SHARED : MAP_PRIVATE) | MAP_FIXED;

		CHECK(mmap(memory, size, READ_WRITE, flags, file, 0) == memory);
		CHECK(ftruncate(file, round % CHURN_PAGES * PAGE) == 0);

		pid_t child = fork();

		if (!child)
			_exit(ftruncate(file, size) || touch(memory + size - 1, WRITE));
		CHECK(madvise(memory, size, MADV_DONTNEED) == 0);
		CHECK(mprotect(memory + PAGE, 2 * PAGE, PROT_READ) == 0);
		CHECK(munmap(memory + 4 * PAGE, PAGE) == 0);
		CHECK(mmap(memory, size, READ_WRITE, anonymous, -1, 0) == memory);
		CHECK(status_of(child) == 0);
	}
	stop_workers();
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "revocation", revocation },
		{ "fork-snapshot", fork_snapshot },
		{ "churn", churn },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
