/*
 * The scheduler's core: each CPU runs, of the tasks on its queue, the one that has had the least
 * time, weighted by niceness, unless it has a real-time task (realtime.c). placement.c decides
 * which queue a task is on.
 *
 * - A queue's lock is held across a context switch, and released by the task switched to. So a
 *   task that is seen off the CPU under that lock has finished with its stack.
 * - A task leaves its queue only by calling schedule() in a sleeping state. Preemption never takes
 *   it off, since it may not yet have tested the condition that it means to wait for.
 * - Only a CPU itself sets its CONTEXT_NEED_RESCHED; others ask by interrupt.
 */
#include "run_queue.h"

#include <arch/machine.h>
#include <kernel/mm.h>
#include <kernel/printk.h>
#include <kernel/string.h>
#include <kernel/task_hooks.h>
#include <trace/events/power.h>
#include <trace/events/sched.h>

#define TIME_SCALE_ONE 1024

struct cfs_rq run_queues[MAX_CPUS];
bool sched_schedstats;

static struct task_struct idle_tasks[MAX_CPUS];

void set_current_state(unsigned int state)
{
	__atomic_store_n(&current->__state, state, __ATOMIC_SEQ_CST);
}

void run_queue_charge(struct cfs_rq *queue)
{
	struct task_struct *task = queue->running;
	u64 now = max(clock_ns(), task->se.exec_start), spent = now - task->se.exec_start;
	s64 least;

	task->se.exec_start = now;
	if (task_is_idle(task))
		return;
	task->se.sum_exec_runtime += spent;
	*(task->ticked_in_kernel ? &task->stime : &task->utime) += spent;
	trace_sched_stat_runtime(task, spent);
	if (unlikely(task->rt_priority)) {
		queue->realtime_ns += spent;
		return;
	}
	task->se.vruntime += (s64)(spent * task->time_scale / TIME_SCALE_ONE);

	least = task->se.vruntime;
	if (!list_empty(&queue->waiting))
		least = min(least, first_task(&queue->waiting)->se.vruntime);
	queue->virtual_floor = max(queue->virtual_floor, least);
}

/* The search is from the back, where a task that has just run belongs. */
void run_queue_insert(struct cfs_rq *queue, struct task_struct *task)
{
	struct list_head *before = queue->waiting.prev;

	while (before != &queue->waiting &&
	       list_entry(before, struct task_struct, se.group_node)->se.vruntime >
		       task->se.vruntime)
		before = before->prev;
	list_add(&task->se.group_node, before);
}

void run_queue_request_resched(struct cfs_rq *queue)
{
	bool asked_already = __atomic_exchange_n(&queue->resched_requested, true, __ATOMIC_SEQ_CST);

	if (queue == this_run_queue())
		cpu_context_set(CONTEXT_NEED_RESCHED);
	else if (!asked_already)
		arch_send_sched_ipi(queue - run_queues);
}

static struct task_struct *take_next(struct cfs_rq *queue)
{
	for (;;) {
		struct task_struct *task;

		if (unlikely(queue->realtime_level) &&
		    (!queue->throttled || list_empty(&queue->waiting))) {
			task = first_task(&queue->realtime);
			if (task->cpus_mask & CPU_BIT(cpu_id()))
				return task;
			realtime_remove(queue, task);
		} else if (!list_empty(&queue->waiting)) {
			task = first_task(&queue->waiting);
			list_del(&task->se.group_node);
			if (task->cpus_mask & CPU_BIT(cpu_id()))
				return task;
		} else {
			return &idle_tasks[cpu_id()];
		}
		list_add_tail(&task->se.group_node, &queue->evicted);
		queue->nr_running--;
	}
}

static void dequeue(struct cfs_rq *queue, struct task_struct *task, unsigned int state)
{
	task->on_rq = false;
	queue->nr_running--;
	if (unlikely(task->rt_priority))
		realtime_remove(queue, task);
	if (state & TASK_UNINTERRUPTIBLE) {
		queue->statistics.uninterruptible++;
		queue->statistics.in_iowait += task->in_iowait;
	}
}

/* One task's wait for the CPU ends, and the other's may begin. */
static void count_switch(struct task_struct *previous, struct task_struct *next, u64 now)
{
	u64 waited = now - min(now, next->sched_info.last_queued);

	next->se.exec_start = now;
	if (previous->on_rq) {
		previous->nivcsw++;
		previous->sched_info.last_queued = now;
	} else {
		previous->nvcsw++;
	}
	next->sched_info.pcount++;
	next->sched_info.run_delay += waited;
	if (trace_sched_stat_wait_enabled() && READ_ONCE(sched_schedstats) && !task_is_idle(next))
		trace_sched_stat_wait(next, waited);
}

/* Releases the queue's lock, and deals with what could not be done on the previous stack. */
static __linux_name void finish_task_switch(struct task_struct *prev)
{
	struct cfs_rq *queue = this_run_queue();
	bool dead = !prev->on_rq && (prev->__state & (TASK_DEAD | TASK_ZOMBIE));
	bool spread = queue->realtime_changed;

	queue->realtime_changed = false;
	if (tasks_are_watched() && prev != current)
		task_hooks_call(switch_in);
	spin_unlock(&queue->lock);
	while (!list_empty(&queue->evicted)) {
		struct task_struct *task = first_task(&queue->evicted);

		list_del(&task->se.group_node);
		sched_place_evicted(task);
	}
	if (unlikely(spread))
		sched_spread_realtime();
	if (dead) {
		vfree_atomic(prev->stack);
		prev->stack = NULL;
		task_put(prev);
	}
}

/* A new task begins here, as if it had called switch_tasks() itself. */
void sched_finish_switch(struct task_struct *previous)
{
	finish_task_switch(previous);
	preempt_enable_no_resched();
	irq_note_on(NULL);
}

struct task_struct *sched_next_task(void)
{
	return this_run_queue()->running;
}

/* Context: interrupts off, and preemption disabled exactly once. */
static void switch_tasks(bool preempted)
{
	struct cfs_rq *queue = this_run_queue();
	struct task_struct *previous = current, *next;
	unsigned int state;

	rcu_qs();
	spin_lock(&queue->lock);
	run_queue_charge(queue);
	state = READ_ONCE(previous->__state);
	if (!preempted && state != TASK_RUNNING)
		dequeue(queue, previous, state);
	else if (!task_is_idle(previous) && !previous->rt_priority)
		run_queue_insert(queue, previous);

	next = take_next(queue);
	queue->resched_requested = false;
	cpu_context_clear(CONTEXT_NEED_RESCHED);
	if (next != previous) {
		queue->running = next;
		queue->statistics.switches++;
		count_switch(previous, next, previous->se.exec_start);
		trace_sched_switch(preempted, previous, next, state);
		if (tasks_are_watched())
			task_hooks_call(switch_out);
		mm_activate(next->mm);
		previous = arch_switch_to(next);
	}
	finish_task_switch(previous);
}

static __noinline void reschedule(bool preempted)
{
	preempt_disable();
	do
		switch_tasks(preempted);
	while (need_resched());
	preempt_enable_no_resched();
}

__linux_name void schedule(void)
{
	unsigned long flags = irq_save();

	KASSERT(!preempt_count() && !in_interrupt());
	reschedule(false);
	irq_restore(flags);
}

void schedule_locked(struct spinlock *lock)
{
	spin_unlock(lock);
	schedule();
	spin_lock(lock);
}

/* Not through schedule(), whose every call returns. */
void do_task_dead(void)
{
	reschedule(false);
	panic("a dead task was scheduled");
}

__notrace void sched_preempt(void)
{
	if (irqs_disabled())
		return;
	irq_disable();
	reschedule(true);
	irq_enable();
}

void sched_preempt_from_interrupt(void)
{
	reschedule(true);
}

/* As on Linux, only preemption inside the kernel is traced as such: this leaves as R, not R+. */
void sched_preempt_user(void)
{
	set_current_state(TASK_RUNNING);
	schedule();
}

/* Lets the next task in line go first. */
void sched_yield(void)
{
	struct cfs_rq *queue;

	irq_disable();
	queue = this_run_queue();
	spin_lock(&queue->lock);
	if (current->rt_priority)
		realtime_end_turn(queue, current);
	else if (!list_empty(&queue->waiting))
		current->se.vruntime =
			max(current->se.vruntime, first_task(&queue->waiting)->se.vruntime);
	spin_unlock(&queue->lock);
	schedule();
	irq_enable();
}

void sched_idle_loop(void)
{
	unsigned int cpu = cpu_id();

	timers_start_cpu();
	for (;;) {
		sched_balance();
		if (need_resched()) {
			switch_tasks(false);
			continue;
		}
		trace_cpu_idle(CPU_IDLE_HALT, cpu);
		irq_note_on(NULL);
		cpu_wait_for_interrupt();
		irq_note_off(RFLAGS_IF);
		trace_cpu_idle(CPU_IDLE_EXIT, cpu);
	}
}

__linux_name void sched_tick(bool user)
{
	struct cfs_rq *queue = this_run_queue();
	struct task_struct *task = current;

	spin_lock(&queue->lock);
	task->ticked_in_kernel = !user;
	run_queue_charge(queue);
	if (task_is_idle(task))
		queue->statistics.idle_ns += TICK_NS;
	else if (user)
		queue->statistics.user_ns += TICK_NS;
	else
		queue->statistics.system_ns += TICK_NS;
	if (task_is_idle(task) && queue->statistics.in_iowait)
		queue->statistics.iowait_ns += TICK_NS;
	realtime_tick(queue);
	if (!task->rt_priority && !list_empty(&queue->waiting) &&
	    first_task(&queue->waiting)->se.vruntime < task->se.vruntime)
		run_queue_request_resched(queue);
	spin_unlock(&queue->lock);

	sched_balance();
}

void sched_get_statistics(unsigned int cpu, struct sched_statistics *statistics)
{
	struct cfs_rq *queue = &run_queues[cpu];
	unsigned long flags = spin_lock_irqsave(&queue->lock);

	*statistics = queue->statistics;
	statistics->runnable = queue->nr_running;
	spin_unlock_irqrestore(&queue->lock, flags);
}

/*
 * Each step of niceness makes a task's time count a quarter more.
 * Context: tasks_lock, which keeps the policy still, unless nobody else knows the task yet.
 */
void sched_set_nice(struct task_struct *task, int nice)
{
	u64 scale = (u64)TIME_SCALE_ONE << 16;

	for (int step = 0; step < nice; step++)
		scale = scale * 5 / 4;
	for (int step = 0; step > nice; step--)
		scale = scale * 4 / 5;
	WRITE_ONCE(task->time_scale, scale >> 16);
	WRITE_ONCE(task->static_prio, PRIO_OF_NICE_0 + nice);
	if (!task->rt_priority)
		WRITE_ONCE(task->prio, task->static_prio);
}

struct task_struct *sched_idle_task(unsigned int cpu)
{
	return &idle_tasks[cpu];
}

static void init_cpu(unsigned int cpu)
{
	struct cfs_rq *queue = &run_queues[cpu];
	struct task_struct *idle = &idle_tasks[cpu];

	idle->cred = &idle->own_cred;
	idle->group_leader = idle;
	snprintf(idle->comm, sizeof(idle->comm), "swapper/%u", cpu);
	idle->flags = PF_KTHREAD;
	idle->cpu = cpu;
	idle->se.cfs_rq = queue;
	idle->on_rq = true;
	idle->cpus_mask = CPU_BIT(cpu);
	sched_set_nice(idle, 0);
	queue->running = idle;
	INIT_LIST_HEAD(&queue->waiting);
	INIT_LIST_HEAD(&queue->evicted);
	INIT_LIST_HEAD(&queue->realtime);
	cpu_locals[cpu].task = idle;
}

/* From here on the boot CPU is its idle task, and `current` is valid. */
void sched_init_boot_cpu(void)
{
	for_each_cpu(cpu)
		init_cpu(cpu);
}

void sched_init(void)
{
	for_each_cpu(cpu) {
		idle_tasks[cpu].stack = vmalloc(KERNEL_STACK_SIZE);
		if (!idle_tasks[cpu].stack)
			panic("no memory for the idle tasks");
	}
}
