/*
 * A snapshot is taken from probe context on any CPU, by swapping each CPU's live and spare rings. A
 * writer that still holds the old ring finishes its record there. So control code changes a spare
 * ring only after it has blocked swaps and waited for such writers.
 */
#include "buffer_internal.h"
#include <trace/snapshot.h>

void trace_snapshot_block(struct trace_instance *instance)
{
	if (!instance->snapshot_ready)
		return;
	trace_store(instance->snapshot_ready, false);
	/* Wait twice: for a swap under way, then for writers still in the ring it swapped out. */
	trace_port_wait_for_probes();
	trace_port_wait_for_probes();
}

void trace_snapshot_unblock(struct trace_instance *instance)
{
	trace_publish(instance->snapshot_ready, trace_snapshot_is_allocated(instance));
}

int trace_snapshot_allocate(struct trace_instance *instance)
{
	if (trace_snapshot_is_allocated(instance))
		return 0;
	return trace_reshape(instance, &(struct trace_shape){ .page_size = instance->page_size,
							      .snapshot = true });
}

int trace_snapshot_free(struct trace_instance *instance)
{
	if (instance->snapshot_holds)
		return -TRACE_EBUSY;
	return trace_reshape(instance, &(struct trace_shape){ .page_size = instance->page_size });
}

TRACE_NOTRACE void trace_snapshot_swap(struct trace_instance *instance, int cpus)
{
	trace_for_each_cpu(cpu, cpus) {
		struct trace_buffer *buffer = &instance->buffers[cpu];
		uintptr_t either = (uintptr_t)&buffer->rings[0] ^ (uintptr_t)&buffer->rings[1];

		/* One atomic step, so that two snapshots at once are two swaps. */
		trace_fetch(xor, buffer->live, either, __ATOMIC_ACQ_REL);
	}
}

bool trace_snapshot_take(struct trace_instance *instance, int cpus)
{
	bool ready = trace_acquire(instance->snapshot_ready);

	if (ready)
		trace_snapshot_swap(instance, cpus);
	return ready;
}

void trace_snapshot_clear(struct trace_instance *instance, int cpus)
{
	trace_snapshot_block(instance);
	trace_for_each_cpu(cpu, cpus)
		ring_clear(trace_spare_ring(&instance->buffers[cpu]));
	trace_snapshot_unblock(instance);
}
