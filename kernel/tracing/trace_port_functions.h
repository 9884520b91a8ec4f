/* The hooks on the function tracers' fast paths; <trace/function_port.h> has their contracts. */
#ifndef TRACE_PORT_FUNCTIONS_H
#define TRACE_PORT_FUNCTIONS_H

#include <kernel/task_hooks.h>

extern struct ftrace_returns *trace_port_task_returns; /* for task_local() */

TRACE_INLINE struct ftrace_returns *trace_port_returns(void)
{
	return READ_ONCE(task_local(current, trace_port_task_returns));
}

TRACE_INLINE int32_t trace_port_pid(void)
{
	return current->pid;
}

TRACE_INLINE bool trace_port_in_interrupt(void)
{
	return in_interrupt();
}

#define TRACE_PORT_HOLDS_INTERRUPTS
#define trace_port_hold_interrupts raw_irq_save

/* An instruction shorter than raw_irq_restore(). */
TRACE_INLINE void trace_port_release_interrupts(unsigned long held)
{
	__asm__ volatile("pushq %0; popfq" : : "r"(held) : "memory", "cc");
}

/* The empty statement keeps GCC from regrouping the sum, which would cost an instruction. */
TRACE_INLINE void trace_port_describe_held(struct trace_entry *entry, uint16_t type,
					   unsigned long held)
{
	const uint64_t irqs_off = TRACE_FLAG_IRQS_OFF << TRACE_ENTRY_SHIFT(flags);
	uint64_t header =
		cpu_record_header() + type - (1ul << TRACE_ENTRY_SHIFT(preempt_count)) + irqs_off;

	__asm__("" : "+r"(header));
	header -= (held & RFLAGS_IF) * (irqs_off / RFLAGS_IF);
	__builtin_memcpy(entry, &header, sizeof(header));
}

#endif
