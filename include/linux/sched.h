/* Tasks. */
#ifndef LINUX_SCHED_H
#define LINUX_SCHED_H

#include <kernel/task.h>
#include <kernel/time.h>

#define MAX_SCHEDULE_TIMEOUT LONG_MAX
#define __set_current_state set_current_state

/* Sleeps in the state set before, for at most that many ticks. Gives those that are left. */
static inline long schedule_timeout(long ticks)
{
	bool endless = ticks > LONG_MAX / (long)TICK_NS;
	u64 deadline = endless ? UINT64_MAX : clock_ns() + (u64)max(ticks, 0L) * TICK_NS, now;

	sched_sleep(deadline);
	set_current_state(TASK_RUNNING);
	now = clock_ns();
	return endless ? ticks : now < deadline ? (long)DIV_ROUND_UP(deadline - now, TICK_NS) : 0;
}

#define schedule_timeout_interruptible(ticks) \
	(set_current_state(TASK_INTERRUPTIBLE), schedule_timeout(ticks))
#define schedule_timeout_uninterruptible(ticks) \
	(set_current_state(TASK_UNINTERRUPTIBLE), schedule_timeout(ticks))

static inline int task_pid_nr(const struct task_struct *task)
{
	return task->pid;
}

static inline int task_tgid_nr(const struct task_struct *task)
{
	return task->tgid;
}

static inline unsigned int task_cpu(const struct task_struct *task)
{
	return task->cpu;
}

#endif
