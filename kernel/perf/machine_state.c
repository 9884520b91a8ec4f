/* The registers and the copy of a program's stack that let a reader unwind it later. */
#include "perf.h"
#include <kernel/uaccess.h>

#define REGISTER(NAME, name) [PERF_REG_X86_##NAME] = offsetof(struct pt_regs, name)
#define DATA_SEGMENTS (0xfUL << PERF_REG_X86_DS) /* DS, ES, FS and GS, which no entry saves */

static const u8 offsets[PERF_REG_X86_64_MAX] = {
	REGISTER(AX, ax),   REGISTER(BX, bx),	    REGISTER(CX, cx),	REGISTER(DX, dx),
	REGISTER(SI, si),   REGISTER(DI, di),	    REGISTER(BP, bp),	REGISTER(SP, sp),
	REGISTER(IP, ip),   REGISTER(FLAGS, flags), REGISTER(CS, cs),	REGISTER(SS, ss),
	REGISTER(R8, r8),   REGISTER(R9, r9),	    REGISTER(R10, r10), REGISTER(R11, r11),
	REGISTER(R12, r12), REGISTER(R13, r13),	    REGISTER(R14, r14), REGISTER(R15, r15),
};

bool perf_regs_are_known(u64 mask)
{
	return mask && !(mask >> PERF_REG_X86_64_MAX) && !(mask & DATA_SEGMENTS);
}

u64 *perf_put_regs(const struct pt_regs *regs, u64 mask, u64 *word)
{
	*word++ = regs ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE;
	for (; regs && mask; mask &= mask - 1)
		*word++ = *(const unsigned long *)((const char *)regs +
						   offsets[__builtin_ctzl(mask)]);
	return word;
}

/* Up to the first page that is not in memory. */
static size_t readable_size(unsigned long start, size_t limit)
{
	size_t size = 0;
	char byte;

	while (size < limit &&
	       !copy_from_user_nofault(&byte, (const void __user *)(start + size), 1))
		size += PAGE_SIZE - PAGE_OFFSET(start + size);
	return min(size, limit);
}

/* The field is its size, then unless that is 0 so many bytes, and how many of them are the stack's.
 */
void perf_describe_stack(const struct pt_regs *regs, size_t wanted, size_t room, u64 sizes[2],
			 struct perf_piece pieces[PERF_STACK_PIECES])
{
	size_t size = regs ? min(wanted, room - min(room, 2 * sizeof(u64))) : 0;
	unsigned long start = regs ? regs->sp : 0;
	size_t copied = readable_size(start, size);

	sizes[0] = size;
	sizes[1] = copied;
	pieces[0] = (struct perf_piece){ &sizes[0], sizeof(u64) };
	pieces[1] = (struct perf_piece){ (const void *)start, copied };
	pieces[2] = (struct perf_piece){ NULL, size - copied };
	pieces[3] = (struct perf_piece){ &sizes[1], size ? sizeof(u64) : 0 };
}
