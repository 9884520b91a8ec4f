/*
 * Locking memory. Nothing is ever swapped out, so what remains of the job is to map every page
 * now, so that no fault delays the program later, and to count it against RLIMIT_MEMLOCK.
 */
#include "space.h"

#include <kernel/syscall.h>
#include <kernel/task.h>

#define MCL_CURRENT 1
#define MCL_FUTURE 2

static bool may_lock(void)
{
	return current_rlimit(RLIMIT_MEMLOCK) || capable(CAP_IPC_LOCK);
}

/* No region crosses the range's ends. Context: mm->lock. */
static int set_locked(struct mm_struct *mm, unsigned long start, unsigned long end, bool locked)
{
	bool short_of_memory = false;

	for (struct vma *vma = vma_find(mm, start); vma && vma->start < end;
	     vma = vma_next(mm, vma)) {
		vma->locked = locked;
		if (locked && vma_populate(mm, vma) == -ENOMEM)
			short_of_memory = true;
	}
	vma_merge(mm, start, end);
	return short_of_memory ? -EAGAIN : 0;
}

/* Context: mm->lock. */
static bool is_within_limit(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	size_t total = end - start;
	const struct vma *vma;

	list_for_each_entry(vma, &mm->vmas, link) {
		if (vma->locked)
			total += vma->end - vma->start -
				 (clamp(vma->end, start, end) - clamp(vma->start, start, end));
	}
	return total <= current_rlimit(RLIMIT_MEMLOCK) || capable(CAP_IPC_LOCK);
}

static int lock_range(unsigned long address, size_t size, bool locked)
{
	unsigned long start = ALIGN_DOWN(address, PAGE_SIZE), end = PAGE_ALIGN(address + size);
	struct mm_struct *mm = current->mm;
	int err = -ENOMEM;

	if (address + size < address)
		return -EINVAL;
	if (!is_user_range(address, size))
		return -ENOMEM;
	if (start == end)
		return 0;
	mm_lock(mm);
	if (vma_range_is_mapped(mm, start, end) && (!locked || is_within_limit(mm, start, end)))
		err = vma_isolate(mm, start, end) ?: set_locked(mm, start, end, locked);
	mm_unlock(mm);
	return err;
}

SYSCALL_DEFINE2(mlock, unsigned long, start, size_t, len)
{
	return may_lock() ? lock_range(start, len, true) : -EPERM;
}

SYSCALL_DEFINE2(munlock, unsigned long, start, size_t, len)
{
	return lock_range(start, len, false);
}

SYSCALL_DEFINE1(mlockall, int, flags)
{
	struct mm_struct *mm = current->mm;
	int err = 0;

	if (!flags || flags & ~(MCL_CURRENT | MCL_FUTURE))
		return -EINVAL;
	if (!may_lock())
		return -EPERM;
	mm_lock(mm);
	if (flags & MCL_CURRENT) {
		if (mm->total_vm > current_rlimit(RLIMIT_MEMLOCK) / PAGE_SIZE &&
		    !capable(CAP_IPC_LOCK))
			err = -ENOMEM;
		else
			err = set_locked(mm, USER_START, USER_END, true);
	}
	if (!err)
		mm->locks_future = flags & MCL_FUTURE;
	mm_unlock(mm);
	return err;
}

SYSCALL_DEFINE0(munlockall)
{
	struct mm_struct *mm = current->mm;

	mm_lock(mm);
	mm->locks_future = false;
	set_locked(mm, USER_START, USER_END, false);
	mm_unlock(mm);
	return 0;
}
