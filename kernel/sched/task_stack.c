/* The kernel stack of any task. */
#include "run_queue.h"

#include <kernel/symbols.h>

/*
 * The queue's lock keeps the task off the CPU. A task that has ended has no stack: that is freed
 * just after its last switch.
 */
unsigned int sched_save_stack(const struct task_struct *task, unsigned long *addresses,
			      unsigned int capacity, bool *asleep)
{
	unsigned long flags = irq_save();
	struct cfs_rq *queue = lock_queue_of(task);
	unsigned int count = 0;

	*asleep = !task->on_rq;
	if (task == current)
		count = stack_trace_save(NULL, addresses, capacity);
	else if (task != queue->running && !(task->__state & (TASK_DEAD | TASK_ZOMBIE)))
		count = stack_trace_save_task(task, addresses, capacity);
	spin_unlock_irqrestore(&queue->lock, flags);
	return count;
}
