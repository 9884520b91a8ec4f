/* Tasks. */
#ifndef LINUX_SCHED_H
#define LINUX_SCHED_H

#include <kernel/task.h>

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
