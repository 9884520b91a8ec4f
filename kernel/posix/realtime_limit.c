/* RLIMIT_RTTIME: the microseconds for which a real-time task may run without sleeping. */
#include <kernel/process.h>
#include <kernel/task_hooks.h>

#define USEC_PER_SEC (NSEC_PER_SEC / NSEC_PER_USEC)

struct stretch {
	u32 sleeps; /* the task's nvcsw when it began */
	u32 ticks;
};

static DEFINE_TASK_LOCAL(struct stretch, stretch); /* the tick's, while the task runs */

/* As on Linux, each SIGXCPU moves the soft limit on by a second. */
static void check_realtime_limit(void)
{
	struct stretch *run = &task_local(current, stretch);
	struct rlimit *limit;
	u64 used;

	if (!current->rt_priority || current_rlimit(RLIMIT_RTTIME) == RLIM_INFINITY)
		return;
	if (run->sleeps != (u32)current->nvcsw)
		*run = (struct stretch){ .sleeps = current->nvcsw };
	used = run->ticks++ * (TICK_NS / NSEC_PER_USEC);

	spin_lock(&tasks_lock);
	limit = &current->process->limits[RLIMIT_RTTIME];
	if (used > limit->rlim_max) {
		signal_post_from_kernel(current, SIGKILL);
	} else if (used > limit->rlim_cur) {
		WRITE_ONCE(limit->rlim_cur, min(limit->rlim_cur + USEC_PER_SEC, limit->rlim_max));
		signal_post_from_kernel(current, SIGXCPU);
	}
	spin_unlock(&tasks_lock);
}

TABLE_ENTRY(tick_hook) = { check_realtime_limit };
