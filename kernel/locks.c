/*
 * What happens when a lock is taken already.
 *
 * A mutex passes straight from its holder to the oldest waiter, so nobody starves. While any wait,
 * the owner word has MUTEX_HAS_WAITERS set, which sends the holder's unlock down the slow path.
 */
#include <arch/text_patch.h>
#include <kernel/mutex.h>
#include <kernel/printk.h>
#include <kernel/task.h>
#include <trace/events/lock.h>

#define MUTEX_HAS_WAITERS 1UL

struct mutex_waiter {
	struct task *task;
	struct mutex_waiter *next;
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

static bool replace_owner(struct mutex *mutex, unsigned long from, unsigned long to)
{
	return __atomic_compare_exchange_n(&mutex->owner, &from, to, false, __ATOMIC_ACQ_REL,
					   __ATOMIC_RELAXED);
}

bool mutex_trylock(struct mutex *mutex)
{
	return replace_owner(mutex, 0, (unsigned long)current);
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

/* Joins the waiters, unless the mutex has come free: then it takes it. */
static void join_waiters(struct mutex *mutex, struct mutex_waiter *waiter)
{
	while (!mutex_trylock(mutex)) {
		unsigned long owner = READ_ONCE(mutex->owner);

		if (owner && replace_owner(mutex, owner, owner | MUTEX_HAS_WAITERS)) {
			*find_link(mutex, NULL) = waiter;
			return;
		}
	}
}

static int mutex_lock_contended(struct mutex *mutex, unsigned int state)
{
	struct mutex_waiter waiter = { .task = current };
	int err = 0;

	KASSERT(preemptible() && !mutex_is_held(mutex));
	trace_contention_begin(mutex, CONTENTION_MUTEX);
	spin_lock(&mutex->wait_lock);
	join_waiters(mutex, &waiter);
	while (!mutex_is_held(mutex) && !err) {
		set_current_state(state);
		spin_unlock(&mutex->wait_lock);
		err = sched_sleep(NO_DEADLINE);
		spin_lock(&mutex->wait_lock);
	}
	if (mutex_is_held(mutex))
		err = 0;
	else
		*find_link(mutex, &waiter) = waiter.next;
	spin_unlock(&mutex->wait_lock);
	trace_contention_end(mutex, err);
	return err;
}

void mutex_lock(struct mutex *mutex)
{
	if (!mutex_trylock(mutex))
		mutex_lock_contended(mutex, TASK_UNINTERRUPTIBLE);
}

int mutex_lock_interruptible(struct mutex *mutex)
{
	return mutex_trylock(mutex) ? 0 : mutex_lock_contended(mutex, TASK_INTERRUPTIBLE);
}

int mutex_lock_killable(struct mutex *mutex)
{
	return mutex_trylock(mutex) ? 0 : mutex_lock_contended(mutex, TASK_KILLABLE);
}

void mutex_unlock(struct mutex *mutex)
{
	while (!replace_owner(mutex, (unsigned long)current, 0)) {
		struct mutex_waiter *next;

		KASSERT(mutex_is_held(mutex));
		spin_lock(&mutex->wait_lock);
		next = mutex->waiters;
		if (next) {
			mutex->waiters = next->next;
			WRITE_ONCE(mutex->owner, (unsigned long)next->task |
							 (next->next ? MUTEX_HAS_WAITERS : 0));
			sched_wake(next->task);
			spin_unlock(&mutex->wait_lock);
			return;
		}
		/* They all gave up. The release must come last: the next holder may free the mutex.
		 */
		WRITE_ONCE(mutex->owner, (unsigned long)current);
		spin_unlock(&mutex->wait_lock);
	}
}
