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

#endif
