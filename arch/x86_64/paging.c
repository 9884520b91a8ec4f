/*
 * Page tables.
 *
 * Levels count from 0, the tables that map 4 KiB pages, to 3, the root. The kernel's half of the
 * root never changes after boot, so every address space shares the tables below it by copying it
 * once. Huge pages are mapped only at boot, and only paging_translate() ever meets one.
 */
#include <arch/paging.h>
#include <kernel/string.h>

#define ROOT_LEVEL 3
#define LEVEL_BITS 9
#define USER_ROOT_ENTRIES (PTES_PER_TABLE / 2)
#define CANONICAL_BITS 48

/* The last level alone restricts access. */
#define TABLE_FLAGS (PTE_PRESENT | PTE_WRITE | PTE_USER | PTE_ACCESSED)

pte_t paging_kernel_root[PTES_PER_TABLE] __aligned(PAGE_SIZE);

static unsigned long table_count; /* atomic: those from the page allocator */
static phys_addr_t (*boot_alloc_table)(void);

/* How much one entry of a level covers. */
static unsigned long entry_span(int level)
{
	return PAGE_SIZE << (LEVEL_BITS * level);
}

static pte_t *entry_for(pte_t *table, int level, unsigned long address)
{
	return &table[(address >> (PAGE_SHIFT + LEVEL_BITS * level)) % PTES_PER_TABLE];
}

/* Computed from its last byte, since the topmost entry's end overflows. */
static unsigned long entry_end(int level, unsigned long address, unsigned long end)
{
	return min(address | (entry_span(level) - 1), end - 1) + 1;
}

static pte_t *table_of(pte_t entry)
{
	return phys_to_virt(entry & PTE_ADDRESS);
}

static pte_t *table_alloc(unsigned int flags)
{
	struct page *page = page_alloc(0, flags | ALLOC_ZERO);

	if (!page)
		return NULL;
	__atomic_add_fetch(&table_count, 1, __ATOMIC_RELAXED);
	return page_address(page);
}

static void table_free(struct page *page)
{
	__atomic_sub_fetch(&table_count, 1, __ATOMIC_RELAXED);
	page_put(page);
}

unsigned long paging_table_count(void)
{
	return __atomic_load_n(&table_count, __ATOMIC_RELAXED);
}

/* Goes down as far as there are tables. Returns the entry that it stopped at, and its level. */
static pte_t *descend(pte_t *root, unsigned long address, int *level)
{
	pte_t *entry = entry_for(root, ROOT_LEVEL, address);

	for (*level = ROOT_LEVEL; *level > 0 && *entry; --*level)
		entry = entry_for(table_of(*entry), *level - 1, address);
	return entry;
}

pte_t *paging_find(pte_t *root, unsigned long address)
{
	int level;
	pte_t *entry = descend(root, address, &level);

	return level == 0 ? entry : NULL;
}

pte_t *paging_make(pte_t *root, unsigned long address)
{
	int level;
	pte_t *entry = descend(root, address, &level);

	while (level > 0) {
		pte_t *table = table_alloc(address < USER_END ? ALLOC_USER : 0);

		if (!table)
			return NULL;
		pte_set(entry, virt_to_phys(table) | TABLE_FLAGS);
		entry = entry_for(table, --level, address);
	}
	return entry;
}

bool paging_next_run(pte_t *root, struct pte_run *run, unsigned long end)
{
	for (unsigned long address = run->end; address < end;) {
		int level;
		pte_t *entry = descend(root, address, &level);

		if (level == 0) {
			run->start = address;
			run->end = paging_table_end(address, end);
			run->first = entry;
			run->limit = entry + (run->end - address) / PAGE_SIZE;
			return true;
		}
		address = entry_end(level, address, end);
	}
	return false;
}

static bool table_is_empty(const pte_t *table)
{
	for (int i = 0; i < PTES_PER_TABLE; i += 4)
		if (READ_ONCE(table[i]) | READ_ONCE(table[i + 1]) | READ_ONCE(table[i + 2]) |
		    READ_ONCE(table[i + 3]))
			return false;
	return true;
}

/* Returns whether it unlinked any of @table's children, without which @table cannot be empty. */
static bool prune(pte_t *table, int level, unsigned long start, unsigned long end,
		  struct list_head *tables)
{
	bool shared = level == ROOT_LEVEL && start >= USER_END;
	bool emptier = false;

	for (unsigned long next; start < end; start = next) {
		pte_t *entry = entry_for(table, level, start);

		next = entry_end(level, start, end);
		if (!*entry) {
			emptier = true;
			continue;
		}
		if (level > 1 && !prune(table_of(*entry), level - 1, start, next, tables))
			continue;
		if (shared || !table_is_empty(table_of(*entry)))
			continue;
		list_add(&pte_page(*entry)->link, tables);
		pte_set(entry, 0);
		emptier = true;
	}
	return emptier;
}

void paging_prune(pte_t *root, unsigned long start, unsigned long end, struct list_head *tables)
{
	prune(root, ROOT_LEVEL, start, end, tables);
}

void paging_free_tables(struct list_head *tables)
{
	struct page *page, *next;

	list_for_each_entry_safe(page, next, tables, link) {
		list_del(&page->link);
		table_free(page);
	}
}

pte_t *paging_create_root(void)
{
	pte_t *root = table_alloc(ALLOC_USER);

	if (root)
		memcpy(root + USER_ROOT_ENTRIES, paging_kernel_root + USER_ROOT_ENTRIES,
		       (PTES_PER_TABLE - USER_ROOT_ENTRIES) * sizeof(*root));
	return root;
}

static void destroy(pte_t *table, int level)
{
	const pte_t *limit = table + (level == ROOT_LEVEL ? USER_ROOT_ENTRIES : PTES_PER_TABLE);

	for (const pte_t *entry = table; entry < limit; entry++) {
		if (likely(!*entry))
			continue;
		if (level > 0)
			destroy(table_of(*entry), level - 1);
		else
			page_put(pte_page(*entry));
	}
	table_free(virt_to_page(table));
}

void paging_destroy_root(pte_t *root)
{
	destroy(root, ROOT_LEVEL);
}

__notrace const void *paging_translate(unsigned long address)
{
	long extension = (long)address >> (CANONICAL_BITS - 1);
	pte_t entry = read_cr3();

	if (extension != 0 && extension != -1)
		return NULL;
#pragma GCC unroll 4
	for (int level = ROOT_LEVEL; level >= 0; level--) {
		entry = READ_ONCE(*entry_for(table_of(entry), level, address));
		if (!(entry & PTE_PRESENT))
			return NULL;
		if (level > 0 && !(entry & PTE_HUGE))
			continue;
		if (entry & PTE_NO_CACHE)
			return NULL;
		return phys_to_virt((entry & PTE_ADDRESS) + address % entry_span(level));
	}
	return NULL;
}

static pte_t *boot_entry(unsigned long address, int level)
{
	pte_t *entry = entry_for(paging_kernel_root, ROOT_LEVEL, address);

	for (int at = ROOT_LEVEL; at > level; at--) {
		if (!*entry)
			*entry = boot_alloc_table() | TABLE_FLAGS;
		entry = entry_for(table_of(*entry), at - 1, address);
	}
	return entry;
}

void paging_boot_begin(phys_addr_t (*alloc_table)(void))
{
	boot_alloc_table = alloc_table;
	boot_entry(VMALLOC_START, ROOT_LEVEL - 1);
}

void paging_boot_map(unsigned long address, phys_addr_t phys, size_t size, unsigned int mapping)
{
	pte_t flags = pte_flags(mapping) | PTE_GLOBAL;

	while (size) {
		bool huge = IS_ALIGNED(address | phys, HUGE_PAGE_SIZE) && size >= HUGE_PAGE_SIZE;
		size_t step = huge ? HUGE_PAGE_SIZE : PAGE_SIZE;

		*boot_entry(address, huge ? 1 : 0) = phys | flags | (huge ? PTE_HUGE : 0);
		address += step;
		phys += step;
		size -= step;
	}
}

void paging_boot_finish(void)
{
	unsigned long cr4 = read_cr4();

	paging_activate(paging_kernel_root);
	/* Only this drops any global entries that the boot tables left in the TLB. */
	write_cr4(cr4 & ~CR4_PGE);
	write_cr4(cr4);
}
