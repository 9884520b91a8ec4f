/* Turning this CPU's interrupts off and on. */
#ifndef LINUX_IRQFLAGS_H
#define LINUX_IRQFLAGS_H

#include <arch/cpu.h>

#define local_irq_disable() irq_disable()
#define local_irq_enable() irq_enable()
#define local_irq_save(flags) ((flags) = irq_save())
#define local_irq_restore(flags) irq_restore(flags)

#endif
