/* Kernel instructions that are allowed to fault, and where each continues if it does. */
#ifndef ARCH_EXTABLE_H
#define ARCH_EXTABLE_H

#include <arch/regs.h>

#define EXTABLE(instruction, fixup)                                                  \
	".pushsection __ex_table, \"a\"; .balign 8; .quad " #instruction ", " #fixup \
	"; .popsection\n"

/* Whether the instruction at `ip` has a fix-up. Context: any. */
bool extable_covers(unsigned long ip);

/* Points `regs` at the fix-up of the faulting instruction, if it has one. Context: any. */
bool extable_fixup(struct pt_regs *regs);

#endif
