/* Spinlocks. */
#ifndef LINUX_SPINLOCK_H
#define LINUX_SPINLOCK_H

#include <kernel/spinlock.h>

typedef struct spinlock spinlock_t;
#define DEFINE_SPINLOCK(name) spinlock_t name

/* Takes both (lock), which gives the flags, and Linux's (lock, flags). */
#define spin_lock_irqsave(lock, ...) __VA_OPT__((__VA_ARGS__) =)(spin_lock_irqsave)(lock)

static inline bool spin_trylock(struct spinlock *lock)
{
	preempt_disable();
	if (spin_acquire(lock))
		return true;
	preempt_enable();
	return false;
}

#endif
