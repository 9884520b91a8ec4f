/* Timers that count in jiffies. */
#ifndef LINUX_TIMER_H
#define LINUX_TIMER_H

#include <linux/jiffies.h>
#include <linux/spinlock.h>

/* Unlike a bare timer, it may be changed from several places at once. */
struct timer_list {
	struct timer timer; /* lock */
	struct spinlock lock;
	void (*function)(struct timer_list *timer);
};

#define from_timer(variable, timer, member) container_of(timer, __typeof__(*(variable)), member)

static inline void timer_list_expire(struct timer *timer)
{
	struct timer_list *outer = container_of(timer, struct timer_list, timer);

	outer->function(outer);
}

static inline void timer_setup(struct timer_list *timer, void (*function)(struct timer_list *),
			       unsigned int flags __maybe_unused)
{
	*timer = (struct timer_list){ .function = function };
	timer_init(&timer->timer, timer_list_expire);
}

static inline void mod_timer(struct timer_list *timer, unsigned long expires)
{
	unsigned long flags = spin_lock_irqsave(&timer->lock);

	timer_stop(&timer->timer);
	/* Never before the next tick, or a function that asks for "now" would run for ever. */
	timer_start(&timer->timer, max(expires, jiffies + 1) * TICK_NS);
	spin_unlock_irqrestore(&timer->lock, flags);
}

static inline void timer_delete_sync(struct timer_list *timer)
{
	for (bool running = true; running; cpu_relax()) {
		unsigned long flags = spin_lock_irqsave(&timer->lock);

		timer_stop(&timer->timer);
		running = __atomic_load_n(&timer->timer.running, __ATOMIC_ACQUIRE);
		spin_unlock_irqrestore(&timer->lock, flags);
	}
}

#define del_timer_sync timer_delete_sync

#endif
