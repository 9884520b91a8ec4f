/*
 * Switching address spaces, and keeping every CPU's TLB true to the page tables.
 *
 * A CPU joins mm->cpus before it loads the tables, and leaves after it has loaded others. Whoever
 * changes an entry reads the set afterwards, with a full barrier on both sides: so a CPU either
 * gets the interrupt, or loads tables that already have the change.
 */
#include "space.h"

#include <kernel/task.h>

/* Past this many pages, dropping everything costs less than dropping each. */
#define FLUSH_EACH_MAX 16

struct flush_request {
	unsigned long start, end;
};

static struct mm_struct *active_mm[MAX_CPUS]; /* each CPU's own, with interrupts off */

void mm_activate(struct mm_struct *mm)
{
	unsigned int cpu = cpu_id();
	struct mm_struct *previous = active_mm[cpu];

	if (mm == previous)
		return;
	if (mm)
		__atomic_fetch_or(&mm->cpus, CPU_BIT(cpu), __ATOMIC_SEQ_CST);
	paging_activate(mm ? mm->root : paging_kernel_root);
	active_mm[cpu] = mm;
	if (previous)
		__atomic_fetch_and(&previous->cpus, ~CPU_BIT(cpu), __ATOMIC_SEQ_CST);
}

static void flush_here(void *argument)
{
	const struct flush_request *request = argument;

	if (request->end - request->start > FLUSH_EACH_MAX * PAGE_SIZE) {
		paging_flush_all();
		return;
	}
	for (unsigned long address = request->start; address < request->end; address += PAGE_SIZE)
		paging_flush_page(address);
}

/* With preemption off, so that "here" and "the others" add up to all. */
static void flush_on(cpumask_t cpus, unsigned long start, unsigned long end)
{
	struct flush_request request = { start, end };

	preempt_disable();
	if (cpus & CPU_BIT(cpu_id()))
		flush_here(&request);
	if (cpus & ~CPU_BIT(cpu_id()))
		smp_call_others(cpus, flush_here, &request);
	preempt_enable();
}

void tlb_flush(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	flush_on(__atomic_load_n(&mm->cpus, __ATOMIC_RELAXED), start, end);
}

void tlb_flush_kernel(void)
{
	flush_on(cpus_online(), VMALLOC_START, VMALLOC_END);
}
