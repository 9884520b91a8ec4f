/* mremap: resizing and moving a mapping. */
#include "space.h"

#include <kernel/syscall.h>
#include <kernel/task_hooks.h>

#define MREMAP_MAYMOVE 0x1
#define MREMAP_FIXED 0x2
#define MREMAP_DONTUNMAP 0x4

struct remap {
	unsigned long from, to;
	size_t old_size, new_size;
	unsigned long flags;
};

/* Makes the tables that entries_move() will need. */
static int entries_prepare_move(struct mm_struct *mm, unsigned long from, unsigned long to,
				size_t size)
{
	unsigned long shift = to - from;
	struct pte_run run = { .end = from };

	while (paging_next_run(mm->root, &run, from + size))
		if (!paging_make(mm->root, run.start + shift) ||
		    !paging_make(mm->root, run.end - PAGE_SIZE + shift))
			return -ENOMEM;
	return 0;
}

/* The ranges do not overlap, and the new one is empty. */
static void entries_move(struct mm_struct *mm, unsigned long from, unsigned long to, size_t size)
{
	unsigned long shift = to - from;
	struct pte_run run = { .end = from };

	/* Preparing may have made tables within the old range, but those are empty there. */
	while (paging_next_run(mm->root, &run, from + size)) {
		unsigned long address = run.start + shift;

		for (pte_t *slot = run.first; slot < run.limit; slot++, address += PAGE_SIZE) {
			if (!*slot)
				continue;
			pte_set(paging_find(mm->root, address), *slot);
			pte_set(slot, 0);
		}
	}
	tlb_flush(mm, from, from + size);
}

/* An old size of 0 asks for a second mapping of shared memory. */
static long move_mapping(struct mm_struct *mm, const struct remap *remap)
{
	size_t moved = min(remap->old_size, remap->new_size);
	unsigned long old_end = remap->from + remap->old_size;
	struct vma model = *vma_find(mm, remap->from);
	long to = mmap_place(mm, remap->to, remap->new_size,
			     remap->flags & MREMAP_FIXED ? MAP_FIXED : 0);
	int err;

	if (to < 0)
		return to;
	model.index = vma_index(&model, remap->from);
	model.start = to;
	model.end = to + remap->new_size;

	/* vma_map() destroys what was at the target, so it is the last step that can fail. */
	err = vma_check_limits(mm, &model, remap->old_size);
	if (!err)
		err = vma_isolate(mm, remap->from, old_end);
	if (!err)
		err = entries_prepare_move(mm, remap->from, to, moved) ?: vma_map(mm, &model);
	if (!err)
		entries_move(mm, remap->from, to, moved);
	entries_prune(mm, model.start, model.end);
	if (err) {
		vma_merge(mm, remap->from, old_end);
		return err;
	}
	if (remap->old_size)
		vma_unmap(mm, remap->from, old_end);
	vma_merge(mm, model.start, model.end);
	return to;
}

static int grow_in_place(struct mm_struct *mm, struct vma *vma, size_t growth)
{
	struct vma grown = *vma;
	int err;

	grown.end += growth;
	err = vma_check_limits(mm, &grown, 0);
	if (err)
		return err;
	vma->end = grown.end;
	mm->total_vm += growth / PAGE_SIZE;
	vma_merge(mm, grown.end, grown.end);
	return 0;
}

static long remap_locked(struct mm_struct *mm, const struct remap *remap)
{
	unsigned long old_end = remap->from + remap->old_size;
	size_t growth = remap->new_size - min(remap->new_size, remap->old_size);
	struct vma *vma = vma_find(mm, remap->from);
	bool fixed = remap->flags & MREMAP_FIXED;

	if (!vma || vma->start > remap->from)
		return -EFAULT;
	if (!growth && !fixed) {
		if (remap->new_size < remap->old_size &&
		    vma_unmap(mm, remap->from + remap->new_size, old_end))
			return -ENOMEM;
		return (long)remap->from;
	}
	if (!remap->old_size && !vma->shared)
		return -EINVAL;
	if (remap->from + min(remap->old_size, remap->new_size) > vma->end ||
	    (growth && vma->object && vm_object_is_filled(vma->object)))
		return -EFAULT;
	if (!vma->object && (vma->prot & PROT_WRITE) && mmap_is_beyond_ram(growth))
		return -ENOMEM;
	if (!fixed && old_end == vma->end && mmap_has_room(mm, old_end, growth))
		return grow_in_place(mm, vma, growth) ?: (long)remap->from;
	return remap->flags & MREMAP_MAYMOVE ? move_mapping(mm, remap) : -ENOMEM;
}

SYSCALL_DEFINE5(mremap, unsigned long, addr, unsigned long, old_len, unsigned long, new_len,
		unsigned long, flags, unsigned long, new_addr)
{
	struct remap remap = { addr, 0, PAGE_ALIGN(old_len), PAGE_ALIGN(new_len), flags };
	struct mm_struct *mm = current->mm;
	long result;

	if (flags & MREMAP_DONTUNMAP)
		syscall_unsupported("mremap: MREMAP_DONTUNMAP");
	if ((flags & ~(MREMAP_MAYMOVE | MREMAP_FIXED)) || flags == MREMAP_FIXED ||
	    PAGE_OFFSET(addr) || !new_len || new_len > USER_END)
		return -EINVAL;
	if (!is_user_range(addr, old_len))
		return -EFAULT;
	if (flags & MREMAP_FIXED) {
		if (!is_user_range(new_addr, remap.new_size) ||
		    (new_addr < addr + remap.old_size && addr < new_addr + remap.new_size))
			return -EINVAL;
		remap.to = new_addr;
	}
	mm_lock(mm);
	result = remap_locked(mm, &remap);
	if (result >= 0 && remap.new_size > remap.old_size && vma_find(mm, result)->locked)
		vma_populate(mm, vma_find(mm, result));
	mm_unlock(mm);
	if (result >= 0)
		task_hooks_call(refilled, result, result + remap.new_size);
	return result;
}
