/* For a client that waits for returns: pushing and popping the current task's frames. */
#ifndef TRACE_FUNCTION_FRAMES_H
#define TRACE_FUNCTION_FRAMES_H

#include <trace/function_port.h>
TRACE_BEGIN_C

/* Whether the current task has room for a frame. If not, the call is counted. */
TRACE_INLINE bool ftrace_has_room(struct ftrace_returns *returns)
{
	if (trace_likely(returns->top < returns->frames + FTRACE_FRAMES_MAX))
		return true;
	trace_add(returns->overruns, 1);
	return false;
}

/*
 * A frame is taken, filled and then armed, so no interrupt overwrites it or reads it too soon. Its
 * depth and flags start at 0.
 */
TRACE_INLINE struct ftrace_frame *ftrace_take(struct ftrace_returns *returns)
{
	struct ftrace_frame *frame = ++returns->top;

	trace_barrier();
	return frame;
}

/* Has the function return through the port. */
TRACE_INLINE void ftrace_arm(struct ftrace_frame *frame, const struct ftrace_client *client,
			     uintptr_t entry, uintptr_t *slot)
{
	frame->slot = slot;
	frame->caller = *slot;
	frame->entry = entry;
	trace_barrier();
	frame->serial = client->serial;
	trace_barrier();
	*slot = (uintptr_t)trace_port_return_trampoline;
}

TRACE_INLINE void ftrace_pop(struct ftrace_returns *returns, struct ftrace_frame *frame)
{
	trace_barrier();
	frame->serial = frame->depth = frame->flags = 0;
	trace_barrier();
	returns->top = frame - 1;
}

TRACE_END_C
#endif
