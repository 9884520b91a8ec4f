/* Wait queues, and sleeping with regard to signals and time. */
#include <kernel/printk.h>
#include <kernel/task.h>
#include <kernel/wait.h>

struct sleeper {
	struct timer timer;
	struct task_struct *task;
};

void wait_queue_init(struct wait_queue *queue)
{
	spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->entries);
}

void wait_queue_add(struct wait_queue *queue, struct wait_entry *entry)
{
	unsigned long flags = spin_lock_irqsave(&queue->lock);

	list_add_tail(&entry->link, &queue->entries);
	spin_unlock_irqrestore(&queue->lock, flags);
}

void wait_queue_remove(struct wait_queue *queue, struct wait_entry *entry)
{
	unsigned long flags = spin_lock_irqsave(&queue->lock);

	list_del(&entry->link);
	spin_unlock_irqrestore(&queue->lock, flags);
}

void wake_up_events(struct wait_queue *queue, unsigned int events)
{
	unsigned long flags = spin_lock_irqsave(&queue->lock);
	struct wait_entry *entry;

	list_for_each_entry(entry, &queue->entries, link)
		entry->wake(entry, events);
	spin_unlock_irqrestore(&queue->lock, flags);
}

static void wake_entry_task(struct wait_entry *entry, unsigned int events __maybe_unused)
{
	sched_wake(entry->data);
}

void wait_entry_init(struct wait_entry *entry)
{
	entry->wake = wake_entry_task;
	entry->data = current;
}

static void hrtimer_wakeup(struct timer *timer)
{
	sched_wake(container_of(timer, struct sleeper, timer)->task);
}

static int reason_not_to_sleep(unsigned int state, u64 deadline)
{
	if (deadline != NO_DEADLINE && clock_ns() >= deadline)
		return -ETIMEDOUT;
	if ((state & TASK_INTERRUPTIBLE) && signal_pending())
		return -ERESTARTSYS;
	if ((state & TASK_WAKEKILL) && fatal_signal_pending())
		return -ERESTARTSYS;
	return 0;
}

int sched_sleep_as(u64 time, struct timer_kind kind)
{
	unsigned int state = READ_ONCE(current->__state);
	int err = reason_not_to_sleep(state, timer_deadline(kind, time));

	if (err || state == TASK_RUNNING) {
		set_current_state(TASK_RUNNING);
		return err;
	}
	KASSERT(preemptible());
	if (time == NO_DEADLINE) {
		schedule();
	} else {
		struct sleeper sleeper = { .task = current };
		struct wait_entry entry = { .wake = wake_entry_task, .data = current };

		if (follows_realtime(kind))
			wait_queue_add(&realtime_set, &entry);
		timer_init_as(&sleeper.timer, hrtimer_wakeup, kind);
		timer_start(&sleeper.timer, timer_deadline(kind, time));
		schedule();
		timer_cancel(&sleeper.timer);
		if (follows_realtime(kind))
			wait_queue_remove(&realtime_set, &entry);
	}
	return reason_not_to_sleep(state, timer_deadline(kind, time));
}

int sched_sleep(u64 deadline)
{
	return sched_sleep_as(deadline, TIMER_KIND(CLOCK_MONOTONIC, true));
}
