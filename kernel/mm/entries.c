/* Changing a range of an address space's page table entries. */
#include "space.h"

pte_t vma_pte_flags(const struct vma *vma, bool exclusive)
{
	unsigned int mapping = MAPPING_USER;

	/* The CPU has no pages that can be written or run but not read. */
	if (vma->prot != PROT_NONE)
		mapping |= MAPPING_READ;
	if ((vma->prot & PROT_WRITE) && (vma->shared || exclusive))
		mapping |= MAPPING_WRITE;
	if (vma->prot & PROT_EXEC)
		mapping |= MAPPING_EXEC;
	return pte_flags(mapping);
}

/* Makes the entries unusable while they keep their pages, so that one flush serves for all. */
static bool revoke(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	struct pte_run run = { .end = start };
	bool any = false;

	while (paging_next_run(mm->root, &run, end)) {
		for (pte_t *slot = run.first; slot < run.limit; slot++) {
			if (*slot & PTE_PRESENT) {
				pte_set(slot, *slot & ~PTE_PRESENT);
				any = true;
			}
		}
	}
	return any;
}

void entries_clear(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	struct pte_run run = { .end = start };

	if (revoke(mm, start, end))
		tlb_flush(mm, start, end);
	while (paging_next_run(mm->root, &run, end)) {
		for (pte_t *slot = run.first; slot < run.limit; slot++) {
			if (!*slot)
				continue;

			struct page *page = pte_page(*slot);

			pte_set(slot, 0);
			mm->resident -= page != zero_page;
			page_put(page);
		}
	}
}

void entries_prune(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	LIST_HEAD(tables);

	paging_prune(mm->root, start, end, &tables);
	if (!list_empty(&tables)) {
		tlb_flush(mm, start, end);
		paging_free_tables(&tables);
	}
}

void entries_drop(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	entries_clear(mm, start, end);
	entries_prune(mm, start, end);
}

/* A private page that becomes writable again is found to be exclusive by its next fault. */
void entries_protect(struct mm_struct *mm, const struct vma *vma)
{
	struct pte_run run = { .end = vma->start };
	bool changed = false;

	while (paging_next_run(mm->root, &run, vma->end)) {
		for (pte_t *slot = run.first; slot < run.limit; slot++) {
			if (!*slot)
				continue;
			pte_set(slot,
				(*slot & PTE_ADDRESS) | vma_pte_flags(vma, *slot & PTE_WRITE));
			changed = true;
		}
	}
	if (changed)
		tlb_flush(mm, vma->start, vma->end);
}

/* For fork. Private pages become copy-on-write, and the caller flushes the parent's TLBs. */
int entries_share(struct mm_struct *child, struct mm_struct *parent, const struct vma *vma)
{
	pte_t keep = vma->shared ? ~0UL : ~PTE_WRITE;
	struct pte_run run = { .end = vma->start };

	while (paging_next_run(parent->root, &run, vma->end)) {
		pte_t *copy = paging_make(child->root, run.start);

		if (!copy)
			return -ENOMEM;
		for (pte_t *slot = run.first; slot < run.limit; slot++, copy++) {
			pte_t pte = *slot & keep;

			if (!pte)
				continue;
			pte_set(slot, pte);
			*copy = pte;
			page_get(pte_page(pte));
		}
	}
	return 0;
}
