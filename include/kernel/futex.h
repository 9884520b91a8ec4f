/* What the files of futexes share. */
#ifndef KERNEL_FUTEX_H
#define KERNEL_FUTEX_H

#include <kernel/compiler.h>
#include <kernel/types.h>

/* Equal for every address, in any process, of the same word of memory. To compare only. */
struct futex_key {
	const void *space;
	unsigned long offset;
};

/* For the current task. Returns 0 or -EFAULT. Context: task; may sleep. */
int mm_futex_key(const void __user *address, bool private, struct futex_key *key);

/* Context: task, holding no lock. */
void futex_wake_one(u32 __user *word);

#endif
