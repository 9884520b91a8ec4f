/*
 * The end of threads and processes.
 *
 * A thread only ever ends itself; others ask it to with SIGKILL. It frees what it holds, then under
 * tasks_lock counts itself out. A thread that does not lead its process vanishes at that point. The
 * leader stays until the last thread has made the process a zombie and its parent has reaped it.
 */
#include <kernel/file.h>
#include <kernel/mm.h>
#include <kernel/printk.h>
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/task_hooks.h>
#include <kernel/tty.h>
#include <kernel/uaccess.h>
#include <trace/events/sched.h>

#define STATUS_SIGNAL_MASK 0x7f

void process_kill_threads(struct process *process, bool spare_current)
{
	struct task_struct *task;

	list_for_each_entry(task, &process->threads, thread_node) {
		if (!task->exit_state && !(spare_current && task == current))
			signal_kill_task(task);
	}
}

/* The first cause of death is the one that the parent learns. */
void process_kill(struct process *process, int status)
{
	if (process->exiting)
		return;
	process->exiting = true;
	process->exit_status = status;
	process->stop_signal = 0;
	process->unreported_status = 0;
	process_kill_threads(process, false);
}

struct signal_info child_signal_info(struct process *child, int status)
{
	struct usage usage = process_usage(child);
	struct signal_info info = {
		.si_signo = SIGCHLD,
		.si_pid = child->pid,
		.si_uid = process_leader(child)->cred->uid.val,
		.si_status = status >> 8,
		.si_utime = ns_to_clock_ticks(usage.user_ns),
		.si_stime = ns_to_clock_ticks(usage.system_ns),
	};

	if (status == STATUS_CONTINUED) {
		info.si_code = CLD_CONTINUED;
		info.si_status = SIGCONT;
	} else if ((status & STATUS_SIGNAL_MASK) == STATUS_STOPPED(0)) {
		info.si_code = process_leader(child)->ptrace ? CLD_TRAPPED : CLD_STOPPED;
	} else if (status & STATUS_SIGNAL_MASK) {
		info.si_code = CLD_KILLED;
		info.si_status = status & STATUS_SIGNAL_MASK;
	} else {
		info.si_code = CLD_EXITED;
	}
	return info;
}

void process_reap(struct process *process)
{
	process->reaped = true;
	list_del(&process->sibling);
	list_del(&process->link);
	signal_queue_discard(&process->pending, ~0UL);
	task_unpublish(process_leader(process));
}

/*
 * Tells the parent of an exit, a stop or a continuation. If it ignores SIGCHLD, a child that has
 * exited is reaped at once.
 */
void process_notify_parent(struct process *process, int status)
{
	struct process *parent = process_parent(process);
	struct signal_info info = child_signal_info(process, status);
	const struct sigaction *action;
	bool ignored, reap = false;

	if (!parent)
		return;
	action = &parent->actions[SIGCHLD - 1];
	ignored = action->sa_handler == SIG_IGN;
	if (!process->zombie) {
		process->unreported_status = status;
		ignored |= (action->sa_flags & SA_NOCLDSTOP) != 0;
	} else if (process->exit_signal == SIGCHLD) {
		reap = ignored || (action->sa_flags & SA_NOCLDWAIT);
	} else {
		info.si_signo = process->exit_signal;
		ignored = !process->exit_signal;
	}

	if (!ignored)
		signal_post(process_leader(parent), &info, true);
	if (reap)
		process_reap(process);
	wake_up(&parent->child_changed);
}

/* Whether the child's parent is what ties its group to the rest of the session. */
static bool anchors_group(const struct process *parent, const struct process *child)
{
	return parent->pgid != child->pgid && parent->sid == child->sid;
}

/* It comes from the parent, and so needs the parent's right to send it. */
static void send_orphan_signal(const struct process *parent, struct process *child)
{
	struct signal_info info = { .si_signo = child->orphan_signal,
				    .si_code = SI_USER,
				    .si_pid = parent->pid,
				    .si_uid = current->cred->uid.val };

	if (info.si_signo && !child->zombie &&
	    cred_may_signal(current->cred, process_leader(child)->cred))
		signal_post(process_leader(child), &info, true);
}

static void give_children_to_init(struct process *process)
{
	struct process *init = process_lookup(INIT_PID), *child, *next;

	list_for_each_entry_safe(child, next, &process->children, sibling) {
		send_orphan_signal(process, child);
		process_set_parent(child, init);
		child->exit_signal = SIGCHLD;
		list_move_tail(&child->sibling, &init->children);
		if (child->zombie)
			process_notify_parent(child, child->exit_status);
		else if (anchors_group(process, child))
			group_hang_up_if_orphaned(child->pgid);
	}
}

/* From here on the current thread is a zombie if a parent has to reap it, and otherwise dead. */
static void retire_thread(void)
{
	current->exit_state =
		current == current->group_leader && current->real_parent ? TASK_ZOMBIE : TASK_DEAD;
	if (current != current->group_leader)
		task_unpublish(current);
}

/* What the last thread does for the process. Context: tasks_lock, which it drops for a while. */
static void end_process(struct process *process)
{
	int status = process->exit_status;

	if (process->pid == INIT_PID && (status & STATUS_SIGNAL_MASK))
		panic("init was killed by signal %d", status & STATUS_SIGNAL_MASK);
	if (process->pid == INIT_PID)
		panic("init exited with status %d", status >> 8);
	process->exiting = true;
	process->stop_signal = 0;

	spin_unlock_irq(&tasks_lock);
	timer_cancel(&process->alarm);
	task_hooks_call(process_ending);
	if (process->sid == process->pid)
		tty_session_exit(process->sid);
	spin_lock_irq(&tasks_lock);

	retire_thread();
	process->zombie = true;
	wake_up(&process->ended);
	if (!process_parent(process)) { /* a kernel thread */
		process_reap(process);
		return;
	}
	give_children_to_init(process);
	if (anchors_group(process_parent(process), process))
		group_hang_up_if_orphaned(process->pgid);
	process_notify_parent(process, status);
}

/* For a thread but the last: signals, a stop or an execve may await it. Context: tasks_lock. */
static void leave_process(struct process *process)
{
	retire_thread();
	signal_retarget(process);
	process_check_stopped(process);
	if (process->execing)
		sched_wake(process->execing);
}

void task_release_waiters(void)
{
	u32 __user *tid = (u32 __user *)current->clear_child_tid;

	task_hooks_call(leaving_memory);
	if (tid && !put_user(0, tid))
		task_hooks_call(tid_cleared, tid);
	current->clear_child_tid = NULL;
	spin_lock_irq(&tasks_lock);
	if (current->vfork_parent)
		sched_wake(current->vfork_parent);
	current->vfork_parent = NULL;
	spin_unlock_irq(&tasks_lock);
}

static void release_memory(void)
{
	struct mm_struct *mm = current->mm;

	spin_lock_irq(&current->alloc_lock);
	current->mm = NULL;
	mm_activate(NULL);
	spin_unlock_irq(&current->alloc_lock);
	if (mm)
		mm_put(mm);
	mm_close_leftovers();
}

__linux_name void do_exit(long code)
{
	struct process *process = current->process;

	current->flags |= PF_EXITING;
	current->exit_code = (int)code;
	trace_sched_process_exit(current);
	task_release_waiters();
	release_memory();
	fs_task_exit(current);
	task_hooks_call(exiting);
	sched_account(current);

	spin_lock_irq(&tasks_lock);
	if (!process->exiting && process->live_threads == 1)
		process->exit_status = current->exit_code;
	if (--process->live_threads)
		leave_process(process);
	else
		end_process(process);
	set_current_state(current->exit_state);
	spin_unlock(&tasks_lock);
	do_task_dead();
}

__linux_name void do_group_exit(int exit_code)
{
	spin_lock_irq(&tasks_lock);
	/* A thread that execve is ending must not take the new program with it. */
	if (!current->process->execing) {
		process_kill(current->process, exit_code);
		exit_code = current->process->exit_status;
	}
	spin_unlock_irq(&tasks_lock);
	do_exit(exit_code);
}

SYSCALL_DEFINE1(exit, int, error_code)
{
	do_exit(STATUS_EXITED(error_code));
}

SYSCALL_DEFINE1(exit_group, int, error_code)
{
	do_group_exit(STATUS_EXITED(error_code));
}
