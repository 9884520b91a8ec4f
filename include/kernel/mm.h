/* Memory management as the rest of the kernel sees it: start-up, address spaces and totals. */
#ifndef KERNEL_MM_H
#define KERNEL_MM_H

#include <kernel/page.h>
#include <kernel/slab.h>
#include <kernel/vmalloc.h>

struct file;
struct mm_struct;
struct pt_regs;

struct phys_range {
	phys_addr_t start, end;
};

/*
 * Starts the allocators and moves to the final page tables. @ram lists the usable memory, from
 * which the first MiB, the kernel's image and @initrd are kept back. Whatever else the boot loader
 * left in RAM is overwritten.
 */
void mm_init(const struct phys_range *ram, unsigned int count, struct phys_range initrd);

/* The physical address of the kernel's top-level page table, which lies below 4 GiB. */
phys_addr_t mm_kernel_root(void);

/* All in pages. */
struct mem_totals {
	unsigned long total;
	unsigned long free;
	unsigned long available; /* free, less the kernel's reserve */
	unsigned long objects;	 /* file contents and shared memory */
	unsigned long slab;
	unsigned long vmalloc;
	unsigned long page_tables;
};

void mem_get_totals(struct mem_totals *totals);

/* Return an address space with one reference, or NULL. Context: task; may sleep. */
struct mm_struct *mm_create(void);
struct mm_struct *mm_fork(struct mm_struct *parent);

void mm_get(struct mm_struct *mm);

/* The last reference frees everything. Context: task; may sleep. */
void mm_put(struct mm_struct *mm);

/* Closes the files that victims of the OOM killer had mapped. Context: task, holding no lock. */
void mm_close_leftovers(void);

/*
 * Makes @mm this CPU's address space; NULL is for a task that has none. It is cheap if nothing
 * changes. Context: interrupts off.
 */
void mm_activate(struct mm_struct *mm);

/*
 * Resolves a page fault, signals the task, or makes the user copy that faulted fail. Returns false
 * if the fault is a bug in the kernel. Context: interrupts off, on entry and on return.
 */
bool mm_page_fault(struct pt_regs *regs, unsigned long address, unsigned long error_code);

/* Where execve put things. Immutable once the program runs. */
#define MM_LAYOUT_MEMBERS                                         \
	unsigned long start_code, end_code, start_data, end_data; \
	unsigned long start_brk, start_stack;                     \
	unsigned long arg_start, arg_end, env_start, env_end;

struct mm_layout {
	MM_LAYOUT_MEMBERS
};

/*
 * For a request that lets a process hold more of the kernel's memory: if memory is short, runs the
 * OOM killer. Context: task, with no lock that the victim could need in order to exit.
 */
void oom_make_room(void);

/* What /proc shows of an address space. Context: task; may sleep. */

struct mm_usage {
	unsigned long mapped_pages, peak_mapped_pages, resident_pages;
	struct mm_layout layout;
};

struct mm_region {
	unsigned long start, end;
	int prot; /* PROT_READ and so on */
	bool shared;
	loff_t offset;
	struct file *file; /* with a reference for the caller; NULL if anonymous */
	const char *label; /* "[heap]", "[stack]" or "" */
};

void mm_get_usage(struct mm_struct *mm, struct mm_usage *usage);

/* Describes the first region that ends above @address. Returns false if there is none. */
bool mm_next_region(struct mm_struct *mm, unsigned long address, struct mm_region *region);

/* Reads any process's memory, such as its arguments. Returns how many bytes could be read. */
size_t mm_read(struct mm_struct *mm, unsigned long address, void *buf, size_t len);

/* The program's file, valid while the caller holds @mm. */
struct file *mm_exe_file(const struct mm_struct *mm);

#endif
