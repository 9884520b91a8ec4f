/*
 * A process's real-time interval timer, all under tasks_lock. A periodic one is started again only
 * when its signal is taken, so a tiny interval costs nobody but the process.
 */
#include "process.h"

#include <kernel/syscall.h>
#include <kernel/uaccess.h>

struct alarm_setting {
	u64 value, interval;
};

static void alarm_expired(struct timer *timer)
{
	struct process *process = container_of(timer, struct process, alarm);

	spin_lock(&tasks_lock);
	/* It may have been set anew while this waited for the lock. */
	if (process->alarm_deadline && process->alarm_deadline <= clock_ns()) {
		const struct signal_info info = { .si_signo = SIGALRM, .si_code = SI_KERNEL };

		if (!process->alarm_interval)
			process->alarm_deadline = 0;
		signal_post(process->leader, &info, true);
	}
	spin_unlock(&tasks_lock);
}

void alarm_init(struct process *process)
{
	timer_init(&process->alarm, alarm_expired);
}

static void set_deadline(struct process *process, u64 deadline)
{
	timer_stop(&process->alarm);
	process->alarm_deadline = deadline;
	if (deadline)
		timer_start(&process->alarm, deadline);
}

void alarm_signal_taken(struct process *process)
{
	u64 now = clock_ns(), deadline = process->alarm_deadline,
	    interval = process->alarm_interval;

	if (deadline && deadline <= now && interval)
		set_deadline(process, now + interval - (now - deadline) % interval);
}

/* Gives the old setting, and changes it unless `next` is NULL. */
static struct alarm_setting exchange_setting(const struct alarm_setting *next)
{
	struct process *process = current->process;
	struct alarm_setting old = { 0 };
	u64 now = clock_ns();

	spin_lock_irq(&tasks_lock);
	old.interval = process->alarm_interval;
	if (process->alarm_deadline)
		old.value = max(process->alarm_deadline, now + NSEC_PER_USEC) - now;
	if (next) {
		process->alarm_interval = next->value ? next->interval : 0;
		set_deadline(process, next->value ? now + next->value : 0);
	}
	spin_unlock_irq(&tasks_lock);
	return old;
}

static int setting_to_user(struct itimerval __user *destination, struct alarm_setting setting)
{
	const struct itimerval value = { ns_to_timeval(setting.interval),
					 ns_to_timeval(setting.value) };

	return put_user(value, destination);
}

static int check_which(int which)
{
	if (which == ITIMER_REAL)
		return 0;
	syscall_unsupported("setitimer: timers other than ITIMER_REAL");
	return -EINVAL;
}

SYSCALL_DEFINE1(alarm, unsigned int, seconds)
{
	u64 left = exchange_setting(&(struct alarm_setting){ seconds * NSEC_PER_SEC, 0 }).value;

	/* To the nearest second, but never 0 for an alarm that was set. */
	return left ? max_t(long, (left + NSEC_PER_SEC / 2) / NSEC_PER_SEC, 1) : 0;
}

SYSCALL_DEFINE2(getitimer, int, which, struct __kernel_old_itimerval __user *, value)
{
	int err = check_which(which);

	return err ? err : setting_to_user(value, exchange_setting(NULL));
}

SYSCALL_DEFINE3(setitimer, int, which, struct __kernel_old_itimerval __user *, value,
		struct __kernel_old_itimerval __user *, ovalue)
{
	struct itimerval wanted = { 0 };
	struct alarm_setting next, old;

	if (value && copy_from_user(&wanted, value, sizeof(wanted)))
		return -EFAULT;
	if (check_which(which) || timeval_to_ns(&wanted.it_value, &next.value) ||
	    timeval_to_ns(&wanted.it_interval, &next.interval))
		return -EINVAL;
	old = exchange_setting(&next);
	return ovalue ? setting_to_user(ovalue, old) : 0;
}
