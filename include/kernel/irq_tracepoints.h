/*
 * Interrupts have gone off, or are about to come on, at `ip`. The sites are irq_note_off() and
 * irq_note_on() of <arch/cpu.h>. These are not events, which would drown all others in
 * `events/enable`. In the latency layer.
 */
#ifndef KERNEL_IRQ_TRACEPOINTS_H
#define KERNEL_IRQ_TRACEPOINTS_H

#include <trace/tracepoint.h>

DECLARE_TRACE(irq_disable, TP_PROTO(unsigned long ip, unsigned long parent_ip),
	      TP_ARGS(ip, parent_ip));
DECLARE_TRACE(irq_enable, TP_PROTO(unsigned long ip, unsigned long parent_ip),
	      TP_ARGS(ip, parent_ip));

#endif
