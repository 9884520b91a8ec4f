/* /proc/interrupts: a row for each device that has a handler, and for the CPUs' own interrupts. */
#include "x86.h"

#include <kernel/cpuinfo.h>
#include <kernel/irq.h>
#include <kernel/smp.h>
#include <kernel/text.h>

static const struct {
	unsigned int vector;
	const char *label, *description;
} local_interrupts[] = {
	{ VECTOR_NMI, "NMI", "Non-maskable interrupts" },
	{ VECTOR_TIMER, "LOC", "Local timer interrupts" },
	{ VECTOR_SCHED, "RES", "Rescheduling interrupts" },
	{ VECTOR_CALL, "CAL", "Function call interrupts" },
};

static void show_counts(struct text *text, unsigned int vector)
{
	for_each_cpu(cpu)
		text_printf(text, " %10u", READ_ONCE(interrupt_counts[cpu][vector]));
}

void interrupts_describe(struct text *text)
{
	text_printf(text, "%11s", "");
	for_each_cpu(cpu)
		text_printf(text, "CPU%-8u", cpu);
	text_puts(text, "\n");
	for (unsigned int irq = 0; irq < IRQ_COUNT; irq++) {
		const struct irqaction *handler = READ_ONCE(irq_handlers[irq]);

		if (!handler)
			continue;
		text_printf(text, "%3u:", irq);
		show_counts(text, VECTOR_IRQ_BASE + irq);
		text_printf(text, "   IO-APIC %3u-%-8s  %s\n", acpi.irqs[irq].pin,
			    acpi.irqs[irq].level_triggered ? "fasteoi" : "edge", handler->name);
	}
	for (size_t i = 0; i < ARRAY_SIZE(local_interrupts); i++) {
		text_printf(text, "%s:", local_interrupts[i].label);
		show_counts(text, local_interrupts[i].vector);
		text_printf(text, "   %s\n", local_interrupts[i].description);
	}
}
