/* The system calls that read and set a process's limits. */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>

#define rlimit64 rlimit /* the name in prlimit64's event */

static bool may_touch_limits(const struct task_struct *task)
{
	const struct cred *self = current->cred, *other = task->cred;

	return task == current ||
	       (self->uid.val == other->uid.val && self->uid.val == other->euid.val &&
		self->uid.val == other->suid.val && self->gid.val == other->gid.val &&
		self->gid.val == other->egid.val && self->gid.val == other->sgid.val) ||
	       capable(CAP_SYS_RESOURCE);
}

/* Context: tasks_lock. */
static int exchange_limit(int pid, unsigned int resource, const struct rlimit *next,
			  struct rlimit *old)
{
	struct task_struct *task = task_lookup(pid);
	struct rlimit *limit;

	if (!task)
		return -ESRCH;
	if (!may_touch_limits(task))
		return -EPERM;
	if (resource >= RLIMIT_COUNT || (next && next->rlim_cur > next->rlim_max))
		return -EINVAL;

	limit = &task->process->limits[resource];
	*old = *limit;
	if (!next)
		return 0;
	if (next->rlim_max > limit->rlim_max && !capable(CAP_SYS_RESOURCE))
		return -EPERM;
	WRITE_ONCE(limit->rlim_cur, next->rlim_cur);
	WRITE_ONCE(limit->rlim_max, next->rlim_max);
	return 0;
}

static int access_limit(int pid, unsigned int resource, const struct rlimit __user *user_next,
			struct rlimit __user *user_old)
{
	struct rlimit next, old;
	int err;

	if (user_next && copy_from_user(&next, user_next, sizeof(next)))
		return -EFAULT;
	spin_lock_irq(&tasks_lock);
	err = exchange_limit(pid, resource, user_next ? &next : NULL, &old);
	spin_unlock_irq(&tasks_lock);
	return err || !user_old ? err : put_user(old, user_old);
}

SYSCALL_DEFINE4(prlimit64, pid_t, pid, unsigned int, resource, const struct rlimit64 __user *,
		new_rlim, struct rlimit64 __user *, old_rlim)
{
	return access_limit(pid, resource, new_rlim, old_rlim);
}

SYSCALL_DEFINE2(getrlimit, unsigned int, resource, struct rlimit __user *, rlim)
{
	return rlim ? access_limit(0, resource, NULL, rlim) : -EFAULT;
}

SYSCALL_DEFINE2(setrlimit, unsigned int, resource, struct rlimit __user *, rlim)
{
	return rlim ? access_limit(0, resource, rlim, NULL) : -EFAULT;
}
