/* Start-up: from the loader's memory map to the final page tables and a page allocator. */
#include "alloc.h"
#include "space.h"

#include <arch/paging.h>
#include <kernel/init.h>
#include <kernel/printk.h>
#include <kernel/string.h>

#define BOOT_MAPPED_END (BOOT_MAPPED_GIB * GiB)

/* Taking the kernel, the initrd and the descriptors out may each split a range in two. */
#define RANGES_MAX (BOOT_MEMORY_RANGES_MAX + 3)

/* Unclaimed RAM: page-aligned, disjoint, in no order, and possibly empty. Used only at boot. */
static struct phys_range ranges[RANGES_MAX];
static unsigned int range_count;

static void range_append(phys_addr_t start, phys_addr_t end)
{
	if (start < end && range_count < RANGES_MAX)
		ranges[range_count++] = (struct phys_range){ start, end };
}

static void range_remove(phys_addr_t start, phys_addr_t end)
{
	start = ALIGN_DOWN(start, PAGE_SIZE);
	end = PAGE_ALIGN(end);
	for (unsigned int i = 0; i < range_count; i++) {
		struct phys_range *range = &ranges[i];

		if (end <= range->start || start >= range->end)
			continue;
		if (start <= range->start) {
			range->start = min(end, range->end);
		} else {
			range_append(end, range->end);
			range->end = start;
		}
	}
}

static phys_addr_t boot_alloc(size_t size, size_t alignment, phys_addr_t limit)
{
	for (unsigned int i = 0; i < range_count; i++) {
		phys_addr_t start = ALIGN_UP(ranges[i].start, alignment);

		if (start + size <= min(ranges[i].end, limit)) {
			range_remove(start, start + size);
			return start;
		}
	}
	panic("not enough memory to boot: no room for %zu KiB", size / KiB);
}

static phys_addr_t boot_alloc_table(void)
{
	phys_addr_t table = boot_alloc(PAGE_SIZE, PAGE_SIZE, BOOT_MAPPED_END);

	memset(phys_to_virt(table), 0, PAGE_SIZE);
	return table;
}

static void map_image(const char *start, const char *end, unsigned int mapping)
{
	paging_boot_map((unsigned long)start, virt_to_phys(start),
			PAGE_ALIGN((size_t)(end - start)), mapping);
}

static bool overlaps_any(phys_addr_t start, phys_addr_t end, const struct phys_range *ram,
			 unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (start < ram[i].end && end > ram[i].start)
			return true;
	return false;
}

/* Where there is no RAM there may be devices, which must be neither cached nor read by probes. */
static void map_physical_memory(const struct phys_range *ram, unsigned int count, phys_addr_t top)
{
	for (phys_addr_t at = 0; at < max(top, BOOT_MAPPED_END); at += HUGE_PAGE_SIZE) {
		bool is_ram = overlaps_any(at, at + HUGE_PAGE_SIZE, ram, count);

		if (is_ram || at < BOOT_MAPPED_END)
			paging_boot_map((unsigned long)phys_to_virt(at), at, HUGE_PAGE_SIZE,
					MAPPING_READ | MAPPING_WRITE |
						(is_ram ? 0 : MAPPING_DEVICE));
	}
}

static void map_descriptors(phys_addr_t top)
{
	size_t size = ALIGN_UP(top / PAGE_SIZE, SECTION_PAGES) * sizeof(struct page);
	size_t alignment = size >= HUGE_PAGE_SIZE ? HUGE_PAGE_SIZE : PAGE_SIZE;

	paging_boot_map(PAGE_ARRAY_BASE, boot_alloc(size, alignment, top), size,
			MAPPING_READ | MAPPING_WRITE);
}

static void start_page_allocator(struct phys_range initrd)
{
	page_init();
	page_reserve_sections(initrd.start, initrd.end);
	for (unsigned int i = 0; i < range_count; i++) {
		if (ranges[i].start == ranges[i].end)
			continue;
		page_reserve_sections(ranges[i].start, ranges[i].start + 1);
		page_reserve_sections(ranges[i].end - 1, ranges[i].end);
	}
	for (unsigned int i = 0; i < range_count; i++)
		page_add_range(ranges[i].start, ranges[i].end);
}

void mm_init(const struct phys_range *ram, unsigned int count, struct phys_range initrd)
{
	phys_addr_t top = initrd.end;

	for (unsigned int i = 0; i < count; i++) {
		/* Firmware has been known to list memory twice. */
		range_remove(ram[i].start, ram[i].end);
		range_append(PAGE_ALIGN(ram[i].start), ALIGN_DOWN(ram[i].end, PAGE_SIZE));
		top = max(top, ram[i].end);
	}
	range_remove(0, LOW_MEMORY_END);
	range_remove(virt_to_phys(_text), virt_to_phys(_end));
	if (initrd.start < initrd.end)
		range_remove(initrd.start, initrd.end);

	paging_boot_begin(boot_alloc_table);
	map_image(_stext, _etext, MAPPING_READ | MAPPING_EXEC);
	map_image(__start_rodata, __end_rodata, MAPPING_READ);
	map_image(_sdata, _end, MAPPING_READ | MAPPING_WRITE);
	map_physical_memory(ram, count, top);
	map_descriptors(top);
	paging_boot_finish();

	start_page_allocator(initrd);
	fault_init();
	pr_info("memory: %lu KiB free", page_free_count() * (PAGE_SIZE / KiB));
}

phys_addr_t mm_kernel_root(void)
{
	return virt_to_phys(paging_kernel_root);
}
