/* Reaching into an address space from outside: its bytes and its sizes. */
#include "space.h"
#include <kernel/string.h>

void *mm_resolve(struct mm_struct *mm, unsigned long address, bool write)
{
	const struct vma *vma = vma_find(mm, address);
	int err = vma && vma->start <= address ? fault_in(mm, vma, address, write) : -EFAULT;

	if (err)
		return ERR_PTR(err);
	return (char *)page_address(pte_page(*paging_find(mm->root, address))) +
	       PAGE_OFFSET(address);
}

size_t mm_read(struct mm_struct *mm, unsigned long address, void *buf, size_t len)
{
	size_t done = 0;

	mm_lock(mm);
	while (done < len) {
		size_t step = min(len - done, PAGE_SIZE - PAGE_OFFSET(address + done));
		const char *from = mm_resolve(mm, address + done, false);

		if (IS_ERR(from))
			break;
		memcpy((char *)buf + done, from, step);
		done += step;
	}
	mm_unlock(mm);
	return done;
}

int mm_write(struct mm_struct *mm, unsigned long address, const void *buf, size_t len)
{
	int err = 0;

	mm_lock(mm);
	for (size_t done = 0, step; done < len; done += step) {
		char *to = mm_resolve(mm, address + done, true);

		if (IS_ERR(to)) {
			err = (int)PTR_ERR(to);
			break;
		}
		step = min(len - done, PAGE_SIZE - PAGE_OFFSET(address + done));
		memcpy(to, (const char *)buf + done, step);
	}
	mm_unlock(mm);
	return err;
}

void mm_get_usage(struct mm_struct *mm, struct mm_usage *usage)
{
	usage->layout = mm->layout;
	mm_lock(mm);
	usage->resident_pages = mm->resident;
	usage->mapped_pages = mm->total_vm;
	usage->peak_mapped_pages = max(mm->hiwater_vm, mm->total_vm);
	mm_unlock(mm);
}

struct file *mm_exe_file(const struct mm_struct *mm)
{
	return mm->exe_file;
}
