/*
 * Waiting for returns. A client pushes a frame, which keeps the return address while the stack
 * holds the trampoline's. A second client of the same call, or a function that is jumped to in
 * place of a return, finds that address there already, and so its frame returns to the trampoline
 * again.
 */
#include "internal.h"

TRACE_NOTRACE void ftrace_return(uintptr_t value)
{
	struct ftrace_returns *returns = trace_port_returns();
	struct ftrace_frame *frame = returns->top;
	uint32_t serial = frame->serial;
	struct ftrace_client *client = trace_acquire(ftrace_clients[serial % FTRACE_CLIENTS_MAX]);

	*frame->slot = frame->caller;
	if (trace_likely(client && client->serial == serial))
		client->leave(value, frame, returns, client);
	else
		ftrace_pop(returns, frame);
}

/* A function that aligns its stack keeps a copy of its return address, a little below the slot. */
#define COPY_DISTANCE_MAX 4096

TRACE_NOTRACE uintptr_t ftrace_caller_in(const struct ftrace_returns *returns,
					 const uintptr_t *slot)
{
	if (*slot != (uintptr_t)trace_port_return_trampoline || !returns)
		return *slot;
	for (const struct ftrace_frame *frame = returns->top; frame > returns->frames; frame--) {
		if (frame->serial && frame->caller != *slot &&
		    (uintptr_t)frame->slot - (uintptr_t)slot <= COPY_DISTANCE_MAX)
			return frame->caller;
	}
	return *slot;
}

TRACE_NOTRACE uintptr_t ftrace_caller(const uintptr_t *slot)
{
	return ftrace_caller_in(trace_port_returns(), slot);
}

void ftrace_switch_out(void)
{
	struct ftrace_returns *returns = trace_port_returns();

	if (returns)
		returns->left_cpu = trace_port_clock();
}

void ftrace_switch_in(void)
{
	struct ftrace_returns *returns = trace_port_returns();
	uint64_t now = trace_port_clock();

	if (!returns || !returns->left_cpu)
		return;
	for (struct ftrace_frame *frame = returns->top; frame > returns->frames; frame--) {
		if ((frame->flags & FTRACE_SKIPS_SLEEP) && frame->start <= returns->left_cpu &&
		    now > returns->left_cpu)
			frame->start += now - returns->left_cpu;
	}
	returns->left_cpu = 0;
}
