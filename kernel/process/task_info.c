/* What can be asked about a task, by /proc and by the task itself. */
#include <kernel/process.h>
#include <kernel/syscall.h>

static char state_letter(const struct task_struct *task)
{
	unsigned int state = READ_ONCE(task->__state);

	if (task->exit_state)
		return 'Z';
	if (task->stopped || state & TASK_TRACED)
		return task->ptrace ? 't' : 'T';
	if (state & TASK_INTERRUPTIBLE)
		return 'S';
	return state & (TASK_UNINTERRUPTIBLE | TASK_NEW) ? 'D' : 'R';
}

static void get_signal_info(const struct task_struct *task, struct task_info *info)
{
	info->pending = task->pending.set;
	info->shared_pending = task->process->pending.set;
	info->blocked = task->blocked;
	for (int sig = 1; sig <= NSIG; sig++) {
		unsigned long handler = task->process->actions[sig - 1].sa_handler;

		if (handler == SIG_IGN || (task->flags & PF_KTHREAD))
			info->ignored |= SIGNAL_BIT(sig);
		else if (handler != SIG_DFL)
			info->caught |= SIGNAL_BIT(sig);
	}
}

void task_get_info(struct task_struct *task, bool whole_process, struct task_info *info)
{
	unsigned long flags = spin_lock_irqsave(&tasks_lock);
	struct process *process = task->process;

	*info = (struct task_info){
		.state = state_letter(task),
		.flags = task->flags,
		.traced = task->ptrace,
		.pid = task->pid,
		.tgid = task->tgid,
		.ppid = process->reaped || !process_parent(process) ? 0
								    : process_parent(process)->pid,
		.pgid = process->pgid,
		.sid = process->sid,
		.nice = task->static_prio - PRIO_OF_NICE_0,
		.prio = task->prio,
		.policy = task->policy,
		.rt_priority = task->rt_priority,
		.cpu = READ_ONCE(task->cpu),
		.threads = process->live_threads +
			   (process->reaped || process_leader(process)->exit_state),
		.affinity = READ_ONCE(task->cpus_mask),
		.tty = process->tty,
		.cred = *task->cred,
		.start_ns = task->start_time,
		.usage = whole_process ? process_usage(process) : task_usage(task),
		.children_user_ns = process->children_usage.user_ns,
		.children_system_ns = process->children_usage.system_ns,
	};
	task_copy_comm(info->comm, task);
	get_signal_info(task, info);
	spin_unlock_irqrestore(&tasks_lock, flags);
}

SYSCALL_DEFINE0(getpid)
{
	return current->tgid;
}

SYSCALL_DEFINE0(gettid)
{
	return current->pid;
}

SYSCALL_DEFINE0(getppid)
{
	int pid;

	spin_lock_irq(&tasks_lock);
	pid = current->real_parent ? current->real_parent->tgid : 0;
	spin_unlock_irq(&tasks_lock);
	return pid;
}
