/* Makes one allocation of a task fail on request, through /proc/PID/fail-nth. */
#ifndef MM_FAIL_NTH_H
#define MM_FAIL_NTH_H

#include <kernel/preempt.h>
#include <kernel/task.h>

/* Counts an allocation. An interrupt's are not those of the task that it happened to meet. */
static inline bool allocation_must_fail(void)
{
	unsigned int left = READ_ONCE(current->fail_nth);

	if (likely(!left) || in_interrupt())
		return false;
	WRITE_ONCE(current->fail_nth, left - 1);
	return left == 1;
}

#endif
