/*
 * Turns the sites where interrupts may go off or on into tracepoints where they do. Both fire
 * with interrupts off, so the sites that their probes pass fire nothing, and cannot recurse.
 */
#include <arch/regs.h>
#include <kernel/irq_tracepoints.h>
#include <kernel/symbols.h>

DEFINE_TRACE(irq_disable);
DEFINE_TRACE(irq_enable);

/* For thunks.S. */
void irq_went_off(unsigned long flags, unsigned long ip);
void irq_comes_on(const struct pt_regs *regs, unsigned long ip);

static __always_inline unsigned long caller_of_site(void)
{
	unsigned long frames[2];

	return stack_trace_save_probed(frames, NULL, ARRAY_SIZE(frames)) == 2 ? frames[1] : 0;
}

TRACE_ENTRANCE void irq_went_off(unsigned long flags, unsigned long ip)
{
	if ((flags & RFLAGS_IF) && irqs_disabled())
		__trace_fire_irq_disable(&__tracepoint_irq_disable, ip, caller_of_site());
}

/* The way back to user mode reschedules first if it must, and then passes another site. */
static __always_inline bool return_enables(const struct pt_regs *regs)
{
	return (regs->flags & RFLAGS_IF) && !(user_mode(regs) && need_resched());
}

TRACE_ENTRANCE void irq_comes_on(const struct pt_regs *regs, unsigned long ip)
{
	if (irqs_disabled() && (!regs || return_enables(regs)))
		__trace_fire_irq_enable(&__tracepoint_irq_enable, ip, caller_of_site());
}
