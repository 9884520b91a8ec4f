/*
 * What is done to an instance's rings as a whole: resizing, clearing and counting.
 * Writers are held off by a gate meanwhile, and every record that meets the gate is still counted.
 */
#include "core.h"

#define KIB 1024

static void hold_writers(struct trace_instance *instance, int cpus, uint32_t gate)
{
	trace_for_each_cpu(cpu, cpus)
		trace_set_gate(&instance->buffers[cpu], gate, true);
	trace_port_wait_for_probes();
}

static void clear_and_release(struct trace_instance *instance, int cpus)
{
	trace_for_each_cpu(cpu, cpus) {
		struct trace_buffer *buffer = &instance->buffers[cpu];

		ring_clear(trace_ring(buffer));
		buffer->cleared = ring_count(trace_ring(buffer));
		trace_set_gate(buffer, TRACE_GATE_CLEARING, false);
	}
}

void trace_clear(struct trace_instance *instance, int cpus)
{
	hold_writers(instance, cpus, TRACE_GATE_CLEARING);
	clear_and_release(instance, cpus);
}

void trace_set_clock(struct trace_instance *instance, const struct trace_clock *clock)
{
	hold_writers(instance, TRACE_ALL_CPUS, TRACE_GATE_CLEARING);
	instance->clock = clock;
	trace_for_each_cpu(cpu, TRACE_ALL_CPUS)
		trace_set_gate(&instance->buffers[cpu], TRACE_GATE_CLOCK, clock->read);
	clear_and_release(instance, TRACE_ALL_CPUS);
}

int trace_resize(struct trace_instance *instance, int cpus, uint64_t kib)
{
	uint32_t page_size = instance->page_size;
	uint64_t slots = kib / (page_size / KIB) + !!(kib % (page_size / KIB));
	void *memory[TRACE_CPU_LIMIT] = { 0 };
	int err = 0;

	if (slots < RING_SLOTS_MIN)
		slots = RING_SLOTS_MIN;
	if (slots > RING_SLOTS_MAX)
		return -TRACE_ENOMEM;
	trace_for_each_cpu(cpu, cpus) {
		if (err || instance->buffers[cpu].ring.slot_count == slots)
			continue;
		memory[cpu] = trace_port_alloc(ring_memory_size((uint32_t)slots, page_size));
		if (!memory[cpu])
			err = -TRACE_ENOMEM;
	}
	/* One CPU at a time, so that each drops records only while its own are copied. */
	trace_for_each_cpu(cpu, cpus) {
		struct trace_buffer *buffer = &instance->buffers[cpu];

		if (!err && memory[cpu]) {
			hold_writers(instance, (int)cpu, TRACE_GATE_MOVING);
			memory[cpu] = ring_move(trace_ring(buffer), memory[cpu], (uint32_t)slots,
						page_size);
			trace_set_gate(buffer, TRACE_GATE_MOVING, false);
		}
		trace_port_free(memory[cpu]);
	}
	return err;
}

uint64_t trace_size_kib(const struct trace_instance *instance, unsigned cpu)
{
	const struct ring *ring = trace_ring(&instance->buffers[cpu]);

	return (uint64_t)ring->slot_count * (ring->page_size / KIB);
}

struct ring_counts trace_count(const struct trace_instance *instance, int cpus)
{
	struct ring_counts sum = { 0 };

	trace_for_each_cpu(cpu, cpus) {
		const struct trace_buffer *buffer = &instance->buffers[cpu];
		struct ring_counts now = ring_count(trace_ring(buffer));

		sum.written += now.written - buffer->cleared.written;
		sum.held += now.held;
		sum.read += now.read - buffer->cleared.read;
		sum.overwritten += now.overwritten - buffer->cleared.overwritten;
		sum.dropped += now.dropped - buffer->cleared.dropped;
		sum.discarded += now.discarded - buffer->cleared.discarded;
	}
	return sum;
}
