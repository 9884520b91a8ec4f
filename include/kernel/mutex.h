/* A lock whose waiters sleep. All zeroes is an unlocked mutex. Context: task. */
#ifndef KERNEL_MUTEX_H
#define KERNEL_MUTEX_H

#include <kernel/spinlock.h>

struct mutex_waiter;

struct mutex {
	unsigned long owner; /* atomic: the holder's task, with bit 0 set if any wait */
	struct spinlock wait_lock;
	struct mutex_waiter *waiters; /* wait_lock; oldest first */
};

#define DEFINE_MUTEX(name) struct mutex name

void mutex_lock(struct mutex *lock);
/* These two give 0, or -ERESTARTSYS without the lock. */
int mutex_lock_interruptible(struct mutex *lock);
int mutex_lock_killable(struct mutex *lock);
bool mutex_trylock(struct mutex *lock);
void mutex_unlock(struct mutex *lock);

/* Whether the current task holds it. */
bool mutex_is_held(const struct mutex *mutex);

#endif
