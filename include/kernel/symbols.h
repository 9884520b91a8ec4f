/* The symbols of the kernel and its modules, and stack traces. */
#ifndef KERNEL_SYMBOLS_H
#define KERNEL_SYMBOLS_H

#include <kernel/types.h>
#include <trace/port.h>

struct symbol {
	unsigned long address;
	u32 size;
	u32 name_offset : 24; /* into its set's names */
	u32 type : 8;	      /* nm's letter */
};

/* The image's symbols, or a module's. Immutable apart from `next`. */
struct symbol_set {
	const struct symbol *symbols; /* sorted by address */
	u32 count;
	const char *names;
	const char *module;			/* NULL for the image */
	unsigned long entrances, entrances_end; /* its section __trace_entrances */
	struct symbol_set *next;		/* write: the trace lock; read: as below */
};

extern struct symbol_set kernel_symbols; /* the first of the list */

/* Context: boot, before anything can panic. */
void symbols_init(void);

/* Context: the trace lock. Removing waits until no CPU is using the set. */
void symbols_add(struct symbol_set *set);
void symbols_remove(struct symbol_set *set);

/* Context: the trace lock, or preemption off; the strings last until that ends. */
bool symbol_at(unsigned long address, struct trace_symbol *found);
bool symbol_named(const char *name, struct trace_symbol *found);
bool symbol_is_trace_entrance(unsigned long return_address);

struct pt_regs;
struct task_struct;

/*
 * Stores the return addresses on the kernel stack, innermost first, and gives their number. It
 * starts at `regs`, or at the caller if that is NULL, goes on through interrupts, and never faults.
 * Context: any.
 */
unsigned int stack_trace_save(const struct pt_regs *regs, unsigned long *addresses,
			      unsigned int capacity);

/*
 * The same, starting at the caller of the innermost TRACE_ENTRANCE functions. `places`, unless it
 * is NULL, gets where on the stack each address is.
 */
unsigned int stack_trace_save_probed(unsigned long *addresses, unsigned long *places,
				     unsigned int capacity);

/* The same for a task that is off the CPU, and that the caller keeps off it. */
unsigned int stack_trace_save_task(const struct task_struct *task, unsigned long *addresses,
				   unsigned int capacity);

/* The same for any task, but nothing for one that runs on another CPU. In the posix layer. */
unsigned int sched_save_stack(const struct task_struct *task, unsigned long *addresses,
			      unsigned int capacity, bool *asleep);

/* A layer that replaces return addresses on a task's stack says here what they were. */
struct return_hook {
	/* It is __notrace. */
	unsigned long (*real_address)(const struct task_struct *task, const unsigned long *slot);
};

/* The same for the current task's program, as far as its frame pointers and resident pages go. */
unsigned int stack_trace_save_user(unsigned long *addresses, unsigned int capacity);

#endif
