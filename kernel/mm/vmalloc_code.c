/* Memory for code that is loaded or made at run time. */
#include "alloc.h"
#include "space.h"

#include <arch/paging.h>
#include <arch/site.h>
#include <kernel/printk.h>
#include <kernel/string.h>

/*
 * Goes round the region before it uses an address again. So an old record's pointer into a module
 * that has gone is not taken for one into the next, and a stray call there faults.
 */
void *vmalloc_code(size_t size)
{
	static unsigned long fresh = CODE_START; /* atomic: only a hint */
	void *code = vmalloc_between(__atomic_load_n(&fresh, __ATOMIC_RELAXED), CODE_END, size)
			     ?: vmalloc_between(CODE_START, CODE_END, size);

	if (code)
		__atomic_store_n(&fresh, (unsigned long)code + PAGE_ALIGN(size), __ATOMIC_RELAXED);
	return code;
}

void vmalloc_protect(void *start, size_t size, unsigned int mapping)
{
	KASSERT(!(mapping & MAPPING_WRITE) || !(mapping & MAPPING_EXEC));
	for (size_t offset = 0; offset < size; offset += PAGE_SIZE) {
		pte_t *slot = paging_find(paging_kernel_root, (unsigned long)start + offset);

		pte_set(slot, (*slot & PTE_ADDRESS) | pte_flags(mapping));
	}
	tlb_flush_kernel();
}

void vfree_code(void *ptr)
{
	if (!ptr)
		return;

	size_t size = vmalloc_size(ptr);

	/* The pages may be reused before a purge, so no CPU may still be able to execute them. */
	vmalloc_protect(ptr, size, MAPPING_READ | MAPPING_WRITE);
	memset(ptr, BREAKPOINT_OPCODE, size);
	vfree_atomic(ptr);
	vmalloc_purge();
}
