/* What the scheduler's files share. */
#ifndef RUN_QUEUE_H
#define RUN_QUEUE_H

#include <kernel/task.h>

/* One for each CPU. All under `lock`, with interrupts off; other CPUs peek at `count` for hints. */
struct run_queue {
	struct spinlock lock;
	struct task_struct *running;
	struct list_head waiting; /* by virtual time */
	struct list_head evicted; /* no longer allowed here; empty but during a switch */
	unsigned int count;	  /* those waiting, and the running one unless it is idle */
	bool resched_requested;
	s64 virtual_floor; /* follows the least virtual time here, and never goes back */
	u64 accounted_ns;  /* when the running task was last charged */
	struct sched_statistics statistics;
} __aligned(64);

extern struct run_queue run_queues[MAX_CPUS];

static inline struct run_queue *this_run_queue(void)
{
	return &run_queues[cpu_id()];
}

static inline bool task_is_idle(const struct task_struct *task)
{
	return !task->process;
}

/* sched.c. These need the queue's lock. */
void run_queue_charge(struct run_queue *queue);
void run_queue_insert(struct run_queue *queue, struct task_struct *task);
void run_queue_request_resched(struct run_queue *queue);

/* placement.c. These need interrupts off, and no queue locked. */
void sched_balance(void);
void sched_place_evicted(struct task_struct *task);

/* synchronize.c: this CPU is in no preempt-disabled section. Same context. */
void rcu_qs(void);

#endif
