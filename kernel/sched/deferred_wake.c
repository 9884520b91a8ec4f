/* Wake-ups that probe context asks for, and the tick carries out. */
#include <kernel/time.h>
#include <kernel/wait.h>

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

TABLE_ENTRY(tick_hook) = { wake_up_deferred };
