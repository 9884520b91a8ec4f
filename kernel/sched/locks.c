/*
 * The slow paths of spinlocks and mutexes.
 *
 * While any task waits for a mutex, its owner word has MUTEX_HAS_WAITERS set, which sends the
 * holder's unlock down the slow path to wake the oldest waiter. A running task may take the mutex
 * before that waiter does, which saves two context switches. But a waiter is overtaken only once:
 * the next unlock hands the mutex straight to it.
 */
#include <arch/text_patch.h>
#include <kernel/mutex.h>
#include <kernel/printk.h>
#include <kernel/task.h>
#include <trace/events/lock.h>

#define MUTEX_HAS_WAITERS 1UL

struct mutex_waiter {
	struct task_struct *task;
	struct mutex_waiter *next;
	bool overtaken;
};

void spin_lock_contended(struct spinlock *lock)
{
	bool deaf = irqs_disabled();

	trace_contention_begin(lock, CONTENTION_SPIN);
	while (spin_is_locked(lock) || !spin_acquire(lock)) {
		if (deaf)
			text_patch_poll();
		cpu_relax();
	}
	trace_contention_end(lock, 0);
}

__linux_name void _raw_spin_lock(struct spinlock *lock)
{
	spin_lock_inline(lock);
}

static bool replace_owner(struct mutex *mutex, unsigned long from, unsigned long to)
{
	return __atomic_compare_exchange_n(&mutex->owner, &from, to, false, __ATOMIC_ACQ_REL,
					   __ATOMIC_RELAXED);
}

static bool try_acquire(struct mutex *mutex)
{
	unsigned long self = (unsigned long)current;

	return replace_owner(mutex, 0, self) ||
	       replace_owner(mutex, MUTEX_HAS_WAITERS, self | MUTEX_HAS_WAITERS);
}

__linux_name bool mutex_trylock(struct mutex *lock)
{
	return try_acquire(lock);
}

bool mutex_is_held(const struct mutex *mutex)
{
	return (READ_ONCE(mutex->owner) & ~MUTEX_HAS_WAITERS) == (unsigned long)current;
}

/* The link that points at `waiter`; for NULL, the one at the end. */
static struct mutex_waiter **find_link(struct mutex *mutex, const struct mutex_waiter *waiter)
{
	struct mutex_waiter **link = &mutex->waiters;

	while (*link != waiter)
		link = &(*link)->next;
	return link;
}

static int mutex_lock_contended(struct mutex *mutex, unsigned int state)
{
	struct mutex_waiter waiter = { .task = current };
	int err = 0;

	KASSERT(preemptible() && !mutex_is_held(mutex));
	trace_contention_begin(mutex, CONTENTION_MUTEX);
	spin_lock(&mutex->wait_lock);
	*find_link(mutex, NULL) = &waiter;
	__atomic_fetch_or(&mutex->owner, MUTEX_HAS_WAITERS, __ATOMIC_SEQ_CST);
	while (!mutex_is_held(mutex) && !try_acquire(mutex) && !err) {
		set_current_state(state);
		spin_unlock(&mutex->wait_lock);
		err = sched_sleep(NO_DEADLINE);
		spin_lock(&mutex->wait_lock);
		waiter.overtaken = true;
	}
	*find_link(mutex, &waiter) = waiter.next;
	if (mutex_is_held(mutex))
		err = 0;
	spin_unlock(&mutex->wait_lock);
	trace_contention_end(mutex, err);
	return err;
}

__linux_name void mutex_lock(struct mutex *lock)
{
	if (!try_acquire(lock))
		mutex_lock_contended(lock, TASK_UNINTERRUPTIBLE);
}

__linux_name int mutex_lock_interruptible(struct mutex *lock)
{
	return try_acquire(lock) ? 0 : mutex_lock_contended(lock, TASK_INTERRUPTIBLE);
}

__linux_name int mutex_lock_killable(struct mutex *lock)
{
	return try_acquire(lock) ? 0 : mutex_lock_contended(lock, TASK_KILLABLE);
}

__linux_name void mutex_unlock(struct mutex *lock)
{
	while (!replace_owner(lock, (unsigned long)current, 0)) {
		struct mutex_waiter *next;

		KASSERT(mutex_is_held(lock));
		spin_lock(&lock->wait_lock);
		next = lock->waiters;
		if (next) {
			unsigned long heir = next->overtaken ? (unsigned long)next->task : 0;

			__atomic_store_n(&lock->owner, heir | MUTEX_HAS_WAITERS, __ATOMIC_RELEASE);
			sched_wake(next->task);
			spin_unlock(&lock->wait_lock);
			return;
		}
		/* None is left. The release comes last: the next holder may free the mutex. */
		WRITE_ONCE(lock->owner, (unsigned long)current);
		spin_unlock(&lock->wait_lock);
	}
}
