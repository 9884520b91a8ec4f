/*
 * Timers and the tick. Each CPU keeps the timers that were started on it, and sets its hardware
 * timer for the earliest of them or the next tick, whichever comes first.
 */
#include "timer_queue.h"

#include <arch/machine.h>
#include <arch/regs.h>
#include <kernel/printk.h>
#include <kernel/recovery.h>
#include <kernel/sched.h>
#include <kernel/task.h>
#include <kernel/tracing.h>
#include <trace/events/timer.h>

/* Leaves time between interrupts for tasks to run, whatever timers they ask for. */
#define MIN_DELAY_NS (20 * NSEC_PER_USEC)

struct timer_queue timer_queues[MAX_CPUS];

static struct timer *first_timer(const struct timer_queue *queue)
{
	return list_empty(&queue->timers) ? NULL
					  : list_first_entry(&queue->timers, struct timer, link);
}

/* Context: the queue's CPU, under its lock. */
static void program_hardware(struct timer_queue *queue)
{
	const struct timer *first = first_timer(queue);
	u64 deadline = first ? min(first->deadline, queue->next_tick) : queue->next_tick;
	u64 now = clock_ns();

	queue->armed_for = max(deadline, now + MIN_DELAY_NS);
	arch_program_timer(queue->armed_for - now);
}

/* Otherwise an overdue timer that is started again and again would keep putting it off. */
static bool would_fire_sooner(const struct timer_queue *queue, u64 deadline)
{
	return deadline < queue->armed_for && clock_ns() + MIN_DELAY_NS < queue->armed_for;
}

void timer_init_as(struct timer *timer, void (*expire)(struct timer *), struct timer_kind kind)
{
	*timer = (struct timer){ .expire = expire, .kind = kind };
	INIT_LIST_HEAD(&timer->link);
	trace_hrtimer_init(timer, kind.clock, kind.mode);
}

void timer_init(struct timer *timer, void (*expire)(struct timer *timer))
{
	timer_init_as(timer, expire,
		      (struct timer_kind){ CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED });
}

/* As on Linux, a timer that expires shows as cancelled first. */
void timer_dequeue(struct timer *timer)
{
	if (!list_empty(&timer->link))
		trace_hrtimer_cancel(timer);
	list_del(&timer->link);
}

void timer_start(struct timer *timer, u64 deadline)
{
	unsigned long flags = irq_save();
	struct timer_queue *queue = &timer_queues[cpu_id()];
	struct timer *later;

	spin_lock(&queue->lock);
	timer->queue = queue;
	timer->deadline = deadline;
	trace_hrtimer_start(timer, timer->kind.mode);
	list_for_each_entry(later, &queue->timers, link) {
		if (later->deadline > deadline)
			break;
	}
	list_add_tail(&timer->link, &later->link);
	if (would_fire_sooner(queue, deadline))
		program_hardware(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
}

void timer_stop(struct timer *timer)
{
	unsigned long flags;

	if (!timer->queue)
		return;
	flags = spin_lock_irqsave(&timer->queue->lock);
	timer_dequeue(timer);
	spin_unlock_irqrestore(&timer->queue->lock, flags);
}

/* A running function may start its timer again, so both must be seen to be over under one lock. */
void timer_cancel(struct timer *timer)
{
	struct timer_queue *queue = timer->queue;
	bool running = queue != NULL;

	while (running) {
		unsigned long flags = spin_lock_irqsave(&queue->lock);

		timer_dequeue(timer);
		running = __atomic_load_n(&timer->running, __ATOMIC_ACQUIRE);
		spin_unlock_irqrestore(&queue->lock, flags);
		cpu_relax();
	}
}

const struct pt_regs *timer_interrupted_regs(void)
{
	return timer_queues[cpu_id()].interrupted;
}

void timers_interrupt(const struct pt_regs *regs)
{
	struct timer_queue *queue = &timer_queues[cpu_id()];
	u64 now = clock_ns();
	struct timer *timer;

	queue->interrupted = regs;
	if (now >= queue->next_tick) {
		queue->next_tick = (now / TICK_NS + 1) * TICK_NS;
		recovery_heartbeat();
		sched_tick(user_mode(regs));
		cpu_time_tick();
		table_for_each(hook, tick_hook)
			hook->function();
		tracing_tick();
		log_tick();
	}

	spin_lock(&queue->lock);
	while ((timer = first_timer(queue)) && timer->deadline <= now) {
		timer_dequeue(timer);
		__atomic_add_fetch(&timer->running, 1, __ATOMIC_RELAXED);
		queue->expiring = timer;
		queue->function = timer->expire;
		spin_unlock(&queue->lock);
		trace_hrtimer_expire_entry(timer, &now);
		timer->expire(timer);
		trace_hrtimer_expire_exit(timer);
		spin_lock(&queue->lock);
		if (queue->expiring)
			__atomic_sub_fetch(&timer->running, 1, __ATOMIC_RELEASE);
		queue->function = queue->expiring = NULL;
	}
	program_hardware(queue);
	spin_unlock(&queue->lock);
}

void timers_start_cpu(void)
{
	struct timer_queue *queue = &timer_queues[cpu_id()];

	INIT_LIST_HEAD(&queue->timers);
	queue->next_tick = clock_ns() + TICK_NS;
	recovery_heartbeat(); /* so that a hang before the first tick shows too */
	program_hardware(queue);
}
