/* Walks the chain of frame pointers. It reads only this CPU's and this task's stacks. */
#include "x86.h"

#include <kernel/symbols.h>
#include <kernel/task.h>

struct frame {
	unsigned long next, return_address;
};

static bool on_stack(const void *stack, unsigned long address, size_t size)
{
	return stack && address - (unsigned long)stack <= KERNEL_STACK_SIZE - size;
}

static bool readable(unsigned long address, size_t size)
{
	return (current && on_stack(current->stack, address, size)) ||
	       cpu_on_special_stack(address, size) || on_stack(boot_stack, address, size);
}

__noinline unsigned int stack_trace_save(const struct regs *regs, unsigned long *addresses,
					 unsigned int capacity)
{
	unsigned long at = (unsigned long)__builtin_frame_address(0);
	unsigned int count = 0;

	while (count < capacity) {
		if (regs) {
			if (user_mode(regs) || !regs->rip)
				break;
			addresses[count++] = regs->rip;
			at = regs->rbp;
			regs = NULL;
		} else if (at & FRAME_IS_REGS) {
			if (!readable(at - FRAME_IS_REGS, sizeof(*regs)))
				break;
			regs = (const struct regs *)(at - FRAME_IS_REGS);
		} else {
			const struct frame *frame = (const struct frame *)at;

			if (!readable(at, sizeof(*frame)))
				break;
			addresses[count++] = frame->return_address;
			at = frame->next;
		}
	}
	return count;
}
