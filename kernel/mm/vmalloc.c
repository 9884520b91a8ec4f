/*
 * Virtually contiguous kernel memory.
 *
 * Freeing has two steps. The first takes no lock: it unmaps and frees the pages, and marks the area
 * stale. Other CPUs may still have the old translations, which is harmless while nothing uses the
 * addresses. The second, a purge, flushes every TLB and only then frees the area's addresses and
 * page tables. Kernel stacks come and go often, so one purge serves many.
 */
#include "alloc.h"
#include "space.h"

#include <arch/paging.h>
#include <arch/percpu.h>
#include <kernel/mutex.h>
#include <kernel/printk.h>

#define GUARD_SIZE PAGE_SIZE
#define PURGE_THRESHOLD (1 * MiB / PAGE_SIZE)
#define TLB_SLOTS 64

/* Anything larger is bulk, and leaves the programs' reserve alone. */
#define SMALL_AREA_MAX (256 * KiB)

enum area_state {
	AREA_LIVE,
	AREA_STALE,
	AREA_PURGING
};

struct area {
	struct list_head link;	  /* vmalloc_lock */
	unsigned long start, end; /* immutable */
	enum area_state state;	  /* atomic */
	bool borrowed;		  /* immutable: its pages are an object's, and counted there */
};

static DEFINE_KMEM_CACHE(area_cache, "vmalloc_area", struct area);

static DEFINE_MUTEX(vmalloc_lock); /* also guards the page tables, but not an area's own entries */
static LIST_HEAD(areas);	   /* vmalloc_lock; by address */
static unsigned long mapped_pages; /* atomic */
static unsigned long stale_pages;  /* atomic */

unsigned long vmalloc_page_count(void)
{
	return __atomic_load_n(&mapped_pages, __ATOMIC_RELAXED);
}

static void purge(void)
{
	struct area *area, *next;
	LIST_HEAD(tables);

	__atomic_store_n(&stale_pages, 0, __ATOMIC_RELAXED);
	list_for_each_entry(area, &areas, link) {
		if (__atomic_load_n(&area->state, __ATOMIC_ACQUIRE) != AREA_STALE)
			continue;
		area->state = AREA_PURGING;
		paging_prune(paging_kernel_root, area->start, area->end, &tables);
	}
	tlb_flush_kernel();
	paging_free_tables(&tables);
	list_for_each_entry_safe(area, next, &areas, link) {
		if (__atomic_load_n(&area->state, __ATOMIC_RELAXED) != AREA_PURGING)
			continue;
		list_del(&area->link);
		kmem_cache_free(&area_cache, area);
	}
}

/*
 * QEMU's TLB is direct-mapped, and shrinks to TLB_SLOTS. If a stack's top page shared a slot with
 * cpu_locals, they would evict each other, and that task's system calls would take twice as long.
 */
static unsigned long start_above(unsigned long limit, size_t size)
{
	unsigned long start = limit + GUARD_SIZE, slot = (start + size - 1) / PAGE_SIZE % TLB_SLOTS;

	return slot == (uintptr_t)cpu_locals / PAGE_SIZE % TLB_SLOTS ? start + PAGE_SIZE : start;
}

/* Takes the lowest addresses that fit. */
static struct area *area_create(unsigned long low, unsigned long high, size_t size)
{
	unsigned long start = start_above(low, size);
	struct area *area, *above;

	if (__atomic_load_n(&stale_pages, __ATOMIC_RELAXED) >= PURGE_THRESHOLD)
		purge();
	list_for_each_entry(above, &areas, link) {
		if (start + size + GUARD_SIZE <= above->start)
			break;
		start = max(start, start_above(above->end, size));
	}
	if (start + size + GUARD_SIZE > high)
		return NULL;
	area = kmem_cache_alloc(&area_cache, 0);
	if (!area)
		return NULL;
	*area = (struct area){ .start = start, .end = start + size, .state = AREA_LIVE };
	list_add_tail(&area->link, &above->link);
	return area;
}

/* Empties the entries below @end, all of which are in use. The area is then the purge's to free. */
static void area_retire(struct area *area, unsigned long end)
{
	for (unsigned long address = area->start; address < end; address += PAGE_SIZE) {
		pte_t *slot = paging_find(paging_kernel_root, address);
		pte_t pte = *slot;

		pte_set(slot, 0);
		if (pte & PTE_NO_CACHE)
			continue;
		page_put(pte_page(pte));
		if (!area->borrowed)
			__atomic_sub_fetch(&mapped_pages, 1, __ATOMIC_RELAXED);
	}
	__atomic_add_fetch(&stale_pages, (end - area->start) / PAGE_SIZE, __ATOMIC_RELAXED);
	__atomic_store_n(&area->state, AREA_STALE, __ATOMIC_RELEASE);
}

/* Gives the entry for the page at @offset of a new area, or 0. */
typedef pte_t entry_maker(struct area *area, size_t offset, void *source);

static pte_t memory_entry(struct area *area, struct page *page)
{
	page->owner = area;
	return page_to_phys(page) | pte_flags(MAPPING_READ | MAPPING_WRITE);
}

static pte_t new_memory_entry(struct area *area, size_t offset __maybe_unused,
			      void *source __maybe_unused)
{
	bool small = area->end - area->start <= SMALL_AREA_MAX;
	struct page *page = page_alloc(0, ALLOC_ZERO | (small ? ALLOC_USER : ALLOC_BULK));

	if (!page)
		return 0;
	__atomic_add_fetch(&mapped_pages, 1, __ATOMIC_RELAXED);
	return memory_entry(area, page);
}

static pte_t object_entry(struct area *area, size_t offset, void *object)
{
	area->borrowed = true;
	return memory_entry(area, vm_object_find_page(object, offset / PAGE_SIZE));
}

static pte_t device_entry(struct area *area __maybe_unused, size_t offset, void *first)
{
	return (*(phys_addr_t *)first + offset) |
	       pte_flags(MAPPING_READ | MAPPING_WRITE | MAPPING_DEVICE);
}

/* Returns NULL, with nothing left, on failure. */
static void *map_area(unsigned long low, unsigned long high, size_t size, entry_maker *make,
		      void *source)
{
	mutex_lock(&vmalloc_lock);

	struct area *area = area_create(low, high, size);
	void *start = area ? (void *)area->start : NULL;

	for (size_t offset = 0; start && offset < size; offset += PAGE_SIZE) {
		pte_t *slot = paging_make(paging_kernel_root, area->start + offset);
		pte_t pte = slot ? make(area, offset, source) : 0;

		if (pte) {
			pte_set(slot, pte);
		} else {
			area_retire(area, area->start + offset);
			purge();
			start = NULL;
		}
	}
	mutex_unlock(&vmalloc_lock);
	return start;
}

void *vmalloc_between(unsigned long start, unsigned long end, size_t size)
{
	unsigned long pages = size / PAGE_SIZE + (PAGE_OFFSET(size) != 0);

	if (!size || (size > SMALL_AREA_MAX && !mem_can_spare(pages + pages / PTES_PER_TABLE)))
		return NULL;
	return map_area(start, end, pages * PAGE_SIZE, new_memory_entry, NULL);
}

void *vmalloc(size_t size)
{
	return vmalloc_between(VMALLOC_START, VMALLOC_END, size);
}

static struct area *area_of(const void *ptr)
{
	struct area *area = pte_page(*paging_find(paging_kernel_root, (unsigned long)ptr))->owner;

	KASSERT(area->start == (unsigned long)ptr);
	return area;
}

size_t vmalloc_size(const void *ptr)
{
	return area_of(ptr)->end - (unsigned long)ptr;
}

void vfree_atomic(const void *ptr)
{
	if (ptr)
		area_retire(area_of(ptr), area_of(ptr)->end);
}

void vmalloc_purge(void)
{
	mutex_lock(&vmalloc_lock);
	purge();
	mutex_unlock(&vmalloc_lock);
}

void vfree(const void *ptr)
{
	vfree_atomic(ptr);
	if (__atomic_load_n(&stale_pages, __ATOMIC_RELAXED) >= PURGE_THRESHOLD)
		vmalloc_purge();
}

void *vmap_object(struct vm_object *object)
{
	KASSERT(vm_object_is_filled(object));
	return map_area(VMALLOC_START, VMALLOC_END, PAGE_ALIGN((size_t)vm_object_size(object)),
			object_entry, object);
}

void *mmio_map(phys_addr_t phys, size_t size)
{
	phys_addr_t first = ALIGN_DOWN(phys, PAGE_SIZE);
	char *base = map_area(VMALLOC_START, VMALLOC_END, PAGE_ALIGN(phys + size) - first,
			      device_entry, &first);

	return base ? base + PAGE_OFFSET(phys) : NULL;
}
