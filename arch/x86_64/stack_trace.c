/* Walks the chain of frame pointers. It reads only this CPU's stacks and the walked task's. */
#include "x86.h"

#include <kernel/symbols.h>
#include <kernel/table.h>
#include <kernel/task.h>

static bool on_stack(const void *stack, unsigned long address, size_t size)
{
	return stack && address - (unsigned long)stack <= KERNEL_STACK_SIZE - size;
}

static bool readable(const struct task_struct *task, unsigned long address, size_t size)
{
	return (task && on_stack(task->stack, address, size)) ||
	       cpu_on_special_stack(address, size) || on_stack(boot_stack, address, size);
}

static __always_inline unsigned long address_in(const struct task_struct *task,
						const unsigned long *slot)
{
	unsigned long address = *slot;

	table_for_each(hook, return_hook)
		address = hook->real_address(task, slot);
	return address;
}

__notrace unsigned long return_address_at(const unsigned long *slot)
{
	return address_in(current, slot);
}

/* A walk's position: either the pt_regs that an interrupt saved, or a frame. */
struct walk {
	const struct task_struct *task;
	const struct pt_regs *regs;
	unsigned long at;
	const unsigned long *slot; /* of the last address given */
	bool one_more;		   /* the word above that is a return address too */
};

/* Gives 0 at the end. */
static __notrace __noinline unsigned long next_address(struct walk *walk)
{
	const struct frame *frame = (const struct frame *)(walk->at & ~FRAME_IS_ENTRY);
	const struct pt_regs *regs = walk->regs;

	if (walk->one_more) {
		walk->one_more = false;
		return address_in(walk->task, ++walk->slot);
	}
	if (!regs && (walk->at & FRAME_IS_REGS)) {
		if (!readable(walk->task, walk->at - FRAME_IS_REGS, sizeof(*regs)))
			return 0;
		regs = (const struct pt_regs *)(walk->at - FRAME_IS_REGS);
	}
	if (regs) {
		*walk = (struct walk){ .task = walk->task, .at = regs->bp, .slot = &regs->ip };
		return user_mode(regs) ? 0 : regs->ip;
	}
	walk->one_more = walk->at & FRAME_IS_ENTRY;
	if (!readable(walk->task, (unsigned long)frame,
		      sizeof(*frame) + walk->one_more * sizeof(long)))
		return 0;
	walk->at = frame->next;
	walk->slot = &frame->return_address;
	return address_in(walk->task, walk->slot);
}

__noinline unsigned int stack_trace_save(const struct pt_regs *regs, unsigned long *addresses,
					 unsigned int capacity)
{
	struct walk walk = { .task = current,
			     .regs = regs,
			     .at = (unsigned long)__builtin_frame_address(0) };
	unsigned int count = 0;

	while (count < capacity && (addresses[count] = next_address(&walk)))
		count++;
	return count;
}

/* The last two words that a switch leaves on the stack have the form of a frame. */
unsigned int stack_trace_save_task(const struct task_struct *task, unsigned long *addresses,
				   unsigned int capacity)
{
	struct walk walk = { .task = task,
			     .at = task->thread.sp + offsetof(struct switch_frame, bp) };
	unsigned int count = 0;

	while (count < capacity && (addresses[count] = next_address(&walk)))
		count++;
	return count;
}

__notrace unsigned int stack_trace_save_probed(unsigned long *addresses, unsigned long *places,
					       unsigned int capacity)
{
	struct walk walk = { .task = current, .at = (unsigned long)__builtin_frame_address(0) };
	unsigned long address = next_address(&walk);
	unsigned int count = 0;

	while (address && !symbol_is_trace_entrance(address))
		address = next_address(&walk);
	while (address && symbol_is_trace_entrance(address))
		address = next_address(&walk);
	for (; address && count < capacity; address = next_address(&walk)) {
		if (places)
			places[count] = (unsigned long)walk.slot;
		addresses[count++] = address;
	}
	return count;
}
