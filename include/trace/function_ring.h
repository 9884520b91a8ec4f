/*
 * For a client's fast path, which calls nothing, and so saves no register. It enters the ring, and
 * goes on with ring_reserve_fast(). If that fails, ring_commit_slowly() leaves the ring again.
 */
#ifndef TRACE_FUNCTION_RING_H
#define TRACE_FUNCTION_RING_H

#include <trace/buffer.h>
TRACE_BEGIN_C

/* Fails unless the buffer is simply recording, and the caller is its outermost writer. */
TRACE_INLINE bool ftrace_enter_ring(const struct trace_buffer *buffer, struct ring **ring)
{
	*ring = trace_ring(buffer);
	if (trace_unlikely(trace_acquire(buffer->flags) | (*ring)->depth))
		return false;
	(*ring)->depth = 1;
	trace_barrier();
	return true;
}

/* The record followed the outermost writer's last, so all before it is committed already. */
TRACE_INLINE void ftrace_commit_fast(struct ring *ring)
{
	uint64_t after = ring->last.position;

	trace_publish(ring->commit, after);
	if (trace_unlikely(!ring_leave(ring, after)))
		ring_commit_slowly(ring);
}

TRACE_END_C
#endif
