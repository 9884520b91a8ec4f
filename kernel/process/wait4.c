/* wait4 and waitid. */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>
#include <trace/events/sched.h>

#define WAIT_COMMON_OPTIONS (WNOHANG | WSTOPPED | WCONTINUED | __WNOTHREAD | __WALL | __WCLONE)

struct child_wait {
	int which, id; /* P_ALL, P_PID or P_PGID, and which one */
	unsigned int options;

	/* What was found. */
	int status;
	struct signal_info info;
	struct usage usage;
};

static bool is_awaited(const struct child_wait *wait, const struct process *child)
{
	bool is_clone = child->exit_signal != SIGCHLD, wants_clones = wait->options & __WCLONE;

	if (!(wait->options & __WALL) && is_clone != wants_clones)
		return false;
	return wait->which == P_ALL ||
	       wait->id == (wait->which == P_PID ? child->pid : child->pgid);
}

static bool has_news(const struct child_wait *wait, const struct process *child)
{
	if (child->zombie)
		return wait->options & WEXITED;
	if (child->unreported_status == STATUS_CONTINUED)
		return wait->options & WCONTINUED;
	return child->unreported_status &&
	       (wait->options & WSTOPPED || process_leader(child)->ptrace);
}

static void collect(struct child_wait *wait, struct process *child)
{
	wait->status = child->zombie ? child->exit_status : child->unreported_status;
	wait->info = child_signal_info(child, wait->status);
	wait->usage = process_usage(child);
	usage_add(&wait->usage, child->children_usage);
	if (wait->options & WNOWAIT)
		return;

	child->unreported_status = 0;
	if (child->zombie) {
		usage_add(&current->process->children_usage, wait->usage);
		process_reap(child);
	}
}

/* Gives the pid of a child that has changed state, 0 if none has yet, or -ECHILD. */
static int poll_children(struct child_wait *wait)
{
	struct process *child;
	int result = -ECHILD;

	spin_lock_irq(&tasks_lock);
	list_for_each_entry(child, &current->process->children, sibling) {
		if (!is_awaited(wait, child))
			continue;
		if (has_news(wait, child)) {
			result = child->pid;
			collect(wait, child);
			break;
		}
		if (!child->zombie)
			result = 0;
	}
	spin_unlock_irq(&tasks_lock);
	return result;
}

static int wait_for_child(struct child_wait *wait, struct rusage __user *usage)
{
	int result = 0, err = 0;

	if (wait->which == P_PGID && !wait->id)
		wait->id = READ_ONCE(current->process->pgid);
	trace_sched_process_wait(wait->which == P_ALL ? 0 : wait->id);
	if (wait->options & WNOHANG)
		result = poll_children(wait);
	else
		err = wait_event_interruptible(&current->process->child_changed,
					       (result = poll_children(wait)) != 0);
	if (result > 0 && usage)
		err = put_user(usage_to_rusage(&wait->usage), usage);
	return err ? err : result;
}

SYSCALL_DEFINE4(wait4, pid_t, upid, int __user *, stat_addr, int, options, struct rusage __user *,
		ru)
{
	struct child_wait wait = { .which = P_PID, .id = upid, .options = options | WEXITED };
	int pid;

	if (options & ~WAIT_COMMON_OPTIONS)
		return -EINVAL;
	if (upid == INT_MIN)
		return -ESRCH;
	if (upid <= 0) {
		wait.which = upid == -1 ? P_ALL : P_PGID;
		wait.id = -upid;
	}
	pid = wait_for_child(&wait, ru);
	return pid > 0 && stat_addr && put_user(wait.status, stat_addr) ? -EFAULT : pid;
}

SYSCALL_DEFINE5(waitid, int, which, pid_t, upid, struct siginfo __user *, infop, int, options,
		struct rusage __user *, ru)
{
	struct child_wait wait = { .which = which, .id = upid, .options = options };
	int pid;

	if ((options & ~(WAIT_COMMON_OPTIONS | WEXITED | WNOWAIT)) ||
	    !(options & (WEXITED | WSTOPPED | WCONTINUED)))
		return -EINVAL;
	if (which != P_ALL && !(which == P_PID && upid > 0) && !(which == P_PGID && upid >= 0))
		return -EINVAL;
	pid = wait_for_child(&wait, ru);
	if (pid < 0)
		return pid;
	return infop ? put_user(wait.info, &infop->info) : 0;
}
