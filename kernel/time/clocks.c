/* The clocks as user programs see them, and sleeping. */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>

#define USEC_PER_SEC 1000000L
/* About 272 years, so that the sum of two such times fits in 64 bits. */
#define SECONDS_MAX (1L << 33)

/* A negative clock id is ~pid << 3, with a bit that says whether a thread is meant. */
#define CPU_CLOCK_PID(clock) (~((clock) >> 3))
#define CPU_CLOCK_OF_THREAD 4

static u64 realtime_offset; /* atomic: from clock_ns() */
DEFINE_WAIT_QUEUE(realtime_set);

__notrace u64 realtime_ns(void)
{
	return clock_ns() + READ_ONCE(realtime_offset);
}

void time_init(u64 seconds_since_1970)
{
	realtime_offset = seconds_since_1970 * NSEC_PER_SEC - clock_ns();
}

static int timespec_to_ns(const struct timespec *time, u64 *ns)
{
	if (time->tv_sec < 0 || (u64)time->tv_nsec >= NSEC_PER_SEC)
		return -EINVAL;
	*ns = min(time->tv_sec, SECONDS_MAX) * NSEC_PER_SEC + time->tv_nsec;
	return 0;
}

int timeval_to_ns(const struct timeval *time, u64 *ns)
{
	if (time->tv_usec < 0 || time->tv_usec >= USEC_PER_SEC)
		return -EINVAL;
	return timespec_to_ns(
		&(struct timespec){ time->tv_sec, time->tv_usec * (long)NSEC_PER_USEC }, ns);
}

int timespec_from_user(const struct timespec __user *source, u64 *ns)
{
	struct timespec time;

	if (copy_from_user(&time, source, sizeof(time)))
		return -EFAULT;
	return timespec_to_ns(&time, ns);
}

int timespec_to_user(struct timespec __user *destination, u64 ns)
{
	return put_user(ns_to_timespec(ns), destination);
}

static int read_cpu_clock(int pid, bool thread, u64 *ns)
{
	struct task_struct *task;

	spin_lock_irq(&tasks_lock);
	task = task_lookup(pid);
	if (task) {
		sched_account(task);
		*ns = thread ? task->se.sum_exec_runtime : process_usage(task->process).run_ns;
	}
	spin_unlock_irq(&tasks_lock);
	return task ? 0 : -EINVAL;
}

static int read_clock(clockid_t clock, u64 *ns)
{
	switch (clock) {
	case CLOCK_REALTIME:
	case CLOCK_REALTIME_COARSE:
	case CLOCK_TAI:
		*ns = realtime_ns();
		return 0;
	case CLOCK_MONOTONIC:
	case CLOCK_MONOTONIC_RAW:
	case CLOCK_MONOTONIC_COARSE:
	case CLOCK_BOOTTIME:
		*ns = clock_ns();
		return 0;
	case CLOCK_PROCESS_CPUTIME_ID:
	case CLOCK_THREAD_CPUTIME_ID:
		return read_cpu_clock(0, clock == CLOCK_THREAD_CPUTIME_ID, ns);
	default:
		if (clock >= 0)
			return -EINVAL;
		return read_cpu_clock(CPU_CLOCK_PID(clock), clock & CPU_CLOCK_OF_THREAD, ns);
	}
}

SYSCALL_DEFINE2(clock_gettime, const clockid_t, which_clock, struct __kernel_timespec __user *, tp)
{
	u64 ns;
	int err = read_clock(which_clock, &ns);

	return err ? err : timespec_to_user(tp, ns);
}

SYSCALL_DEFINE2(clock_getres, const clockid_t, which_clock, struct __kernel_timespec __user *, tp)
{
	u64 ns;
	int err = read_clock(which_clock, &ns);

	return err || !tp ? err : timespec_to_user(tp, 1);
}

SYSCALL_DEFINE2(clock_settime, const clockid_t, which_clock,
		const struct __kernel_timespec __user *, tp)
{
	u64 ns;
	int err = which_clock == CLOCK_REALTIME ? timespec_from_user(tp, &ns) : -EINVAL;

	if (err)
		return err;
	if (!capable(CAP_SYS_TIME))
		return -EPERM;
	WRITE_ONCE(realtime_offset, ns - clock_ns());
	wake_up(&realtime_set);
	return 0;
}

SYSCALL_DEFINE2(gettimeofday, struct __kernel_old_timeval __user *, tv, struct timezone __user *,
		tz)
{
	if (tv && put_user(ns_to_timeval(realtime_ns()), tv))
		return -EFAULT;
	return tz ? put_user((struct timezone){ 0 }, tz) : 0;
}

SYSCALL_DEFINE1(time, __kernel_old_time_t __user *, tloc)
{
	long seconds = (long)(realtime_ns() / NSEC_PER_SEC);

	return tloc && put_user(seconds, tloc) ? -EFAULT : seconds;
}

__notrace u64 timer_offset(struct timer_kind kind)
{
	return follows_realtime(kind) ? READ_ONCE(realtime_offset) : 0;
}

u64 timer_deadline(struct timer_kind kind, u64 time)
{
	s64 offset = timer_offset(kind);

	return offset > 0 && time < (u64)offset ? 0 : time - offset;
}

static long resume_sleep(const struct restart *restart);

static long sleep_until(u64 deadline, struct timer_kind kind, struct timespec __user *remaining)
{
	int err;

	do {
		set_current_state(TASK_INTERRUPTIBLE);
		err = sched_sleep_as(deadline, kind);
	} while (!err);
	if (err == -ETIMEDOUT)
		return 0;

	if (remaining && timespec_to_user(remaining, deadline - min(deadline, clock_ns())))
		return -EFAULT;
	current->restart_block =
		(struct restart){ resume_sleep, deadline, { (unsigned long)remaining }, kind };
	return -ERESTART_RESTARTBLOCK;
}

static long resume_sleep(const struct restart *restart)
{
	return sleep_until(restart->deadline, restart->kind, (void __user *)restart->arguments[0]);
}

SYSCALL_DEFINE2(nanosleep, struct __kernel_timespec __user *, rqtp,
		struct __kernel_timespec __user *, rmtp)
{
	u64 ns;
	int err = timespec_from_user(rqtp, &ns);

	return err ? err : sleep_until(clock_ns() + ns, TIMER_KIND(CLOCK_MONOTONIC, false), rmtp);
}

SYSCALL_DEFINE4(clock_nanosleep, const clockid_t, which_clock, int, flags,
		const struct __kernel_timespec __user *, rqtp, struct __kernel_timespec __user *,
		rmtp)
{
	u64 ns;
	int err = read_clock(which_clock, &ns);

	if (err)
		return err;
	if (which_clock != CLOCK_REALTIME && which_clock != CLOCK_MONOTONIC &&
	    which_clock != CLOCK_BOOTTIME)
		return -EOPNOTSUPP;
	err = timespec_from_user(rqtp, &ns);
	if (err)
		return err;
	if (!(flags & TIMER_ABSTIME))
		return sleep_until(clock_ns() + ns, TIMER_KIND(which_clock, false), rmtp);
	return sleep_until(ns, TIMER_KIND(which_clock, true), NULL);
}

SYSCALL_DEFINE0(restart_syscall)
{
	struct restart restart = current->restart_block;

	current->restart_block.resume = NULL;
	return restart.resume ? restart.resume(&restart) : -EINTR;
}
