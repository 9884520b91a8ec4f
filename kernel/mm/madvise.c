/* madvise and msync. */
#include "space.h"

#include <kernel/syscall.h>
#include <kernel/task_hooks.h>

#define MS_ASYNC 0x1
#define MS_INVALIDATE 0x2
#define MS_SYNC 0x4

#define MADV_NORMAL 0
#define MADV_RANDOM 1
#define MADV_SEQUENTIAL 2
#define MADV_WILLNEED 3
#define MADV_DONTNEED 4
#define MADV_FREE 8
#define MADV_HUGEPAGE 14
#define MADV_NOHUGEPAGE 15
#define MADV_DONTDUMP 16
#define MADV_DODUMP 17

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
