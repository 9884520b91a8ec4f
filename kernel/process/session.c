/* Process groups and sessions. Each is just a number that its members have in common. */
#include <kernel/printk.h>
#include <kernel/process.h>
#include <kernel/syscall.h>

/* Context: tasks_lock. */
static struct process *find_group_member(int pgid)
{
	struct process *process;

	list_for_each_entry(process, &processes, link) {
		if (process->pgid == pgid)
			return process;
	}
	return NULL;
}

/* No shell could continue such a group: no member has a parent elsewhere in its session. */
bool group_is_orphaned(int pgid)
{
	struct process *process;

	list_for_each_entry(process, &processes, link) {
		const struct process *parent = process_parent(process);

		if (process->pgid == pgid && !process->zombie && parent &&
		    parent->pid != INIT_PID && parent->pgid != pgid && parent->sid == process->sid)
			return false;
	}
	return true;
}

void group_hang_up_if_orphaned(int pgid)
{
	struct process *process;
	bool any_stopped = false;

	list_for_each_entry(process, &processes, link)
		any_stopped |= process->pgid == pgid && process->stop_signal;
	if (any_stopped && group_is_orphaned(pgid)) {
		signal_broadcast_to_group(pgid, SIGHUP, SI_KERNEL);
		signal_broadcast_to_group(pgid, SIGCONT, SI_KERNEL);
	}
}

bool process_group_is_orphaned(int pgid)
{
	unsigned long flags = spin_lock_irqsave(&tasks_lock);
	bool orphaned = group_is_orphaned(pgid);

	spin_unlock_irqrestore(&tasks_lock, flags);
	return orphaned;
}

int process_group_session(int pgid)
{
	unsigned long flags = spin_lock_irqsave(&tasks_lock);
	const struct process *member = find_group_member(pgid);
	int sid = member ? member->sid : -ESRCH;

	spin_unlock_irqrestore(&tasks_lock, flags);
	return sid;
}

void process_set_tty(struct process *process, struct tty *tty)
{
	unsigned long flags = spin_lock_irqsave(&tasks_lock);

	process->tty = tty;
	spin_unlock_irqrestore(&tasks_lock, flags);
}

void session_clear_tty(int sid)
{
	unsigned long flags = spin_lock_irqsave(&tasks_lock);
	struct process *process;

	list_for_each_entry(process, &processes, link) {
		if (process->sid == sid)
			process->tty = NULL;
	}
	spin_unlock_irqrestore(&tasks_lock, flags);
}

/* Context: tasks_lock. */
static int move_to_group(int pid, int pgid)
{
	struct process *self = current->process, *process = process_lookup(pid), *member;

	KASSERT(self);
	if (!process || (process != self && process_parent(process) != self))
		return -ESRCH;
	if (pid && pid != process->pid)
		return -EINVAL;
	if (process->sid != self->sid || process->sid == process->pid)
		return -EPERM;
	if (process != self && process->has_execed)
		return -EACCES;

	if (!pgid)
		pgid = process->pid;
	member = find_group_member(pgid);
	if (pgid != process->pid && (!member || member->sid != self->sid))
		return -EPERM;
	WRITE_ONCE(process->pgid, pgid);
	return 0;
}

SYSCALL_DEFINE2(setpgid, pid_t, pid, pid_t, pgid)
{
	int err;

	if (pgid < 0)
		return -EINVAL;
	spin_lock_irq(&tasks_lock);
	err = move_to_group(pid, pgid);
	spin_unlock_irq(&tasks_lock);
	return err;
}

SYSCALL_DEFINE0(setsid)
{
	struct process *process = current->process;
	int result = -EPERM;

	spin_lock_irq(&tasks_lock);
	if (!find_group_member(process->pid)) {
		result = process->sid = process->pgid = process->pid;
		process->tty = NULL;
	}
	spin_unlock_irq(&tasks_lock);
	return result;
}

SYSCALL_DEFINE1(getpgid, pid_t, pid)
{
	const struct process *process;
	int pgid;

	spin_lock_irq(&tasks_lock);
	process = process_lookup(pid);
	pgid = process ? process->pgid : -ESRCH;
	spin_unlock_irq(&tasks_lock);
	return pgid;
}

SYSCALL_DEFINE0(getpgrp)
{
	return READ_ONCE(current->process->pgid);
}

SYSCALL_DEFINE1(getsid, pid_t, pid)
{
	const struct process *process;
	int sid;

	spin_lock_irq(&tasks_lock);
	process = process_lookup(pid);
	sid = process ? process->sid : -ESRCH;
	spin_unlock_irq(&tasks_lock);
	return sid;
}
