/* Hardware interrupts. Handlers run on the interrupted task's stack, and do not nest. */
#include "x86.h"

#include <arch/machine.h>
#include <arch/text_patch.h>
#include <kernel/irq.h>
#include <kernel/sched.h>
#include <kernel/spinlock.h>
#include <kernel/time.h>
#include <trace/events/irq.h>
#include <trace/events/irq_vectors.h>

static struct spinlock irq_lock;
const struct irqaction *irq_handlers[IRQ_COUNT]; /* write: irq_lock, before routing */
u32 interrupt_counts[MAX_CPUS][VECTOR_COUNT];

int irq_register(unsigned int irq, const struct irqaction *handler)
{
	int err = -EBUSY;

	if (irq >= IRQ_COUNT)
		return -EINVAL;
	spin_lock(&irq_lock);
	if (!irq_handlers[irq]) {
		WRITE_ONCE(irq_handlers[irq], handler);
		ioapic_route(irq, VECTOR_IRQ_BASE + irq);
		err = 0;
	}
	spin_unlock(&irq_lock);
	return err;
}

void arch_send_sched_ipi(unsigned int cpu)
{
	apic_send(cpu, VECTOR_SCHED);
}

void arch_send_call_ipi(unsigned int cpu)
{
	apic_send(cpu, VECTOR_CALL);
}

static void handle_device(unsigned int irq)
{
	const struct irqaction *handler = irq < IRQ_COUNT ? irq_handlers[irq] : NULL;
	bool handled;

	if (!handler)
		return;
	trace_irq_handler_entry((int)irq, handler);
	handled = handler->handle();
	trace_irq_handler_exit((int)irq, handler, handled);
}

/* Kept out of line, so that the way to text_patch_poll() has no tracepoint sites. */
static __noinline void handle_interrupt(unsigned int vector, const struct pt_regs *regs)
{
	interrupt_counts[cpu_id()][vector]++;
	switch (vector) {
	case VECTOR_TIMER:
		trace_local_timer_entry(VECTOR_TIMER);
		timers_interrupt(regs);
		trace_local_timer_exit(VECTOR_TIMER);
		break;
	case VECTOR_SCHED:
		sched_handle_ipi();
		break;
	case VECTOR_CALL:
		smp_handle_calls();
		break;
	default:
		handle_device(vector - VECTOR_IRQ_BASE);
		break;
	}
}

/* Apart from irq_dispatch(), which may have no site. */
static __notrace __noinline void serve_interrupt(unsigned int vector, struct pt_regs *regs)
{
	irq_note_off(RFLAGS_IF);
	cpu_context_set(CONTEXT_HARDIRQ);
	handle_interrupt(vector, regs);
	apic_end_of_interrupt();
	cpu_context_clear(CONTEXT_HARDIRQ);

	/* The way back to user mode reschedules by itself. */
	if (preempt_due() && !user_mode(regs))
		sched_preempt_from_interrupt();
	irq_note_return(regs);
}

__notrace void irq_dispatch(unsigned int vector, struct pt_regs *regs)
{
	if (vector == VECTOR_HOLD) {
		apic_end_of_interrupt();
		text_patch_poll();
	} else if (vector >= VECTOR_IRQ_BASE && vector != VECTOR_SPURIOUS) {
		serve_interrupt(vector, regs);
	}
}
