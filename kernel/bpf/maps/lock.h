/* A lock that probes may take, in NMIs too, since taking it can fail. All zeroes is unlocked. */
#ifndef KERNEL_BPF_MAPS_LOCK_H
#define KERNEL_BPF_MAPS_LOCK_H

#include <kernel/spinlock.h>

struct bpf_lock {
	struct spinlock spin;
	bool nested;		 /* the holder's: it interrupted the holder of another */
	unsigned long irq_flags; /* the holder's */
};

/* On success, interrupts are off until the unlock. The holder must fire no tracepoint. */
bool bpf_trylock(struct bpf_lock *lock);
void bpf_unlock(struct bpf_lock *lock);

#endif
