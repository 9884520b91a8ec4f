/* What the scheduler's files share. */
#ifndef RUN_QUEUE_H
#define RUN_QUEUE_H

#include <kernel/task.h>

#define REALTIME_PERIOD_NS NSEC_PER_SEC

/* A CPU's run queue. All under `lock`, with interrupts off; others peek at the counts and level. */
struct cfs_rq {
	struct spinlock lock;
	struct task_struct *running;
	struct list_head waiting; /* the normal tasks, by virtual time */
	struct list_head evicted; /* no longer allowed here; empty but during a switch */
	unsigned int nr_running;  /* those waiting, and the running one unless it is idle */
	bool resched_requested;
	s64 virtual_floor; /* follows the least virtual time here, and never goes back */

	struct list_head realtime;   /* by priority; a task keeps its place while it runs */
	unsigned int realtime_level; /* the rt_priority of the first of them, or 0 */
	bool realtime_changed;	     /* since the last sched_spread_realtime() */
	bool throttled;		     /* they have had their share of this period */
	u64 realtime_ns, period;     /* what they have had, and the number of the period */

	struct sched_statistics statistics;
} __aligned(64);

extern struct cfs_rq run_queues[MAX_CPUS];
extern u64 realtime_share_ns; /* atomic: of each period, while normal tasks wait */
extern bool sched_schedstats; /* atomic: the events on waits and sleeps may fire */

static inline struct cfs_rq *this_run_queue(void)
{
	return &run_queues[cpu_id()];
}

static inline bool task_is_idle(const struct task_struct *task)
{
	return !task->process;
}

static inline struct task_struct *first_task(const struct list_head *list)
{
	return list_first_entry(list, struct task_struct, se.group_node);
}

/* Context: interrupts off. */
static inline struct cfs_rq *lock_queue_of(const struct task_struct *task)
{
	for (;;) {
		unsigned int cpu = READ_ONCE(task->cpu);

		spin_lock(&run_queues[cpu].lock);
		if (READ_ONCE(task->cpu) == cpu)
			return &run_queues[cpu];
		spin_unlock(&run_queues[cpu].lock);
	}
}

/* realtime.c. These need the queue's lock. `ahead` is of the tasks of equal priority. */
void realtime_insert(struct cfs_rq *queue, struct task_struct *task, bool ahead);
void realtime_remove(struct cfs_rq *queue, struct task_struct *task);
void realtime_end_turn(struct cfs_rq *queue, struct task_struct *task);
void realtime_tick(struct cfs_rq *queue);

/* schedule.c. These need the queue's lock. */
void run_queue_charge(struct cfs_rq *queue);
void run_queue_insert(struct cfs_rq *queue, struct task_struct *task);
void run_queue_request_resched(struct cfs_rq *queue);

/* placement.c. These need interrupts off, and no queue locked. */
void sched_balance(void);
void sched_spread_realtime(void);
void sched_place_evicted(struct task_struct *task);

/* synchronize.c: this CPU is in no preempt-disabled section. Same context. */
void rcu_qs(void);

#endif
