/* Which CPUs are running, and calls from one to the others. */
#include <arch/machine.h>
#include <kernel/compiler.h>
#include <kernel/preempt.h>
#include <kernel/printk.h>
#include <kernel/smp.h>
#include <kernel/table.h>

/* Each CPU has at most one call outstanding, so callers need no lock between them. */
static struct call {
	void (*function)(void *argument);
	void *argument;
	cpumask_t unfinished; /* atomic; publishes the other fields */
} calls[MAX_CPUS];

unsigned int cpu_count = 1;
static cpumask_t online = CPU_BIT(0); /* atomic */

__notrace cpumask_t cpus_online(void)
{
	return __atomic_load_n(&online, __ATOMIC_ACQUIRE);
}

void smp_mark_online(void)
{
	__atomic_fetch_or(&online, CPU_BIT(cpu_id()), __ATOMIC_RELEASE);
}

void smp_call_others(cpumask_t cpus, void (*function)(void *), void *argument)
{
	preempt_disable();
	cpus &= cpus_online() & ~CPU_BIT(cpu_id());
	if (cpus) {
		struct call *call = &calls[cpu_id()];

		/* With interrupts off, two CPUs could wait for each other for ever. */
		KASSERT(!irqs_disabled());
		call->function = function;
		call->argument = argument;
		__atomic_store_n(&call->unfinished, cpus, __ATOMIC_SEQ_CST);
		for_each_cpu(cpu) {
			if (cpus & CPU_BIT(cpu))
				arch_send_call_ipi(cpu);
		}
		while (__atomic_load_n(&call->unfinished, __ATOMIC_ACQUIRE))
			cpu_relax();
	}
	preempt_enable();
}

void smp_handle_calls(void)
{
	cpumask_t self = CPU_BIT(cpu_id());

	table_for_each(hook, call_hook)
		hook->function();
	for_each_cpu(caller) {
		struct call *call = &calls[caller];

		if (__atomic_load_n(&call->unfinished, __ATOMIC_ACQUIRE) & self) {
			call->function(call->argument);
			__atomic_fetch_and(&call->unfinished, ~self, __ATOMIC_RELEASE);
		}
	}
}
