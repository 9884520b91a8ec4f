/* Stopping the timers in memory that is about to be freed. */
#include "timer_queue.h"

/* Timers start on the current CPU, so a function that restarts its own stays in this queue. */
static unsigned int cancel_in_queue(struct timer_queue *queue, const void *start, size_t size)
{
	unsigned int count = 0;
	bool running;

	do {
		unsigned long flags = spin_lock_irqsave(&queue->lock);
		struct timer *timer, *next;

		list_for_each_entry_safe(timer, next, &queue->timers, link) {
			if (lies_in(timer, start, size) || lies_in(timer->expire, start, size)) {
				timer_dequeue(timer);
				count++;
			}
		}
		if (lies_in(queue->expiring, start, size))
			queue->expiring = NULL;
		running = lies_in(queue->function, start, size);
		spin_unlock_irqrestore(&queue->lock, flags);
		cpu_relax();
	} while (running);
	return count;
}

unsigned int timers_cancel_in(const void *start, size_t size)
{
	unsigned int count = 0;

	for_each_cpu(cpu) {
		if (cpus_online() & CPU_BIT(cpu))
			count += cancel_in_queue(&timer_queues[cpu], start, size);
	}
	return count;
}
