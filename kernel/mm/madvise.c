/* madvise and msync. */
#include "space.h"

#include <kernel/syscall.h>
#include <kernel/task_hooks.h>

/* Returns -ENOMEM if the range has a hole, having still done the rest. */
static int advise(unsigned long start, size_t len, bool discard)
{
	struct mm_struct *mm = current->mm;
	unsigned long end = start + PAGE_ALIGN(len);
	bool mapped;

	if (!len)
		return 0;
	if (!is_user_range(start, len))
		return -ENOMEM;
	mm_lock(mm);
	mapped = vma_range_is_mapped(mm, start, end);
	if (discard)
		entries_drop(mm, start, end);
	mm_unlock(mm);
	if (discard)
		task_hooks_call(refilled, start, end);
	return mapped ? 0 : -ENOMEM;
}

SYSCALL_DEFINE3(madvise, unsigned long, start, size_t, len_in, int, behavior)
{
	if (PAGE_OFFSET(start))
		return -EINVAL;
	switch (behavior) {
	case MADV_DONTNEED:
	case MADV_FREE:
		return advise(start, len_in, true);
	/* With no disk, huge user pages or core dumps, these hints have nothing to change. */
	case MADV_NORMAL:
	case MADV_RANDOM:
	case MADV_SEQUENTIAL:
	case MADV_WILLNEED:
	case MADV_HUGEPAGE:
	case MADV_NOHUGEPAGE:
	case MADV_DONTDUMP:
	case MADV_DODUMP:
		return advise(start, len_in, false);
	default:
		syscall_unsupported(
			"madvise: advice other than hints, MADV_DONTNEED and MADV_FREE");
		return -EINVAL;
	}
}

/* A shared mapping shows the file's own pages, so there is never anything to write back. */
SYSCALL_DEFINE3(msync, unsigned long, start, size_t, len, int, flags)
{
	if (PAGE_OFFSET(start) || (flags & ~(MS_ASYNC | MS_INVALIDATE | MS_SYNC)) ||
	    ((flags & MS_ASYNC) && (flags & MS_SYNC)))
		return -EINVAL;
	return advise(start, len, false);
}
