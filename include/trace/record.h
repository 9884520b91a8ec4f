/* Writing an event's record: what a probe does around filling it in. Context: probe. */
#ifndef TRACE_RECORD_H
#define TRACE_RECORD_H

#include <trace/instance.h>
TRACE_BEGIN_C

struct trace_slot {
	void *record;	   /* NULL if there is nothing to write */
	struct ring *ring; /* NULL if the record is being built in scratch space */
};

/* Room on a probe's stack, where most records on the slow path are built. */
struct trace_small_record {
	uint64_t words[12];
};

/* Without the attribute, a compiler may realign the whole frame for so large a variable. */
#define TRACE_SMALL_RECORD(name) struct trace_small_record name __attribute__((__aligned__(8)))

/* Reserves a record, or counts it as lost if the buffer's flags say so. It is left blank. */
struct trace_slot trace_record_reserve(const struct trace_binding *binding, size_t size);

struct trace_slot trace_record_begin_slowly(struct trace_binding *binding, size_t size,
					    struct trace_small_record *small);
void trace_scratch_pop(const void *record);

/*
 * Finds room for a record and fills in its common fields. The rest holds old bytes: the caller must
 * write every one, up to a whole RING_WORD.
 */
TRACE_INLINE struct trace_slot trace_record_begin_raw(struct trace_binding *binding, size_t size,
						      struct trace_small_record *small)
{
	struct trace_slot slot = { small, NULL };

	if (trace_unlikely(trace_load(binding->slow_path))) {
		if (size > sizeof(*small))
			return trace_record_begin_slowly(binding, size, small);
	} else {
		struct trace_buffer *buffer = &binding->buffers[trace_port_cpu()];

		if (trace_unlikely(trace_acquire(buffer->flags) || size > TRACE_RECORD_MAX))
			return trace_record_begin_slowly(binding, size, small);
		slot.ring = trace_ring(buffer);
		slot.record = ring_reserve(slot.ring, size);
	}
	if (trace_likely(slot.record))
		trace_port_describe((struct trace_entry *)slot.record, binding->id);
	return slot;
}

/* Zeroes all after the common fields. For a constant size, a compiler may pick a slow REP STOS. */
TRACE_INLINE void trace_record_zero(void *start, size_t size)
{
	typedef uint64_t double_word __attribute__((__may_alias__, __aligned__(RING_WORD)));
	char *record = (char *)start;
	size_t end = ring_words(size) * RING_WORD, at = sizeof(struct trace_entry);

	if (!__builtin_constant_p(end) || end > sizeof(struct trace_small_record)) {
		__builtin_memset(record + at, 0, end - at);
		return;
	}
#pragma GCC unroll 12
	for (; at + sizeof(uint64_t) <= end; at += sizeof(uint64_t))
		*(double_word *)(record + at) = 0;
	if (at < end)
		*(ring_word *)(record + at) = 0;
}

/* The same as trace_record_begin_raw(), but whatever the caller leaves unwritten is zero. */
TRACE_INLINE struct trace_slot trace_record_begin(struct trace_binding *binding, size_t size,
						  struct trace_small_record *small)
{
	struct trace_slot slot = trace_record_begin_raw(binding, size, small);

	if (trace_likely(slot.record))
		trace_record_zero(slot.record, size);
	return slot;
}

/* Gives back the room of a record that was built in scratch space. */
TRACE_INLINE void trace_record_abandon(struct trace_slot slot, size_t size)
{
	if (size > sizeof(struct trace_small_record))
		trace_scratch_pop(slot.record);
}

TRACE_INLINE void trace_record_end(struct trace_binding *binding, struct trace_slot slot,
				   size_t size)
{
	if (trace_likely(slot.ring)) {
		ring_commit(slot.ring);
	} else {
		trace_acquire(binding->handler)(binding, slot.record, size);
		trace_record_abandon(slot, size);
	}
}

/* What the event macros need to lay out dynamic fields. */

/* Clamps the count, so that a huge one gives a size that is refused instead of wrapping round. */
TRACE_INLINE size_t trace_array_bytes(size_t count, size_t element)
{
	return (count > TRACE_RECORD_MAX ? TRACE_RECORD_MAX : count) * element;
}

TRACE_INLINE size_t trace_align(size_t offset, size_t alignment)
{
	if (alignment > RING_WORD)
		alignment = RING_WORD;
	return (offset + alignment - 1) & ~(alignment - 1);
}

TRACE_INLINE const char *trace_or_null(const char *string)
{
	return string ? string : "(null)";
}

/* Terminates the copy itself, since the source may have changed since it was measured. */
TRACE_INLINE void trace_copy_string(char *to, const char *from, size_t size)
{
	__builtin_memcpy(to, from, size - 1);
	to[size - 1] = '\0';
}

TRACE_END_C
#endif
