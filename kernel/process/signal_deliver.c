/* Signals take effect here, on the way back to user mode: the task handles, stops or dies. */
#include <arch/machine.h>
#include <kernel/process.h>
#include <kernel/task_hooks.h>
#include <trace/events/signal.h>

void signal_update_work(struct task_struct *task)
{
	const struct process *process = task->process;
	sigset_t pending = task->pending.set | process->pending.set;

	WRITE_ONCE(task->signal_work, (pending & ~task->blocked) || process->stop_signal);
}

/* Context: tasks_lock. */
static void set_blocked_locked(sigset_t set)
{
	sigset_t newly_blocked = set & ~current->blocked;

	current->blocked = set & ~SIGNALS_UNBLOCKABLE;
	signal_update_work(current);
	if (newly_blocked & current->process->pending.set)
		signal_retarget(current->process);
}

void signal_set_blocked(sigset_t set)
{
	spin_lock_irq(&tasks_lock);
	set_blocked_locked(set);
	spin_unlock_irq(&tasks_lock);
}

void signal_block_temporarily(sigset_t set)
{
	current->saved_sigmask = current->blocked;
	current->restore_sigmask = true;
	signal_set_blocked(set);
}

void signal_restore_blocked(void)
{
	if (!current->restore_sigmask)
		return;
	current->restore_sigmask = false;
	signal_set_blocked(current->saved_sigmask);
}

/* The parent hears of a stop once the last thread has obeyed it. */
void process_check_stopped(struct process *process)
{
	struct task_struct *task;

	if (!process->stop_signal || process->stopped)
		return;
	list_for_each_entry(task, &process->threads, thread_node) {
		if (!task->stopped && !task->exit_state)
			return;
	}
	process->stopped = true;
	process_notify_parent(process, STATUS_STOPPED(process->stop_signal));
}

static void begin_stop(struct process *process, int sig)
{
	struct task_struct *task;

	if (sig != SIGSTOP && group_is_orphaned(process->pgid))
		return;
	process->stop_signal = sig;
	list_for_each_entry(task, &process->threads, thread_node) {
		if (!task->exit_state)
			signal_wake_task(task);
	}
}

/* Context: tasks_lock, which it drops while it is stopped. */
static void obey_stop(struct process *process)
{
	current->stopped = true;
	process_check_stopped(process);
	set_current_state(TASK_STOPPED | TASK_WAKEKILL);
	schedule_locked(&tasks_lock);
	current->stopped = false;
}

static __noreturn void die(int sig)
{
	spin_unlock_irq(&tasks_lock);
	do_group_exit(sig);
}

/* Acts on pending signals until one needs a handler, or none is left. Context: tasks_lock. */
static bool next_handled_signal(struct signal_info *info, struct sigaction *action)
{
	struct process *process = current->process;

	for (;;) {
		int sig;

		if (fatal_signal_pending()) {
			*info = (struct signal_info){ .si_signo = SIGKILL, .si_code = SI_USER };
			trace_signal_deliver(SIGKILL, info, &process->actions[SIGKILL - 1]);
			die(SIGKILL);
		}
		if (process->stop_signal) {
			obey_stop(process);
			continue;
		}
		if (!signal_dequeue(~current->blocked, info))
			return false;

		task_hooks_call(delivering, info);
		sig = info->si_signo;
		if (!sig)
			continue;
		*action = process->actions[sig - 1];
		trace_signal_deliver(sig, info, action);
		if (signal_action_ignores(process, sig))
			continue;
		if (action->sa_handler != SIG_DFL) {
			if (action->sa_flags & SA_RESETHAND)
				process->actions[sig - 1].sa_handler = SIG_DFL;
			return true;
		}
		if (!(SIGNAL_BIT(sig) & SIGNALS_STOP))
			die(sig);
		begin_stop(process, sig);
	}
}

static void enter_handler(struct signal_info *info, const struct sigaction *action)
{
	sigset_t afterwards = current->restore_sigmask ? current->saved_sigmask : current->blocked;
	sigset_t during = current->blocked | action->sa_mask;

	if (!(action->sa_flags & SA_NODEFER))
		during |= SIGNAL_BIT(info->si_signo);
	task_hooks_call(signalled, info);
	if (arch_push_signal_frame(action, info, afterwards)) {
		if (info->si_signo == SIGSEGV)
			do_group_exit(SIGSEGV);
		signal_force(SIGSEGV, SI_KERNEL, 0);
		return;
	}
	current->restore_sigmask = false;
	signal_set_blocked(during);
}

void signal_deliver(void)
{
	struct signal_info info;
	struct sigaction action;
	bool handled;

	spin_lock_irq(&tasks_lock);
	handled = next_handled_signal(&info, &action);
	signal_update_work(current);
	spin_unlock_irq(&tasks_lock);

	arch_restart_syscall(handled ? &action : NULL);
	if (handled)
		enter_handler(&info, &action);
	else
		signal_restore_blocked();
}

bool signal_on_altstack(unsigned long sp)
{
	const stack_t *stack = &current->altstack;

	return sp > stack->ss_sp && sp - stack->ss_sp <= stack->ss_size;
}

stack_t signal_get_altstack(void)
{
	stack_t stack = current->altstack;

	if (!stack.ss_size)
		stack.ss_flags = SS_DISABLE;
	else if (signal_on_altstack(task_regs(current)->sp))
		stack.ss_flags = SS_ONSTACK;
	return stack;
}

int signal_set_altstack(const stack_t *stack)
{
	if (signal_on_altstack(task_regs(current)->sp))
		return -EPERM;
	if (stack->ss_flags == SS_DISABLE) {
		current->altstack = (stack_t){ 0 };
		return 0;
	}
	if (stack->ss_flags && stack->ss_flags != SS_ONSTACK)
		return -EINVAL;
	if (stack->ss_size < MINSIGSTKSZ)
		return -ENOMEM;
	current->altstack = (stack_t){ .ss_sp = stack->ss_sp, .ss_size = stack->ss_size };
	return 0;
}
