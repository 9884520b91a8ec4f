/*
 * Sending signals, and the queues where they wait. All of it is under tasks_lock.
 *
 * A signal for a process waits in a shared queue, and one thread that does not block it is woken.
 * If that thread blocks it or exits first, signal_retarget() finds another. Anyone may set a
 * task's signal_work, but only the task clears it.
 *
 * SIGCONT and signals that kill act as they are sent; the rest, in signal_deliver.c.
 */
#include <kernel/process.h>
#include <kernel/slab.h>
#include <kernel/task_hooks.h>
#include <trace/events/signal.h>

/* Where Linux would dump core. These kill on delivery, and so are traced under their own name. */
#define SIGNALS_CORE                                                                      \
	(SIGNALS_FAULT | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGABRT) | SIGNAL_BIT(SIGSYS) | \
	 SIGNAL_BIT(SIGXCPU) | SIGNAL_BIT(SIGXFSZ))

static DEFINE_KMEM_CACHE(queued_signal_cache, "sigqueue", struct queued_signal);

struct signal_info signal_unqueue(struct signal_queue *queue, struct queued_signal *queued)
{
	struct signal_info info = queued->info;

	list_del(&queued->link);
	queue->info_count--;
	kmem_cache_free(&queued_signal_cache, queued);
	task_hooks_call(dequeued, queue, &info);
	return info;
}

void signal_queue_discard(struct signal_queue *queue, sigset_t set)
{
	struct queued_signal *queued, *next;

	WRITE_ONCE(queue->set, queue->set & ~set);
	list_for_each_entry_safe(queued, next, &queue->infos, link) {
		if (set & SIGNAL_BIT(queued->info.si_signo))
			signal_unqueue(queue, queued);
	}
}

void signal_discard(struct process *process, sigset_t set)
{
	struct task_struct *task;

	signal_queue_discard(&process->pending, set);
	list_for_each_entry(task, &process->threads, thread_node)
		signal_queue_discard(&task->pending, set);
}

/* Faults go first, since their frames must describe the instruction that faulted. */
static bool take_from(struct signal_queue *queue, sigset_t set, struct signal_info *info)
{
	struct queued_signal *queued, *next;
	bool taken = false;
	int sig;

	set &= queue->set;
	if (!set)
		return false;
	sig = __builtin_ctzl(set & SIGNALS_FAULT ? set & SIGNALS_FAULT : set) + 1;
	*info = (struct signal_info){ .si_signo = sig, .si_code = SI_USER };

	list_for_each_entry_safe(queued, next, &queue->infos, link) {
		if (queued->info.si_signo != sig)
			continue;
		if (taken)
			return true;
		*info = signal_unqueue(queue, queued);
		taken = true;
	}
	WRITE_ONCE(queue->set, queue->set & ~SIGNAL_BIT(sig));
	return true;
}

bool signal_dequeue(sigset_t set, struct signal_info *info)
{
	struct process *process = current->process;

	if (take_from(&current->pending, set, info))
		return true;
	if (!take_from(&process->pending, set, info))
		return false;
	if (info->si_signo == SIGALRM)
		alarm_signal_taken(process);
	return true;
}

/* Gives one of the TRACE_SIGNAL_ results. */
static int enqueue(struct signal_queue *queue, const struct signal_info *info, unsigned long limit)
{
	bool realtime = info->si_signo >= SIGRTMIN || info->si_code == SI_TIMER;
	struct queued_signal *queued = NULL;

	if (!realtime && (queue->set & SIGNAL_BIT(info->si_signo)))
		return TRACE_SIGNAL_ALREADY_PENDING;
	if (!realtime || queue->info_count < limit)
		queued = kmem_cache_alloc(&queued_signal_cache, 0);
	if (!queued && realtime && info->si_code != SI_USER)
		return TRACE_SIGNAL_OVERFLOW_FAIL;

	WRITE_ONCE(queue->set, queue->set | SIGNAL_BIT(info->si_signo));
	if (!queued)
		return TRACE_SIGNAL_LOSE_INFO;
	queued->info = *info;
	list_add_tail(&queued->link, &queue->infos);
	queue->info_count++;
	return TRACE_SIGNAL_DELIVERED;
}

void signal_wake_task(struct task_struct *task)
{
	WRITE_ONCE(task->signal_work, true);
	try_to_wake_up(task, TASK_INTERRUPTIBLE);
	sched_interrupt(task);
}

void signal_kill_task(struct task_struct *task)
{
	WRITE_ONCE(task->pending.set, task->pending.set | SIGNAL_BIT(SIGKILL));
	signal_wake_task(task);
	try_to_wake_up(task, TASK_WAKEKILL);
}

/* The signals that a task would take, whether by a handler or in sigtimedwait. */
static sigset_t accepted_by(const struct task_struct *task)
{
	return task->exit_state ? 0 : ~task->blocked | task->awaited;
}

static struct task_struct *choose_thread(struct task_struct *preferred, int sig)
{
	struct task_struct *task;

	if (accepted_by(preferred) & SIGNAL_BIT(sig))
		return preferred;
	list_for_each_entry(task, &preferred->process->threads, thread_node) {
		if (accepted_by(task) & SIGNAL_BIT(sig))
			return task;
	}
	return NULL;
}

void signal_retarget(struct process *process)
{
	sigset_t unclaimed = process->pending.set;
	struct task_struct *task;

	list_for_each_entry(task, &process->threads, thread_node) {
		if (!unclaimed)
			break;
		if (unclaimed & accepted_by(task))
			signal_wake_task(task);
		unclaimed &= ~accepted_by(task);
	}
}

/* Init takes only the signals that it has a handler for. */
bool signal_action_ignores(const struct process *process, int sig)
{
	unsigned long handler = process->actions[sig - 1].sa_handler;

	if (handler != SIG_DFL)
		return handler == SIG_IGN;
	return process->pid == INIT_PID || (SIGNAL_BIT(sig) & SIGNALS_IGNORED_BY_DEFAULT);
}

void process_end_stop(struct process *process)
{
	struct task_struct *task;

	process->stop_signal = 0;
	process->stopped = false;
	process->unreported_status = 0;
	list_for_each_entry(task, &process->threads, thread_node) {
		task->stopped = false;
		try_to_wake_up(task, TASK_STOPPED);
	}
}

static void continue_process(struct process *process)
{
	signal_discard(process, SIGNALS_STOP);
	if (!process->stop_signal)
		return;
	process_end_stop(process);
	process_notify_parent(process, STATUS_CONTINUED);
}

static bool kills_at_once(const struct task_struct *task, int sig)
{
	const struct process *process = task->process;
	const sigset_t others = SIGNALS_CORE | SIGNALS_STOP | SIGNALS_IGNORED_BY_DEFAULT;

	if (sig == SIGKILL)
		return true;
	return process->actions[sig - 1].sa_handler == SIG_DFL && !process->stop_signal &&
	       !task->ptrace && !((others | task->blocked) & SIGNAL_BIT(sig));
}

static int post(struct task_struct *task, const struct signal_info *info, bool whole_process)
{
	struct process *process = task->process;
	int sig = info->si_signo, result;
	struct task_struct *taker;

	if (process->exiting || (task->flags & PF_KTHREAD) || (!whole_process && task->exit_state))
		return TRACE_SIGNAL_IGNORED;
	if (sig == SIGCONT)
		continue_process(process);
	else if (SIGNAL_BIT(sig) & SIGNALS_STOP)
		signal_discard(process, SIGNAL_BIT(SIGCONT));
	/* A blocked signal is kept, as its action may have changed by the time it is unblocked. */
	if (signal_action_ignores(process, sig) && !(task->blocked & SIGNAL_BIT(sig)) &&
	    !task->ptrace)
		return TRACE_SIGNAL_IGNORED;

	result = enqueue(whole_process ? &process->pending : &task->pending, info,
			 process->limits[RLIMIT_SIGPENDING].rlim_cur);
	if (result == TRACE_SIGNAL_ALREADY_PENDING || result == TRACE_SIGNAL_OVERFLOW_FAIL)
		return result;

	taker = whole_process ? choose_thread(task, sig) : task;
	if (!taker || !(accepted_by(taker) & SIGNAL_BIT(sig)))
		return result;
	if (kills_at_once(taker, sig) && process->pid != INIT_PID)
		process_kill(process, sig);
	else
		signal_wake_task(taker);
	return result;
}

int signal_post(struct task_struct *task, const struct signal_info *info, bool whole_process)
{
	int result = post(task, info, whole_process);

	trace_signal_generate(info->si_signo, info, task, whole_process, result);
	return result;
}

void signal_post_from_kernel(struct task_struct *task, int sig)
{
	signal_post(task, &(struct signal_info){ .si_signo = sig, .si_code = SI_KERNEL }, true);
}

static struct signal_info make_info(int sig, int code)
{
	struct signal_info info = { .si_signo = sig, .si_code = code };

	if (code == SI_USER) {
		info.si_pid = current->tgid;
		info.si_uid = current->cred->uid.val;
	}
	return info;
}

void signal_raise(int sig)
{
	const struct signal_info info = make_info(sig, SI_USER);
	unsigned long flags = spin_lock_irqsave(&tasks_lock);

	signal_post(current, &info, false);
	spin_unlock_irqrestore(&tasks_lock, flags);
}

void signal_send_process(struct process *process, int sig)
{
	unsigned long flags = spin_lock_irqsave(&tasks_lock);

	if (!process->reaped)
		signal_post_from_kernel(process_leader(process), sig);
	spin_unlock_irqrestore(&tasks_lock, flags);
}

void signal_broadcast_to_group(int pgid, int sig, int code)
{
	const struct signal_info info = make_info(sig, code);
	struct process *process;

	list_for_each_entry(process, &processes, link) {
		if (process->pgid == pgid) {
			process->broadcasts++;
			signal_post(process_leader(process), &info, true);
		}
	}
}

void signal_send_group(int pgid, int sig, int code)
{
	unsigned long flags = spin_lock_irqsave(&tasks_lock);

	signal_broadcast_to_group(pgid, sig, code);
	spin_unlock_irqrestore(&tasks_lock, flags);
}

void signal_force(int sig, int code, unsigned long address)
{
	const struct signal_info info = { .si_signo = sig, .si_code = code, .si_addr = address };
	unsigned long flags = spin_lock_irqsave(&tasks_lock);
	struct process *process = current->process;
	struct sigaction *action = &process->actions[sig - 1];

	if ((current->blocked & SIGNAL_BIT(sig)) || action->sa_handler == SIG_IGN) {
		current->blocked &= ~SIGNAL_BIT(sig);
		action->sa_handler = SIG_DFL;
	}
	if (process->pid == INIT_PID && action->sa_handler == SIG_DFL)
		process_kill(process, sig);
	signal_post(current, &info, false);
	signal_update_work(current);
	spin_unlock_irqrestore(&tasks_lock, flags);
}

bool signal_is_blocked_or_ignored(int sig)
{
	return (current->blocked & SIGNAL_BIT(sig)) ||
	       READ_ONCE(current->process->actions[sig - 1].sa_handler) == SIG_IGN;
}
