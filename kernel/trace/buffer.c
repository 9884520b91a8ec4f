/*
 * What is done to an instance's rings as a whole: resizing, clearing and counting.
 * Writers are held off by a flag meanwhile, and every record that it refuses is still counted.
 */
#include "buffer_internal.h"
#include <trace/snapshot.h>

#define KIB 1024

static void hold_writers(struct trace_instance *instance, int cpus, uint32_t flag)
{
	trace_for_each_cpu(cpu, cpus)
		trace_buffer_set_flag(&instance->buffers[cpu], flag, true);
	trace_port_wait_for_probes();
}

static void release_writers(struct trace_instance *instance, int cpus, uint32_t flag)
{
	trace_for_each_cpu(cpu, cpus)
		trace_buffer_set_flag(&instance->buffers[cpu], flag, false);
}

void trace_clear(struct trace_instance *instance, int cpus)
{
	hold_writers(instance, cpus, TRACE_BUFFER_CLEARING);
	trace_for_each_cpu(cpu, cpus)
		ring_clear(trace_ring(&instance->buffers[cpu]));
	release_writers(instance, cpus, TRACE_BUFFER_CLEARING);
}

void trace_clear_both_rings(struct trace_instance *instance)
{
	trace_for_each_cpu(cpu, TRACE_ALL_CPUS) {
		ring_clear(&instance->buffers[cpu].rings[0]);
		ring_clear(&instance->buffers[cpu].rings[1]);
	}
}

/* The rings are cleared first, so that no record's time is read as if it were the new clock's. */
void trace_set_clock(struct trace_instance *instance, const struct trace_clock *clock)
{
	trace_snapshot_block(instance);
	hold_writers(instance, TRACE_ALL_CPUS, TRACE_BUFFER_CLEARING);
	trace_clear_both_rings(instance);
	trace_publish(instance->clock, clock);
	trace_for_each_cpu(cpu, TRACE_ALL_CPUS)
		trace_buffer_set_flag(&instance->buffers[cpu], TRACE_BUFFER_CLOCK, clock->read);
	release_writers(instance, TRACE_ALL_CPUS, TRACE_BUFFER_CLEARING);
	trace_snapshot_unblock(instance);
}

/* A planned move of one ring into new memory. */
struct move {
	bool needed;
	uint32_t slots; /* 0 if it is to have no memory */
	void *memory;	/* the new memory; after the move, the old, to be freed */
};

static uint64_t kib_for(const struct trace_instance *instance, const struct trace_shape *shape,
			unsigned cpu)
{
	bool resized = shape->kib && (shape->cpus == TRACE_ALL_CPUS || shape->cpus == (int)cpu);

	return resized ? shape->kib : instance->buffers[cpu].kib;
}

static int prepare_move(struct move *move, const struct ring *ring, uint64_t kib,
			uint32_t page_size)
{
	uint64_t slots = kib / (page_size / KIB) + !!(kib % (page_size / KIB));

	if (slots > RING_SLOTS_MAX)
		return -TRACE_ENOMEM;
	move->slots = slots && slots < RING_SLOTS_MIN ? RING_SLOTS_MIN : (uint32_t)slots;
	move->needed = move->slots != ring->slot_count || page_size != ring->page_size;
	if (!move->needed || !slots)
		return 0;
	move->memory = trace_port_alloc(ring_memory_size(move->slots, page_size));
	return move->memory ? 0 : -TRACE_ENOMEM;
}

static void make_move(struct move *move, struct ring *ring, uint32_t page_size)
{
	if (move->needed)
		move->memory = ring_move(ring, move->memory, move->slots, page_size);
}

/* One CPU's moves. Both rings get the same size, so a snapshot may swap them meanwhile. */
struct moves {
	struct move live, spare;
};

static int prepare_moves(struct moves *moves, const struct trace_instance *instance,
			 const struct trace_shape *shape)
{
	int err = 0;

	trace_for_each_cpu(cpu, TRACE_ALL_CPUS) {
		const struct trace_buffer *buffer = &instance->buffers[cpu];
		uint64_t kib = kib_for(instance, shape, cpu);

		if (!err)
			err = prepare_move(&moves[cpu].live, trace_ring(buffer), kib,
					   shape->page_size);
		if (!err)
			err = prepare_move(&moves[cpu].spare, trace_spare_ring(buffer),
					   shape->snapshot ? kib : 0, shape->page_size);
	}
	return err;
}

/* One CPU at a time, so that each drops records only while its own are copied. */
static void make_moves(struct moves *moves, struct trace_instance *instance,
		       const struct trace_shape *shape)
{
	trace_snapshot_block(instance);
	trace_for_each_cpu(cpu, TRACE_ALL_CPUS) {
		struct trace_buffer *buffer = &instance->buffers[cpu];

		buffer->kib = kib_for(instance, shape, cpu);
		make_move(&moves[cpu].spare, trace_spare_ring(buffer), shape->page_size);
		if (moves[cpu].live.needed) {
			hold_writers(instance, (int)cpu, TRACE_BUFFER_MOVING);
			make_move(&moves[cpu].live, trace_ring(buffer), shape->page_size);
			release_writers(instance, (int)cpu, TRACE_BUFFER_MOVING);
		}
	}
	trace_store(instance->page_size, shape->page_size);
	trace_snapshot_unblock(instance);
}

int trace_reshape(struct trace_instance *instance, const struct trace_shape *shape)
{
	struct moves *moves = trace_port_alloc(trace_port_cpu_count() * sizeof(*moves));
	int err;

	if (!moves)
		return -TRACE_ENOMEM;
	err = prepare_moves(moves, instance, shape);
	if (!err)
		make_moves(moves, instance, shape);
	trace_for_each_cpu(cpu, TRACE_ALL_CPUS) {
		trace_port_free(moves[cpu].live.memory);
		trace_port_free(moves[cpu].spare.memory);
	}
	trace_port_free(moves);
	return err;
}

int trace_resize(struct trace_instance *instance, int cpus, uint64_t kib)
{
	struct trace_shape shape = { cpus, kib, instance->page_size,
				     trace_snapshot_is_allocated(instance) };

	return kib ? trace_reshape(instance, &shape) : -TRACE_EINVAL;
}

int trace_set_page_size(struct trace_instance *instance, uint64_t kib)
{
	struct trace_shape shape = { .page_size = RING_PAGE_MIN,
				     .snapshot = trace_snapshot_is_allocated(instance) };

	if (!kib || kib > RING_PAGE_MAX / KIB)
		return -TRACE_EINVAL;
	while (shape.page_size < kib * KIB)
		shape.page_size *= 2;
	return trace_reshape(instance, &shape);
}

uint64_t trace_size_kib(const struct trace_instance *instance, unsigned cpu)
{
	const struct ring *ring = trace_ring(&instance->buffers[cpu]);

	return (uint64_t)ring->slot_count * (ring->page_size / KIB);
}

struct ring_counts trace_count(const struct trace_instance *instance, int cpus)
{
	struct ring_counts sum = { 0 };

	trace_for_each_cpu(cpu, cpus)
		ring_counts_add(&sum, ring_count_since_clear(trace_ring(&instance->buffers[cpu])));
	return sum;
}

struct ring_counts trace_count_lifetime(const struct trace_instance *instance, unsigned cpu)
{
	struct ring_counts sum = ring_count(&instance->buffers[cpu].rings[0]);

	ring_counts_add(&sum, ring_count(&instance->buffers[cpu].rings[1]));
	return sum;
}
