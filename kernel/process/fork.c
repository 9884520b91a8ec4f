/*
 * New tasks. A child is built in private, joins the family tree in one step under tasks_lock, and
 * only then runs. Nothing can fail after that step.
 */
#include <arch/machine.h>
#include <kernel/file.h>
#include <kernel/mm.h>
#include <kernel/process.h>
#include <kernel/refs.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/task_hooks.h>
#include <kernel/tracing.h>
#include <kernel/uaccess.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#define CLONE_SUPPORTED                                                                   \
	(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_VFORK | CLONE_THREAD | \
	 CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID |      \
	 CLONE_DETACHED | CLONE_UNTRACED | CLONE_CHILD_SETTID | CLONE_CLEAR_SIGHAND)

static int check_args(const struct kernel_clone_args *args)
{
	unsigned long flags = args->flags;

	if (flags & ~CLONE_SUPPORTED) {
		syscall_unsupported("clone: namespaces, pidfds, CLONE_PARENT and CLONE_PTRACE");
		return -EINVAL;
	}
	if ((flags & CLONE_SIGHAND) && !(flags & CLONE_THREAD)) {
		syscall_unsupported("clone: CLONE_SIGHAND without CLONE_THREAD");
		return -EINVAL;
	}
	if ((flags & CLONE_THREAD) && !((flags & CLONE_SIGHAND) && (flags & CLONE_VM)))
		return -EINVAL;
	if (args->exit_signal > NSIG || ((flags & CLONE_SIGHAND) && (flags & CLONE_CLEAR_SIGHAND)))
		return -EINVAL;
	return (flags & CLONE_SETTLS) && args->tls >= USER_END ? -EPERM : 0;
}

/* What a child does in its own address space, before it first returns to user mode. */
static void start_child(void)
{
	if (current->set_child_tid)
		put_user(current->pid, current->set_child_tid);
	syscall_return_in_child(task_regs(current));
}

/* For a task that never ran. */
static void discard_child(struct task_struct *child)
{
	task_hooks_call(discard, child);
	if (child->mm)
		mm_put(child->mm);
	fd_table_put(child->files);
	fs_context_put(child->fs);
	task_put(child);
}

static int copy_resources(struct task_struct *child, unsigned long flags)
{
	if (flags & CLONE_THREAD) {
		child->process = current->process;
		refs_get(&child->process->references);
	} else {
		child->process = process_alloc();
	}
	if (flags & CLONE_VM) {
		mm_get(current->mm);
		child->mm = current->mm;
	} else {
		child->mm = mm_fork(current->mm);
	}
	child->files = fd_table_clone(current->files, flags & CLONE_FILES);
	child->fs = fs_context_clone(current->fs, flags & CLONE_FS);
	return child->process && child->mm && child->files && child->fs ? 0 : -ENOMEM;
}

static void copy_thread_state(struct task_struct *child, const struct kernel_clone_args *args)
{
	unsigned long flags = args->flags;

	arch_thread_init(child, start_child);
	arch_thread_copy(child, args->stack);
	sched_fork(flags, child);
	task_copy_comm(child->comm, current);
	child->own_cred = *current->cred;
	child->blocked = current->blocked;
	/* A task that runs alongside us in our memory cannot use our alternate stack. */
	if (!(flags & CLONE_VM) || (flags & CLONE_VFORK))
		child->altstack = current->altstack;
	if (flags & CLONE_SETTLS)
		child->thread.fsbase = args->tls;
	if (flags & CLONE_CHILD_SETTID)
		child->set_child_tid = args->child_tid;
	if (flags & CLONE_CHILD_CLEARTID)
		child->clear_child_tid = args->child_tid;
	if (flags & CLONE_VFORK)
		child->vfork_parent = current;
}

/* Context: tasks_lock. */
static bool over_process_limit(void)
{
	unsigned long count = 0;
	struct process *process;
	struct task_struct *task;

	if (current->cred->uid.val == 0 || capable(CAP_SYS_RESOURCE))
		return false;
	list_for_each_entry(process, &processes, link) {
		list_for_each_entry(task, &process->threads, thread_node)
			count += task->cred->uid.val == current->cred->uid.val;
	}
	return count >= current_rlimit(RLIMIT_NPROC);
}

/* Context: tasks_lock. */
static void start_process(struct task_struct *leader)
{
	struct process *process = leader->process;

	process->pid = leader->tgid = leader->pid;
	leader->group_leader = leader;
	process->live_threads = 1;
	list_add_tail(&process->link, &processes);
}

/* Context: tasks_lock. */
static void adopt_process(struct process *child, struct process *parent)
{
	process_set_parent(child, parent);
	child->pgid = parent->pgid;
	child->sid = parent->sid;
	child->tty = parent->tty;
	memcpy(child->actions, parent->actions, sizeof(child->actions));
	memcpy(child->limits, parent->limits, sizeof(child->limits));
	list_add_tail(&child->sibling, &parent->children);
}

/* Context: tasks_lock. */
static int join_family(struct task_struct *child, const struct kernel_clone_args *args,
		       unsigned int broadcasts)
{
	struct process *parent = current->process;
	int err;

	/* A signal for our whole group would miss the child, so it has to be dealt with first. */
	if (fatal_signal_pending() || parent->broadcasts != broadcasts)
		return -ERESTARTNOINTR;
	if (over_process_limit())
		return -EAGAIN;
	err = task_publish(child);
	if (err)
		return err;

	if (args->flags & CLONE_THREAD) {
		child->tgid = parent->pid;
		child->group_leader = current->group_leader;
		child->real_parent = current->real_parent;
		parent->live_threads++;
		signal_update_work(child);
	} else {
		start_process(child);
		adopt_process(child->process, parent);
		if (args->flags & CLONE_CLEAR_SIGHAND)
			process_forget_handlers(child->process);
		child->process->exit_signal = args->exit_signal;
	}
	return 0;
}

static void wait_for_vfork_child(struct task_struct *child)
{
	spin_lock_irq(&tasks_lock);
	while (child->vfork_parent && !fatal_signal_pending()) {
		set_current_state(TASK_KILLABLE);
		spin_unlock_irq(&tasks_lock);
		sched_sleep(NO_DEADLINE);
		spin_lock_irq(&tasks_lock);
	}
	child->vfork_parent = NULL;
	spin_unlock_irq(&tasks_lock);
}

static void announce_child(struct task_struct *child, unsigned long flags)
{
	tracing_task_forked(current->pid, child->pid, child->tgid);
	task_hooks_call(forked, child);
	trace_task_newtask(child, flags);
	trace_sched_process_fork(current, child);
}

__linux_name long kernel_clone(const struct kernel_clone_args *args)
{
	unsigned int broadcasts = READ_ONCE(current->process->broadcasts);
	unsigned long flags = args->flags;
	struct task_struct *child;
	int pid, err = check_args(args);

	if (err)
		return err;
	if (signal_pending())
		return -ERESTARTNOINTR;
	oom_make_room();
	child = task_alloc();
	if (!child)
		return -ENOMEM;
	err = copy_resources(child, flags);
	if (!err)
		copy_thread_state(child, args);
	table_for_each(hooks, task_hooks) {
		if (!err && hooks->prepare)
			err = hooks->prepare(child, flags & CLONE_THREAD);
	}
	if (!err) {
		spin_lock_irq(&tasks_lock);
		err = join_family(child, args, broadcasts);
		spin_unlock_irq(&tasks_lock);
	}
	if (err) {
		discard_child(child);
		return err;
	}

	pid = child->pid;
	announce_child(child, flags);
	if (flags & CLONE_PARENT_SETTID)
		put_user(pid, args->parent_tid);

	task_get(child);
	wake_up_new_task(child);
	if (flags & CLONE_VFORK)
		wait_for_vfork_child(child);
	task_put(child);
	return pid;
}

struct task_struct *task_create_kernel(void (*first)(void), const char *name)
{
	struct task_struct *task = task_alloc();
	unsigned long flags;
	int err;

	if (!task)
		return ERR_PTR(-ENOMEM);
	task->process = process_alloc();
	if (!task->process) {
		task_put(task);
		return ERR_PTR(-ENOMEM);
	}
	task->flags = PF_KTHREAD;
	task->__state = TASK_NEW;
	strlcpy(task->comm, name, sizeof(task->comm));
	limits_init(task->process);
	arch_thread_init(task, first);
	sched_fork(0, task);

	flags = spin_lock_irqsave(&tasks_lock);
	err = task_publish(task);
	if (!err)
		start_process(task);
	spin_unlock_irqrestore(&tasks_lock, flags);
	if (err) {
		task_put(task);
		return ERR_PTR(err);
	}
	announce_child(task, 0);
	return task;
}

bool wake_up_process(struct task_struct *task)
{
	if (!__sync_bool_compare_and_swap(&task->__state, TASK_NEW, TASK_RUNNING))
		return sched_wake(task);
	wake_up_new_task(task);
	return true;
}

SYSCALL_DEFINE0(fork)
{
	return kernel_clone(&(struct kernel_clone_args){ .exit_signal = SIGCHLD });
}

SYSCALL_DEFINE0(vfork)
{
	return kernel_clone(&(struct kernel_clone_args){ .flags = CLONE_VM | CLONE_VFORK,
							 .exit_signal = SIGCHLD });
}

SYSCALL_DEFINE5(clone, unsigned long, clone_flags, unsigned long, newsp, int __user *,
		parent_tidptr, int __user *, child_tidptr, unsigned long, tls)
{
	return kernel_clone(&(struct kernel_clone_args){ (u32)clone_flags & ~CSIGNAL,
							 clone_flags & CSIGNAL, newsp, tls,
							 parent_tidptr, child_tidptr });
}

SYSCALL_DEFINE1(set_tid_address, int __user *, tidptr)
{
	current->clear_child_tid = tidptr;
	return current->pid;
}
