/* Saved registers. */
#ifndef LINUX_PTRACE_H
#define LINUX_PTRACE_H

#include <arch/regs.h>

static inline unsigned long regs_return_value(const struct pt_regs *regs)
{
	return regs->ax;
}

static inline unsigned long instruction_pointer(const struct pt_regs *regs)
{
	return regs->ip;
}

#endif
