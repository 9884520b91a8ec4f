/*
 * Signals for the CPU time that a process has used: ITIMER_VIRTUAL, ITIMER_PROF and RLIMIT_CPU.
 * The tick looks at the process that it interrupts, and signals the interrupted thread if it can,
 * so a profiler's handler sees where the time went.
 */
#include <kernel/process.h>

u64 cpu_time_used(struct process *process, int which)
{
	const struct usage usage = process_usage(process);

	return which == ITIMER_VIRTUAL ? usage.user_ns : usage.run_ns;
}

static void check_timer(struct interval_timer *timer, u64 used, int sig)
{
	if (!timer->deadline || used < timer->deadline)
		return;
	WRITE_ONCE(timer->deadline, timer->interval ? timer->deadline + timer->interval : 0);
	signal_post_from_kernel(current, sig);
}

/* As on Linux, each SIGXCPU moves the soft limit on by a second. */
static void check_limit(struct rlimit *limit, u64 seconds)
{
	if (seconds >= limit->rlim_max) {
		signal_post_from_kernel(current, SIGKILL);
	} else if (seconds >= limit->rlim_cur) {
		WRITE_ONCE(limit->rlim_cur, limit->rlim_cur + 1);
		signal_post_from_kernel(current, SIGXCPU);
	}
}

static bool is_watched(const struct process *process)
{
	return READ_ONCE(process->timers[ITIMER_VIRTUAL].deadline) ||
	       READ_ONCE(process->timers[ITIMER_PROF].deadline) ||
	       current_rlimit(RLIMIT_CPU) != RLIM_INFINITY;
}

void cpu_time_tick(void)
{
	struct process *process = current->process;

	if (!process || !is_watched(process))
		return;
	spin_lock(&tasks_lock);
	if (!process->exiting) {
		const struct usage usage = process_usage(process);

		check_timer(&process->timers[ITIMER_VIRTUAL], usage.user_ns, SIGVTALRM);
		check_timer(&process->timers[ITIMER_PROF], usage.run_ns, SIGPROF);
		check_limit(&process->limits[RLIMIT_CPU], usage.run_ns / NSEC_PER_SEC);
	}
	spin_unlock(&tasks_lock);
}
