/* The kernel's own symbol table, and stack traces. Context of everything here: any. */
#ifndef KERNEL_SYMBOLS_H
#define KERNEL_SYMBOLS_H

#include <kernel/types.h>

struct symbol {
	unsigned long address;
	u32 size;
	u32 name_offset : 24; /* into symbol_names */
	u32 type : 8;	      /* nm's letter */
};

/* Sorted by address. The build generates these. */
extern const struct symbol symbol_table[];
extern const u32 symbol_count;
extern const char symbol_names[];

static inline const char *symbol_name(const struct symbol *symbol)
{
	return symbol_names + symbol->name_offset;
}

/* The function or object that contains `address`, or NULL. */
const struct symbol *symbol_at(unsigned long address);
const struct symbol *symbol_named(const char *name);

struct regs;

/*
 * Stores the return addresses on the kernel stack, innermost first, and gives their number. It
 * starts at `regs`, or at the caller if that is NULL, goes on through interrupts, and never faults.
 */
unsigned int stack_trace_save(const struct regs *regs, unsigned long *addresses,
			      unsigned int capacity);

/* The same, starting after the innermost run of frames that are a boundary. */
unsigned int stack_trace_save_beyond(bool (*is_boundary)(unsigned long address),
				     unsigned long *addresses, unsigned int capacity);

#endif
