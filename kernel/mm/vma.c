/* The list of an address space's regions: finding, splitting, joining, adding and removing. */
#include "space.h"

#include <kernel/file.h>

/* Linux's default, which keeps one program from filling the kernel's heap with regions. */
#define VMA_COUNT_MAX 65530

static DEFINE_KMEM_CACHE(vma_cache, "vma", struct vma);

/* Dead regions whose files the OOM killer must not close. */
static LIST_HEAD(leftovers); /* leftovers_lock */
static struct spinlock leftovers_lock;

static struct vma *vma_of(struct mm_struct *mm, struct list_head *link)
{
	return link == &mm->vmas ? NULL : list_entry(link, struct vma, link);
}

struct vma *vma_next(struct mm_struct *mm, const struct vma *vma)
{
	return vma_of(mm, vma->link.next);
}

struct vma *vma_previous(struct mm_struct *mm, const struct vma *vma)
{
	return vma_of(mm, vma->link.prev);
}

/* Searches outwards from the last answer, which is seldom more than a step from the next. */
struct vma *vma_find(struct mm_struct *mm, unsigned long address)
{
	struct vma *vma = mm->last_found ? mm->last_found : vma_of(mm, mm->vmas.next);

	while (vma && vma->start > address) {
		struct vma *previous = vma_previous(mm, vma);

		if (!previous || previous->end <= address)
			break;
		vma = previous;
	}
	while (vma && vma->end <= address)
		vma = vma_next(mm, vma);
	if (vma)
		mm->last_found = vma;
	return vma;
}

bool vma_range_is_free(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	const struct vma *vma = vma_find(mm, start);

	return !vma || vma->start >= end;
}

bool vma_range_is_mapped(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	for (struct vma *vma = vma_find(mm, start); start < end; vma = vma_next(mm, vma)) {
		if (!vma || vma->start > start)
			return false;
		start = vma->end;
	}
	return true;
}

unsigned long vma_find_gap(struct mm_struct *mm, size_t size, unsigned long top)
{
	for (struct vma *vma = vma_of(mm, mm->vmas.prev); vma; vma = vma_previous(mm, vma)) {
		if (vma->end + size <= top)
			break;
		top = min(top, vma->start - (vma->grows_down ? min(vma->start, STACK_GAP) : 0));
	}
	return top >= USER_START + size ? top - size : 0;
}

static bool may_write_object(const struct vma *vma)
{
	return vma->shared && (vma->max_prot & PROT_WRITE);
}

/* Returns a copy with references of its own, counted in @mm but on no list yet, or NULL. */
static struct vma *vma_clone(struct mm_struct *mm, const struct vma *model)
{
	struct vma *vma = mm->vma_count < VMA_COUNT_MAX ? kmem_cache_alloc(&vma_cache, 0) : NULL;

	if (!vma)
		return NULL;
	*vma = *model;
	INIT_LIST_HEAD(&vma->link);
	if (vma->object && !vm_object_add_mapping(vma->object, may_write_object(vma))) {
		kmem_cache_free(&vma_cache, vma);
		return NULL;
	}
	if (vma->file)
		file_get(vma->file);
	mm->vma_count++;
	return vma;
}

static void vma_remove(struct mm_struct *mm, struct vma *vma)
{
	if (mm->last_found == vma)
		mm->last_found = vma_next(mm, vma);
	list_move_tail(&vma->link, &mm->dead_vmas);
	mm->vma_count--;
}

static void leave_for_exit(struct vma *vma)
{
	spin_lock(&leftovers_lock);
	list_add_tail(&vma->link, &leftovers);
	spin_unlock(&leftovers_lock);
}

static void free_list(struct list_head *vmas)
{
	struct vma *vma, *next;

	list_for_each_entry_safe(vma, next, vmas, link) {
		if (vma->object)
			vm_object_remove_mapping(vma->object, may_write_object(vma));
		vma->object = NULL;
		if (vma->file && vma->file->ops->release && oom_is_killing()) {
			leave_for_exit(vma);
			continue;
		}
		if (vma->file)
			file_put(vma->file);
		kmem_cache_free(&vma_cache, vma);
	}
}

void mm_close_leftovers(void)
{
	LIST_HEAD(dead);

	spin_lock(&leftovers_lock);
	while (!list_empty(&leftovers))
		list_move_tail(leftovers.next, &dead);
	spin_unlock(&leftovers_lock);
	free_list(&dead);
}

void mm_unlock(struct mm_struct *mm)
{
	LIST_HEAD(dead);

	while (!list_empty(&mm->dead_vmas))
		list_move_tail(mm->dead_vmas.next, &dead);
	mutex_unlock(&mm->lock);
	free_list(&dead);
}

void vma_free_all(struct mm_struct *mm)
{
	free_list(&mm->vmas);
}

static int split_at(struct mm_struct *mm, unsigned long address)
{
	struct vma *lower = vma_find(mm, address);
	struct vma *upper;

	if (!lower || lower->start >= address)
		return 0;
	upper = vma_clone(mm, lower);
	if (!upper)
		return -ENOMEM;
	upper->index = vma_index(lower, address);
	upper->start = address;
	lower->end = address;
	list_add(&upper->link, &lower->link);
	return 0;
}

int vma_isolate(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	if (!split_at(mm, start) && !split_at(mm, end))
		return 0;
	vma_merge(mm, start, start);
	return -ENOMEM;
}

static bool continues(const struct vma *lower, const struct vma *upper)
{
	return lower->end == upper->start && lower->prot == upper->prot &&
	       lower->max_prot == upper->max_prot && lower->shared == upper->shared &&
	       lower->grows_down == upper->grows_down && lower->file == upper->file &&
	       lower->locked == upper->locked && lower->object == upper->object &&
	       (!lower->object || vma_index(lower, lower->end) == upper->index);
}

void vma_merge(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	struct vma *vma = vma_find(mm, start - 1);

	while (vma && vma->end <= end) {
		struct vma *next = vma_next(mm, vma);

		if (next && continues(vma, next)) {
			vma->end = next->end;
			vma_remove(mm, next);
		} else {
			vma = next;
		}
	}
}

static int remove_range(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	struct vma *vma;
	int err;

	if (vma_range_is_free(mm, start, end))
		return 0;
	err = vma_isolate(mm, start, end);
	if (err)
		return err;
	mm->hiwater_vm = max(mm->hiwater_vm, mm->total_vm);
	while ((vma = vma_find(mm, start)) && vma->start < end) {
		mm->total_vm -= (vma->end - vma->start) / PAGE_SIZE;
		vma_remove(mm, vma);
	}
	entries_clear(mm, start, end);
	return 0;
}

int vma_unmap(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	int err = remove_range(mm, start, end);

	if (!err)
		entries_prune(mm, start, end);
	return err;
}

int vma_map(struct mm_struct *mm, const struct vma *model)
{
	struct vma *vma = vma_clone(mm, model);
	struct vma *above;
	int err;

	if (!vma)
		return -ENOMEM;
	err = remove_range(mm, vma->start, vma->end);
	if (err) {
		vma_remove(mm, vma);
		return err;
	}
	above = vma_find(mm, vma->start);
	list_add_tail(&vma->link, above ? &above->link : &mm->vmas);
	mm->total_vm += (vma->end - vma->start) / PAGE_SIZE;
	return 0;
}

int vma_copy_all(struct mm_struct *child, struct mm_struct *parent)
{
	const struct vma *vma;

	list_for_each_entry(vma, &parent->vmas, link) {
		struct vma *copy = vma_clone(child, vma);

		if (!copy)
			return -ENOMEM;
		copy->locked = false;
		list_add_tail(&copy->link, &child->vmas);
	}
	child->total_vm = parent->total_vm;
	return 0;
}
