/* What function tracing needs of tasks and their stacks. */
#include <kernel/slab.h>
#include <kernel/smp.h>
#include <kernel/symbols.h>
#include <trace/function_port.h>

DEFINE_TASK_LOCAL(struct ftrace_returns *, trace_port_task_returns);

static bool needed; /* atomic */

/* The task may be running, and its parent may be doing the same for it. */
static int give_returns(struct task_struct *task)
{
	struct ftrace_returns **own = &task_local(task, trace_port_task_returns), *returns,
			      *none = NULL;

	if (READ_ONCE(*own))
		return 0;
	returns = kzalloc(sizeof(*returns));
	if (!returns)
		return -ENOMEM;
	returns->top = returns->frames;
	if (!__atomic_compare_exchange_n(own, &none, returns, false, __ATOMIC_RELEASE,
					 __ATOMIC_RELAXED))
		kfree(returns);
	return 0;
}

static int give_to_all(void)
{
	struct task_struct *task;
	int err = 0;

	for_each_cpu(cpu)
		err = err ?: give_returns(sched_idle_task(cpu));
	for (int pid = 1; !err && (task = task_find_next(pid)); task_put(task)) {
		int found = READ_ONCE(task->pid);
		struct task_struct *again = task_find_next(pid);

		err = give_returns(task);
		/* An execve can swap two threads' pids, which must not make the search jump. */
		if (again == task)
			pid = found + 1;
		if (again)
			task_put(again);
	}
	return err;
}

int trace_port_need_returns(bool on)
{
	int err;

	__atomic_store_n(&needed, on, __ATOMIC_SEQ_CST);
	__atomic_add_fetch(&task_watchers, on ? 1 : -1, __ATOMIC_SEQ_CST);
	err = on ? give_to_all() : 0;
	if (err)
		trace_port_need_returns(false);
	return err;
}

static int prepare_child(struct task_struct *child, bool is_thread __maybe_unused)
{
	return __atomic_load_n(&needed, __ATOMIC_SEQ_CST) ? give_returns(child) : 0;
}

/* Again, for one that could not yet be found when the need arose. */
static void child_forked(struct task_struct *child)
{
	prepare_child(child, false);
}

/* And for a thread that has just taken its leader's pid, which the search may have passed. */
static void task_execed(void)
{
	prepare_child(current, false);
}

static void task_freed(struct task_struct *task)
{
	kfree(task_local(task, trace_port_task_returns));
}

TABLE_ENTRY(task_hooks) = {
	.prepare = prepare_child,
	.forked = child_forked,
	.execed = task_execed,
	.freed = task_freed,
	.switch_out = ftrace_switch_out,
	.switch_in = ftrace_switch_in,
};

TRACE_NOTRACE size_t trace_port_stack_used(uintptr_t address)
{
	size_t used = (uintptr_t)current->stack + KERNEL_STACK_SIZE - address;

	return used <= KERNEL_STACK_SIZE ? used : 0;
}

TRACE_NOTRACE unsigned trace_port_stack_places(uintptr_t *frames, uintptr_t *places,
					       unsigned capacity)
{
	return stack_trace_save_probed(frames, places, capacity);
}

static __notrace unsigned long real_address(const struct task_struct *task,
					    const unsigned long *slot)
{
	return ftrace_caller_in(READ_ONCE(task_local(task, trace_port_task_returns)), slot);
}

TABLE_ENTRY(return_hook) = { real_address };
