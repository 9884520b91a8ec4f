/* How a layer follows tasks: TABLE_ENTRY(task_hooks) = { ... }, with any of these. */
#ifndef KERNEL_TASK_HOOKS_H
#define KERNEL_TASK_HOOKS_H

#include <kernel/table.h>
#include <kernel/task.h>

struct task_hooks {
	/* Context: task, holding no lock. The task is the current one unless it is passed. */
	int (*prepare)(struct task_struct *child,
		       bool is_thread);		    /* it has no pid; an error fails clone */
	void (*discard)(struct task_struct *child); /* instead of the rest, even if not prepared */
	void (*forked)(struct task_struct *child);  /* it is about to run */
	void (*renamed)(struct task_struct *task);
	void (*execed)(void);
	void (*mapped)(unsigned long start,
		       unsigned long end); /* or changed a range's protection */
	void (*refilled)(unsigned long start,
			 unsigned long end);	     /* from its file, or moved there */
	void (*signalled)(struct signal_info *info); /* a handler is about to start */
	void (*leaving_memory)(void); /* in exit or execve, while user memory is still there */
	void (*tid_cleared)(u32 __user *word); /* next, for CLONE_CHILD_CLEARTID */
	void (*exiting)(void);
	void (*process_ending)(void);		 /* in its last thread, before its parent is told */
	void (*freed)(struct task_struct *task); /* Context: any but a probe's */

	/* Context: tasks_lock. The second may sleep with the lock dropped, and set the signal to 0.
	 */
	void (*dequeued)(struct signal_queue *queue, struct signal_info *info); /* or discarded */
	void (*delivering)(struct signal_info *info);

	/* The frequent ones, called only while task_watchers is not 0. */
	void (*page_fault)(const struct pt_regs *regs,
			   unsigned long address); /* served. Context: task */
	void (*switch_out)(void); /* Context of both: the scheduler, interrupts off */
	void (*switch_in)(void);
};

struct task_struct *sched_next_task(void); /* Context: switch_out */

extern unsigned int task_watchers; /* atomic: how many layers need the frequent hooks now */

static inline bool tasks_are_watched(void)
{
	return unlikely(__atomic_load_n(&task_watchers, __ATOMIC_SEQ_CST));
}

#define task_hooks_call(hook, ...)                        \
	do {                                              \
		table_for_each(hooks, task_hooks) {       \
			if (hooks->hook)                  \
				hooks->hook(__VA_ARGS__); \
		}                                         \
	} while (0)

/*
 * A layer's own variable in every task, zero at first. The definition only reserves an offset in
 * task->locals; task_local() is the variable itself.
 */
#define DEFINE_TASK_LOCAL(type, name) type name __section(".task_locals")

extern char __task_locals_size[];

#define task_local(task, name) (*(__typeof__(name) *)((task)->locals + (uintptr_t) & (name)))

#endif
