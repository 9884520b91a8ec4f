/* What execve's point of no return does to the process: its other threads, pid and handlers. */
#include <kernel/process.h>

/* Context: tasks_lock, which it drops while it waits. */
static void become_only_thread(struct process *process)
{
	struct task_struct *leader = current->group_leader;
	struct process *child;

	process->execing = current;
	process_kill_threads(process, true);
	while (process->live_threads > 1) {
		set_current_state(TASK_UNINTERRUPTIBLE);
		schedule_locked(&tasks_lock);
	}
	process->execing = NULL;

	if (leader != current) {
		task_take_pid_of(leader);
		current->start_time = leader->start_time;
		current->group_leader = leader->group_leader = current;
		task_unpublish(leader);
		list_for_each_entry(child, &process->children, sibling)
			process_set_parent(child, process);
	}
}

void process_forget_handlers(struct process *process)
{
	for (int i = 0; i < NSIG; i++) {
		bool ignored = process->actions[i].sa_handler == SIG_IGN;

		process->actions[i] =
			(struct sigaction){ .sa_handler = ignored ? SIG_IGN : SIG_DFL };
	}
}

int task_begin_exec(void)
{
	struct process *process = current->process;

	spin_lock_irq(&tasks_lock);
	if (fatal_signal_pending()) {
		spin_unlock_irq(&tasks_lock);
		return -EINTR;
	}
	become_only_thread(process);
	current->flags &= ~PF_KTHREAD;
	process->has_execed = true;
	process->exit_signal = SIGCHLD;
	current->cred->suid = current->cred->fsuid = current->cred->euid;
	current->cred->sgid = current->cred->fsgid = current->cred->egid;
	spin_unlock_irq(&tasks_lock);

	task_release_waiters(); /* Its hooks stop timers while their signals have handlers. */
	spin_lock_irq(&tasks_lock);
	process_forget_handlers(process);
	spin_unlock_irq(&tasks_lock);
	current->altstack = (stack_t){ 0 };
	current->restart_block.resume = NULL;
	return 0;
}
