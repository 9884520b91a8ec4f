/* Moving a task between scheduling policies, and the scheduler's settings in /proc/sys/kernel. */
#include "run_queue.h"

#include <kernel/node.h>
#include <kernel/string.h>
#include <trace/parse.h>

#define UNLIMITED (~0UL)

static bool is_listed(const struct list_head *list, const struct task_struct *task)
{
	const struct task_struct *listed;

	list_for_each_entry(listed, list, se.group_node) {
		if (listed == task)
			return true;
	}
	return false;
}

/*
 * As sched(7) has it, a task whose priority falls goes ahead of its new equals, and one whose
 * priority rises goes behind them. One that sleeps or is on the move is on no list, and finds the
 * right one when it is next queued. Context: tasks_lock.
 */
void sched_set_policy(struct task_struct *task, unsigned int policy, unsigned int rt_priority)
{
	struct cfs_rq *queue = lock_queue_of(task);
	unsigned int before = task->rt_priority;
	bool running = queue->running == task;
	bool moves = rt_priority != before &&
		     (running || is_listed(before ? &queue->realtime : &queue->waiting, task));

	run_queue_charge(queue);
	if (moves && before)
		realtime_remove(queue, task);
	else if (moves && !running)
		list_del(&task->se.group_node);

	task->policy = policy;
	task->rt_priority = rt_priority;
	task->prio = rt_priority ? MAX_RT_PRIO - 1 - (int)rt_priority : task->static_prio;
	if (before && !rt_priority)
		task->se.vruntime = queue->virtual_floor;

	if (moves && rt_priority)
		realtime_insert(queue, task, rt_priority < before);
	else if (moves && !running)
		run_queue_insert(queue, task);
	if (moves)
		run_queue_request_resched(queue);
	spin_unlock(&queue->lock);
}

static int parse_up_to(const char *value, u64 limit, u64 *number)
{
	if (trace_parse_number(trace_span_of(value), 0, number, &(struct trace_error){ 0 }))
		return -EINVAL;
	return *number > limit ? -EINVAL : 0;
}

static int runtime_show(struct file *file __maybe_unused, struct text *text)
{
	u64 share = READ_ONCE(realtime_share_ns);

	text_printf(text, "%ld\n", share == UNLIMITED ? -1 : (long)(share / NSEC_PER_USEC));
	return 0;
}

static int runtime_store(struct file *file __maybe_unused, const char *value)
{
	bool unlimited = !strcmp(value, "-1");
	u64 us = 0;

	if (!unlimited && parse_up_to(value, REALTIME_PERIOD_NS / NSEC_PER_USEC, &us))
		return -EINVAL;
	WRITE_ONCE(realtime_share_ns, unlimited ? UNLIMITED : us * NSEC_PER_USEC);
	return 0;
}

static int schedstats_show(struct file *file __maybe_unused, struct text *text)
{
	text_printf(text, "%d\n", READ_ONCE(sched_schedstats));
	return 0;
}

static int schedstats_store(struct file *file __maybe_unused, const char *value)
{
	u64 on;
	int err = parse_up_to(value, 1, &on);

	if (!err)
		WRITE_ONCE(sched_schedstats, on);
	return err;
}

NODE_ADD(proc_sys_kernel, "sched_rr_timeslice_ms",
	 NUMBER_FILE(RR_SLICE_TICKS *TICK_NS / NSEC_PER_MSEC));
NODE_ADD(proc_sys_kernel, "sched_rt_period_us", NUMBER_FILE(REALTIME_PERIOD_NS / NSEC_PER_USEC));
NODE_ADD(proc_sys_kernel, "sched_rt_runtime_us", S_IFREG | 0644, .show = runtime_show,
	 .store = runtime_store);
NODE_ADD(proc_sys_kernel, "sched_schedstats", S_IFREG | 0644, .show = schedstats_show,
	 .store = schedstats_store);
