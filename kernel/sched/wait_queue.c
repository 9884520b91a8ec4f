/* Wait queues, and sleeping with regard to signals and time. */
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

static struct deferred_wake *deferred_wakes; /* atomic */
static struct spinlock deferred_lock;	     /* held while they are carried out */

void wake_up_later(struct deferred_wake *wake)
{
	if (__atomic_exchange_n(&wake->pending, true, __ATOMIC_ACQ_REL))
		return;
	wake->next = __atomic_load_n(&deferred_wakes, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(&deferred_wakes, &wake->next, wake, true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		continue;
}

void wake_up_deferred(void)
{
	struct deferred_wake *next;
	unsigned long flags;

	if (!__atomic_load_n(&deferred_wakes, __ATOMIC_ACQUIRE) && !spin_is_locked(&deferred_lock))
		return;
	flags = spin_lock_irqsave(&deferred_lock);
	for (struct deferred_wake *wake =
		     __atomic_exchange_n(&deferred_wakes, NULL, __ATOMIC_ACQ_REL);
	     wake; wake = next) {
		next = wake->next;
		__atomic_store_n(&wake->pending, false, __ATOMIC_SEQ_CST);
		wake_up(wake->queue);
	}
	spin_unlock_irqrestore(&deferred_lock, flags);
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

static void wake_sleeper(struct timer *timer)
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

int sched_sleep(u64 deadline)
{
	unsigned int state = READ_ONCE(current->__state);
	int err = reason_not_to_sleep(state, deadline);
	struct sleeper sleeper = { .task = current };

	if (err || state == TASK_RUNNING) {
		set_current_state(TASK_RUNNING);
		return err;
	}
	timer_init(&sleeper.timer, wake_sleeper);
	if (deadline != NO_DEADLINE)
		timer_start(&sleeper.timer, deadline);
	schedule();
	timer_cancel(&sleeper.timer);
	return reason_not_to_sleep(state, deadline);
}
