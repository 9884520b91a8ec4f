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
void irq_trap_returns(const struct pt_regs *regs);

static __always_inline unsigned long caller_of_site(void)
{
	unsigned long frames[2];

	return stack_trace_save_probed(frames, NULL, ARRAY_SIZE(frames)) == 2 ? frames[1] : 0;
}

/*
 * The way back to user mode reschedules first if it must, with interrupts still off. The section
 * then goes on through the next site, which is there for the entries that have none of their own.
 */
static bool goes_on[MAX_CPUS];

TRACE_ENTRANCE void irq_went_off(unsigned long flags, unsigned long ip)
{
	if (!(flags & RFLAGS_IF) || !irqs_disabled())
		return;
	if (goes_on[cpu_id()])
		goes_on[cpu_id()] = false;
	else
		__trace_fire_irq_disable(&__tracepoint_irq_disable, ip, caller_of_site());
}

static __always_inline bool return_enables(const struct pt_regs *regs)
{
	if (!user_mode(regs) || !need_resched())
		return regs->flags & RFLAGS_IF;
	goes_on[cpu_id()] = trace_irq_disable_enabled(); /* or nothing would clear it */
	return false;
}

TRACE_ENTRANCE void irq_comes_on(const struct pt_regs *regs, unsigned long ip)
{
	if (irqs_disabled() && (!regs || return_enables(regs)))
		__trace_fire_irq_enable(&__tracepoint_irq_enable, ip, caller_of_site());
}

/* Sets goes_on from a site of irq_disable, because irq_enable's are NOPs until it has a probe. */
TRACE_ENTRANCE void irq_trap_returns(const struct pt_regs *regs)
{
	if (irqs_disabled())
		return_enables(regs);
}
