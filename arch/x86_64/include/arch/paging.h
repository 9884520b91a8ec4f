/*
 * Four-level page tables. An entry of the last level is empty, or names a page on which it holds a
 * reference. Callers serialise changes to one tree, and flush TLBs themselves.
 */
#ifndef ARCH_PAGING_H
#define ARCH_PAGING_H

#include <arch/cpu.h>
#include <kernel/page.h>

typedef u64 pte_t;

#define PTE_PRESENT BIT(0)
#define PTE_WRITE BIT(1)
#define PTE_USER BIT(2)
#define PTE_WRITE_THROUGH BIT(3)
#define PTE_NO_CACHE BIT(4)
#define PTE_ACCESSED BIT(5)
#define PTE_DIRTY BIT(6)
#define PTE_HUGE BIT(7)
#define PTE_GLOBAL BIT(8)
#define PTE_NO_EXEC BIT(63)
#define PTE_ADDRESS 0x000ffffffffff000UL

#define PTES_PER_TABLE 512
#define HUGE_PAGE_SIZE (PTES_PER_TABLE * PAGE_SIZE)

/* Bits of a page fault's error code. */
#define PAGE_FAULT_WRITE BIT(1)
#define PAGE_FAULT_FETCH BIT(4)

/* What a mapping allows. Without MAPPING_READ it allows nothing, but keeps its page. */
#define MAPPING_READ 0x01U
#define MAPPING_WRITE 0x02U
#define MAPPING_EXEC 0x04U
#define MAPPING_USER 0x08U
#define MAPPING_DEVICE 0x10U

/* An entry without its address. It is marked accessed and dirty, so the CPU never writes to it. */
static inline pte_t pte_flags(unsigned int mapping)
{
	pte_t flags = PTE_ACCESSED | PTE_DIRTY;

	if (mapping & MAPPING_READ)
		flags |= PTE_PRESENT;
	if (mapping & MAPPING_WRITE)
		flags |= PTE_WRITE;
	if (!(mapping & MAPPING_EXEC) && cpu_features.nx)
		flags |= PTE_NO_EXEC;
	if (mapping & MAPPING_USER)
		flags |= PTE_USER;
	if (mapping & MAPPING_DEVICE)
		flags |= PTE_WRITE_THROUGH | PTE_NO_CACHE;
	return flags;
}

static inline struct page *pte_page(pte_t pte)
{
	return phys_to_page(pte & PTE_ADDRESS);
}

static inline void pte_set(pte_t *slot, pte_t pte)
{
	__atomic_store_n(slot, pte, __ATOMIC_RELEASE);
}

/* The end of the part of a range that one last-level table covers. */
static inline unsigned long paging_table_end(unsigned long address, unsigned long end)
{
	return min(ALIGN_DOWN(address, HUGE_PAGE_SIZE) + HUGE_PAGE_SIZE, end);
}

/* Consecutive last-level entries, for the pages from `start` to `end`. */
struct pte_run {
	pte_t *first, *limit;
	unsigned long start, end;
};

/* Moves @run to the next existing entries at or after run->end and below @end, if there are any. */
bool paging_next_run(pte_t *root, struct pte_run *run, unsigned long end);

/* Returns the last-level entry for @address, or NULL if there is no table for it. */
pte_t *paging_find(pte_t *root, unsigned long address);

/* The same, but makes the tables. Returns NULL if memory is short. */
pte_t *paging_make(pte_t *root, unsigned long address);

/*
 * Unlinks the empty tables that cover any of a range, and lists their pages on @tables. CPUs cache
 * the links, so paging_free_tables() must wait for a flush.
 */
void paging_prune(pte_t *root, unsigned long start, unsigned long end, struct list_head *tables);
void paging_free_tables(struct list_head *tables);

/* A tree with an empty user half, or NULL. Destroying one drops the pages that it maps. */
pte_t *paging_create_root(void);
void paging_destroy_root(pte_t *root);

unsigned long paging_table_count(void);

/*
 * Finds the RAM behind an address in this CPU's address space, and returns its place in the direct
 * map, or NULL. Context: any, with interrupts off, which holds off the freeing of tables and pages.
 */
const void *paging_translate(unsigned long address);

static inline void paging_activate(const pte_t *root)
{
	write_cr3(virt_to_phys(root));
}

/* These two act on this CPU only, and leave what was mapped at boot alone. */
static inline void paging_flush_page(unsigned long address)
{
	__asm__ volatile("invlpg (%0)" : : "r"(address) : "memory");
}

static inline void paging_flush_all(void)
{
	write_cr3(read_cr3());
}

/* Start-up, in this order. Tables come from @alloc_table, which gives zeroed pages below 4 GiB. */
extern pte_t paging_kernel_root[PTES_PER_TABLE];

void paging_boot_begin(phys_addr_t (*alloc_table)(void));
void paging_boot_map(unsigned long address, phys_addr_t phys, size_t size, unsigned int mapping);
void paging_boot_finish(void);

#endif
