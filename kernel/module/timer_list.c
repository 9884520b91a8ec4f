/* Timers that count in jiffies, for modules. */
#include <linux/timer.h>
#include <trace/events/timer_list.h>

void timer_list_init(struct timer_list *timer, void (*function)(struct timer_list *),
		     void (*expire)(struct timer *))
{
	*timer = (struct timer_list){ .function = function };
	timer_init(&timer->timer, expire);
	trace_timer_init(timer);
}

/* The function may free the timer, so the last event has only its address. */
void timer_list_run(struct timer_list *timer)
{
	trace_timer_expire_entry(timer, timer->timer.deadline / TICK_NS);
	timer->function(timer);
	trace_timer_expire_exit(timer);
}

/* Context: the timer's lock. One that expires at this moment may count as pending. */
static bool stop(struct timer_list *timer)
{
	bool pending = READ_ONCE(timer->timer.link.next) != &timer->timer.link;

	timer_stop(&timer->timer);
	if (pending)
		trace_timer_cancel(timer);
	return pending;
}

int mod_timer(struct timer_list *timer, unsigned long expires)
{
	unsigned long flags = spin_lock_irqsave(&timer->lock);
	/* Never before the next tick, or a function that asks for "now" would run for ever. */
	unsigned long tick = max(expires, jiffies + 1);
	bool pending = stop(timer);

	timer->expires = expires;
	trace_timer_start(timer, tick);
	timer_start(&timer->timer, tick * TICK_NS);
	spin_unlock_irqrestore(&timer->lock, flags);
	return pending;
}

int timer_delete_sync(struct timer_list *timer)
{
	bool pending = false;

	for (bool running = true; running; cpu_relax()) {
		unsigned long flags = spin_lock_irqsave(&timer->lock);

		pending |= stop(timer);
		running = __atomic_load_n(&timer->timer.running, __ATOMIC_ACQUIRE);
		spin_unlock_irqrestore(&timer->lock, flags);
	}
	return pending;
}
