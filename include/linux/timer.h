/* Timers that count in jiffies. */
#ifndef LINUX_TIMER_H
#define LINUX_TIMER_H

#include <linux/jiffies.h>
#include <linux/spinlock.h>

/* Unlike a bare timer, it may be changed from several places at once. */
struct timer_list {
	struct timer timer;    /* lock */
	unsigned long expires; /* lock */
	struct spinlock lock;
	void (*function)(struct timer_list *timer);
};

#define from_timer(variable, timer, member) container_of(timer, __typeof__(*(variable)), member)

void timer_list_init(struct timer_list *timer, void (*function)(struct timer_list *),
		     void (*expire)(struct timer *));
void timer_list_run(struct timer_list *timer);

/* This is in the module, so that unloading it finds its timers wherever they lie. */
static inline void timer_list_expire(struct timer *timer)
{
	timer_list_run(container_of(timer, struct timer_list, timer));
}

static inline void timer_setup(struct timer_list *timer, void (*function)(struct timer_list *),
			       unsigned int flags __maybe_unused)
{
	timer_list_init(timer, function, timer_list_expire);
}

/* These give 1 if the timer was pending. */
int mod_timer(struct timer_list *timer, unsigned long expires);
int timer_delete_sync(struct timer_list *timer);

#define del_timer_sync timer_delete_sync

#endif
