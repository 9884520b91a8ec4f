/* The system calls that make and remove mappings: mmap, munmap, mremap and brk. */
#include "alloc.h"
#include "space.h"

#include <kernel/file.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/task_hooks.h>

#define MAP_32BIT_TOP (2 * GiB)

/* Nothing is swapped, and a file may be written while it runs, so some flags ask for nothing. */
#define MAP_KNOWN_FLAGS                                                                          \
	(MAP_TYPE | MAP_FIXED | MAP_ANONYMOUS | MAP_32BIT | MAP_GROWSDOWN | MAP_DENYWRITE |      \
	 MAP_EXECUTABLE | MAP_LOCKED | MAP_NORESERVE | MAP_POPULATE | MAP_NONBLOCK | MAP_STACK | \
	 MAP_FIXED_NOREPLACE)

/* Memory is promised freely, but for one request that all of RAM could not meet. */
static bool is_beyond_ram(size_t size)
{
	return size / PAGE_SIZE > page_total_count();
}

/* Whether a range is free, and not just below a stack. */
static bool has_room(struct mm *mm, unsigned long start, size_t size)
{
	const struct vma *above;

	if (start < USER_START || !is_user_range(start, size))
		return false;
	above = vma_find(mm, start);
	return !above || start + size + (above->grows_down ? STACK_GAP : 0) <= above->start;
}

/* Returns the address for a new mapping, or a negative errno. */
static long place(struct mm *mm, unsigned long hint, size_t size, unsigned long flags)
{
	unsigned long found;

	if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
		if (PAGE_OFFSET(hint))
			return -EINVAL;
		if (!is_user_range(hint, size))
			return -ENOMEM;
		if (hint < USER_START)
			return -EPERM;
		if ((flags & MAP_FIXED_NOREPLACE) && !vma_range_is_free(mm, hint, hint + size))
			return -EEXIST;
		return (long)hint;
	}
	hint = ALIGN_DOWN(hint, PAGE_SIZE);
	if (has_room(mm, hint, size))
		return (long)hint;
	found = vma_find_gap(mm, size, flags & MAP_32BIT ? MAP_32BIT_TOP : MMAP_TOP);
	return found ? (long)found : -ENOMEM;
}

/* Stops at the first page that cannot be had; the program meets that when it touches it. */
static void populate(struct mm *mm, const struct vma *vma)
{
	bool write = (vma->prot & PROT_WRITE) && !vma->shared;

	for (unsigned long address = vma->start; address < vma->end; address += PAGE_SIZE)
		if (fault_in(mm, vma, address, write) || fatal_signal_pending())
			return;
}

/* Maps @model, which has everything but its addresses. */
static long map(struct vma *model, unsigned long hint, size_t size, unsigned long flags)
{
	struct mm *mm = current->mm;
	long result;

	if (!model->file && !(flags & MAP_NORESERVE) && is_beyond_ram(size) &&
	    (model->shared || (model->prot & PROT_WRITE)))
		return -ENOMEM;
	mm_lock(mm);
	result = place(mm, hint, size, flags);
	if (result >= 0) {
		model->start = result;
		model->end = result + size;
		result = vma_check_limits(mm, model, 0) ?: vma_map(mm, model);
	}
	if (result >= 0) {
		if (flags & MAP_FIXED)
			entries_prune(mm, model->start, model->end);
		if ((flags & (MAP_POPULATE | MAP_LOCKED)) && model->prot != PROT_NONE)
			populate(mm, model);
		vma_merge(mm, model->start, model->end);
	}
	mm_unlock(mm);
	if (result < 0)
		return result;
	task_hooks_call(mapped, model->start, model->end);
	return (long)model->start;
}

static long map_anonymous(struct vma *model, unsigned long hint, size_t size, unsigned long flags)
{
	long result;

	if (!model->shared) {
		model->grows_down = flags & MAP_GROWSDOWN;
		return map(model, hint, size, flags);
	}
	if (flags & MAP_GROWSDOWN)
		return -EINVAL;
	model->object = vm_object_create_anonymous((loff_t)size);
	if (!model->object)
		return -ENOMEM;
	result = map(model, hint, size, flags);
	vm_object_put(model->object);
	return result;
}

/* Completes @model for a file. It is left anonymous if that is what the file stands for. */
static int describe_file(struct vma *model, struct file *file, unsigned long offset, size_t size)
{
	struct map_request request;
	struct vm_object *object;

	if (offset > LONG_MAX - size)
		return -EOVERFLOW;
	if (model->shared && !file->writable)
		model->max_prot &= ~PROT_WRITE;
	if (!file->readable || (model->prot & ~model->max_prot))
		return -EACCES;
	if (!file_may_map_exec(file))
		model->max_prot &= ~PROT_EXEC;
	if (model->prot & ~model->max_prot)
		return -EPERM;
	request = (struct map_request){ (s64)offset, size, model->shared, model->prot,
					model->max_prot };
	object = file->ops->mmap ? file->ops->mmap(file, &request) : ERR_PTR(-ENODEV);
	if (IS_ERR(object))
		return (int)PTR_ERR(object);
	model->max_prot = request.max_prot;
	if (object) {
		model->object = object;
		model->index = offset / PAGE_SIZE;
		model->file = file;
	}
	return 0;
}

static int check_map_flags(unsigned long flags)
{
	unsigned long type = flags & MAP_TYPE;

	if (type != MAP_SHARED && type != MAP_PRIVATE && type != MAP_SHARED_VALIDATE)
		return -EINVAL;
	if (flags & MAP_HUGETLB) {
		syscall_unsupported("mmap: MAP_HUGETLB");
		return -EINVAL;
	}
	/* Linux ignores flags that it does not know, unless it is asked to check them. */
	return type == MAP_SHARED_VALIDATE && (flags & ~MAP_KNOWN_FLAGS) ? -EOPNOTSUPP : 0;
}

SYSCALL_DEFINE6(mmap, unsigned long, addr, unsigned long, len, unsigned long, prot, unsigned long,
		flags, unsigned long, fd, unsigned long, off)
{
	struct vma model = {
		.prot = prot & PROT_ALL,
		.max_prot = PROT_ALL,
		.shared = (flags & MAP_TYPE) != MAP_PRIVATE,
		.locked = flags & MAP_LOCKED,
	};
	struct file *file;
	long result = !len || PAGE_OFFSET(off) ? -EINVAL : check_map_flags(flags);

	if (result)
		return result;
	if (len > USER_END)
		return -ENOMEM;
	len = PAGE_ALIGN(len);
	if (flags & MAP_ANONYMOUS)
		return map_anonymous(&model, addr, len, flags);

	file = fd_get((int)fd);
	if (!file)
		return -EBADF;
	result = flags & MAP_GROWSDOWN ? -EINVAL : describe_file(&model, file, off, len);
	if (!result)
		result = model.file ? map(&model, addr, len, flags)
				    : map_anonymous(&model, addr, len, flags);
	if (result < 0 && model.file && file->ops->mmap_failed)
		file->ops->mmap_failed(file);
	file_put(file);
	return result;
}

SYSCALL_DEFINE2(munmap, unsigned long, addr, size_t, len)
{
	struct mm *mm = current->mm;
	int err;

	if (PAGE_OFFSET(addr) || !len || !is_user_range(addr, len))
		return -EINVAL;
	mm_lock(mm);
	err = vma_unmap(mm, addr, addr + PAGE_ALIGN(len));
	mm_unlock(mm);
	return err;
}

struct remap {
	unsigned long from, to;
	size_t old_size, new_size;
	unsigned long flags;
};

/* An old size of 0 asks for a second mapping of shared memory. */
static long move_mapping(struct mm *mm, const struct remap *remap)
{
	size_t moved = min(remap->old_size, remap->new_size);
	unsigned long old_end = remap->from + remap->old_size;
	struct vma model = *vma_find(mm, remap->from);
	long to =
		place(mm, remap->to, remap->new_size, remap->flags & MREMAP_FIXED ? MAP_FIXED : 0);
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

static int grow_in_place(struct mm *mm, struct vma *vma, size_t growth)
{
	struct vma grown = *vma;
	int err;

	grown.end += growth;
	err = vma_check_limits(mm, &grown, 0);
	if (err)
		return err;
	vma->end = grown.end;
	mm->size += growth;
	vma_merge(mm, grown.end, grown.end);
	return 0;
}

static long remap_locked(struct mm *mm, const struct remap *remap)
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
	if (!vma->object && (vma->prot & PROT_WRITE) && is_beyond_ram(growth))
		return -ENOMEM;
	if (!fixed && old_end == vma->end && has_room(mm, old_end, growth))
		return grow_in_place(mm, vma, growth) ?: (long)remap->from;
	return remap->flags & MREMAP_MAYMOVE ? move_mapping(mm, remap) : -ENOMEM;
}

SYSCALL_DEFINE5(mremap, unsigned long, addr, unsigned long, old_len, unsigned long, new_len,
		unsigned long, flags, unsigned long, new_addr)
{
	struct remap remap = { addr, 0, PAGE_ALIGN(old_len), PAGE_ALIGN(new_len), flags };
	struct mm *mm = current->mm;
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
	mm_unlock(mm);
	return result;
}

static bool move_break(struct mm *mm, unsigned long brk)
{
	struct vma heap = {
		.start = PAGE_ALIGN(mm->brk),
		.end = PAGE_ALIGN(brk),
		.prot = PROT_READ | PROT_WRITE,
		.max_prot = PROT_ALL,
	};
	size_t growth = heap.end - heap.start;

	if (brk < mm->layout.brk_start || brk > USER_END)
		return false;
	if (heap.end <= heap.start)
		return heap.end == heap.start || vma_unmap(mm, heap.end, heap.start) == 0;
	if (is_beyond_ram(growth) || !has_room(mm, heap.start, growth + PAGE_SIZE) ||
	    vma_check_limits(mm, &heap, 0) || vma_map(mm, &heap))
		return false;
	vma_merge(mm, heap.start, heap.end);
	return true;
}

/* Reports a refusal by returning the old break. */
SYSCALL_DEFINE1(brk, unsigned long, brk)
{
	struct mm *mm = current->mm;

	mm_lock(mm);
	if (move_break(mm, brk))
		mm->brk = brk;
	brk = mm->brk;
	mm_unlock(mm);
	return (long)brk;
}
