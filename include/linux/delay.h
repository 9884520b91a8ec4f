/* Waiting for a time: msleep() sleeps, and the others spin. */
#ifndef LINUX_DELAY_H
#define LINUX_DELAY_H

#include <kernel/sched.h>
#include <kernel/time.h>

static inline void msleep(unsigned int milliseconds)
{
	u64 deadline = clock_ns() + milliseconds * NSEC_PER_MSEC;

	do
		set_current_state(TASK_UNINTERRUPTIBLE);
	while (!sched_sleep(deadline));
	set_current_state(TASK_RUNNING);
}

static inline void udelay(unsigned long microseconds)
{
	u64 deadline = clock_ns() + microseconds * NSEC_PER_USEC;

	/* No cpu_relax(): under -icount, PAUSE makes the wait many times as long for the host. */
	while (clock_ns() < deadline)
		continue;
}

#define mdelay(milliseconds) udelay((milliseconds)*1000UL)

#endif
