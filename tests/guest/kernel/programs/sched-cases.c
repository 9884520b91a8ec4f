/* Preemption, placement, priorities and clocks. */
#define _GNU_SOURCE
#include "../../programs/task-check.h"

#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>

#define MILLISECOND 1000000L

static volatile int *last_cpu;

static long now(clockid_t clock)
{
	struct timespec time = { 0 };

	CHECK(clock_gettime(clock, &time) == 0);
	return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static cpu_set_t allowed_cpus(void)
{
	cpu_set_t set;

	CHECK(sched_getaffinity(0, sizeof(set), &set) == 0);
	return set;
}

static int cpu_count(void)
{
	cpu_set_t set = allowed_cpus();

	return CPU_COUNT(&set);
}

static void publish_cpu(void)
{
	for (;;)
		*last_cpu = sched_getcpu();
}

static volatile int *shared_ints(void)
{
	return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static void affinity_moves_tasks(void)
{
	int cpus = cpu_count();
	cpu_set_t absent;
	pid_t child;

	last_cpu = shared_ints();
	child = spawn(publish_cpu);
	for (int cpu = cpus - 1; cpu >= 0; cpu--) {
		pin(0, cpu);
		CHECK(sched_getcpu() == cpu && cpu_count() == 1);
		pin(child, cpu);
		while (*last_cpu != cpu)
			;
	}
	CPU_ZERO(&absent);
	CPU_SET(cpus, &absent);
	CHECK_FAILS(sched_setaffinity(0, sizeof(absent), &absent), EINVAL);
	kill_and_reap(child);
}

/* Two spinners start on CPU 0. Nothing but balancing can move them. */
static void idle_cpus_pull_work(void)
{
	volatile int *cpus = shared_ints();
	cpu_set_t all = allowed_cpus();
	pid_t children[2];

	pin(0, 0);
	for (int i = 0; i < 2; i++) {
		last_cpu = &cpus[i];
		children[i] = spawn(publish_cpu);
	}
	for (int i = 0; i < 2; i++)
		CHECK(sched_setaffinity(children[i], sizeof(all), &all) == 0);
	while (CPU_COUNT(&all) > 1 && cpus[0] == cpus[1])
		usleep(1000);
	kill_and_reap(children[0]);
	kill_and_reap(children[1]);
}

static void spin(void)
{
	for (;;)
		__asm__ volatile("");
}

static long cpu_time_of(pid_t process)
{
	clockid_t clock = 0;

	CHECK(clock_getcpuclockid(process, &clock) == 0);
	return now(clock);
}

/* Their weights differ by a factor of 69, so the comparison has room for any noise. */
static void nice_tasks_get_less(void)
{
	pid_t plain, nice;
	long plain_start, nice_start;
	struct rusage usage;

	pin(0, 0);
	plain = spawn(spin);
	nice = spawn(spin);
	CHECK(setpriority(PRIO_PROCESS, nice, 19) == 0 && getpriority(PRIO_PROCESS, nice) == 19);
	plain_start = cpu_time_of(plain);
	nice_start = cpu_time_of(nice);
	while (cpu_time_of(plain) - plain_start < 600 * MILLISECOND)
		usleep(20000);
	CHECK(cpu_time_of(nice) - nice_start < (cpu_time_of(plain) - plain_start) / 2);
	kill_and_reap(nice);
	kill_and_reap(plain);
	CHECK(getrusage(RUSAGE_CHILDREN, &usage) == 0);
	CHECK(usage.ru_utime.tv_sec || usage.ru_utime.tv_usec > 300000);
}

static void stay_in_one_call(void)
{
	size_t size = 16 << 20;
	char *buffer = malloc(size);

	CHECK(buffer);
	*last_cpu = 1;
	CHECK(getrandom(buffer, size, 0) > 0);
	*last_cpu = 2;
	free(buffer);
}

/* If the kernel were not preemptible, we would next run when the child's long call had ended. */
static void system_calls_are_preempted(void)
{
	int turns_during_the_call = 0;
	pid_t child;

	pin(0, 0);
	last_cpu = shared_ints();
	child = spawn(stay_in_one_call);
	while (*last_cpu != 2 && turns_during_the_call < 5) {
		usleep(1000);
		turns_during_the_call += *last_cpu == 1;
	}
	CHECK(turns_during_the_call == 5);
	kill_and_reap(child);
}

static void sleeps_are_never_short(void)
{
	long start = now(CLOCK_MONOTONIC), deadline;

	CHECK(nanosleep(&(struct timespec){ 0, 3 * MILLISECOND }, NULL) == 0);
	CHECK(now(CLOCK_MONOTONIC) - start >= 3 * MILLISECOND);
	deadline = now(CLOCK_REALTIME) + 3 * MILLISECOND;
	CHECK(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME,
			      &(struct timespec){ deadline / 1000000000, deadline % 1000000000 },
			      NULL) == 0);
	CHECK(now(CLOCK_REALTIME) >= deadline);
	CHECK_FAILS(nanosleep(&(struct timespec){ 0, 1000 * MILLISECOND }, NULL), EINVAL);
	CHECK_FAILS(nanosleep(&(struct timespec){ -1, 0 }, NULL), EINVAL);
}

static void time_never_runs_back_across_cpus(void)
{
	long previous = 0;

	for (int step = 0, cpus = cpu_count(); step < 200; step++) {
		long time;

		pin(0, step % cpus);
		time = now(CLOCK_MONOTONIC);
		CHECK(time >= previous);
		previous = time;
	}
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "affinity-moves-tasks", affinity_moves_tasks },
		{ "idle-cpus-pull-work", idle_cpus_pull_work },
		{ "nice-tasks-get-less", nice_tasks_get_less },
		{ "system-calls-are-preempted", system_calls_are_preempted },
		{ "sleeps-are-never-short", sleeps_are_never_short },
		{ "time-never-runs-back-across-cpus", time_never_runs_back_across_cpus },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
