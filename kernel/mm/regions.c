/* Listing an address space's regions. */
#include "space.h"

#include <kernel/file.h>

static const char *label_of(const struct mm_struct *mm, const struct vma *vma)
{
	if (vma->object)
		return "";
	if (vma->start <= mm->start_stack && mm->start_stack < vma->end)
		return "[stack]";
	return vma->start < mm->brk && vma->end > mm->start_brk ? "[heap]" : "";
}

bool mm_next_region(struct mm_struct *mm, unsigned long address, struct mm_region *region)
{
	const struct vma *vma;

	mm_lock(mm);
	vma = vma_find(mm, address);
	if (vma)
		*region = (struct mm_region){
			.start = vma->start,
			.end = vma->end,
			.prot = vma->prot,
			.shared = vma->shared,
			.offset = vma->object ? (loff_t)(vma->index * PAGE_SIZE) : 0,
			.file = vma->file ? file_get(vma->file) : NULL,
			.label = label_of(mm, vma),
		};
	mm_unlock(mm);
	return vma != NULL;
}
