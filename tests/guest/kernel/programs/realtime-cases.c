/* SCHED_FIFO and SCHED_RR. A task that is wrongly kept waiting makes its case hang. */
#define _GNU_SOURCE
#include "../../programs/task-check.h"

#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#define KEEP_POLICY 0x08

struct attributes {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t deadline_parameters[3];
};

static volatile struct {
	char order[16];
	int length, running, cpu, turns;
	char last;
	bool stop;
} * shared;

static char letter;
static int gate[2];

/* musl refuses the calls on policies. */
static int set_policy(pid_t task, int policy, int priority)
{
	return syscall(SYS_sched_setscheduler, task, policy, &priority);
}

static bool has_policy(int policy, int priority)
{
	int found = -1;

	CHECK(syscall(SYS_sched_getparam, 0, &found) == 0);
	return syscall(SYS_sched_getscheduler, 0) == policy && found == priority;
}

static cpu_set_t lead_on_cpu_0(void)
{
	cpu_set_t all;

	shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(shared != MAP_FAILED && sched_getaffinity(0, sizeof(all), &all) == 0);
	pin(0, 0);
	CHECK(set_policy(0, SCHED_FIFO, 90) == 0);
	return all;
}

static pid_t start(void (*body)(void), char name, int policy, int priority)
{
	pid_t child;

	letter = name;
	child = spawn(body);
	CHECK(set_policy(child, policy, priority) == 0);
	return child;
}

static void reap_all(void)
{
	int status;

	while (wait(&status) > 0)
		CHECK(status == 0);
}

static void is_round_robin(void)
{
	FILE *stat = fopen("/proc/self/stat", "r");
	struct timespec turn;
	long fields[42] = { 0 }; /* numbered as in proc(5) */

	CHECK(stat && fscanf(stat, "%*d %*s %*c") == 0);
	for (size_t i = 4; i < COUNT(fields); i++)
		CHECK(fscanf(stat, "%ld", &fields[i]) == 1);
	CHECK(fclose(stat) == 0);
	CHECK(fields[18] == -8 && fields[19] == -5 && fields[40] == 7 && fields[41] == SCHED_RR);
	CHECK(has_policy(SCHED_RR, 7) && sched_rr_get_interval(0, &turn) == 0);
	CHECK(turn.tv_sec == 0 && turn.tv_nsec == 100000000);
}

static void was_reset(void)
{
	CHECK(has_policy(SCHED_OTHER, 0) && getpriority(PRIO_PROCESS, 0) == 0);
}

static void policies_are_checked_and_inherited(void)
{
	struct attributes attributes = { .size = sizeof(attributes),
					 .policy = SCHED_RR,
					 .priority = 7 };

	CHECK_FAILS(set_policy(0, SCHED_FIFO, 0), EINVAL);
	CHECK_FAILS(set_policy(0, SCHED_FIFO, 100), EINVAL);
	CHECK_FAILS(set_policy(0, SCHED_FIFO, -1), EINVAL);
	CHECK_FAILS(set_policy(0, SCHED_OTHER, 1), EINVAL);
	CHECK_FAILS(set_policy(0, 4, 0), EINVAL);
	CHECK_FAILS(set_policy(32000, SCHED_FIFO, 1), ESRCH);
	CHECK(setpriority(PRIO_PROCESS, 0, -5) == 0);
	CHECK(syscall(SYS_sched_setattr, 0, &attributes, 0) == 0);
	CHECK(exited_with(spawn(is_round_robin), 0));

	CHECK(set_policy(0, SCHED_FIFO | SCHED_RESET_ON_FORK, 8) == 0);
	CHECK(syscall(SYS_sched_setparam, 0, &(int){ 9 }) == 0);
	CHECK(has_policy(SCHED_FIFO | SCHED_RESET_ON_FORK, 9));
	CHECK(exited_with(spawn(was_reset), 0));

	CHECK(set_policy(0, SCHED_OTHER, 0) == 0);
	CHECK(syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) == 0);
	CHECK(attributes.policy == SCHED_OTHER && attributes.nice == -5 && !attributes.flags);
	attributes = (struct attributes){ .policy = SCHED_RR, .flags = KEEP_POLICY, .nice = 3 };
	CHECK(syscall(SYS_sched_setattr, 0, &attributes, 0) == 0);
	CHECK(has_policy(SCHED_OTHER, 0) && getpriority(PRIO_PROCESS, 0) == 3);
	attributes.size = 8;
	CHECK_FAILS(syscall(SYS_sched_setattr, 0, &attributes, 0), E2BIG);
}

static void users_rise_only_to_their_limit(void)
{
	CHECK(setrlimit(RLIMIT_RTPRIO, &(struct rlimit){ 0, 10 }) == 0);
	become_nobody();
	CHECK_FAILS(set_policy(0, SCHED_FIFO, 1), EPERM);
	CHECK(setrlimit(RLIMIT_RTPRIO, &(struct rlimit){ 10, 10 }) == 0);
	CHECK_FAILS(set_policy(0, SCHED_FIFO, 11), EPERM);
	CHECK_FAILS(set_policy(1, SCHED_FIFO, 1), EPERM);
	CHECK(set_policy(0, SCHED_FIFO | SCHED_RESET_ON_FORK, 10) == 0);
	CHECK_FAILS(set_policy(0, SCHED_FIFO, 10), EPERM);
	CHECK(setrlimit(RLIMIT_RTPRIO, &(struct rlimit){ 0, 0 }) == 0);
	CHECK(set_policy(0, SCHED_FIFO | SCHED_RESET_ON_FORK, 5) == 0);
	CHECK_FAILS(set_policy(0, SCHED_FIFO | SCHED_RESET_ON_FORK, 6), EPERM);
}

static void sign(void)
{
	shared->order[shared->length++] = letter;
}

static void sign_when_woken(void)
{
	CHECK(read(gate[0], &(char){ 0 }, 1) == 1);
	sign();
}

static void wake_and_yield(void)
{
	sign();
	CHECK(write(gate[1], "", 1) == 1);
	sign();
	sched_yield();
	sign();
}

/* `a` wakes `H`, which preempts it. `a` is then still ahead of its equal `b`, until it yields. */
static void priority_is_strict(void)
{
	lead_on_cpu_0();
	CHECK(pipe(gate) == 0);
	start(sign, 'l', SCHED_FIFO, 10);
	start(sign, 'b', SCHED_FIFO, 20);
	start(wake_and_yield, 'a', SCHED_FIFO, 20); /* lowered later, and so ahead */
	start(sign_when_woken, 'H', SCHED_FIFO, 30);
	reap_all();
	CHECK(strcmp((const char *)shared->order, "aHabal") == 0);
}

/* Computes until the tasks have had four turns, or it has used more than a round-robin turn. */
static void count_turns(void)
{
	bool fifo = has_policy(SCHED_FIFO, 10);

	while (fifo ? clock() < CLOCKS_PER_SEC / 8 : shared->turns < 4) {
		if (shared->last != letter) {
			shared->last = letter;
			shared->turns++;
		}
	}
}

static void only_round_robin_takes_turns(void)
{
	lead_on_cpu_0();
	start(count_turns, 'a', SCHED_FIFO, 10);
	start(count_turns, 'b', SCHED_FIFO, 10);
	reap_all();
	CHECK(shared->turns == 2);
	shared->turns = 0;
	start(count_turns, 'c', SCHED_RR, 10);
	start(count_turns, 'd', SCHED_RR, 10);
	reap_all();
}

static void publish_cpu(void)
{
	while (!shared->stop)
		shared->cpu = sched_getcpu();
}

static void hold_cpu(void)
{
	shared->running = 1;
	while (shared->running)
		;
}

/* Nothing but the scheduler moves the low task between its two CPUs. */
static void waiting_tasks_move_to_lower_cpus(void)
{
	cpu_set_t two = lead_on_cpu_0();
	pid_t low, middle;

	if (CPU_COUNT(&two) < 2)
		return;
	CPU_ZERO(&two);
	CPU_SET(0, &two);
	CPU_SET(1, &two);

	/* It waits behind us until it is allowed on CPU 1. */
	shared->cpu = -1;
	low = start(publish_cpu, 'l', SCHED_FIFO, 10);
	while (shared->cpu != 0)
		usleep(1000);
	CHECK(sched_setaffinity(low, sizeof(two), &two) == 0);
	while (shared->cpu != 1)
		;

	/* Preempted there, it comes back when we sleep; preempted here, when CPU 1 comes free. */
	middle = start(hold_cpu, 'm', SCHED_FIFO, 20);
	pin(middle, 1);
	while (!shared->running)
		;
	while (shared->cpu != 0)
		usleep(1000);
	shared->running = 0;
	while (shared->cpu != 1)
		;
	shared->stop = true;
	reap_all();
}

static void spin_within_a_limit(void)
{
	CHECK(setrlimit(RLIMIT_RTTIME, &(struct rlimit){ 10000, 30000 }) == 0);
	CHECK(set_policy(0, SCHED_FIFO, 1) == 0);
	for (;;)
		continue;
}

static void spin_and_ignore_the_warning(void)
{
	signal(SIGXCPU, SIG_IGN);
	spin_within_a_limit();
}

static void time_without_sleep_is_limited(void)
{
	CHECK(killed_by(spawn(spin_within_a_limit), SIGXCPU));
	CHECK(killed_by(spawn(spin_and_ignore_the_warning), SIGKILL));
}

static void stop_the_runaway(void)
{
	shared->stop = true;
}

static void a_runaway_leaves_time_for_others(void)
{
	lead_on_cpu_0();
	start(stop_the_runaway, 'n', SCHED_OTHER, 0);
	publish_cpu();
	reap_all();
}

/* For when the share has no limit. */
static void a_runaway_takes_all(void)
{
	lead_on_cpu_0();
	start(stop_the_runaway, 'n', SCHED_OTHER, 0);
	while (clock() < CLOCKS_PER_SEC / 4)
		CHECK(!shared->stop);
	reap_all();
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "policies-are-checked-and-inherited", policies_are_checked_and_inherited },
		{ "users-rise-only-to-their-limit", users_rise_only_to_their_limit },
		{ "priority-is-strict", priority_is_strict },
		{ "only-round-robin-takes-turns", only_round_robin_takes_turns },
		{ "waiting-tasks-move-to-lower-cpus", waiting_tasks_move_to_lower_cpus },
		{ "time-without-sleep-is-limited", time_without_sleep_is_limited },
		{ "a-runaway-leaves-time-for-others", a_runaway_leaves_time_for_others },
		{ "a-runaway-takes-all", a_runaway_takes_all },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
