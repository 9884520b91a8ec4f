/* Totals of memory in use, from each allocator's counters. */
#include "alloc.h"
#include <arch/paging.h>
#include <kernel/mm.h>

void mem_get_totals(struct mem_totals *totals)
{
	unsigned long free = page_free_count();

	*totals = (struct mem_totals){
		.total = page_total_count(),
		.free = free,
		.available = free - min(free, page_kernel_reserve()),
		.objects = vm_object_page_count(),
		.slab = slab_page_count(),
		.vmalloc = vmalloc_page_count(),
		.page_tables = paging_table_count(),
	};
}
