/*
 * bpf_send_signal() and bpf_send_signal_thread().
 *
 * A probe may not wake a task, so it leaves a request, and interrupts its own CPU. That sends the
 * signal before the task is back in user mode. A probe that fires in an interrupt leaves it to the
 * next tick instead: it might be on the path of that very interrupt, which would then never end.
 */
#include "helpers.h"
#include <arch/machine.h>
#include <kernel/preempt.h>
#include <kernel/process.h>
#include <kernel/smp.h>

/* Only its own CPU uses one. */
static struct request {
	bool taken;		  /* atomic: until the signal has been sent */
	struct task_struct *task; /* held; set last */
	int signal;
	bool whole_process;
} requests[MAX_CPUS];

static long request_signal(u32 signal, bool whole_process)
{
	struct request *request = &requests[cpu_id()];
	struct task_struct *task = current;

	if (!task->process || (task->flags & PF_KTHREAD) || READ_ONCE(task->exit_state))
		return -EPERM;
	if (signal > NSIG)
		return -EINVAL;
	if (!signal)
		return 0;
	if (__atomic_exchange_n(&request->taken, true, __ATOMIC_ACQUIRE))
		return -EBUSY;
	request->signal = (int)signal;
	request->whole_process = whole_process;
	task_get(task);
	__atomic_store_n(&request->task, task, __ATOMIC_RELEASE);
	if (!in_interrupt())
		arch_send_call_ipi(cpu_id());
	return 0;
}

long bpf_send_signal(u64 signal)
{
	return request_signal(signal, true);
}

long bpf_send_signal_thread(u64 signal)
{
	return request_signal(signal, false);
}

static void send_requested(void)
{
	struct request *request = &requests[cpu_id()];
	struct task_struct *task = __atomic_load_n(&request->task, __ATOMIC_ACQUIRE);

	if (!task)
		return;
	spin_lock(&tasks_lock);
	if (!task->exit_state)
		signal_post(
			task,
			&(struct signal_info){ .si_signo = request->signal, .si_code = SI_KERNEL },
			request->whole_process);
	spin_unlock(&tasks_lock);
	task_put(task);
	request->task = NULL;
	__atomic_store_n(&request->taken, false, __ATOMIC_RELEASE);
}

TABLE_ENTRY(call_hook) = { send_requested };
TABLE_ENTRY(tick_hook) = { send_requested };
