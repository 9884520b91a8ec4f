/* /proc/PID/schedstat, wchan and stack: how long a task has run and waited, and where it waits. */
#include "proc.h"

#include <kernel/symbols.h>

#define STACK_DEPTH_MAX 64

/* Where a task is in the kernel, innermost first, without the scheduler's own frames. */
struct task_stack {
	unsigned long addresses[STACK_DEPTH_MAX];
	unsigned int first, end;
	bool asleep;
};

static int schedstat_show(struct file *file, struct text *text)
{
	struct task_struct *task = task_find((int)file->f_inode->index);

	if (!task)
		return -ESRCH;
	sched_account(task);
	text_printf(text, "%lu %lu %lu\n", READ_ONCE(task->se.sum_exec_runtime),
		    READ_ONCE(task->sched_info.run_delay), READ_ONCE(task->sched_info.pcount));
	task_put(task);
	return 0;
}

/* Context: preemption off. */
static bool only_sleeps(unsigned long return_address)
{
	struct trace_symbol function;

	return symbol_at(return_address - 1, &function) &&
	       (function.start == (uintptr_t)schedule || function.start == (uintptr_t)sched_sleep ||
		function.start == (uintptr_t)sched_sleep_as ||
		function.start == (uintptr_t)schedule_locked);
}

static int get_stack(const struct file *file, struct task_stack *stack)
{
	struct task_struct *task = task_find((int)file->f_inode->index);

	if (!task)
		return -ESRCH;
	stack->first = 0;
	stack->end = sched_save_stack(task, stack->addresses, STACK_DEPTH_MAX, &stack->asleep);
	task_put(task);

	preempt_disable();
	for (unsigned int i = 0; i < stack->end; i++) {
		if (only_sleeps(stack->addresses[i]))
			stack->first = i + 1;
	}
	preempt_enable();
	return 0;
}

static int wchan_show(struct file *file, struct text *text)
{
	struct task_stack stack;
	struct subject subject;
	int err = get_stack(file, &stack) ?: subject_get(file, &subject);

	if (err)
		return err;
	if (subject.inspectable && stack.asleep && stack.first < stack.end)
		text_printf(text, "%ps", (void *)stack.addresses[stack.first] - 1);
	else
		text_puts(text, "0");
	subject_put(&subject);
	return 0;
}

static int stack_show(struct file *file, struct text *text)
{
	struct task_stack stack;
	int err = capable(CAP_SYS_ADMIN) ? get_stack(file, &stack) : -EACCES;

	if (err)
		return err;
	for (unsigned int i = stack.first; i < stack.end; i++)
		text_printf(text, "[<0>] %pS\n", (void *)stack.addresses[i]);
	return 0;
}

TASK_NODE_ADD("schedstat", S_IFREG | 0444, .show = schedstat_show);
TASK_NODE_ADD("stack", S_IFREG | 0400, .show = stack_show);
TASK_NODE_ADD("wchan", S_IFREG | 0444, .show = wchan_show);
