/* The life of an address space, and the list of them all. */
#include "space.h"

#include <kernel/file.h>
#include <kernel/refs.h>

static DEFINE_KMEM_CACHE(mm_cache, "mm", struct mm_struct);

/*
 * Every address space, oldest first. A child is listed before fork fills it, so a walk that unmaps
 * a page from the parent after the child has inherited it reaches the child later.
 */
static DEFINE_MUTEX(spaces_lock);
static LIST_HEAD(spaces);

static unsigned int teardowns; /* atomic */

struct mm_struct *mm_create(void)
{
	struct mm_struct *mm = kmem_cache_alloc(&mm_cache, ALLOC_ZERO);

	if (!mm)
		return NULL;
	mm->root = paging_create_root();
	if (!mm->root) {
		kmem_cache_free(&mm_cache, mm);
		return NULL;
	}
	mm->refs = 1;
	INIT_LIST_HEAD(&mm->vmas);
	INIT_LIST_HEAD(&mm->dead_vmas);

	mutex_lock(&spaces_lock);
	list_add_tail(&mm->link, &spaces);
	mutex_unlock(&spaces_lock);
	return mm;
}

static int copy_mappings(struct mm_struct *child, struct mm_struct *parent)
{
	const struct vma *vma;
	int err = vma_copy_all(child, parent);

	list_for_each_entry(vma, &parent->vmas, link) {
		if (!err)
			err = entries_share(child, parent, vma);
	}
	tlb_flush(parent, 0, USER_END);
	return err;
}

struct mm_struct *mm_fork(struct mm_struct *parent)
{
	struct mm_struct *child = mm_create();
	int err;

	if (!child)
		return NULL;
	child->layout = parent->layout;
	child->exe_file = file_get(parent->exe_file);

	mm_lock(parent);
	mm_lock(child);
	child->brk = parent->brk;
	child->resident = parent->resident;
	err = copy_mappings(child, parent);
	mm_unlock(child);
	mm_unlock(parent);
	if (err) {
		mm_put(child);
		return NULL;
	}
	return child;
}

void mm_get(struct mm_struct *mm)
{
	refs_get(&mm->refs);
}

void mm_put(struct mm_struct *mm)
{
	if (!mm || !refs_put(&mm->refs))
		return;
	__atomic_add_fetch(&teardowns, 1, __ATOMIC_RELAXED);
	mutex_lock(&spaces_lock);
	list_del(&mm->link);
	mutex_unlock(&spaces_lock);
	paging_destroy_root(mm->root);
	__atomic_sub_fetch(&teardowns, 1, __ATOMIC_RELAXED);

	vma_free_all(mm);
	if (mm->exe_file)
		file_put(mm->exe_file);
	kmem_cache_free(&mm_cache, mm);
}

bool mm_teardowns_running(void)
{
	return __atomic_load_n(&teardowns, __ATOMIC_RELAXED);
}

int mm_for_each(int (*visit)(struct mm_struct *mm, const void *data), const void *data)
{
	struct mm_struct *mm;
	int err = 0;

	mutex_lock(&spaces_lock);
	list_for_each_entry(mm, &spaces, link) {
		mm_lock(mm);
		err = visit(mm, data) ?: err;
		mm_unlock(mm);
	}
	mutex_unlock(&spaces_lock);
	return err;
}

static int unmap_from(struct mm_struct *mm, const void *data)
{
	const struct vma *cut = data, *vma;

	list_for_each_entry(vma, &mm->vmas, link) {
		unsigned long kept = cut->index - min(cut->index, vma->index);

		if (vma->object == cut->object && vma_index(vma, vma->end) > cut->index)
			entries_drop(mm, vma->start + kept * PAGE_SIZE, vma->end);
	}
	return 0;
}

void mm_unmap_object(struct vm_object *object, unsigned long index)
{
	mm_for_each(unmap_from, &(struct vma){ .object = object, .index = index });
}
