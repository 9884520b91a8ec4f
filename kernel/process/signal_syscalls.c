/* The system calls that send signals, wait for them, and say what they do. */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>
#include <trace/events/signal.h>

#define SA_SUPPORTED                                                                        \
	(SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_RESTORER | SA_ONSTACK | SA_RESTART | \
	 SA_NODEFER | SA_RESETHAND)

static struct signal_info info_from_current(int sig, int code)
{
	return (struct signal_info){
		.si_signo = sig,
		.si_code = code,
		.si_pid = current->tgid,
		.si_uid = current->cred->uid.val,
	};
}

/* Signal 0 only tests whether a signal could be sent. Context: tasks_lock. */
static int send_checked(struct task_struct *task, const struct signal_info *info,
			bool whole_process)
{
	const struct process *self = current->process;

	if (!task)
		return -ESRCH;
	if (info->si_signo < 0 || info->si_signo > NSIG)
		return -EINVAL;
	if (task->process != self && !cred_may_signal(current->cred, task->cred) &&
	    !(info->si_signo == SIGCONT && task->process->sid == self->sid))
		return -EPERM;
	if (info->si_signo && signal_post(task, info, whole_process) == TRACE_SIGNAL_OVERFLOW_FAIL)
		return -EAGAIN;
	return 0;
}

/* `target` is as for kill(2). It succeeds if any process takes the signal. Context: tasks_lock. */
static int send_to_many(int target, const struct signal_info *info)
{
	struct process *self = current->process, *process;
	long pgid = target ? -(long)target : self->pgid;
	int result = -ESRCH;

	list_for_each_entry(process, &processes, link) {
		int err;

		if (target == -1 ? process == self || process->pid == INIT_PID
				 : process->pgid != pgid)
			continue;
		err = send_checked(process_leader(process), info, true);
		if (!err)
			process->broadcasts++;
		if (result)
			result = err;
	}
	return result;
}

SYSCALL_DEFINE2(kill, pid_t, pid, int, sig)
{
	const struct signal_info info = info_from_current(sig, SI_USER);
	int err;

	spin_lock_irq(&tasks_lock);
	err = pid > 0 ? send_checked(task_lookup(pid), &info, true) : send_to_many(pid, &info);
	spin_unlock_irq(&tasks_lock);
	return err;
}

/* A `tgid` of 0 matches any process. */
static int send_to_thread(int tgid, int pid, int sig)
{
	const struct signal_info info = info_from_current(sig, SI_TKILL);
	struct task_struct *task;
	int err;

	if (pid <= 0)
		return -EINVAL;
	spin_lock_irq(&tasks_lock);
	task = task_lookup(pid);
	err = task && tgid && task->tgid != tgid ? -ESRCH : send_checked(task, &info, false);
	spin_unlock_irq(&tasks_lock);
	return err;
}

SYSCALL_DEFINE2(tkill, pid_t, pid, int, sig)
{
	return send_to_thread(0, pid, sig);
}

SYSCALL_DEFINE3(tgkill, pid_t, tgid, pid_t, pid, int, sig)
{
	return tgid > 0 ? send_to_thread(tgid, pid, sig) : -EINVAL;
}

SYSCALL_DEFINE3(rt_sigqueueinfo, pid_t, pid, int, sig, siginfo_t __user *, uinfo)
{
	struct signal_info info;
	int err;

	if (copy_from_user(&info, &uinfo->info, sizeof(info)))
		return -EFAULT;
	/* A signal to another process may not claim to come from the kernel or kill(2). */
	if ((info.si_code >= 0 || info.si_code == SI_TKILL) && pid != current->pid)
		return -EPERM;
	info.si_signo = sig;
	spin_lock_irq(&tasks_lock);
	err = send_checked(pid > 0 ? task_lookup(pid) : NULL, &info, true);
	spin_unlock_irq(&tasks_lock);
	return err;
}

/* Context: tasks_lock. */
static void set_action(struct process *process, int sig, const struct sigaction *action)
{
	struct sigaction *slot = &process->actions[sig - 1];

	*slot = *action;
	slot->sa_flags &= SA_SUPPORTED;
	slot->sa_mask &= ~SIGNALS_UNBLOCKABLE;
	if (slot->sa_handler == SIG_IGN ||
	    (slot->sa_handler == SIG_DFL && (SIGNAL_BIT(sig) & SIGNALS_IGNORED_BY_DEFAULT)))
		signal_discard(process, SIGNAL_BIT(sig));
	/* A periodic alarm pauses while its signal is ignored. */
	if (sig == SIGALRM && slot->sa_handler != SIG_IGN &&
	    !(process->pending.set & SIGNAL_BIT(sig)))
		alarm_signal_taken(process);
}

SYSCALL_DEFINE4(rt_sigaction, int, sig, const struct sigaction __user *, act,
		struct sigaction __user *, oact, size_t, sigsetsize)
{
	struct sigaction next, old;

	if (sigsetsize != sizeof(sigset_t) || sig < 1 || sig > NSIG ||
	    (act && (SIGNAL_BIT(sig) & SIGNALS_UNBLOCKABLE)))
		return -EINVAL;
	if (act && copy_from_user(&next, act, sizeof(next)))
		return -EFAULT;

	spin_lock_irq(&tasks_lock);
	old = current->process->actions[sig - 1];
	if (act)
		set_action(current->process, sig, &next);
	spin_unlock_irq(&tasks_lock);
	return oact ? put_user(old, oact) : 0;
}

SYSCALL_DEFINE4(rt_sigprocmask, int, how, sigset_t __user *, nset, sigset_t __user *, oset, size_t,
		sigsetsize)
{
	sigset_t old = current->blocked, set;

	if (sigsetsize != sizeof(sigset_t))
		return -EINVAL;
	if (nset) {
		if (get_user(set, nset))
			return -EFAULT;
		if (how == SIG_BLOCK)
			set = old | set;
		else if (how == SIG_UNBLOCK)
			set = old & ~set;
		else if (how != SIG_SETMASK)
			return -EINVAL;
		signal_set_blocked(set);
	}
	return oset ? put_user(old, oset) : 0;
}

SYSCALL_DEFINE2(rt_sigpending, sigset_t __user *, uset, size_t, sigsetsize)
{
	sigset_t set;

	if (sigsetsize > sizeof(sigset_t))
		return -EINVAL;
	spin_lock_irq(&tasks_lock);
	set = (current->pending.set | current->process->pending.set) & current->blocked;
	spin_unlock_irq(&tasks_lock);
	return copy_to_user(uset, &set, sigsetsize);
}

static long wait_for_signal(void)
{
	do
		set_current_state(TASK_INTERRUPTIBLE);
	while (!sched_sleep(NO_DEADLINE));
	return -ERESTARTNOHAND;
}

SYSCALL_DEFINE0(pause)
{
	return wait_for_signal();
}

SYSCALL_DEFINE2(rt_sigsuspend, sigset_t __user *, unewset, size_t, sigsetsize)
{
	sigset_t set;

	if (sigsetsize != sizeof(sigset_t))
		return -EINVAL;
	if (get_user(set, unewset))
		return -EFAULT;
	signal_block_temporarily(set);
	return wait_for_signal();
}

static int take_signal(sigset_t set, u64 deadline, struct signal_info *info)
{
	int err = 0;

	spin_lock_irq(&tasks_lock);
	current->awaited = set;
	while (!signal_dequeue(set, info) && !err) {
		set_current_state(TASK_INTERRUPTIBLE);
		spin_unlock_irq(&tasks_lock);
		err = sched_sleep_as(deadline, TIMER_KIND(CLOCK_MONOTONIC, false));
		spin_lock_irq(&tasks_lock);
		/* An awaited signal is no interruption, even if another thread gets to it first. */
		signal_update_work(current);
		if (err == -ERESTARTSYS && !signal_pending())
			err = 0;
	}
	current->awaited = 0;
	signal_retarget(current->process);
	spin_unlock_irq(&tasks_lock);

	if (info->si_signo)
		return info->si_signo;
	return err == -ETIMEDOUT ? -EAGAIN : -EINTR;
}

SYSCALL_DEFINE4(rt_sigtimedwait, const sigset_t __user *, uthese, siginfo_t __user *, uinfo,
		const struct __kernel_timespec __user *, uts, size_t, sigsetsize)
{
	siginfo_t taken = { 0 };
	u64 timeout = 0;
	sigset_t set;
	int result;

	if (sigsetsize != sizeof(sigset_t))
		return -EINVAL;
	if (get_user(set, uthese))
		return -EFAULT;
	result = uts ? timespec_from_user(uts, &timeout) : 0;
	if (result)
		return result;

	result = take_signal(set & ~SIGNALS_UNBLOCKABLE, uts ? clock_ns() + timeout : NO_DEADLINE,
			     &taken.info);
	return result > 0 && uinfo && put_user(taken, uinfo) ? -EFAULT : result;
}

SYSCALL_DEFINE2(sigaltstack, const stack_t __user *, uss, stack_t __user *, uoss)
{
	stack_t next, old = signal_get_altstack();

	if (uss) {
		int err = copy_from_user(&next, uss, sizeof(next));

		if (!err)
			err = signal_set_altstack(&next);
		if (err)
			return err;
	}
	return uoss ? put_user(old, uoss) : 0;
}
