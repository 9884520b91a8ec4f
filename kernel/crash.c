/* Deliberate crashes that print nothing, so that the trace can be recovered only from RAM. */
#include <arch/cpu.h>
#include <arch/machine.h>
#include <kernel/crash.h>

void crash_by_triple_fault(void)
{
	machine_triple_fault();
}

void crash_by_hang(void)
{
	irq_disable();
	for (;;)
		cpu_relax();
}
