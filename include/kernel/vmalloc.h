/* Kernel memory that is contiguous only in its addresses, with an unmapped page on either side. */
#ifndef KERNEL_VMALLOC_H
#define KERNEL_VMALLOC_H

#include <kernel/page.h>

struct vm_object;

/*
 * Returns zeroed, page-aligned memory. A request that would leave too little for programs gives
 * NULL at once. Context: task, with interrupts on once other CPUs run.
 */
void *vmalloc(size_t size);

/* Accepts NULL. Context: as vmalloc(). */
void vfree(const void *ptr);

/* The same for any context but a probe's; the addresses are recycled later. For kernel stacks. */
void vfree_atomic(const void *ptr);

/*
 * Maps all of an object from vm_object_create_filled() into the kernel; one such mapping at a time.
 * Returns NULL if memory is short. vfree() ends the view. Context: as vmalloc().
 */
void *vmap_object(struct vm_object *object);

/* As vmalloc(), but near the image, for code that is loaded or made at run time. */
void *vmalloc_code(size_t size);

/* Gives whole pages of it other MAPPING_* rights, on every CPU. Never both write and execute. */
void vmalloc_protect(void *start, size_t size, unsigned int mapping);

/* Fills it with breakpoints and unmaps it on every CPU, so that a stray call cannot go unseen. */
void vfree_code(void *ptr);

/* Maps device registers, uncached, for good. Returns NULL if memory is short. */
void *mmio_map(phys_addr_t phys, size_t size);

static inline bool is_vmalloc_address(const void *ptr)
{
	return (unsigned long)ptr >= VMALLOC_START && (unsigned long)ptr < VMALLOC_END;
}

#endif
