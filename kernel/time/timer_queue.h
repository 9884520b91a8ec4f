/* Each CPU's pending timers. */
#ifndef TIME_TIMER_QUEUE_H
#define TIME_TIMER_QUEUE_H

#include <kernel/smp.h>
#include <kernel/spinlock.h>
#include <kernel/time.h>

struct timer_queue {
	struct spinlock lock;
	struct list_head timers;	   /* lock; by deadline */
	struct timer *expiring;		   /* lock; NULL once its memory is freed */
	const void *function;		   /* lock: the one that is running, or NULL */
	u64 next_tick;			   /* its own CPU, with interrupts off */
	u64 armed_for;			   /* the same: when the hardware will fire, or did */
	const struct pt_regs *interrupted; /* the same */
} __aligned(64);

extern struct timer_queue timer_queues[MAX_CPUS];

void timer_dequeue(struct timer *timer); /* if it is pending. Context: its queue's lock */

#endif
