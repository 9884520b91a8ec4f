/* The system calls that act on existing mappings: mprotect, madvise and msync. */
#include "space.h"

#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/task_hooks.h>

static int protect(struct mm_struct *mm, unsigned long start, unsigned long end, unsigned long prot)
{
	size_t exempt = 0; /* of the range, what is not data even when it is writable */
	struct vma *vma;
	int err;

	if (!vma_range_is_mapped(mm, start, end))
		return -ENOMEM;
	if (prot & PROT_GROWSDOWN) {
		vma = vma_find(mm, start);
		if (!vma->grows_down)
			return -EINVAL;
		start = vma->start;
		prot &= PROT_ALL;
	}
	for (vma = vma_find(mm, start); vma && vma->start < end; vma = vma_next(mm, vma)) {
		if (prot & ~vma->max_prot)
			return -EACCES;
		if (vma->shared || vma->grows_down)
			exempt += min(vma->end, end) - max(vma->start, start);
	}

	const struct vma model = { .start = start, .end = end, .prot = prot };

	err = vma_check_limits(mm, &model, exempt) ?: vma_isolate(mm, start, end);
	if (err)
		return err;
	for (vma = vma_find(mm, start); vma && vma->start < end; vma = vma_next(mm, vma)) {
		if (vma->prot == prot)
			continue;
		vma->prot = prot;
		entries_protect(mm, vma);
		if (vma->locked)
			vma_populate(mm, vma);
	}
	vma_merge(mm, start, end);
	return 0;
}

SYSCALL_DEFINE3(mprotect, unsigned long, start, size_t, len, unsigned long, prot)
{
	struct mm_struct *mm = current->mm;
	int err;

	if (PAGE_OFFSET(start) || (prot & ~(PROT_ALL | PROT_GROWSDOWN)))
		return -EINVAL;
	if (!len)
		return 0;
	if (!is_user_range(start, len))
		return -ENOMEM;
	mm_lock(mm);
	err = protect(mm, start, start + PAGE_ALIGN(len), prot);
	mm_unlock(mm);
	if (!err)
		task_hooks_call(mapped, start, start + len);
	return err;
}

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
