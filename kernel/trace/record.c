/*
 * Records that cannot go straight into their ring. Context: probe.
 *
 * A closed gate stops a record before it is built. A detour has it built aside, so that it can be
 * judged by its contents and takes no room in the ring if it is rejected.
 */
#include "core.h"

/* Enough for the largest record from a task, an interrupt and an NMI at once, and what they fire.
 */
#define ASIDE_SIZE (4 * (size_t)TRACE_RECORD_MAX)

/* A stack: an interrupt leaves `used` as it found it. */
struct aside {
	size_t used;
	char bytes[ASIDE_SIZE];
};

static struct aside *asides; /* one for each CPU */

int trace_record_init(void)
{
	asides = trace_port_alloc(trace_port_cpu_count() * sizeof(*asides));
	return asides ? 0 : -TRACE_ENOMEM;
}

static void *aside_push(size_t size)
{
	struct aside *aside = &asides[trace_port_cpu()];
	size_t start = aside->used;

	if (size > TRACE_RECORD_MAX || size > ASIDE_SIZE - start)
		return NULL;
	aside->used = start + ((size + sizeof(uint64_t) - 1) & -sizeof(uint64_t));
	trace_barrier();
	return aside->bytes + start;
}

static void aside_pop(const char *record)
{
	struct aside *aside = &asides[trace_port_cpu()];

	trace_barrier();
	aside->used = (size_t)(record - aside->bytes);
}

/* Reserves a record, or accounts for it as the gates say. A size of 0 stands for one that is lost.
 */
static struct trace_slot reserve(const struct trace_binding *binding, size_t size)
{
	struct trace_buffer *buffer = &binding->buffers[trace_port_cpu()];
	uint32_t gates = trace_acquire(buffer->gates);
	struct trace_slot slot = { NULL, trace_ring(buffer) };

	if (gates & (TRACE_GATE_OFF | TRACE_GATE_MASKED))
		return slot;
	if (gates & TRACE_GATE_CLEARING)
		trace_add(slot.ring->turned_away, 1);
	else if (gates & TRACE_GATE_MOVING)
		trace_add(slot.ring->dropped, 1);
	else if (!size || size > TRACE_RECORD_MAX)
		ring_drop(slot.ring);
	else if (gates & TRACE_GATE_CLOCK)
		slot.record = ring_reserve_clocked(slot.ring, size, binding->instance->clock->read);
	else
		slot.record = ring_reserve(slot.ring, size);
	return slot;
}

struct trace_slot trace_record_begin_slowly(struct trace_binding *binding, size_t size)
{
	struct trace_slot slot = { NULL, NULL };

	if (!trace_load(binding->detours)) {
		slot = reserve(binding, size);
	} else {
		slot.record = aside_push(size);
		if (!slot.record)
			reserve(binding, 0);
	}
	if (slot.record)
		trace_port_describe(slot.record, binding->id);
	return slot;
}

void trace_record_end_aside(struct trace_binding *binding, void *record, size_t size)
{
	if (trace_pids_allow(binding, record)) {
		struct trace_slot slot = reserve(binding, size);

		if (slot.record) {
			__builtin_memcpy(slot.record, record, size);
			ring_commit(slot.ring);
		}
	}
	aside_pop(record);
}
