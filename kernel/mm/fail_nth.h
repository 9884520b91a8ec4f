/* Makes one allocation of a task fail on request, through /proc/PID/fail-nth. */
#ifndef MM_FAIL_NTH_H
#define MM_FAIL_NTH_H

#include <kernel/preempt.h>
#include <kernel/task.h>

/* Counts an allocation. Those made in an interrupt do not count for the interrupted task. */
static inline bool allocation_must_fail(void)
{
	unsigned int left = READ_ONCE(current->fail_nth);

	if (likely(!left) || in_interrupt())
		return false;
	WRITE_ONCE(current->fail_nth, left - 1);
	return left == 1;
}

#endif
