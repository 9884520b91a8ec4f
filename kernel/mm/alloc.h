/* What the allocators share with one another and with start-up. */
#ifndef MM_ALLOC_H
#define MM_ALLOC_H

#include <kernel/mm.h>

/* The buddy allocator merges only within a section, and sets up descriptors by the section. */
#define SECTION_PAGES (1UL << PAGE_MAX_ORDER)

/* Start-up: readies the descriptors that are not wholly free RAM, then adds that RAM. */
void page_init(void);
void page_reserve_sections(phys_addr_t start, phys_addr_t end);
void page_add_range(phys_addr_t start, phys_addr_t end);

/* As page_alloc(), but fail-nth does not count it: it has counted the object that needs it. */
struct page *page_alloc_for_heap(unsigned int order);

unsigned long page_total_count(void);
unsigned long page_free_count(void);
unsigned long page_spare_count(void); /* free, less both reserves */
unsigned long page_kernel_reserve(void);

void *vmalloc_between(unsigned long start, unsigned long end, size_t size);
size_t vmalloc_size(const void *ptr);
void vmalloc_purge(void); /* no CPU can reach freed areas afterwards */

unsigned long slab_page_count(void);
unsigned long vmalloc_page_count(void);
unsigned long vm_object_page_count(void);

#endif
