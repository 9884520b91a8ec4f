/* Rewriting the kernel's own instructions. */
#ifndef ARCH_TEXT_PATCH_H
#define ARCH_TEXT_PATCH_H

#include <kernel/types.h>

/*
 * Turns interrupts off and stops every other CPU. Until text_patch_end() the caller must take no
 * lock and pass no site that it patches. Context: the trace lock, under which modules' sites also
 * come and go. Also early boot.
 */
void text_patch_begin(void);
void text_patch_write(void *address, const void *bytes, size_t length);

/* Writes a JMP or a CALL over five bytes, or the NOP if the target is 0. */
void text_patch_branch(unsigned long address, u8 opcode, unsigned long target);

/* When this returns, no CPU can execute the old instructions. */
void text_patch_end(void);

/* Of the latest batch. The trace lock. */
extern struct text_patch_cost {
	unsigned long writes;
	u64 gathering_ns; /* until the last CPU had stopped */
	u64 holding_ns;	  /* from then until all were let go */
} text_patch_cost;

/* Holds this CPU if a batch is waiting for it. For loops with interrupts off. Not in an NMI. */
void text_patch_poll(void);

#endif
