/* What the scheduler's files share. */
#ifndef RUN_QUEUE_H
#define RUN_QUEUE_H

#include <kernel/task.h>

/* A CPU's run queue. All under `lock`, with interrupts off; others peek at `nr_running`. */
struct cfs_rq {
	struct spinlock lock;
	struct task_struct *running;
	struct list_head waiting; /* by virtual time */
	struct list_head evicted; /* no longer allowed here; empty but during a switch */
	unsigned int nr_running;  /* those waiting, and the running one unless it is idle */
	bool resched_requested;
	s64 virtual_floor; /* follows the least virtual time here, and never goes back */
	struct sched_statistics statistics;
} __aligned(64);

extern struct cfs_rq run_queues[MAX_CPUS];

static inline struct cfs_rq *this_run_queue(void)
{
	return &run_queues[cpu_id()];
}

static inline bool task_is_idle(const struct task_struct *task)
{
	return !task->process;
}

/* sched.c. These need the queue's lock. */
void run_queue_charge(struct cfs_rq *queue);
void run_queue_insert(struct cfs_rq *queue, struct task_struct *task);
void run_queue_request_resched(struct cfs_rq *queue);

/* placement.c. These need interrupts off, and no queue locked. */
void sched_balance(void);
void sched_place_evicted(struct task_struct *task);

/* synchronize.c: this CPU is in no preempt-disabled section. Same context. */
void rcu_qs(void);

#endif
