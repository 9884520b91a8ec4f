/*
 * Grace periods: waiting until every preempt-disabled section, interrupt and NMI that is under way
 * has ended. Those are the read-side sections of RCU, whose names these functions have.
 *
 * Interrupts do not nest, so a CPU that takes our IPI was in no interrupt or NMI. If it had
 * preemption on as well, it answers at once. Otherwise it answers from the scheduler, which it
 * enters as soon as preemption is on again.
 */
#include "run_queue.h"

#include <arch/machine.h>
#include <kernel/mutex.h>

static DEFINE_MUTEX(synchronize_mutex);
static DEFINE_WAIT_QUEUE(all_answered);
static cpumask_t unanswered; /* atomic */

static bool answer_due(void)
{
	return __atomic_load_n(&unanswered, __ATOMIC_ACQUIRE) & CPU_BIT(cpu_id());
}

__linux_name void rcu_qs(void)
{
	if (unlikely(answer_due()) &&
	    !__atomic_and_fetch(&unanswered, ~CPU_BIT(cpu_id()), __ATOMIC_SEQ_CST))
		wake_up(&all_answered);
}

void sched_handle_ipi(void)
{
	if (!preempt_count())
		rcu_qs();
	if (answer_due() || READ_ONCE(this_run_queue()->resched_requested))
		cpu_context_set(CONTEXT_NEED_RESCHED);
}

__linux_name void synchronize_rcu(void)
{
	cpumask_t others;

	if (cpus_online() == CPU_BIT(0))
		return;
	mutex_lock(&synchronize_mutex);
	preempt_disable();
	others = cpus_online() & ~CPU_BIT(cpu_id());
	__atomic_store_n(&unanswered, others, __ATOMIC_SEQ_CST);
	for_each_cpu(cpu) {
		if (others & CPU_BIT(cpu))
			arch_send_sched_ipi(cpu);
	}
	preempt_enable();
	wait_event(&all_answered, !__atomic_load_n(&unanswered, __ATOMIC_ACQUIRE));
	mutex_unlock(&synchronize_mutex);
}
