/* Non-maskable interrupts: their handlers, and the one halt that must allow for them. */
#include "x86.h"
#include <arch/percpu.h>
#include <arch/traps.h>
#include <kernel/printk.h>

struct nmi_handler *nmi_handlers;

extern const char halt_start[], halt_end[];

/*
 * STI holds interrupts off for one more instruction, so none is lost before the HLT. But after an
 * NMI at that point an interrupt could run before the HLT, so such an NMI skips the HLT.
 */
__notrace __noinline void cpu_wait_for_interrupt(void)
{
	__asm__ volatile("sti; halt_start: hlt; halt_end: cli" : : : "memory");
}

static __noinline void handle_nmi(struct pt_regs *regs)
{
	struct nmi_handler *handler = __atomic_load_n(&nmi_handlers, __ATOMIC_ACQUIRE);

	interrupt_counts[cpu_id()][VECTOR_NMI]++;
	if (!handler)
		pr_warn("NMI on CPU %u at %pS", cpu_id(), (void *)regs->ip);
	for (; handler; handler = __atomic_load_n(&handler->next, __ATOMIC_ACQUIRE))
		handler->handle(regs);
}

__notrace void nmi_dispatch(struct pt_regs *regs)
{
	/* The NMI may have come between a page fault and its handler's reading of the address. */
	unsigned long fault_address = read_cr2();

	if (machine_is_stopping())
		cpu_halt_forever();
	if (regs->ip == (unsigned long)halt_start && !user_mode(regs))
		regs->ip = (unsigned long)halt_end;
	if (text_patch_defers_nmi())
		return;

	cpu_context_set(CONTEXT_NMI);
	handle_nmi(regs);
	cpu_context_clear(CONTEXT_NMI);
	write_cr2(fault_address);
}
