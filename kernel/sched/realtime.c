/*
 * SCHED_FIFO and SCHED_RR on one CPU. The first task of the real-time list runs, before any normal
 * task. It stays in the list meanwhile, so that after a preemption it is still first of its equals.
 *
 * Once real-time tasks have had their share of a period the queue is throttled: normal tasks go
 * first until the period ends, so that a runaway can be traced and killed.
 */
#include "run_queue.h"

#include <uapi/sched.h>

u64 realtime_share_ns = REALTIME_PERIOD_NS / 100 * 95;

static void note_change(struct cfs_rq *queue)
{
	WRITE_ONCE(queue->realtime_level,
		   list_empty(&queue->realtime) ? 0 : first_task(&queue->realtime)->rt_priority);
	queue->realtime_changed = true;
}

void realtime_insert(struct cfs_rq *queue, struct task_struct *task, bool ahead)
{
	struct list_head *after = queue->realtime.next;

	while (after != &queue->realtime &&
	       list_entry(after, struct task_struct, se.group_node)->prio + ahead <= task->prio)
		after = after->next;
	list_add_tail(&task->se.group_node, after);
	note_change(queue);
}

void realtime_remove(struct cfs_rq *queue, struct task_struct *task)
{
	list_del(&task->se.group_node);
	note_change(queue);
}

void realtime_end_turn(struct cfs_rq *queue, struct task_struct *task)
{
	task->slice_ticks = 0;
	realtime_remove(queue, task);
	realtime_insert(queue, task, false);
	if (first_task(&queue->realtime) != task)
		run_queue_request_resched(queue);
}

void realtime_tick(struct cfs_rq *queue)
{
	struct task_struct *task = queue->running;
	u64 period = task->se.exec_start / REALTIME_PERIOD_NS;
	bool was_throttled = queue->throttled;

	if (task->policy == SCHED_RR && ++task->slice_ticks >= RR_SLICE_TICKS)
		realtime_end_turn(queue, task);
	if (period != queue->period) {
		queue->period = period;
		queue->realtime_ns = 0;
	}
	queue->throttled = queue->realtime_ns >= READ_ONCE(realtime_share_ns);
	if (queue->throttled != was_throttled && queue->realtime_level)
		run_queue_request_resched(queue);
}
