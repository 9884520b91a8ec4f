/*
 * Holders have interrupts off, so only an NMI can come between one and its unlock. Such an NMI
 * never waits, whichever lock it wants. So there is no cycle of waiters, and anyone else waits only
 * for a CPU that is on its way out.
 */
#include "lock.h"
#include <kernel/compiler.h>
#include <kernel/time.h>

/* A holder needs microseconds, but a hypervisor may take its CPU away for many time slices. */
#define WAIT_MAX_NS NSEC_PER_SEC

static struct {
	bool inside __aligned(64); /* taking or holding a lock; an NMI leaves it as it found it */
} cpus[MAX_CPUS];

static __noinline bool wait_for(struct spinlock *spin)
{
	u64 deadline = clock_ns() + WAIT_MAX_NS;
	bool late;

	/* Try once more after the deadline, in case the hypervisor had paused this CPU. */
	do {
		cpu_relax();
		late = clock_ns() > deadline;
		if (!spin_is_locked(spin) && spin_acquire(spin))
			return true;
	} while (!late);
	return false;
}

static void leave(bool nested, unsigned long irq_flags)
{
	WRITE_ONCE(cpus[cpu_id()].inside, nested);
	irq_restore(irq_flags);
}

bool bpf_trylock(struct bpf_lock *lock)
{
	unsigned long irq_flags = irq_save();
	bool *inside = &cpus[cpu_id()].inside;
	bool nested = *inside;

	WRITE_ONCE(*inside, true);
	barrier();
	if (unlikely(!spin_acquire(&lock->spin)) && (nested || !wait_for(&lock->spin))) {
		leave(nested, irq_flags);
		return false;
	}
	lock->nested = nested;
	lock->irq_flags = irq_flags;
	return true;
}

void bpf_unlock(struct bpf_lock *lock)
{
	unsigned long irq_flags = lock->irq_flags;
	bool nested = lock->nested;

	spin_release(&lock->spin);
	barrier();
	leave(nested, irq_flags);
}
