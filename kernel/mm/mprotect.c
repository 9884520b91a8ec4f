/* mprotect: changing what a program may do with a mapping. */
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
