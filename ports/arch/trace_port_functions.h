/* The inline hooks of <trace/function_port.h>, made from those that every port has. */
#ifndef TRACE_PORT_FUNCTIONS_H
#define TRACE_PORT_FUNCTIONS_H

#include <trace/function.h>
TRACE_BEGIN_C

#define TRACE_PORT_ENTRIES __patchable_function_entries

/* Only its own CPU touches one, with interrupts off. */
struct ftrace_cpu {
	bool busy;			/* the tracer is running, so what it calls is not traced */
	bool irqs_were_on;		/* in the traced function */
	struct ftrace_returns *returns; /* for code outside any task; set once, by control */
} __attribute__((__aligned__(64)));

extern struct ftrace_cpu ftrace_cpus[TRACE_CPU_LIMIT];

TRACE_INLINE struct ftrace_returns *trace_port_returns(void)
{
	struct ftrace_returns *returns = trace_port_current_returns();

	if (!returns)
		returns = trace_acquire(ftrace_cpus[trace_port_cpu()].returns);
	if (returns && !returns->top)
		returns->top = returns->frames;
	return returns;
}

/* A record shows the traced function's state, not that the tracer has turned interrupts off. */
TRACE_INLINE void ftrace_describe(struct trace_entry *entry, uint16_t type)
{
	trace_port_describe(entry, type);
	if (ftrace_cpus[trace_port_cpu()].irqs_were_on)
		entry->flags &= (uint8_t)~TRACE_FLAG_IRQS_OFF;
}

TRACE_INLINE int32_t ftrace_pid(void)
{
	struct trace_entry entry;

	trace_port_describe(&entry, 0);
	return entry.pid;
}

TRACE_INLINE bool trace_port_in_interrupt(void)
{
	struct trace_entry entry;

	trace_port_describe(&entry, 0);
	return entry.flags & (TRACE_FLAG_HARDIRQ | TRACE_FLAG_NMI);
}

#define trace_port_describe ftrace_describe
#define trace_port_pid ftrace_pid /* a port need not have the one of <trace/ready.h> */

TRACE_END_C
#endif
