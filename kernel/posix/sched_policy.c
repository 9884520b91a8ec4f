/* The calls on scheduling policies, of which there is one: SCHED_NORMAL. */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>
#include <uapi/sched_policy.h>

static int check_task_exists(int pid)
{
	bool found;

	if (pid < 0)
		return -EINVAL;
	spin_lock_irq(&tasks_lock);
	found = task_lookup(pid);
	spin_unlock_irq(&tasks_lock);
	return found ? 0 : -ESRCH;
}

SYSCALL_DEFINE1(sched_getscheduler, pid_t, pid)
{
	int err = check_task_exists(pid);

	return err ? err : SCHED_NORMAL;
}

SYSCALL_DEFINE2(sched_getparam, pid_t, pid, struct sched_param __user *, param)
{
	int err = check_task_exists(pid);

	return err ? err : put_user(0, &param->sched_priority);
}

/* The ranges are part of the ABI, and glibc asks for them, whichever policies can be had. */
static int priority_limit(int policy, int realtime_limit)
{
	switch (policy) {
	case SCHED_FIFO:
	case SCHED_RR:
		return realtime_limit;
	case SCHED_NORMAL:
	case SCHED_BATCH:
	case SCHED_IDLE:
	case SCHED_DEADLINE:
		return 0;
	default:
		return -EINVAL;
	}
}

SYSCALL_DEFINE1(sched_get_priority_min, int, policy)
{
	return priority_limit(policy, SCHED_REALTIME_MIN);
}

SYSCALL_DEFINE1(sched_get_priority_max, int, policy)
{
	return priority_limit(policy, SCHED_REALTIME_MAX);
}

/* Succeeds only for what every task has already. */
static int set_policy(int pid, int policy, const struct sched_param __user *param)
{
	int priority, err = param ? check_task_exists(pid) : -EINVAL;

	if (err)
		return err;
	if (get_user(priority, &param->sched_priority))
		return -EFAULT;
	if (policy != SCHED_NORMAL)
		syscall_unsupported("sched_setscheduler: policies other than SCHED_OTHER");
	return policy == SCHED_NORMAL && !priority ? 0 : -EINVAL;
}

SYSCALL_DEFINE3(sched_setscheduler, pid_t, pid, int, policy, struct sched_param __user *, param)
{
	return set_policy(pid, policy, param);
}

SYSCALL_DEFINE2(sched_setparam, pid_t, pid, struct sched_param __user *, param)
{
	return set_policy(pid, SCHED_NORMAL, param);
}
