/* The system calls on affinity and priority. */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>

struct getcpu_cache;

SYSCALL_DEFINE0(sched_yield)
{
	sched_yield();
	return 0;
}

SYSCALL_DEFINE3(getcpu, unsigned __user *, cpup, unsigned __user *, nodep,
		struct getcpu_cache __user *, unused)
{
	(void)unused;
	if ((cpup && put_user(cpu_id(), cpup)) || (nodep && put_user(0, nodep)))
		return -EFAULT;
	return 0;
}

SYSCALL_DEFINE3(sched_setaffinity, pid_t, pid, unsigned int, len, unsigned long __user *,
		user_mask_ptr)
{
	cpumask_t allowed = 0;
	struct task_struct *task;
	int err;

	if (copy_from_user(&allowed, user_mask_ptr, min_t(size_t, len, sizeof(allowed))))
		return -EFAULT;
	spin_lock_irq(&tasks_lock);
	task = task_lookup(pid);
	if (!task)
		err = -ESRCH;
	else if (!cred_may_schedule(current->cred, task->cred))
		err = -EPERM;
	else if (task->flags & PF_NO_SETAFFINITY)
		err = -EINVAL;
	else
		err = sched_set_affinity(task, allowed);
	spin_unlock_irq(&tasks_lock);
	return err;
}

SYSCALL_DEFINE3(sched_getaffinity, pid_t, pid, unsigned int, len, unsigned long __user *,
		user_mask_ptr)
{
	unsigned long allowed;
	struct task_struct *task;

	if (!len || len % sizeof(allowed))
		return -EINVAL;
	spin_lock_irq(&tasks_lock);
	task = task_lookup(pid);
	allowed = task ? READ_ONCE(task->cpus_mask) : 0;
	spin_unlock_irq(&tasks_lock);
	if (!task)
		return -ESRCH;
	return put_user(allowed, user_mask_ptr) ? -EFAULT : (long)sizeof(allowed);
}

static bool is_selected(const struct task_struct *task, int which, int who)
{
	switch (which) {
	case PRIO_PROCESS:
		return task->pid == (who ? who : current->pid);
	case PRIO_PGRP:
		return task->process->pgid == (who ? who : current->process->pgid);
	default:
		return task->cred->uid.val == (who ? (uid_t)who : current->cred->uid.val);
	}
}

/* Folds `visit` over the tasks that getpriority and setpriority mean, starting from -ESRCH. */
static int visit_selected(int which, int who,
			  int (*visit)(struct task_struct *task, int nice, int result), int nice)
{
	struct process *process;
	struct task_struct *task;
	int result = -ESRCH;

	if (which < PRIO_PROCESS || which > PRIO_USER)
		return -EINVAL;
	spin_lock_irq(&tasks_lock);
	list_for_each_entry(process, &processes, link) {
		list_for_each_entry(task, &process->threads, thread_node) {
			if (is_selected(task, which, who))
				result = visit(task, nice, result);
		}
	}
	spin_unlock_irq(&tasks_lock);
	return result;
}

static int best_rank(struct task_struct *task, int nice __maybe_unused, int result)
{
	return max(result, NICE_TO_RANK(task->static_prio - PRIO_OF_NICE_0));
}

static int renice(struct task_struct *task, int nice, int result)
{
	if (!cred_may_schedule(current->cred, task->cred))
		return -EPERM;
	if (nice < task->static_prio - PRIO_OF_NICE_0 &&
	    (unsigned long)NICE_TO_RANK(nice) > task->process->limits[RLIMIT_NICE].rlim_cur &&
	    !capable(CAP_SYS_NICE))
		return -EACCES;
	sched_set_nice(task, nice);
	return result == -ESRCH ? 0 : result;
}

SYSCALL_DEFINE2(getpriority, int, which, int, who)
{
	return visit_selected(which, who, best_rank, 0);
}

SYSCALL_DEFINE3(setpriority, int, which, int, who, int, niceval)
{
	return visit_selected(which, who, renice, clamp(niceval, NICE_MIN, NICE_MAX));
}
