/* The calls that tell a process what it has used. */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>

#define RUSAGE_SELF 0
#define RUSAGE_CHILDREN (-1)
#define RUSAGE_THREAD 1

struct tms {
	long tms_utime, tms_stime, tms_cutime, tms_cstime;
};

SYSCALL_DEFINE2(getrusage, int, who, struct rusage __user *, ru)
{
	struct usage usage;

	if (who != RUSAGE_SELF && who != RUSAGE_CHILDREN && who != RUSAGE_THREAD)
		return -EINVAL;
	sched_account(current);
	spin_lock_irq(&tasks_lock);
	if (who == RUSAGE_SELF)
		usage = process_usage(current->process);
	else
		usage = who == RUSAGE_THREAD ? task_usage(current)
					     : current->process->children_usage;
	spin_unlock_irq(&tasks_lock);
	return put_user(usage_to_rusage(&usage), ru);
}

SYSCALL_DEFINE1(times, struct tms __user *, tbuf)
{
	struct task_info info;
	struct tms times;

	sched_account(current);
	task_get_info(current, true, &info);
	times = (struct tms){ ns_to_clock_ticks(info.usage.user_ns),
			      ns_to_clock_ticks(info.usage.system_ns),
			      ns_to_clock_ticks(info.children_user_ns),
			      ns_to_clock_ticks(info.children_system_ns) };
	return tbuf && put_user(times, tbuf) ? -EFAULT : ns_to_clock_ticks(clock_ns());
}
