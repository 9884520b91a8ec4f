/* Page faults: demand paging, copy-on-write and growing stacks. */
#include "space.h"

#include <arch/extable.h>
#include <kernel/printk.h>
#include <kernel/string.h>
#include <kernel/task.h>
#include <kernel/task_hooks.h>
#include <trace/events/exceptions.h>

/* A read of a file also maps the resident pages in the aligned window around it. */
#define FAULT_AROUND_SIZE (256 * KiB)

/* Stands in for anonymous memory that has only been read. Its first reference is never dropped. */
struct page *zero_page;

void fault_init(void)
{
	zero_page = page_alloc(0, ALLOC_ZERO);
	KASSERT(zero_page);
}

void fault_in_resident(struct mm_struct *mm, const struct vma *vma, unsigned long start,
		       unsigned long end)
{
	struct pte_run run = { .end = start };

	for (unsigned long at = start; at < end; at = paging_table_end(at, end))
		if (!paging_make(mm->root, at))
			break;
	while (paging_next_run(mm->root, &run, end))
		mm->resident += vm_object_map_resident(vma->object, vma_index(vma, run.start), &run,
						       vma_pte_flags(vma, false));
}

static int map_anonymous(struct mm_struct *mm, const struct vma *vma, pte_t *slot, bool write)
{
	struct page *page = write ? page_alloc(0, ALLOC_USER | ALLOC_ZERO) : zero_page;

	if (!page)
		return -ENOMEM;
	if (write)
		mm->resident++;
	else
		page_get(page);
	pte_set(slot, page_to_phys(page) | vma_pte_flags(vma, write));
	return 0;
}

static struct page *copy_page(const struct page *original)
{
	struct page *copy = page_alloc(0, ALLOC_USER);

	if (copy)
		memcpy(page_address(copy), page_address(original), PAGE_SIZE);
	return copy;
}

static int map_object(struct mm_struct *mm, const struct vma *vma, unsigned long address,
		      pte_t *slot, bool write)
{
	unsigned long index = vma_index(vma, address);
	unsigned long window = ALIGN_DOWN(address, FAULT_AROUND_SIZE);
	struct page *page;

	if (index >= DIV_ROUND_UP((unsigned long)vm_object_size(vma->object), PAGE_SIZE))
		return -ENXIO;
	page = vm_object_get_page(vma->object, index);
	if (!page)
		return vma->file ? -ENXIO : -ENOMEM; /* a full filesystem is no reason to kill */
	if (write && !vma->shared) {
		struct page *original = page;

		page = copy_page(original);
		page_put(original);
		if (!page)
			return -ENOMEM;
	}
	pte_set(slot, page_to_phys(page) | vma_pte_flags(vma, write));
	mm->resident++;
	if (!write)
		fault_in_resident(mm, vma, max(window, vma->start),
				  min(window + FAULT_AROUND_SIZE, vma->end));
	return 0;
}

static int copy_on_write(struct mm_struct *mm, const struct vma *vma, unsigned long address,
			 pte_t *slot)
{
	struct page *original = pte_page(*slot);
	struct page *copy;

	/* Only a fork of this address space could add a reference, and that needs its lock. */
	if (__atomic_load_n(&original->refs, __ATOMIC_ACQUIRE) == 1) {
		pte_set(slot, page_to_phys(original) | vma_pte_flags(vma, true));
		return 0;
	}
	copy = copy_page(original);
	if (!copy)
		return -ENOMEM;

	/* No thread may write to the copy while another can still read the original. */
	pte_set(slot, 0);
	tlb_flush(mm, address, address + PAGE_SIZE);
	pte_set(slot, page_to_phys(copy) | vma_pte_flags(vma, true));
	mm->resident += original == zero_page;
	page_put(original);
	return 0;
}

int fault_in(struct mm_struct *mm, const struct vma *vma, unsigned long address, bool write)
{
	pte_t *slot = paging_make(mm->root, address);

	address = ALIGN_DOWN(address, PAGE_SIZE);
	if (!slot)
		return -ENOMEM;
	if (!*slot && vma->object)
		return map_object(mm, vma, address, slot, write);
	if (!*slot)
		return map_anonymous(mm, vma, slot, write);
	if (write && !vma->shared && !(*slot & PTE_WRITE))
		return copy_on_write(mm, vma, address, slot);
	return 0; /* another thread got here first */
}

int vma_populate(struct mm_struct *mm, const struct vma *vma)
{
	bool write = (vma->prot & PROT_WRITE) && !vma->shared;
	int err = 0;

	for (unsigned long at = vma->start; vma->prot && at < vma->end && !err; at += PAGE_SIZE)
		err = fatal_signal_pending() ? -EINTR : fault_in(mm, vma, at, write);
	return err;
}

static bool grow_stack(struct mm_struct *mm, struct vma *stack, unsigned long address)
{
	const struct vma *below = vma_previous(mm, stack);
	unsigned long start = ALIGN_DOWN(address, PAGE_SIZE);
	const struct vma growth = { .start = start, .end = stack->start, .grows_down = true };

	if (!stack->grows_down || stack->end - start > current_rlimit(RLIMIT_STACK) ||
	    vma_check_limits(mm, &growth, 0) ||
	    start < (below ? below->end + STACK_GAP : USER_START))
		return false;
	mm->total_vm += (stack->start - start) / PAGE_SIZE;
	stack->start = start;
	return true;
}

static bool permits(const struct vma *vma, unsigned long error_code)
{
	if (error_code & PAGE_FAULT_WRITE)
		return vma->prot & PROT_WRITE;
	if ((error_code & PAGE_FAULT_FETCH) && cpu_features.nx)
		return vma->prot & PROT_EXEC;
	return vma->prot != PROT_NONE;
}

/* Besides fault_in()'s results, -EFAULT if nothing is mapped and -EACCES if it is protected. */
static int try_fault(struct mm_struct *mm, unsigned long address, unsigned long error_code)
{
	struct vma *vma;
	int err;

	mm_lock(mm);
	vma = vma_find(mm, address);
	if (!vma || (address < vma->start && !grow_stack(mm, vma, address)))
		err = -EFAULT;
	else if (!permits(vma, error_code))
		err = -EACCES;
	else
		err = fault_in(mm, vma, address, error_code & PAGE_FAULT_WRITE);
	mm_unlock(mm);
	return err;
}

static int handle_fault(const struct pt_regs *regs, unsigned long address, unsigned long error_code)
{
	int err;

	if (address >= USER_END || !current->mm)
		return -EFAULT;
	while ((err = try_fault(current->mm, address, error_code)) == -ENOMEM &&
	       !fatal_signal_pending())
		oom_kill();
	if (err)
		return err;
	current->min_flt++;
	if (tasks_are_watched())
		task_hooks_call(page_fault, regs, address);
	return 0;
}

static void user_fault(const struct pt_regs *regs, unsigned long address, unsigned long error_code)
{
	int err = handle_fault(regs, address, error_code);

	if (!err || fatal_signal_pending())
		return;
	if (err == -ENXIO)
		signal_force(SIGBUS, BUS_ADRERR, address);
	else
		signal_force(SIGSEGV, err == -EACCES ? SEGV_ACCERR : SEGV_MAPERR, address);
}

bool mm_page_fault(struct pt_regs *regs, unsigned long address, unsigned long error_code)
{
	bool resolved;

	if (user_mode(regs)) {
		trace_page_fault_user(address, regs, error_code);
		irq_enable();
		user_fault(regs, address, error_code);
		irq_disable();
		return true;
	}

	trace_page_fault_kernel(address, regs, error_code);
	if (address >= USER_END + PAGE_SIZE || !extable_covers(regs->ip))
		return false;
	if (!(regs->flags & RFLAGS_IF) || preempt_count() || in_interrupt())
		return extable_fixup(regs); /* the copy's caller cannot sleep */
	irq_enable();
	resolved = handle_fault(regs, address, error_code) == 0;
	irq_disable();
	return resolved || extable_fixup(regs);
}
