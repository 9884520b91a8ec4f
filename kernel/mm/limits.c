/* RLIMIT_AS, RLIMIT_DATA and RLIMIT_MEMLOCK: how much of each kind of region a process may have. */
#include "space.h"

#include <kernel/task.h>

static bool counts_against(const struct vma *vma, int resource)
{
	if (resource == RLIMIT_DATA)
		return (vma->prot & PROT_WRITE) && !vma->shared && !vma->grows_down;
	return resource == RLIMIT_AS || (vma->locked && !capable(CAP_IPC_LOCK));
}

static size_t overlap(const struct vma *vma, unsigned long start, unsigned long end)
{
	return clamp(vma->end, start, end) - clamp(vma->start, start, end);
}

/* A process that is over a limit may still replace what it has. */
static bool exceeds(struct mm_struct *mm, const struct vma *model, size_t freed, int resource)
{
	unsigned long limit = current_rlimit(resource);
	size_t size = model->end - model->start, total = 0;
	const struct vma *vma;

	if (limit == RLIM_INFINITY || !counts_against(model, resource))
		return false;
	list_for_each_entry(vma, &mm->vmas, link) {
		if (counts_against(vma, resource)) {
			total += vma->end - vma->start;
			freed += overlap(vma, model->start, model->end);
		}
	}
	return size > freed && total + size - freed > limit;
}

int vma_check_limits(struct mm_struct *mm, const struct vma *model, size_t freed)
{
	if (exceeds(mm, model, freed, RLIMIT_MEMLOCK))
		return -EAGAIN;
	if (exceeds(mm, model, freed, RLIMIT_AS) || exceeds(mm, model, freed, RLIMIT_DATA))
		return -ENOMEM;
	return 0;
}
