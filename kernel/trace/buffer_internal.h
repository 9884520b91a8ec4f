/* Holding off an instance's writers, and changing its rings meanwhile. */
#ifndef TRACE_BUFFER_INTERNAL_H
#define TRACE_BUFFER_INTERNAL_H

#include <trace/instance.h>

/* Sets or clears a TRACE_BUFFER_ flag. Returns whether it changed. */
static inline bool trace_buffer_set_flag(struct trace_buffer *buffer, uint32_t flag, bool set)
{
	if (set)
		return !(trace_fetch(or, buffer->flags, flag, __ATOMIC_RELEASE) & flag);
	return trace_fetch(and, buffer->flags, ~flag, __ATOMIC_RELEASE) & flag;
}

/* The largest record that a page can hold, after its own header and the record's. */
static inline size_t trace_page_room(size_t page_size)
{
	return page_size - sizeof(struct ring_page_header) - 2 * (size_t)RING_WORD;
}

/* The sizes that an instance's rings are to have. */
struct trace_shape {
	int cpus;     /* those that get `kib`; the others keep their size */
	uint64_t kib; /* or 0 for no change */
	uint32_t page_size;
	bool snapshot;
};

/* Gets all the memory first, so on failure nothing changes. */
int trace_reshape(struct trace_instance *instance, const struct trace_shape *shape);

/* Clears every CPU's live and spare ring. No writer may be inside them, or enter them. */
void trace_clear_both_rings(struct trace_instance *instance);

/* In between, no snapshot is taken and nobody writes a spare ring. */
void trace_snapshot_block(struct trace_instance *instance);
void trace_snapshot_unblock(struct trace_instance *instance);

/* Takes the snapshot. The caller has seen `snapshot_ready` set. Context: probe. */
void trace_snapshot_swap(struct trace_instance *instance, int cpus);

#endif
