/* Physical memory: the kernel's view of it, and the page allocator. */
#ifndef KERNEL_PAGE_H
#define KERNEL_PAGE_H

#include <arch/layout.h>
#include <kernel/list.h>

#define PAGE_SHIFT 12
#define PAGE_SIZE (1UL << PAGE_SHIFT)
#define PAGE_ALIGN(x) ALIGN_UP(x, PAGE_SIZE)
#define PAGE_OFFSET(x) ((unsigned long)(x) & (PAGE_SIZE - 1))

/* The largest block that page_alloc() gives: 4 MiB. */
#define PAGE_MAX_ORDER 10

/* The address space; <arch/layout.h> places the image and the direct map. */
#define USER_END 0x00007ffffffff000UL
#define VMALLOC_START 0xffffc90000000000UL
#define VMALLOC_END 0xffffc98000000000UL
#define PAGE_ARRAY_BASE 0xffffea0000000000UL
/* For vmalloc_code(): within a call's reach of the image. */
#define CODE_START 0xffffffffa0000000UL
#define CODE_END 0xffffffffc0000000UL

enum page_state {
	PAGE_RESERVED,
	PAGE_FREE,
	PAGE_IN_USE,
	PAGE_SLAB
};

/* Describes one page frame. Of a block of several frames, only the first's is meaningful. */
struct page {
	struct list_head link; /* free: zone lock; otherwise the owner's to use */
	void *owner;	       /* immutable: a slab's cache, or the vmalloc area that starts here */
	union {
		int refs; /* PAGE_IN_USE: atomic */
		struct {
			u16 used;	/* PAGE_SLAB: cache->lock */
			u16 first_free; /* PAGE_SLAB: cache->lock */
		};
	};
	u8 state; /* enum page_state */
	u8 order;
};

/*
 * Flags for page_alloc(). Memory has two reserves, so that file contents and trace buffers cannot
 * starve programs, and programs cannot starve the kernel.
 */
#define ALLOC_ZERO 0x1U
#define ALLOC_USER 0x2U /* fail rather than use the kernel's reserve */
#define ALLOC_BULK 0x4U /* fail rather than use either reserve */

/* Returns 2^@order contiguous pages with one reference, or NULL. Context: any but probe. */
struct page *page_alloc(unsigned int order, unsigned int flags);

/* Drops a reference, and frees the block with the last one. Context: any but probe. */
void page_put(struct page *page);

static inline void page_get(struct page *page)
{
	__atomic_add_fetch(&page->refs, 1, __ATOMIC_RELAXED);
}

/* Whether @pages could be taken without touching either reserve. */
bool mem_can_spare(unsigned long pages);

/* Hands over the whole pages within a range that boot had reserved: the initrd, piece by piece. */
void page_release_range(phys_addr_t start, phys_addr_t end);

static inline void *phys_to_virt(phys_addr_t phys)
{
	return (void *)(phys + DIRECT_MAP_BASE);
}

/* For addresses in the direct map or the kernel's image, but not from vmalloc(). */
static inline phys_addr_t virt_to_phys(const void *ptr)
{
	unsigned long addr = (unsigned long)ptr;

	return addr - (addr >= KERNEL_VIRTUAL_BASE ? KERNEL_VIRTUAL_BASE : DIRECT_MAP_BASE);
}

static inline unsigned long page_to_pfn(const struct page *page)
{
	return page - (const struct page *)PAGE_ARRAY_BASE;
}

static inline struct page *pfn_to_page(unsigned long pfn)
{
	return (struct page *)PAGE_ARRAY_BASE + pfn;
}

static inline phys_addr_t page_to_phys(const struct page *page)
{
	return page_to_pfn(page) << PAGE_SHIFT;
}

static inline struct page *phys_to_page(phys_addr_t phys)
{
	return pfn_to_page(phys >> PAGE_SHIFT);
}

static inline void *page_address(const struct page *page)
{
	return phys_to_virt(page_to_phys(page));
}

static inline struct page *virt_to_page(const void *ptr)
{
	return phys_to_page(virt_to_phys(ptr));
}

#endif
