/*
 * Records that cannot go straight into their ring. Context: probe.
 *
 * A closed gate stops a record before it is built. A detour has it built aside, so that it can be
 * judged by its contents and takes no room in the ring if it is rejected.
 */
#include "core.h"
#include <trace/stack.h>
#include <trace/trigger.h>

/* For records that are too large for a probe's stack. An interrupt leaves `used` as it found it. */
struct aside {
	size_t used;
	char bytes[TRACE_ASIDE_SIZE];
};

static struct aside *asides; /* one for each CPU */

int trace_record_init(void)
{
	asides = trace_port_alloc(trace_port_cpu_count() * sizeof(*asides));
	return asides ? 0 : -TRACE_ENOMEM;
}

void *trace_aside_push(size_t size)
{
	struct aside *aside = &asides[trace_port_cpu()];
	size_t start = aside->used;

	if (size > sizeof(aside->bytes) - start)
		return NULL;
	aside->used = start + ((size + sizeof(uint64_t) - 1) & -sizeof(uint64_t));
	trace_barrier();
	return aside->bytes + start;
}

void trace_aside_pop(const void *record)
{
	struct aside *aside = &asides[trace_port_cpu()];

	trace_barrier();
	aside->used = (size_t)((const char *)record - aside->bytes);
}

/* A move ends the page. If it is over, an interrupt may have opened the next too soon. */
static void drop_while_moving(const struct trace_buffer *buffer, struct ring *ring)
{
	trace_add(ring->dropped, 1);
	trace_barrier();
	if (!(trace_acquire(buffer->gates) & TRACE_GATE_MOVING))
		ring_end_page(ring);
}

struct trace_slot trace_record_reserve(const struct trace_binding *binding, size_t size)
{
	struct trace_buffer *buffer = &binding->buffers[trace_port_cpu()];
	uint32_t gates = trace_acquire(buffer->gates);
	struct trace_slot slot = { NULL, trace_ring(buffer) };

	if (gates & (TRACE_GATE_OFF | TRACE_GATE_PAUSED | TRACE_GATE_MASKED))
		return slot;
	if (gates & TRACE_GATE_CLEARING)
		trace_add(slot.ring->turned_away, 1);
	else if (gates & TRACE_GATE_MOVING)
		drop_while_moving(buffer, slot.ring);
	else if (size > TRACE_RECORD_MAX)
		ring_drop(slot.ring);
	else if (gates & TRACE_GATE_CLOCK)
		slot.record = ring_reserve_clocked(slot.ring, size, binding->instance->clock->read);
	else
		slot.record = ring_reserve(slot.ring, size);
	return slot;
}

struct trace_slot trace_record_begin_slowly(struct trace_binding *binding, size_t size,
					    struct trace_small_record *small)
{
	struct trace_slot slot = { NULL, NULL };

	if (!trace_load(binding->detours)) {
		slot = trace_record_reserve(binding, size);
	} else {
		if (size <= TRACE_RECORD_MAX)
			slot.record = size <= sizeof(*small) ? small : trace_aside_push(size);
		/* With no room even to look at it, it counts as a record that was too large. */
		if (!slot.record && trace_load(binding->enabled))
			trace_record_reserve(binding, SIZE_MAX);
	}
	if (slot.record)
		trace_port_describe(slot.record, binding->id);
	return slot;
}

static __attribute__((__noinline__)) bool store_slowly(const struct trace_binding *binding,
						       const void *record, size_t size)
{
	struct trace_slot slot = trace_record_reserve(binding, size);

	if (!slot.record)
		return false;
	__builtin_memcpy(slot.record, record, ring_words(size) * RING_WORD);
	ring_commit(slot.ring);
	return true;
}

/* Every record has at least a word. The first may overlap the second. */
TRACE_INLINE void copy_words(char *to, const char *from, size_t size)
{
	for (ptrdiff_t at = (ptrdiff_t)(size - sizeof(uint64_t)); at > 0; at -= sizeof(uint64_t))
		__builtin_memcpy(to + at, from + at, sizeof(uint64_t));
	__builtin_memcpy(to, from, sizeof(uint64_t));
}

bool trace_record_store(const struct trace_binding *binding, const void *record, size_t size)
{
	struct trace_buffer *buffer = &binding->buffers[trace_port_cpu()];
	struct ring *ring;
	void *room;

	if (trace_unlikely(trace_acquire(buffer->gates) ||
			   size > sizeof(struct trace_small_record)))
		return store_slowly(binding, record, size);
	ring = trace_ring(buffer);
	room = ring_reserve(ring, size);
	if (trace_unlikely(!room))
		return false;
	copy_words(room, record, ring_words(size) * RING_WORD);
	ring_commit(ring);
	return true;
}

static void keep_if_wanted(const struct trace_binding *binding, const void *record, size_t size)
{
	const struct trace_filter *filter = trace_acquire(binding->filter);

	if (TRACE_WITH_FILTERS && filter && !trace_filter_match(filter, record, size))
		return;
	if (trace_record_store(binding, record, size) &&
	    trace_has_option(binding->instance, TRACE_OPTION_STACKTRACE))
		trace_record_stack(binding->instance);
}

/* `enabled` is read between the triggers, since one of them may have just changed it. */
void trace_record_judge(const struct trace_binding *binding, const void *record, size_t size)
{
	struct trace_hit hit = { binding, record, size };

	if ((trace_load(binding->detours) & TRACE_DETOUR_PIDS) &&
	    !trace_pids_allow(binding, record))
		return;
	if (TRACE_WITH_TRIGGERS)
		trace_triggers_fire(&hit, false);
	if (trace_load(binding->enabled))
		keep_if_wanted(binding, record, size);
	if (TRACE_WITH_TRIGGERS && (trace_load(binding->detours) & TRACE_DETOUR_LATE_TRIGGERS))
		trace_triggers_fire(&hit, true);
}
