/* Walks the chain of frame pointers in the current task's program. */
#include "x86.h"

#include <kernel/event_sources.h>
#include <kernel/symbols.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>

static unsigned long real_caller(unsigned long address)
{
	table_for_each(hook, user_stack_hook)
		address = hook->real_caller(address);
	return address;
}

static bool at_entry(void)
{
	table_for_each(hook, user_stack_hook) {
		if (hook->at_entry())
			return true;
	}
	return false;
}

unsigned int stack_trace_save_user(unsigned long *addresses, unsigned int capacity)
{
	unsigned int count = 0;
	struct frame frame;

	if (!current->mm)
		return 0;
	frame = (struct frame){ task_regs(current)->bp, task_regs(current)->ip };
	/* Without frame pointers this reads any data, which must not pass for a kernel address. */
	while (count < capacity && frame.return_address && frame.return_address < USER_END) {
		addresses[count++] = real_caller(frame.return_address);
		if (count == 1 && at_entry()
			    ? copy_from_user_nofault(&frame.return_address,
						     (const void __user *)task_regs(current)->sp,
						     sizeof(frame.return_address))
			    : copy_from_user_nofault(&frame, (const void __user *)frame.next,
						     sizeof(frame)))
			break;
	}
	return count;
}
