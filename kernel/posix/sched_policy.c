/* The calls on scheduling policies, of which there are three: SCHED_NORMAL, SCHED_FIFO, SCHED_RR.
 */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>
#include <uapi/sched_policy.h>

#define KNOWN_FLAGS (SCHED_FLAG_RESET_ON_FORK | SCHED_FLAG_KEEP_POLICY | SCHED_FLAG_KEEP_PARAMS)
#define KEEP_NICE (NICE_MAX + 1)

static int nice_of(const struct task_struct *task)
{
	return task->static_prio - PRIO_OF_NICE_0;
}

static int get_attributes(int pid, struct sched_attr *attr)
{
	struct task_struct *task;

	if (pid < 0)
		return -EINVAL;
	spin_lock_irq(&tasks_lock);
	task = task_lookup(pid);
	if (task)
		*attr = (struct sched_attr){
			.sched_policy = task->policy,
			.sched_flags = task->sched_reset_on_fork ? SCHED_FLAG_RESET_ON_FORK : 0,
			.sched_nice = task->rt_priority ? 0 : nice_of(task),
			.sched_priority = task->rt_priority,
		};
	spin_unlock_irq(&tasks_lock);
	return task ? 0 : -ESRCH;
}

SYSCALL_DEFINE1(sched_getscheduler, pid_t, pid)
{
	struct sched_attr attr;
	int err = get_attributes(pid, &attr);

	return err ? err : (int)attr.sched_policy | (attr.sched_flags ? SCHED_RESET_ON_FORK : 0);
}

SYSCALL_DEFINE2(sched_getparam, pid_t, pid, struct sched_param __user *, param)
{
	struct sched_attr attr;
	int err = param ? get_attributes(pid, &attr) : -EINVAL;

	return err ? err : put_user((int)attr.sched_priority, &param->sched_priority);
}

SYSCALL_DEFINE4(sched_getattr, pid_t, pid, struct sched_attr __user *, uattr, unsigned int, usize,
		unsigned int, flags)
{
	struct sched_attr attr;
	int err;

	if (!uattr || flags || usize < SCHED_ATTR_SIZE_VER0 || usize > PAGE_SIZE)
		return -EINVAL;
	err = get_attributes(pid, &attr);
	if (err)
		return err;
	attr.size = min_t(u32, usize, sizeof(attr));
	return copy_to_user(uattr, &attr, attr.size) ? -EFAULT : 0;
}

/* A normal task may be preempted at any tick, and a SCHED_FIFO task's turn has no end. */
SYSCALL_DEFINE2(sched_rr_get_interval, pid_t, pid, struct __kernel_timespec __user *, interval)
{
	struct __kernel_timespec turn = { 0 };
	struct sched_attr attr;
	int err = get_attributes(pid, &attr);

	if (err)
		return err;
	if (attr.sched_policy != SCHED_FIFO)
		turn.tv_nsec = attr.sched_policy == SCHED_RR ? RR_SLICE_TICKS * TICK_NS : TICK_NS;
	return copy_to_user(interval, &turn, sizeof(turn)) ? -EFAULT : 0;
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

/* Without privilege, a task can only give way, or rise as far as its limits allow. */
static bool is_permitted(const struct task_struct *task, const struct sched_attr *attr)
{
	const struct rlimit *limits = task->process->limits;
	unsigned long ceiling = limits[RLIMIT_RTPRIO].rlim_cur;

	if (capable(CAP_SYS_NICE))
		return true;
	if (!cred_may_schedule(current->cred, task->cred) ||
	    (task->sched_reset_on_fork && !(attr->sched_flags & SCHED_FLAG_RESET_ON_FORK)))
		return false;
	if (attr->sched_policy == SCHED_NORMAL)
		return attr->sched_nice >= nice_of(task) ||
		       (unsigned long)NICE_TO_RANK(attr->sched_nice) <=
			       limits[RLIMIT_NICE].rlim_cur;
	return (ceiling || attr->sched_policy == task->policy) &&
	       attr->sched_priority <= max_t(unsigned long, ceiling, task->rt_priority);
}

/* Context: tasks_lock. */
static int apply_attributes(struct task_struct *task, struct sched_attr attr)
{
	bool realtime;

	if (attr.sched_flags & SCHED_FLAG_KEEP_POLICY) {
		attr.sched_flags &= ~SCHED_FLAG_RESET_ON_FORK;
		attr.sched_flags |= task->sched_reset_on_fork ? SCHED_FLAG_RESET_ON_FORK : 0;
	}
	if (attr.sched_flags & (SCHED_FLAG_KEEP_POLICY | SCHED_FLAG_KEEP_PARAMS))
		attr.sched_policy = task->policy;
	if (attr.sched_flags & SCHED_FLAG_KEEP_PARAMS) {
		attr.sched_priority = task->rt_priority;
		attr.sched_nice = KEEP_NICE;
	}
	realtime = attr.sched_policy == SCHED_FIFO || attr.sched_policy == SCHED_RR;
	if (realtime || attr.sched_nice == KEEP_NICE)
		attr.sched_nice = nice_of(task);

	if (attr.sched_priority > SCHED_REALTIME_MAX || realtime != (attr.sched_priority != 0) ||
	    (!realtime && attr.sched_policy != SCHED_NORMAL))
		return -EINVAL;
	if (!is_permitted(task, &attr))
		return -EPERM;
	task->sched_reset_on_fork = attr.sched_flags & SCHED_FLAG_RESET_ON_FORK;
	sched_set_nice(task, attr.sched_nice);
	sched_set_policy(task, attr.sched_policy, attr.sched_priority);
	return 0;
}

static int set_attributes(int pid, const struct sched_attr *attr)
{
	struct task_struct *task;
	int err;

	if (pid < 0)
		return -EINVAL;
	if (attr->sched_policy == SCHED_BATCH || attr->sched_policy == SCHED_IDLE ||
	    attr->sched_policy == SCHED_DEADLINE)
		syscall_unsupported(
			"sched_setscheduler: SCHED_BATCH, SCHED_IDLE and SCHED_DEADLINE");
	spin_lock_irq(&tasks_lock);
	task = task_lookup(pid);
	err = task ? apply_attributes(task, *attr) : -ESRCH;
	spin_unlock_irq(&tasks_lock);
	return err;
}

static int set_parameter(int pid, int policy, u64 flags, const struct sched_param __user *param)
{
	struct sched_attr attr = { .sched_policy = policy,
				   .sched_flags = flags,
				   .sched_nice = KEEP_NICE };
	int priority;

	if (!param || policy < 0)
		return -EINVAL;
	if (get_user(priority, &param->sched_priority))
		return -EFAULT;
	attr.sched_priority = priority;
	return set_attributes(pid, &attr);
}

SYSCALL_DEFINE3(sched_setscheduler, pid_t, pid, int, policy, struct sched_param __user *, param)
{
	return set_parameter(pid, policy & ~SCHED_RESET_ON_FORK,
			     policy & SCHED_RESET_ON_FORK ? SCHED_FLAG_RESET_ON_FORK : 0, param);
}

SYSCALL_DEFINE2(sched_setparam, pid_t, pid, struct sched_param __user *, param)
{
	return set_parameter(pid, SCHED_NORMAL, SCHED_FLAG_KEEP_POLICY, param);
}

SYSCALL_DEFINE3(sched_setattr, pid_t, pid, struct sched_attr __user *, uattr, unsigned int, flags)
{
	struct sched_attr attr;
	u32 size;
	int err;

	if (!uattr || flags)
		return -EINVAL;
	if (get_user(size, &uattr->size))
		return -EFAULT;
	size = size ? size : SCHED_ATTR_SIZE_VER0;
	err = size < SCHED_ATTR_SIZE_VER0 ? -E2BIG
					  : copy_struct_from_user(&attr, sizeof(attr), uattr, size);
	if (err == -E2BIG && put_user((u32)sizeof(attr), &uattr->size))
		return -EFAULT;
	if (err)
		return err;
	if (attr.sched_flags & ~KNOWN_FLAGS)
		return -EINVAL;
	attr.sched_nice = clamp(attr.sched_nice, NICE_MIN, NICE_MAX);
	return set_attributes(pid, &attr);
}
