/*
 * A process's interval timers, all under tasks_lock; cpu_time.c fires the two that count CPU time.
 * A periodic ITIMER_REAL is started again only when its signal is taken, so a tiny interval costs
 * nobody but the process.
 */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>

struct alarm_setting {
	u64 value, interval;
};

static void it_real_fn(struct timer *timer)
{
	struct process *process = container_of(timer, struct process, alarm);
	struct interval_timer *real = &process->timers[ITIMER_REAL];

	spin_lock(&tasks_lock);
	/* It may have been set anew while this waited for the lock. */
	if (real->deadline && real->deadline <= clock_ns()) {
		if (!real->interval)
			real->deadline = 0;
		signal_post_from_kernel(process_leader(process), SIGALRM);
	}
	spin_unlock(&tasks_lock);
}

void alarm_init(struct process *process)
{
	timer_init_as(&process->alarm, it_real_fn, TIMER_KIND(CLOCK_MONOTONIC, false));
}

static void set_deadline(struct process *process, int which, u64 deadline)
{
	WRITE_ONCE(process->timers[which].deadline, deadline);
	if (which != ITIMER_REAL)
		return;
	timer_stop(&process->alarm);
	if (deadline)
		timer_start(&process->alarm, deadline);
}

void alarm_signal_taken(struct process *process)
{
	const struct interval_timer real = process->timers[ITIMER_REAL];
	u64 now = clock_ns();

	if (real.deadline && real.deadline <= now && real.interval)
		set_deadline(process, ITIMER_REAL,
			     now + real.interval - (now - real.deadline) % real.interval);
}

/* Gives the old setting, and changes it unless `next` is NULL. */
static struct alarm_setting exchange_setting(int which, const struct alarm_setting *next)
{
	struct process *process = current->process;
	struct interval_timer *timer = &process->timers[which];
	struct alarm_setting old = { 0 };
	u64 now;

	sched_account(current);
	spin_lock_irq(&tasks_lock);
	now = which == ITIMER_REAL ? clock_ns() : cpu_time_used(process, which);
	old.interval = timer->interval;
	if (timer->deadline)
		old.value = max(timer->deadline, now + NSEC_PER_USEC) - now;
	if (next) {
		timer->interval = next->value ? next->interval : 0;
		set_deadline(process, which, next->value ? now + next->value : 0);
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

SYSCALL_DEFINE1(alarm, unsigned int, seconds)
{
	const struct alarm_setting next = { seconds * NSEC_PER_SEC, 0 };
	u64 left = exchange_setting(ITIMER_REAL, &next).value;

	/* To the nearest second, but never 0 for an alarm that was set. */
	return left ? max_t(long, (left + NSEC_PER_SEC / 2) / NSEC_PER_SEC, 1) : 0;
}

SYSCALL_DEFINE2(getitimer, int, which, struct __kernel_old_itimerval __user *, value)
{
	if ((unsigned int)which >= ITIMER_COUNT)
		return -EINVAL;
	return setting_to_user(value, exchange_setting(which, NULL));
}

SYSCALL_DEFINE3(setitimer, int, which, struct __kernel_old_itimerval __user *, value,
		struct __kernel_old_itimerval __user *, ovalue)
{
	struct itimerval wanted = { 0 };
	struct alarm_setting next, old;

	if (value && copy_from_user(&wanted, value, sizeof(wanted)))
		return -EFAULT;
	if ((unsigned int)which >= ITIMER_COUNT || timeval_to_ns(&wanted.it_value, &next.value) ||
	    timeval_to_ns(&wanted.it_interval, &next.interval))
		return -EINVAL;
	old = exchange_setting(which, &next);
	return ovalue ? setting_to_user(ovalue, old) : 0;
}
