/*
 * The ring that a program maps: a control page, then 2^n pages of records.
 *
 * The program can write anything to the control page, so the kernel keeps its own head, and reads
 * only data_tail there. A wrong tail costs that program its records, and nothing else.
 *
 * A backward ring puts each record below the one before, so a reader can start at the newest
 * however much has been overwritten. Positions here count bytes written; such a ring's control page
 * has them negated.
 *
 * Events that share a ring share a CPU or a task, and a writer has interrupts off. So it finds the
 * ring taken only from an NMI, or when it reports on another task; it then counts a loss.
 */
#include "perf.h"
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/uaccess.h>
#include <kernel/vm_object.h>
#include <uapi/mman.h>

struct perf_ring {
	/* Immutable. */
	struct vm_object *object; /* holds the pages */
	struct perf_event_mmap_page *control;
	size_t size; /* of the data */
	size_t watermark;
	bool overwrites; /* it is mapped read-only, so there is no tail */
	bool backward;

	unsigned int users; /* perf_lock: events */
	bool paused;	    /* write: perf_lock */
	bool taken;	    /* atomic */
	u64 unreported;	    /* atomic: records lost since the last PERF_RECORD_LOST */
	u64 polled_at;	    /* perf_lock: what of `woken_at` an overwriting ring has announced */

	/* `taken` */
	u64 head;
	u64 woken_at; /* the head when readers were last woken; also read by them */
	unsigned int samples_since;

	char *pages[]; /* immutable */
};

DEFINE_WAIT_QUEUE(perf_readers);
static struct deferred_wake wake_readers = { .queue = &perf_readers };

void perf_ring_put(struct perf_ring *ring)
{
	if (!ring || --ring->users)
		return;
	vm_object_put(ring->object);
	kfree(ring);
}

static void *add_page(struct perf_ring *ring, size_t index)
{
	struct page *page = vm_object_get_page(ring->object, index);

	if (!page)
		return NULL;
	page_put(page);
	return page_address(page);
}

static struct perf_ring *ring_create(size_t pages)
{
	struct perf_ring *ring;
	bool whole;

	if (!mem_can_spare(pages + 1))
		return NULL;
	ring = kzalloc(sizeof(*ring) + pages * sizeof(ring->pages[0]));
	if (!ring)
		return NULL;
	ring->users = 1;
	ring->size = pages * PAGE_SIZE;
	ring->object = vm_object_create((loff_t)(ring->size + PAGE_SIZE));
	whole = ring->object && (ring->control = add_page(ring, 0));
	for (size_t i = 0; whole && i < pages; i++)
		whole = (ring->pages[i] = add_page(ring, i + 1));
	if (!whole) {
		perf_ring_put(ring);
		return NULL;
	}
	ring->control->capabilities = PERF_CAP_BIT0_IS_DEPRECATED;
	ring->control->size = offsetof(struct perf_event_mmap_page, reserved) + sizeof(u32);
	ring->control->data_offset = PAGE_SIZE;
	ring->control->data_size = ring->size;
	return ring;
}

struct vm_object *perf_ring_map(struct perf_event *event, const struct map_request *request)
{
	size_t pages = request->size / PAGE_SIZE - 1;
	struct perf_ring *ring = event->ring;
	bool many_writers = event->cpu == PERF_ANY_CPU && event->attr.inherit;

	if (!request->shared || request->offset || (pages & (pages - 1)) || many_writers ||
	    (ring && ring->size != pages * PAGE_SIZE))
		return ERR_PTR(-EINVAL);
	if (!ring) {
		ring = ring_create(pages);
		if (!ring)
			return ERR_PTR(-ENOMEM);
		ring->overwrites = !(request->prot & PROT_WRITE);
		ring->backward = event->attr.write_backward;
		ring->watermark = ring->size / 2;
		if (event->attr.watermark && event->attr.wakeup_watermark)
			ring->watermark = min_t(size_t, event->attr.wakeup_watermark, ring->size);
		trace_publish(event->ring, ring);
		event->made_ring = true;
	}
	event->mapped++;
	return ring->object;
}

void perf_ring_map_failed(struct perf_event *event)
{
	if (--event->mapped || !event->made_ring)
		return;
	event->made_ring = false;
	perf_ring_redirect(event, NULL);
}

int perf_ring_redirect(struct perf_event *event, const struct perf_event *target)
{
	struct perf_ring *old = event->ring, *ring = target ? target->ring : NULL;

	if (target && (target == event || !ring || target->cpu != event->cpu ||
		       ring->backward != event->attr.write_backward))
		return -EINVAL;
	if (target && event->cpu == PERF_ANY_CPU &&
	    (target->owner != event->owner || event->attr.inherit))
		return -EINVAL;
	if (event->mapped)
		return -EINVAL;
	if (ring)
		ring->users++;
	trace_publish(event->ring, ring);
	if (old)
		synchronize_rcu();
	perf_ring_put(old);
	return 0;
}

/* Once it is paused, no record is half written over the oldest ones. */
void perf_ring_pause(struct perf_ring *ring, bool paused)
{
	WRITE_ONCE(ring->paused, paused);
	if (paused)
		synchronize_rcu();
}

static u64 directed(const struct perf_ring *ring, u64 position)
{
	return ring->backward ? -position : position;
}

static u64 tail_of(const struct perf_ring *ring)
{
	return directed(ring, trace_acquire(ring->control->data_tail));
}

/* Whether records from before the last wake-up are still unread. */
bool perf_ring_has_news(struct perf_ring *ring)
{
	u64 woken_at = trace_acquire(ring->woken_at), seen = ring->polled_at;

	if (!ring->overwrites)
		return (s64)(woken_at - tail_of(ring)) > 0;
	ring->polled_at = woken_at;
	return woken_at != seen;
}

static bool has_room(const struct perf_ring *ring, size_t size)
{
	u64 used = ring->overwrites ? 0 : ring->head - tail_of(ring);

	return !READ_ONCE(ring->paused) && used <= ring->size && size < ring->size - used;
}

/* Gives where the record starts. */
static u64 claim(struct perf_ring *ring, size_t size)
{
	ring->head += size;
	return ring->backward ? -ring->head : ring->head - size;
}

/* Gives where the piece ends. */
static __always_inline u64 put(struct perf_ring *ring, u64 at, struct perf_piece piece)
{
	for (size_t done = 0, step; done < piece.size; done += step, at += step) {
		char *to = ring->pages[(at & (ring->size - 1)) / PAGE_SIZE] + PAGE_OFFSET(at);
		const char *from = (const char *)piece.bytes;

		step = min(piece.size - done, PAGE_SIZE - PAGE_OFFSET(at));
		if ((unsigned long)from >= USER_END)
			memcpy(to, from + done, step);
		else if (!from ||
			 copy_from_user_nofault(to, (const char __user *)from + done, step))
			memset(to, 0, step);
	}
	return at;
}

struct lost_record {
	struct perf_event_header header;
	u64 id, count;
	u64 identity[PERF_IDENTITY_WORDS];
};

/* A loss is reported just ahead of the next record that fits. */
static bool make_room(struct perf_ring *ring, const struct perf_event *event, size_t size)
{
	struct lost_record lost;

	if (likely(!trace_load(ring->unreported)))
		return has_room(ring, size);
	lost.header = (struct perf_event_header){
		.type = PERF_RECORD_LOST,
		.size = offsetof(struct lost_record, identity) +
			perf_identity(event, lost.identity),
	};
	if (!has_room(ring, size + lost.header.size))
		return false;
	lost.id = event->id;
	lost.count = __atomic_exchange_n(&ring->unreported, 0, __ATOMIC_RELAXED);
	put(ring, claim(ring, lost.header.size), (struct perf_piece){ &lost, lost.header.size });
	return true;
}

static void wake(struct perf_ring *ring)
{
	if (ring->woken_at == ring->head)
		return;
	ring->samples_since = 0;
	trace_publish(ring->woken_at, ring->head);
	wake_up_later(&wake_readers);
}

static bool append(struct perf_ring *ring, const struct perf_event *event,
		   struct perf_event_header header, const struct perf_piece *pieces, size_t count)
{
	u32 wake_after = event->attr.watermark ? 0 : event->attr.wakeup_events;
	size_t size = sizeof(header);
	u64 at;

	for (size_t i = 0; i < count; i++)
		size += pieces[i].size;
	header.size = ALIGN_UP(size, sizeof(u64));
	if (header.size < size || !make_room(ring, event, header.size)) {
		wake(ring);
		return false;
	}
	at = put(ring, claim(ring, header.size), (struct perf_piece){ &header, sizeof(header) });
	for (size_t i = 0; i < count; i++)
		at = put(ring, at, pieces[i]);
	put(ring, at, (struct perf_piece){ NULL, header.size - size });
	trace_publish(ring->control->data_head, directed(ring, ring->head));

	ring->samples_since += header.type == PERF_RECORD_SAMPLE;
	if (ring->head - ring->woken_at > ring->watermark ||
	    (wake_after && ring->samples_since >= wake_after))
		wake(ring);
	return true;
}

bool perf_ring_write(struct perf_event *event, struct perf_event_header header,
		     const struct perf_piece *pieces, size_t count)
{
	unsigned long flags = irq_save();
	struct perf_ring *ring = trace_acquire(event->ring);
	bool written = false;

	if (ring && !__atomic_exchange_n(&ring->taken, true, __ATOMIC_ACQUIRE)) {
		written = append(ring, event, header, pieces, count);
		trace_publish(ring->taken, false);
	}
	if (ring && !written) {
		trace_add(ring->unreported, 1);
		trace_add(event->lost, 1);
	}
	irq_restore(flags);
	return written;
}
