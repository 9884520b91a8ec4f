/*
 * The inside of an address space.
 *
 * Regions (struct vma) say what should be at each address; the page tables are a cache of that,
 * except that they alone hold private pages. Every entry holds a reference to its page. In a
 * private region an entry is writable only if that is the page's sole reference.
 *
 * A page or table is never freed while a TLB may still know it: unlink, flush, then free.
 *
 * Lock order: a filesystem's locks, oom_lock, spaces_lock, mm->lock, an object's lock. Nothing
 * touches user addresses, or calls into a filesystem, while it holds mm->lock.
 */
#ifndef MM_SPACE_H
#define MM_SPACE_H

#include <arch/paging.h>
#include <kernel/mm.h>
#include <kernel/mutex.h>
#include <kernel/smp.h>
#include <kernel/vm_object.h>
#include <uapi/errno.h>
#include <uapi/mman.h>

#define PROT_ALL (PROT_READ | PROT_WRITE | PROT_EXEC)

/* Nothing is mapped below this, so a null pointer always faults. */
#define USER_START (64 * KiB)

/* The stack ends at USER_END. Other mappings are placed downwards from here. */
#define MMAP_TOP (USER_END - 4 * GiB)

/* Kept free below a stack, so that an overflow faults instead of landing in a neighbour. */
#define STACK_GAP (1 * MiB)

/* All under mm->lock. */
struct vma {
	struct list_head link;
	unsigned long start, end;
	u8 prot;
	u8 max_prot; /* what mprotect() may ask for */
	bool shared;
	bool grows_down;
	bool locked;		  /* its pages are mapped ahead of their use */
	struct vm_object *object; /* NULL for private anonymous memory */
	unsigned long index;	  /* the object's page at `start` */
	struct file *file;	  /* NULL for anonymous memory */
};

struct mm_struct {
	unsigned int refs;     /* atomic */
	cpumask_t cpus;	       /* atomic: those that have it loaded */
	pte_t *root;	       /* immutable */
	struct file *exe_file; /* immutable once the program runs */
	union {		       /* whole, for copying; and one by one, where tools look */
		struct mm_layout layout;
		struct {
			MM_LAYOUT_MEMBERS
		};
	};
	struct list_head link; /* spaces_lock */
	u64 code_time;	       /* perf_lock: just after perf last announced its code, or its fork */

	struct mutex lock;     /* guards the page tables and what follows */
	struct list_head vmas; /* disjoint, by address */
	struct vma *last_found;
	struct list_head dead_vmas; /* for mm_unlock() to free */
	unsigned int vma_count;
	unsigned long total_vm;	  /* pages in all regions together */
	unsigned long hiwater_vm; /* the largest that it has been before shrinking */
	unsigned long resident;	  /* entries, but for those of the zero page */
	unsigned long brk;
	bool locks_future; /* new regions are locked */
};

static inline void mm_lock(struct mm_struct *mm)
{
	mutex_lock(&mm->lock);
}

/* Also frees the regions that were removed, since closing their files takes outer locks. */
void mm_unlock(struct mm_struct *mm);

static inline bool is_user_range(unsigned long start, size_t size)
{
	return size <= USER_END && start <= USER_END - size;
}

static inline unsigned long vma_index(const struct vma *vma, unsigned long address)
{
	return vma->index + (address - vma->start) / PAGE_SIZE;
}

/* vma.c. Context: mm->lock held. Ranges are page-aligned and not empty. */

/* The first region that ends above @address, or NULL. */
struct vma *vma_find(struct mm_struct *mm, unsigned long address);
struct vma *vma_next(struct mm_struct *mm, const struct vma *vma);
struct vma *vma_previous(struct mm_struct *mm, const struct vma *vma);

bool vma_range_is_free(struct mm_struct *mm, unsigned long start, unsigned long end);
bool vma_range_is_mapped(struct mm_struct *mm, unsigned long start, unsigned long end);

/* Returns the highest place below @top with room for @size bytes, or 0. */
unsigned long vma_find_gap(struct mm_struct *mm, size_t size, unsigned long top);

/* These return 0, or -ENOMEM with nothing changed that a program could see. */
int vma_isolate(struct mm_struct *mm, unsigned long start,
		unsigned long end); /* splits at both ends */
/* A copy, in place of what was there. The range keeps its page tables, emptied. */
int vma_map(struct mm_struct *mm, const struct vma *model);
int vma_unmap(struct mm_struct *mm, unsigned long start, unsigned long end);
int vma_copy_all(struct mm_struct *child, struct mm_struct *parent);

/* Joins like regions within and at the edges of a range. */
void vma_merge(struct mm_struct *mm, unsigned long start, unsigned long end);

/* For an address space that is going away. It leaves the page tables alone, and needs no lock. */
void vma_free_all(struct mm_struct *mm);

/*
 * limits.c. Whether the current process may map @model in place of what is there, if it also gives
 * up @freed bytes of the same kind. Returns 0, -ENOMEM or -EAGAIN. Context: mm->lock held.
 */
int vma_check_limits(struct mm_struct *mm, const struct vma *model, size_t freed);

/* entries.c. Context: mm->lock held. */

extern struct page *zero_page;

/* The flags of an entry in @vma. If it is private, only an @exclusive page is writable. */
pte_t vma_pte_flags(const struct vma *vma, bool exclusive);

void entries_clear(struct mm_struct *mm, unsigned long start, unsigned long end);
void entries_prune(struct mm_struct *mm, unsigned long start,
		   unsigned long end); /* frees empty tables */
void entries_drop(struct mm_struct *mm, unsigned long start, unsigned long end); /* both */
void entries_protect(struct mm_struct *mm, const struct vma *vma);
int entries_share(struct mm_struct *child, struct mm_struct *parent, const struct vma *vma);

/* fault.c. Context: mm->lock held. */

void fault_init(void);

/* Maps the page at @address, whatever the region's protection. Returns 0, -ENOMEM or -ENXIO. */
int fault_in(struct mm_struct *mm, const struct vma *vma, unsigned long address, bool write);

/* Maps all that a program may touch, up to the first page that fails. Returns as fault_in(). */
int vma_populate(struct mm_struct *mm, const struct vma *vma);

/* Maps those pages of the region's object, within a range, that cost no memory to map. */
void fault_in_resident(struct mm_struct *mm, const struct vma *vma, unsigned long start,
		       unsigned long end);

/* space.c. Context: task; takes mm->lock. */

/* Visits every address space, with its lock. Returns the last error. */
int mm_for_each(int (*visit)(struct mm_struct *mm, const void *data), const void *data);

/* Removes the pages of @object from @index on, and private copies of them, everywhere. */
void mm_unmap_object(struct vm_object *object, unsigned long index);

/* Whether any address space is being freed just now. */
bool mm_teardowns_running(void);

/* inspect.c. Context: task; takes mm->lock. */

/* With mm->lock held already: where @address is in the direct map meanwhile, or an ERR_PTR. */
void *mm_resolve(struct mm_struct *mm, unsigned long address, bool write);

/* Writes whatever the protection. Returns 0, -EFAULT, -ENOMEM or -ENXIO. */
int mm_write(struct mm_struct *mm, unsigned long address, const void *buf, size_t len);

/* oom.c: frees memory by killing a process. Context: task, holding no mm->lock. */
void oom_kill(void);
bool oom_is_killing(void); /* whether the current task is inside oom_kill() */

/* tlb.c. Context: task, with interrupts on. */
void tlb_flush(struct mm_struct *mm, unsigned long start, unsigned long end);
void tlb_flush_kernel(void);

/* vm_object.c */
struct vm_object *vm_object_create_anonymous(loff_t size);
bool vm_object_is_filled(const struct vm_object *object);
bool vm_object_add_mapping(struct vm_object *object, bool may_write); /* false if it is sealed */
void vm_object_remove_mapping(struct vm_object *object, bool may_write);

/* Fills the empty entries of @run with the pages from @index on that exist. Returns how many. */
unsigned long vm_object_map_resident(struct vm_object *object, unsigned long index,
				     const struct pte_run *run, pte_t flags);

/* Where mappings may go; see mmap.c. */
bool mmap_is_beyond_ram(size_t size);
bool mmap_has_room(struct mm_struct *mm, unsigned long start, size_t size);
long mmap_place(struct mm_struct *mm, unsigned long hint, size_t size, unsigned long flags);

#endif
