/*
 * The page allocator: a buddy system.
 *
 * A block of order n is aligned to 2^n pages, and its buddy is the other half of the block of order
 * n + 1. Merging reads only the buddy's first descriptor, and splitting writes it. So within a
 * section that is all free RAM no descriptor needs a first value, and boot touches none: such
 * sections wait in `untouched` until the lists run dry. Only sections that also hold something else
 * have their descriptors cleared.
 */
#include "alloc.h"
#include "fail_nth.h"

#include <kernel/init.h>
#include <kernel/printk.h>
#include <kernel/string.h>
#include <trace/events/kmem.h>

/* The reserves: a fraction of all memory, within bounds. */
#define KERNEL_RESERVE_DIVISOR 64
#define KERNEL_RESERVE_MAX (8 * MiB / PAGE_SIZE)
#define PROGRAM_RESERVE_DIVISOR 12
#define PROGRAM_RESERVE_MAX (32 * MiB / PAGE_SIZE)

struct pfn_range {
	unsigned long start, end;
};

static struct {
	struct spinlock lock; /* guards the rest; the counts may be read without it */
	struct list_head free_lists[PAGE_MAX_ORDER + 1];
	struct pfn_range untouched[BOOT_MEMORY_RANGES_MAX]; /* whole sections */
	unsigned int untouched_count;
	unsigned long total, free;
} zone;

unsigned long page_total_count(void)
{
	return READ_ONCE(zone.total);
}

unsigned long page_free_count(void)
{
	return READ_ONCE(zone.free);
}

unsigned long page_kernel_reserve(void)
{
	return min(page_total_count() / KERNEL_RESERVE_DIVISOR, KERNEL_RESERVE_MAX);
}

/* How many pages a request with these flags must leave free. */
static unsigned long reserve_for(unsigned int flags)
{
	if (flags & ALLOC_BULK)
		return page_kernel_reserve() +
		       min(page_total_count() / PROGRAM_RESERVE_DIVISOR, PROGRAM_RESERVE_MAX);
	return flags & ALLOC_USER ? page_kernel_reserve() : 0;
}

unsigned long page_spare_count(void)
{
	unsigned long free = page_free_count();

	return free - min(free, reserve_for(ALLOC_BULK));
}

bool mem_can_spare(unsigned long pages)
{
	return pages <= page_spare_count();
}

static void list_block(struct page *page, unsigned int order)
{
	page->state = PAGE_FREE;
	page->order = order;
	list_add(&page->link, &zone.free_lists[order]);
}

static void free_block(unsigned long pfn, unsigned int order)
{
	zone.free += BIT(order);
	pfn_to_page(pfn)->state = PAGE_RESERVED;
	for (; order < PAGE_MAX_ORDER; order++) {
		struct page *buddy = pfn_to_page(pfn ^ BIT(order));

		if (buddy->state != PAGE_FREE || buddy->order != order)
			break;
		list_del(&buddy->link);
		buddy->state = PAGE_RESERVED;
		pfn &= ~BIT(order);
	}
	list_block(pfn_to_page(pfn), order);
}

static struct page *take_untouched_section(void)
{
	if (!zone.untouched_count)
		return NULL;

	struct pfn_range *range = &zone.untouched[zone.untouched_count - 1];
	struct page *page = pfn_to_page(range->start);

	range->start += SECTION_PAGES;
	if (range->start == range->end)
		zone.untouched_count--;
	return page;
}

static struct page *take_block(unsigned int order)
{
	unsigned int found = order;
	struct page *page;

	while (found <= PAGE_MAX_ORDER && list_empty(&zone.free_lists[found]))
		found++;
	if (found <= PAGE_MAX_ORDER) {
		page = list_first_entry(&zone.free_lists[found], struct page, link);
		list_del(&page->link);
	} else {
		found = PAGE_MAX_ORDER;
		page = take_untouched_section();
		if (!page)
			return NULL;
	}
	while (found-- > order)
		list_block(page + BIT(found), found);
	zone.free -= BIT(order);
	page->state = PAGE_IN_USE;
	page->order = order;
	page->refs = 1;
	return page;
}

static struct page *allocate(unsigned int order, unsigned int flags)
{
	unsigned long irq_flags = spin_lock_irqsave(&zone.lock);
	struct page *page = NULL;

	if (order <= PAGE_MAX_ORDER && zone.free >= BIT(order) + reserve_for(flags))
		page = take_block(order);
	spin_unlock_irqrestore(&zone.lock, irq_flags);

	if (page && (flags & ALLOC_ZERO))
		memset(page_address(page), 0, PAGE_SIZE << order);
	trace_mm_page_alloc(page, order, flags);
	return page;
}

struct page *page_alloc(unsigned int order, unsigned int flags)
{
	return allocation_must_fail() ? NULL : allocate(order, flags);
}

struct page *page_alloc_for_heap(unsigned int order)
{
	return allocate(order, 0);
}

static __noinline void page_free(struct page *page)
{
	KASSERT(page->state == PAGE_IN_USE);
	trace_mm_page_free(page, page->order);

	unsigned long flags = spin_lock_irqsave(&zone.lock);

	free_block(page_to_pfn(page), page->order);
	spin_unlock_irqrestore(&zone.lock, flags);
}

void page_put(struct page *page)
{
	if (__atomic_sub_fetch(&page->refs, 1, __ATOMIC_ACQ_REL) == 0)
		page_free(page);
}

/* Frees pages that the allocator has never had, in the largest blocks that fit. */
static void add_pages(unsigned long pfn, unsigned long end)
{
	while (pfn < end) {
		unsigned int order = __builtin_ctzl(pfn | SECTION_PAGES);

		while (pfn + BIT(order) > end)
			order--;
		free_block(pfn, order);
		zone.total += BIT(order);
		pfn += BIT(order);
	}
}

void page_release_range(phys_addr_t start, phys_addr_t end)
{
	unsigned long flags = spin_lock_irqsave(&zone.lock);

	add_pages(PAGE_ALIGN(start) >> PAGE_SHIFT, end >> PAGE_SHIFT);
	spin_unlock_irqrestore(&zone.lock, flags);
}

void page_init(void)
{
	for (unsigned int order = 0; order <= PAGE_MAX_ORDER; order++)
		INIT_LIST_HEAD(&zone.free_lists[order]);
}

void page_reserve_sections(phys_addr_t start, phys_addr_t end)
{
	unsigned long first = ALIGN_DOWN(start >> PAGE_SHIFT, SECTION_PAGES);
	unsigned long limit = ALIGN_UP(PAGE_ALIGN(end) >> PAGE_SHIFT, SECTION_PAGES);

	_Static_assert(PAGE_RESERVED == 0, "a cleared descriptor must be a reserved one");
	memset(pfn_to_page(first), 0, (limit - first) * sizeof(struct page));
}

void page_add_range(phys_addr_t start, phys_addr_t end)
{
	struct pfn_range all = { start >> PAGE_SHIFT, end >> PAGE_SHIFT };
	struct pfn_range whole = { ALIGN_UP(all.start, SECTION_PAGES),
				   ALIGN_DOWN(all.end, SECTION_PAGES) };

	if (whole.start >= whole.end || zone.untouched_count == ARRAY_SIZE(zone.untouched)) {
		add_pages(all.start, all.end);
		return;
	}
	add_pages(all.start, whole.start);
	add_pages(whole.end, all.end);
	zone.untouched[zone.untouched_count++] = whole;
	zone.total += whole.end - whole.start;
	zone.free += whole.end - whole.start;
}
