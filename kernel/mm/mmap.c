/* The system calls that make and remove mappings: mmap, munmap and brk. */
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

/* Memory is overcommitted: only a single request that is larger than all of RAM is refused. */
bool mmap_is_beyond_ram(size_t size)
{
	return size / PAGE_SIZE > page_total_count();
}

/* Whether a range is free, and not just below a stack. */
bool mmap_has_room(struct mm_struct *mm, unsigned long start, size_t size)
{
	const struct vma *above;

	if (start < USER_START || !is_user_range(start, size))
		return false;
	above = vma_find(mm, start);
	return !above || start + size + (above->grows_down ? STACK_GAP : 0) <= above->start;
}

/* Returns the address for a new mapping, or a negative errno. */
long mmap_place(struct mm_struct *mm, unsigned long hint, size_t size, unsigned long flags)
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
	if (mmap_has_room(mm, hint, size))
		return (long)hint;
	found = vma_find_gap(mm, size, flags & MAP_32BIT ? MAP_32BIT_TOP : MMAP_TOP);
	return found ? (long)found : -ENOMEM;
}

/* Maps @model, which has everything but its addresses. */
static long map(struct vma *model, unsigned long hint, size_t size, unsigned long flags)
{
	struct mm_struct *mm = current->mm;
	long result;

	if (!model->file && !(flags & MAP_NORESERVE) && mmap_is_beyond_ram(size) &&
	    (model->shared || (model->prot & PROT_WRITE)))
		return -ENOMEM;
	mm_lock(mm);
	result = mmap_place(mm, hint, size, flags);
	if (result >= 0) {
		model->locked |= mm->locks_future;
		model->start = result;
		model->end = result + size;
		result = vma_check_limits(mm, model, 0) ?: vma_map(mm, model);
	}
	if (result >= 0) {
		if (flags & MAP_FIXED)
			entries_prune(mm, model->start, model->end);
		if ((flags & MAP_POPULATE) || model->locked)
			vma_populate(mm, model); /* the program meets any error at the page */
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
	if (model->shared && !file_writable(file))
		model->max_prot &= ~PROT_WRITE;
	if (!file_readable(file) || (model->prot & ~model->max_prot))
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
	struct mm_struct *mm = current->mm;
	int err;

	if (PAGE_OFFSET(addr) || !len || !is_user_range(addr, len))
		return -EINVAL;
	mm_lock(mm);
	err = vma_unmap(mm, addr, addr + PAGE_ALIGN(len));
	mm_unlock(mm);
	return err;
}

static bool move_break(struct mm_struct *mm, unsigned long brk)
{
	struct vma heap = {
		.start = PAGE_ALIGN(mm->brk),
		.end = PAGE_ALIGN(brk),
		.prot = PROT_READ | PROT_WRITE,
		.max_prot = PROT_ALL,
		.locked = mm->locks_future,
	};
	size_t growth = heap.end - heap.start;

	if (brk < mm->start_brk || brk > USER_END)
		return false;
	if (heap.end <= heap.start)
		return heap.end == heap.start || vma_unmap(mm, heap.end, heap.start) == 0;
	if (mmap_is_beyond_ram(growth) || !mmap_has_room(mm, heap.start, growth + PAGE_SIZE) ||
	    vma_check_limits(mm, &heap, 0) || vma_map(mm, &heap))
		return false;
	if (heap.locked)
		vma_populate(mm, &heap);
	vma_merge(mm, heap.start, heap.end);
	return true;
}

/* Reports a refusal by returning the old break. */
SYSCALL_DEFINE1(brk, unsigned long, brk)
{
	struct mm_struct *mm = current->mm;

	mm_lock(mm);
	if (move_break(mm, brk))
		mm->brk = brk;
	brk = mm->brk;
	mm_unlock(mm);
	return (long)brk;
}
