/*
 * Which CPU a task runs on: wake-ups, balancing and affinity.
 *
 * No two queues are ever locked together. A task on the move is runnable and on no list, which
 * keeps wakers and balancers away from it. Affinity is enforced where a task is picked to run, so
 * a change of it that races with a move is merely acted on a moment later.
 *
 * A real-time task does not wait while a CPU that it may use runs something less urgent. Each
 * change of a real-time list is followed by a pass through the scheduler on that CPU, which ends in
 * sched_spread_realtime(). That also mends a choice of CPU that a race has made wrong.
 */
#include "run_queue.h"

#include <arch/machine.h>
#include <trace/events/sched.h>

/* How far ahead of the others a task that has slept may start. */
#define SLEEPER_CREDIT_NS (3 * (s64)NSEC_PER_MSEC)
/* How far ahead of the running task it must be to preempt it. */
#define PREEMPT_LEAD_NS ((s64)NSEC_PER_MSEC)

/* How busy a CPU is: first by its most urgent real-time task, and then by its number of tasks. */
static unsigned int queue_load(unsigned int cpu)
{
	return READ_ONCE(run_queues[cpu].realtime_level) * PID_MAX +
	       READ_ONCE(run_queues[cpu].nr_running);
}

/* The least busy CPU that is allowed; of equals, the one that the task last ran on. */
static unsigned int choose_cpu(const struct task_struct *task)
{
	cpumask_t allowed = READ_ONCE(task->cpus_mask);
	unsigned int best = task->cpu;
	unsigned int best_load = allowed & CPU_BIT(best) ? queue_load(best) : UINT_MAX;

	for (cpumask_t others = allowed & ~CPU_BIT(best); others && best_load;
	     others &= others - 1) {
		unsigned int cpu = __builtin_ctz(others), load = queue_load(cpu);

		if (load < best_load) {
			best = cpu;
			best_load = load;
		}
	}
	return best;
}

/* Each queue keeps its own virtual time, so a task keeps its offset from the queue's minimum. */
static void assign_cpu(struct task_struct *task, unsigned int cpu)
{
	task->se.vruntime += READ_ONCE(run_queues[cpu].virtual_floor) -
			     READ_ONCE(task->se.cfs_rq->virtual_floor);
	task->se.cfs_rq = &run_queues[cpu];
	WRITE_ONCE(task->cpu, cpu);
}

/* For a task that is on no list. Trades the lock of its old queue for that of its new one. */
static __always_inline struct cfs_rq *migrate(struct cfs_rq *queue, struct task_struct *task,
					      unsigned int cpu)
{
	if (cpu == task->cpu)
		return queue;
	trace_sched_migrate_task(task, (int)cpu);
	assign_cpu(task, cpu);
	spin_unlock(&queue->lock);
	spin_lock(&run_queues[cpu].lock);
	return &run_queues[cpu];
}

static void enqueue(struct cfs_rq *queue, struct task_struct *task)
{
	const struct task_struct *running = queue->running;

	run_queue_charge(queue);
	queue->nr_running++;
	if (unlikely(task->rt_priority)) {
		realtime_insert(queue, task, false);
		run_queue_request_resched(queue);
		return;
	}
	task->se.vruntime = max(task->se.vruntime, queue->virtual_floor - SLEEPER_CREDIT_NS);
	run_queue_insert(queue, task);
	if (task_is_idle(running) ||
	    (running->rt_priority ? queue->throttled
				  : task->se.vruntime + PREEMPT_LEAD_NS < running->se.vruntime))
		run_queue_request_resched(queue);
}

/* For a task that has just been queued, after a sleep in `state`, or for the first time. */
static void begin_wait(struct cfs_rq *queue, struct task_struct *task, unsigned int state)
{
	u64 now = queue->running->se.exec_start, slept;

	task->sched_info.last_queued = now;
	if (likely(!READ_ONCE(sched_schedstats)))
		return;
	slept = now - min(now, task->se.exec_start);
	if (state & TASK_INTERRUPTIBLE)
		trace_sched_stat_sleep(task, slept);
	if ((state & TASK_UNINTERRUPTIBLE) && task->in_iowait)
		trace_sched_stat_iowait(task, slept);
	if (state & TASK_UNINTERRUPTIBLE)
		trace_sched_stat_blocked(task, slept);
}

/*
 * Gives the state that it ended, or 0. The task may be changing its own state at this moment, if it
 * has not yet left the CPU.
 */
static unsigned int claim_wake_up(struct task_struct *task, unsigned int states)
{
	unsigned int state = READ_ONCE(task->__state);

	while (state & states) {
		if (__atomic_compare_exchange_n(&task->__state, &state, TASK_RUNNING, false,
						__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
			return state;
	}
	return 0;
}

__linux_name bool try_to_wake_up(struct task_struct *p, unsigned int state)
{
	unsigned long flags = irq_save();
	struct cfs_rq *queue = lock_queue_of(p);
	unsigned int ended = claim_wake_up(p, state);

	if (ended) {
		trace_sched_waking(p);
		if (!p->on_rq) {
			p->on_rq = true;
			if (ended & TASK_UNINTERRUPTIBLE) {
				queue->statistics.uninterruptible--;
				queue->statistics.in_iowait -= p->in_iowait;
			}
			queue = migrate(queue, p, choose_cpu(p));
			enqueue(queue, p);
			begin_wait(queue, p, ended);
		}
		trace_sched_wakeup(p);
	}
	spin_unlock_irqrestore(&queue->lock, flags);
	return ended;
}

/* A child starts where its parent stands, so forking gains no time. */
__linux_name void sched_fork(unsigned long clone_flags __maybe_unused, struct task_struct *p)
{
	unsigned long flags = irq_save();
	struct cfs_rq *queue = lock_queue_of(current);
	int nice = READ_ONCE(current->static_prio) - PRIO_OF_NICE_0;

	run_queue_charge(queue);
	p->cpu = current->cpu;
	p->se.cfs_rq = queue;
	p->se.vruntime = current->se.vruntime;
	p->cpus_mask = p->flags & PF_KTHREAD ? CPU_BIT(cpu_count) - 1 : current->cpus_mask;
	if (p->flags & PF_KTHREAD) {
		sched_set_nice(p, 0);
	} else if (current->sched_reset_on_fork) {
		sched_set_nice(p, current->rt_priority ? 0 : max(nice, 0));
	} else {
		p->policy = current->policy;
		p->rt_priority = current->rt_priority;
		p->prio = current->prio;
		sched_set_nice(p, nice);
	}
	p->on_rq = true;
	spin_unlock_irqrestore(&queue->lock, flags);
}

__linux_name void wake_up_new_task(struct task_struct *p)
{
	unsigned long flags = irq_save();
	struct cfs_rq *queue = lock_queue_of(p);

	assign_cpu(p, choose_cpu(p));
	spin_unlock(&queue->lock);
	queue = lock_queue_of(p);
	enqueue(queue, p);
	begin_wait(queue, p, TASK_NEW);
	trace_sched_wakeup_new(p);
	spin_unlock_irqrestore(&queue->lock, flags);
}

void sched_place_evicted(struct task_struct *task)
{
	struct cfs_rq *queue = migrate(lock_queue_of(task), task, choose_cpu(task));

	enqueue(queue, task);
	spin_unlock(&queue->lock);
}

static bool pull_from(struct cfs_rq *queue)
{
	struct task_struct *task;
	bool pulled = false;

	spin_lock(&queue->lock);
	list_for_each_entry(task, &queue->waiting, se.group_node) {
		if (task->cpus_mask & CPU_BIT(cpu_id())) {
			list_del(&task->se.group_node);
			queue->nr_running--;
			queue = migrate(queue, task, cpu_id());
			enqueue(queue, task);
			pulled = true;
			break;
		}
	}
	spin_unlock(&queue->lock);
	return pulled;
}

/* Moves one waiting real-time task to a CPU where it comes first, if there is such a pair. */
static bool push_from(struct cfs_rq *queue)
{
	struct task_struct *task;
	bool pushed = false;

	spin_lock(&queue->lock);
	list_for_each_entry(task, &queue->realtime, se.group_node) {
		unsigned int cpu = choose_cpu(task);

		if (task != queue->running && task != first_task(&queue->realtime) &&
		    READ_ONCE(run_queues[cpu].realtime_level) < task->rt_priority) {
			realtime_remove(queue, task);
			queue->nr_running--;
			queue = migrate(queue, task, cpu);
			enqueue(queue, task);
			pushed = true;
			break;
		}
	}
	spin_unlock(&queue->lock);
	return pushed;
}

void sched_spread_realtime(void)
{
	/* Of two CPUs that change their lists at once, at least one sees the other's change. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	for_each_cpu(cpu) {
		struct cfs_rq *queue = &run_queues[cpu];

		while (READ_ONCE(queue->realtime_level) && READ_ONCE(queue->nr_running) > 1 &&
		       push_from(queue))
			continue;
	}
}

/* Takes one normal task from a CPU that has at least two more, or more urgent real-time work. */
void sched_balance(void)
{
	unsigned int self = cpu_id(), threshold = queue_load(self) + 2;

	for (unsigned int step = 1; step < cpu_count; step++) {
		unsigned int cpu = (self + step) % cpu_count;

		if (queue_load(cpu) >= threshold && pull_from(&run_queues[cpu]))
			return;
	}
}

int sched_set_affinity(struct task_struct *task, cpumask_t allowed)
{
	struct cfs_rq *queue;
	unsigned long flags;

	allowed &= cpus_online();
	if (!allowed)
		return -EINVAL;
	flags = irq_save();
	queue = lock_queue_of(task);
	WRITE_ONCE(task->cpus_mask, allowed);
	queue->realtime_changed |= task->rt_priority != 0;
	if (task->rt_priority || (queue->running == task && !(allowed & CPU_BIT(task->cpu))))
		run_queue_request_resched(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
	return 0;
}

void sched_account(struct task_struct *task)
{
	unsigned long flags = irq_save();
	struct cfs_rq *queue = lock_queue_of(task);

	run_queue_charge(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
}

/* A task that this misses is on its way through the scheduler, and so in the kernel already. */
void sched_interrupt(const struct task_struct *task)
{
	unsigned int cpu = READ_ONCE(task->cpu);

	if (task != current && READ_ONCE(run_queues[cpu].running) == task)
		arch_send_sched_ipi(cpu);
}
