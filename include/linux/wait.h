/* Wait queues. */
#ifndef LINUX_WAIT_H
#define LINUX_WAIT_H

#include <kernel/wait.h>

/* 0, or -ERESTARTSYS if the task is being killed. */
#define wait_event_killable(queue, condition) \
	wait_event_state(queue, condition, TASK_KILLABLE, NO_DEADLINE)

#endif
