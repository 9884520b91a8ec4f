/* Waking readers, from the timer tick. */
#include <kernel/poll.h>
#include <kernel/tracing.h>
#include <kernel/tracing_watch.h>

static struct spinlock watch_lock;
static struct list_head watches = LIST_HEAD_INIT(watches); /* watch_lock */

void tracing_watch_start(struct tracing_watch *watch, bool (*ready)(const struct tracing_watch *))
{
	unsigned long flags;

	watch->ready = ready;
	wait_queue_init(&watch->queue);
	flags = spin_lock_irqsave(&watch_lock);
	list_add_tail(&watch->link, &watches);
	spin_unlock_irqrestore(&watch_lock, flags);
}

void tracing_watch_stop(struct tracing_watch *watch)
{
	unsigned long flags = spin_lock_irqsave(&watch_lock);

	list_del(&watch->link);
	spin_unlock_irqrestore(&watch_lock, flags);
}

int tracing_watch_wait(struct tracing_watch *watch, const struct file *file)
{
	if (READ_ONCE(file->f_flags) & O_NONBLOCK)
		return -EAGAIN;
	return wait_event_interruptible(&watch->queue, watch->ready(watch));
}

unsigned tracing_watch_poll(struct tracing_watch *watch, struct poll_table *table)
{
	poll_wait(table, &watch->queue);
	return watch->ready(watch) ? POLL_READABLE : 0;
}

/* The lists are first looked at without their locks: what that misses, the next tick sees. */
void tracing_tick(void)
{
	struct tracing_watch *watch;

	if (cpu_id() != 0 || list_empty(&watches))
		return;
	spin_lock(&watch_lock);
	list_for_each_entry(watch, &watches, link) {
		if (!list_empty(&watch->queue.entries) && watch->ready(watch))
			wake_up(&watch->queue);
	}
	spin_unlock(&watch_lock);
}
