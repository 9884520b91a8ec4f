/* Walks the chain of frame pointers. It reads only this CPU's and this task's stacks. */
#include "x86.h"

#include <kernel/symbols.h>
#include <kernel/task.h>

static bool on_stack(const void *stack, unsigned long address, size_t size)
{
	return stack && address - (unsigned long)stack <= KERNEL_STACK_SIZE - size;
}

static bool readable(unsigned long address, size_t size)
{
	return (current && on_stack(current->stack, address, size)) ||
	       cpu_on_special_stack(address, size) || on_stack(boot_stack, address, size);
}

/* A walk's position: either the pt_regs that an interrupt saved, or a frame. */
struct walk {
	const struct pt_regs *regs;
	unsigned long at;
};

/* Gives 0 at the end. */
static unsigned long next_address(struct walk *walk)
{
	const struct frame *frame = (const struct frame *)walk->at;
	const struct pt_regs *regs = walk->regs;

	if (!regs && (walk->at & FRAME_IS_REGS)) {
		if (!readable(walk->at - FRAME_IS_REGS, sizeof(*regs)))
			return 0;
		regs = (const struct pt_regs *)(walk->at - FRAME_IS_REGS);
	}
	if (regs) {
		*walk = (struct walk){ .at = regs->bp };
		return user_mode(regs) ? 0 : regs->ip;
	}
	if (!readable(walk->at, sizeof(*frame)))
		return 0;
	walk->at = frame->next;
	return frame->return_address;
}

static unsigned int save_rest(struct walk *walk, unsigned long address, unsigned long *addresses,
			      unsigned int capacity)
{
	unsigned int count = 0;

	for (; address && count < capacity; address = next_address(walk))
		addresses[count++] = address;
	return count;
}

__noinline unsigned int stack_trace_save(const struct pt_regs *regs, unsigned long *addresses,
					 unsigned int capacity)
{
	struct walk walk = { regs, (unsigned long)__builtin_frame_address(0) };

	return save_rest(&walk, next_address(&walk), addresses, capacity);
}

unsigned int stack_trace_save_beyond(bool (*is_boundary)(unsigned long address),
				     unsigned long *addresses, unsigned int capacity)
{
	struct walk walk = { .at = (unsigned long)__builtin_frame_address(0) };
	unsigned long address = next_address(&walk);

	while (address && !is_boundary(address))
		address = next_address(&walk);
	while (address && is_boundary(address))
		address = next_address(&walk);
	return save_rest(&walk, address, addresses, capacity);
}
