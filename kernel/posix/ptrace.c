/*
 * The part of ptrace with which a parent holds its child at the start of a program, as bpftrace
 * does to attach to it. The tracee is a process's leader, and the tracer is its parent. All of it
 * is under tasks_lock.
 */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/task_hooks.h>

#define PTRACE_TRACEME 0
#define PTRACE_CONT 7
#define PTRACE_DETACH 17
#define PTRACE_SETOPTIONS 0x4200

#define PTRACE_EVENT_EXEC 4
#define PTRACE_O_TRACEEXEC (1UL << PTRACE_EVENT_EXEC)

/* The bits of task->ptrace. */
#define PT_PTRACED 0x1
#define PT_TRACE_EXEC 0x2
#define PT_HELD 0x4 /* it waits for its tracer */

static DEFINE_TASK_LOCAL(u8, next_signal); /* what a tracee takes when it goes on, or 0 */

/* Drops the lock meanwhile. Gives the signal to go on with. */
static int wait_for_tracer(int sig, int event)
{
	if (fatal_signal_pending())
		return 0;
	task_local(current, next_signal) = sig;
	current->ptrace |= PT_HELD;
	process_notify_parent(current->process, STATUS_STOPPED(event << 8 | sig));
	while (current->ptrace & PT_HELD && !fatal_signal_pending()) {
		set_current_state(TASK_TRACED | TASK_WAKEKILL);
		schedule_locked(&tasks_lock);
	}
	current->ptrace &= ~PT_HELD;
	return fatal_signal_pending() ? 0 : task_local(current, next_signal);
}

static void report_signal(struct signal_info *info)
{
	int sig = current->ptrace ? wait_for_tracer(info->si_signo, 0) : info->si_signo;

	if (sig == info->si_signo)
		return;
	*info = (struct signal_info){ .si_signo = sig,
				      .si_code = SI_USER,
				      .si_pid = current->real_parent->tgid,
				      .si_uid = current->real_parent->cred->uid.val };
	if (sig && current->blocked & SIGNAL_BIT(sig)) {
		signal_post(current, info, false);
		info->si_signo = 0;
	}
}

static void report_exec(void)
{
	const struct signal_info trap = { .si_signo = SIGTRAP,
					  .si_code = SI_USER,
					  .si_pid = current->tgid,
					  .si_uid = current->cred->uid.val };

	spin_lock_irq(&tasks_lock);
	if (current->ptrace & PT_TRACE_EXEC)
		wait_for_tracer(SIGTRAP, PTRACE_EVENT_EXEC);
	else if (current->ptrace)
		signal_post(current, &trap, false);
	spin_unlock_irq(&tasks_lock);
}

static void release(struct task_struct *tracee, bool detach)
{
	if (tracee->ptrace & PT_HELD)
		tracee->process->unreported_status = 0;
	tracee->ptrace = detach ? 0 : tracee->ptrace & ~PT_HELD;
	try_to_wake_up(tracee, TASK_TRACED);
}

static void detach_children(void)
{
	struct process *child;

	spin_lock_irq(&tasks_lock);
	list_for_each_entry(child, &current->process->children, sibling) {
		if (process_leader(child)->ptrace)
			release(process_leader(child), true);
	}
	spin_unlock_irq(&tasks_lock);
}

TABLE_ENTRY(task_hooks) = {
	.execed = report_exec,
	.process_ending = detach_children,
	.delivering = report_signal,
};

static int trace_me(void)
{
	const struct process *parent = process_parent(current->process);

	if (current->ptrace || current != current->group_leader || !parent || parent->exiting)
		return -EPERM;
	current->ptrace = PT_PTRACED;
	return 0;
}

static int control(long request, struct task_struct *tracee, unsigned long data)
{
	if (!tracee || !tracee->ptrace || process_parent(tracee->process) != current->process ||
	    !(tracee->ptrace & PT_HELD || tracee->stopped))
		return -ESRCH;
	if (request == PTRACE_SETOPTIONS) {
		if (data & ~PTRACE_O_TRACEEXEC)
			return -EINVAL;
		tracee->ptrace = (tracee->ptrace & ~PT_TRACE_EXEC) | (data ? PT_TRACE_EXEC : 0);
		return 0;
	}
	if (data > NSIG)
		return -EIO;
	if (request == PTRACE_CONT && tracee->stopped)
		process_end_stop(tracee->process);
	task_local(tracee, next_signal) = data;
	release(tracee, request == PTRACE_DETACH);
	return 0;
}

SYSCALL_DEFINE4(ptrace, long, request, long, pid, unsigned long, addr, unsigned long, data)
{
	int err;

	(void)addr;
	if (request != PTRACE_TRACEME && request != PTRACE_CONT && request != PTRACE_DETACH &&
	    request != PTRACE_SETOPTIONS) {
		syscall_unsupported("ptrace: all but TRACEME, SETOPTIONS, CONT and DETACH");
		return -EIO;
	}
	spin_lock_irq(&tasks_lock);
	err = request == PTRACE_TRACEME ? trace_me()
					: control(request, task_lookup((int)pid), data);
	spin_unlock_irq(&tasks_lock);
	return err;
}
