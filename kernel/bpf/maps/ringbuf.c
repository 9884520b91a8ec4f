/*
 * The ring buffer: many producers in probe context, and a consumer that maps it.
 *
 * The memory is the consumer's page, the producer's page, and the data twice over, so no record
 * wraps. A process can write only the first page, and so only the consumer's position.
 *
 * That position is never trusted. pending <= producer < pending + size, where `pending` is at or
 * before the oldest record that a program still holds. So whatever the consumer claims, no
 * reservation overlaps a held record or its header, which is how a submission finds the ring.
 */
#include "../helpers.h"
#include "lock.h"
#include <kernel/poll.h>
#include <kernel/string.h>
#include <kernel/vm_object.h>
#include <kernel/vmalloc.h>
#include <kernel/wait.h>
#include <uapi/mman.h>

#define CONTROL_PAGES 2
#define LENGTH_MASK (BPF_RINGBUF_DISCARD_BIT - 1)

/* Tools tell that there are ring buffers by finding this name in the BTF. */
struct bpf_ringbuf {
	u64 consumer __aligned(PAGE_SIZE); /* the process's */
	u64 producer __aligned(PAGE_SIZE); /* write: the lock */
	struct ringbuf *ring;		   /* immutable */
	char data[] __aligned(PAGE_SIZE);
};

struct record {
	u32 length; /* atomic; with the BUSY and DISCARD bits */
	u32 page;   /* of the memory, that this header is in */
	char data[];
};

_Static_assert(sizeof(struct bpf_ringbuf) == CONTROL_PAGES * PAGE_SIZE, "the ring's layout");
_Static_assert(sizeof(struct record) == BPF_RINGBUF_HDR_SZ, "a record's header");

struct ringbuf {
	struct bpf_map map;
	struct vm_object *object;   /* immutable */
	struct bpf_ringbuf *memory; /* immutable */
	struct wait_queue readers;
	struct deferred_wake wake;
	struct bpf_lock lock;
	u64 pending; /* lock */
};

static struct ringbuf *ring_of(struct bpf_map *map)
{
	return container_of(map, struct ringbuf, map);
}

static u64 size_of(const struct ringbuf *ring)
{
	return ring->map.shape.max_entries;
}

static struct record *record_at(const struct ringbuf *ring, u64 position)
{
	return (struct record *)(ring->memory->data + (position & (size_of(ring) - 1)));
}

static u64 span_of(u64 length)
{
	return ALIGN_UP(sizeof(struct record) + length, sizeof(u64));
}

static u64 consumer_of(const struct ringbuf *ring)
{
	return __atomic_load_n(&ring->memory->consumer, __ATOMIC_SEQ_CST);
}

static u64 producer_of(const struct ringbuf *ring)
{
	return __atomic_load_n(&ring->memory->producer, __ATOMIC_ACQUIRE);
}

static int ringbuf_create(struct bpf_map *map)
{
	struct ringbuf *ring = ring_of(map);
	u64 size = size_of(ring);

	wait_queue_init(&ring->readers);
	ring->wake.queue = &ring->readers;
	if (map->shape.key_size || map->shape.value_size || size < PAGE_SIZE || size & (size - 1))
		return -EINVAL;
	if (size > BPF_RINGBUF_DISCARD_BIT)
		return -E2BIG;
	ring->object = vm_object_create_filled((loff_t)(sizeof(*ring->memory) + size));
	if (!ring->object || vm_object_repeat(ring->object, CONTROL_PAGES))
		return -ENOMEM;
	ring->memory = vmap_object(ring->object);
	if (!ring->memory)
		return -ENOMEM;
	ring->memory->ring = ring;
	return 0;
}

static void ringbuf_destroy(struct bpf_map *map)
{
	struct ringbuf *ring = ring_of(map);

	wake_up_deferred();
	vfree(ring->memory);
	if (ring->object)
		vm_object_put(ring->object);
}

static struct vm_object *ringbuf_mmap(struct bpf_map *map, struct map_request *request)
{
	struct vm_object *object = ring_of(map)->object;
	u64 size = vm_object_size(object);

	if ((u64)request->offset > size || request->size > size - request->offset)
		return ERR_PTR(-EINVAL);
	if (request->offset + request->size > PAGE_SIZE) {
		if (request->prot & PROT_WRITE)
			return ERR_PTR(-EPERM);
		request->max_prot &= ~PROT_WRITE;
	}
	return object;
}

static unsigned ringbuf_poll(struct bpf_map *map, struct poll_table *table)
{
	struct ringbuf *ring = ring_of(map);

	poll_wait(table, &ring->readers);
	return consumer_of(ring) != producer_of(ring) ? POLL_READABLE : 0;
}

const struct bpf_map_ops bpf_ringbuf_ops = {
	.size = sizeof(struct ringbuf),
	.create = ringbuf_create,
	.destroy = ringbuf_destroy,
	.mmap = ringbuf_mmap,
	.poll = ringbuf_poll,
};

/* Each record is stepped over once, so this takes one step for each reservation on average. */
static void pass_finished(struct ringbuf *ring, u64 producer)
{
	while (ring->pending != producer) {
		u32 length =
			__atomic_load_n(&record_at(ring, ring->pending)->length, __ATOMIC_ACQUIRE);

		if (length & BPF_RINGBUF_BUSY_BIT)
			break;
		ring->pending += span_of(length & LENGTH_MASK);
	}
}

static struct record *reserve_locked(struct ringbuf *ring, u32 length)
{
	u64 start = ring->memory->producer, end = start + span_of(length);
	struct record *record = record_at(ring, start);

	pass_finished(ring, start);
	if (end - consumer_of(ring) >= size_of(ring) || end - ring->pending >= size_of(ring))
		return NULL;
	record->length = length | BPF_RINGBUF_BUSY_BIT;
	record->page = ((char *)record - (char *)ring->memory) / PAGE_SIZE;
	__atomic_store_n(&ring->memory->producer, end, __ATOMIC_RELEASE);
	return record;
}

void *bpf_ringbuf_reserve(struct bpf_map_shape *shape, u64 size, u64 flags)
{
	struct ringbuf *ring = ring_of(bpf_map_of((u64)shape));
	struct record *record;

	if (flags || size >= size_of(ring) || !bpf_trylock(&ring->lock))
		return NULL;
	record = reserve_locked(ring, size);
	bpf_unlock(&ring->lock);
	return record ? record->data : NULL;
}

/*
 * A consumer that has not reached this record will come to it without being woken. It stores its
 * position before it polls, and this loads it after the exchange, so one of them sees the other.
 */
static void finish(void *data, u32 discard_bit, u64 flags)
{
	struct record *record = container_of(data, struct record, data);
	const struct bpf_ringbuf *memory =
		(void *)(ALIGN_DOWN((unsigned long)record, PAGE_SIZE) - record->page * PAGE_SIZE);
	struct ringbuf *ring = memory->ring;

	__atomic_store_n(&record->length, (record->length & LENGTH_MASK) | discard_bit,
			 __ATOMIC_SEQ_CST);
	if ((flags & BPF_RB_FORCE_WAKEUP) ||
	    (!(flags & BPF_RB_NO_WAKEUP) && record_at(ring, consumer_of(ring)) == record))
		wake_up_later(&ring->wake);
}

void bpf_ringbuf_submit(void *data, u64 flags)
{
	finish(data, 0, flags);
}

void bpf_ringbuf_discard(void *data, u64 flags)
{
	finish(data, BPF_RINGBUF_DISCARD_BIT, flags);
}

long bpf_ringbuf_output(struct bpf_map_shape *shape, const void *data, u64 size, u64 flags)
{
	void *reserved;

	if (flags & ~(u64)(BPF_RB_NO_WAKEUP | BPF_RB_FORCE_WAKEUP))
		return -EINVAL;
	reserved = bpf_ringbuf_reserve(shape, size, 0);
	if (!reserved)
		return -EAGAIN;
	memcpy(reserved, data, size);
	finish(reserved, 0, flags);
	return 0;
}

u64 bpf_ringbuf_query(struct bpf_map_shape *shape, u64 what)
{
	const struct ringbuf *ring = ring_of(bpf_map_of((u64)shape));
	u64 consumer = consumer_of(ring), producer = producer_of(ring);
	const u64 answers[] = {
		[BPF_RB_AVAIL_DATA] = producer - consumer,
		[BPF_RB_RING_SIZE] = size_of(ring),
		[BPF_RB_CONS_POS] = consumer,
		[BPF_RB_PROD_POS] = producer,
	};

	return what < ARRAY_SIZE(answers) ? answers[what] : 0;
}
