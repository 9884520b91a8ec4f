/*
 * The slow path of writing a record. Context: probe.
 *
 * A buffer's flags can refuse a record before it is built. A binding's `slow_path` has it built in
 * scratch space instead of the ring, so that a record which the handler rejects takes no room.
 */
#include "record_internal.h"
#include <trace/analysis.h>
#include <trace/stack.h>

/* For records that are too large for a probe's stack. An interrupt leaves `used` as it found it. */
struct scratch {
	size_t used;
	char bytes[TRACE_ASIDE_SIZE];
};

struct trace_sequel trace_sequel;
static struct scratch *scratches; /* one for each CPU */

int trace_record_init(void)
{
	scratches = trace_port_alloc(trace_port_cpu_count() * sizeof(*scratches));
	return scratches ? 0 : -TRACE_ENOMEM;
}

void *trace_scratch_push(size_t size)
{
	struct scratch *scratch = &scratches[trace_port_cpu()];
	size_t start = scratch->used;

	if (size > sizeof(scratch->bytes) - start)
		return NULL;
	scratch->used = start + ((size + sizeof(uint64_t) - 1) & -sizeof(uint64_t));
	trace_barrier();
	return scratch->bytes + start;
}

void trace_scratch_pop(const void *record)
{
	struct scratch *scratch = &scratches[trace_port_cpu()];

	trace_barrier();
	scratch->used = (size_t)((const char *)record - scratch->bytes);
}

/*
 * A loss must end a page, so that the next page reports it. Resizing does that, but if it finished
 * just now, an interrupt may have opened a page before this drop was counted: end that one too.
 */
static void drop_while_moving(const struct trace_buffer *buffer, struct ring *ring)
{
	trace_add(ring->dropped, 1);
	trace_barrier();
	if (!(trace_acquire(buffer->flags) & TRACE_BUFFER_MOVING))
		ring_end_page(ring);
}

TRACE_NOTRACE struct trace_slot trace_record_reserve(const struct trace_binding *binding,
						     size_t size)
{
	struct trace_buffer *buffer = &binding->buffers[trace_port_cpu()];
	uint32_t flags = trace_acquire(buffer->flags);
	struct trace_slot slot = { NULL, trace_ring(buffer) };

	if (flags & (TRACE_BUFFER_OFF | TRACE_BUFFER_PAUSED | TRACE_BUFFER_MASKED))
		return slot;
	if (flags & TRACE_BUFFER_CLEARING)
		trace_add(slot.ring->turned_away, 1);
	else if (flags & TRACE_BUFFER_MOVING)
		drop_while_moving(buffer, slot.ring);
	else if (size > TRACE_RECORD_MAX)
		ring_drop(slot.ring);
	else if (flags & TRACE_BUFFER_CLOCK)
		slot.record = ring_reserve_clocked(slot.ring, size, binding->instance->clock->read);
	else
		slot.record = ring_reserve(slot.ring, size);
	return slot;
}

struct trace_slot trace_record_begin_slowly(struct trace_binding *binding, size_t size,
					    struct trace_small_record *small)
{
	struct trace_slot slot = { NULL, NULL };

	if (!trace_load(binding->slow_path)) {
		slot = trace_record_reserve(binding, size);
	} else {
		if (size <= TRACE_RECORD_MAX)
			slot.record = size <= sizeof(*small) ? small : trace_scratch_push(size);
		/* With no scratch space left, count it as dropped, like one that is too large. */
		if (!slot.record && trace_load(binding->enabled))
			trace_record_reserve(binding, SIZE_MAX);
	}
	if (slot.record)
		trace_port_describe(slot.record, binding->id);
	return slot;
}

bool trace_record_store(const struct trace_binding *binding, const void *record, size_t size)
{
	struct trace_slot slot = trace_record_reserve(binding, size);

	if (!slot.record)
		return false;
	__builtin_memcpy(slot.record, record, ring_words(size) * RING_WORD);
	ring_commit(slot.ring);
	return true;
}

static void keep_if_wanted(const struct trace_binding *binding, const void *record, size_t size)
{
	const struct trace_filter *filter = trace_acquire(binding->filter);

	if (TRACE_WITH_FILTERS && filter && !trace_filter_match(filter, record, size))
		return;
	if (!(TRACE_WITH_FILTERS ? trace_filter_store : trace_record_store)(binding, record, size))
		return;
	if (trace_has_option(binding->instance, TRACE_OPTION_STACKTRACE))
		trace_record_stack(binding->instance);
	if (trace_load(binding->instance->options) & trace_sequel.option_mask)
		trace_sequel.record(binding->instance);
}

/* `enabled` is read between the triggers, since one of them may have just changed it. */
void trace_record_handle(const struct trace_binding *binding, const void *record, size_t size)
{
	struct trace_hit hit = { binding, record, size };

	if ((trace_load(binding->slow_path) & TRACE_SLOW_PIDS) &&
	    !trace_pids_allow(binding, record))
		return;
	if (TRACE_WITH_TRIGGERS)
		trace_triggers_fire(&hit, false);
	if (trace_load(binding->enabled))
		keep_if_wanted(binding, record, size);
	if (TRACE_WITH_TRIGGERS && (trace_load(binding->slow_path) & TRACE_SLOW_LATE_TRIGGERS))
		trace_triggers_fire(&hit, true);
}
