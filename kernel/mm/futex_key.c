/* Which word of memory a futex's address means. */
#include "space.h"
#include <kernel/futex.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>

int mm_futex_key(const void __user *address, bool private, struct futex_key *key)
{
	unsigned long at = (unsigned long)address;
	struct mm_struct *mm = current->mm;
	const struct vma *vma;
	int err = 0;

	if (!access_ok(address, sizeof(u32)))
		return -EFAULT;
	*key = (struct futex_key){ mm, at };
	if (private)
		return 0;

	mm_lock(mm);
	vma = vma_find(mm, at);
	if (!vma || vma->start > at)
		err = -EFAULT;
	else if (vma->shared)
		*key = (struct futex_key){ vma->object,
					   vma->index * PAGE_SIZE + (at - vma->start) };
	mm_unlock(mm);
	return err;
}
