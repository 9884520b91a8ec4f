/* Counts of references, which need no lock. */
#ifndef KERNEL_REFS_H
#define KERNEL_REFS_H

#include <kernel/types.h>

static inline void refs_get(unsigned *refs)
{
	__atomic_add_fetch(refs, 1, __ATOMIC_RELAXED);
}

/* Returns whether that was the last reference. */
static inline bool refs_put(unsigned *refs)
{
	return __atomic_sub_fetch(refs, 1, __ATOMIC_ACQ_REL) == 0;
}

#endif
