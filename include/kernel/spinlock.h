/*
 * Spinlocks. The holder cannot be preempted and must not sleep. A lock that an interrupt handler
 * takes must be taken with interrupts off everywhere. All zeroes is an unlocked lock.
 */
#ifndef KERNEL_SPINLOCK_H
#define KERNEL_SPINLOCK_H

#include <kernel/compiler.h>
#include <kernel/preempt.h>

struct spinlock {
	u32 locked;
};

void _raw_spin_lock(struct spinlock *lock);
void spin_lock_contended(struct spinlock *lock);

static inline void spin_lock_init(struct spinlock *lock)
{
	lock->locked = 0;
}

static inline bool spin_is_locked(const struct spinlock *lock)
{
	return __atomic_load_n(&lock->locked, __ATOMIC_RELAXED);
}

/* Without regard to preemption: for the lock's own implementation and the scheduler. */
static inline bool spin_acquire(struct spinlock *lock)
{
	return !__atomic_exchange_n(&lock->locked, 1, __ATOMIC_ACQUIRE);
}

static inline void spin_release(struct spinlock *lock)
{
	__atomic_store_n(&lock->locked, 0, __ATOMIC_RELEASE);
}

static __always_inline void spin_lock_inline(struct spinlock *lock)
{
	preempt_disable();
	if (__builtin_expect(!spin_acquire(lock), 0))
		spin_lock_contended(lock);
}

static inline void spin_lock(struct spinlock *lock)
{
	_raw_spin_lock(lock);
}

static inline void spin_unlock(struct spinlock *lock)
{
	spin_release(lock);
	preempt_enable();
}

/* The result is for spin_unlock_irqrestore(). */
static inline unsigned long spin_lock_irqsave(struct spinlock *lock)
{
	unsigned long flags = irq_save();

	spin_lock_inline(lock);
	return flags;
}

static inline void spin_unlock_irqrestore(struct spinlock *lock, unsigned long flags)
{
	spin_release(lock);
	irq_restore(flags);
	preempt_enable();
}

/* For callers that know interrupts are on. */
static inline void spin_lock_irq(struct spinlock *lock)
{
	irq_disable();
	spin_lock_inline(lock);
}

static inline void spin_unlock_irq(struct spinlock *lock)
{
	spin_unlock_irqrestore(lock, RFLAGS_IF);
}

#endif
