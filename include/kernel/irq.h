/* Interrupts from devices. */
#ifndef KERNEL_IRQ_H
#define KERNEL_IRQ_H

#include <kernel/types.h>

struct irqaction {
	const char *name;
	/* Says whether its device was the cause. Context: interrupt, with interrupts off. */
	bool (*handle)(void);
};

/* Attaches a handler to an ISA interrupt for good. Returns 0, -EINVAL or -EBUSY. Context: task. */
int irq_register(unsigned int irq, const struct irqaction *handler);

#endif
