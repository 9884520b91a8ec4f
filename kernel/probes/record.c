/*
 * Firing a place: its event's record goes to each consumer. Context: probe.
 *
 * Consumers are called as a probe_consumer. The cause is a struct probe_hit, except at a function:
 * there it is the place, since that and the registers say everything, and often no hit is needed.
 */
#include "probe.h"
#include <kernel/event_sources.h>
#include <trace/record.h>

void probe_writer(void *data, const struct probe_hit *hit);

static __noinline void write_hit(void *binding, const void *cause, const void *data __maybe_unused)
{
	const struct probe_hit *hit = cause;
	const struct probe_event *event = hit->place->event;
	u16 rooms[PROBE_ARGUMENTS_MAX];
	size_t size = event->has_strings ? fetch_measure(hit, rooms) : event->fixed_size;
	TRACE_SMALL_RECORD(small);
	struct trace_slot slot = trace_record_begin_raw(binding, size, &small);

	if (!slot.record)
		return;
	if (hit->place->count)
		fetch_all(slot.record, size, rooms, hit);
	for (unsigned i = 0; i < event->own_fields; i++)
		__builtin_memcpy((char *)slot.record + event->fields[i].offset, &hit->addresses[i],
				 sizeof(uintptr_t));
	trace_record_end(binding, slot, size);
}

static __noinline void write_function(void *binding, const void *cause, const void *data)
{
	const struct probe_place *place = cause;
	const struct pt_regs *regs = data;
	const struct probe_hit hit = { .place = place,
				       .data = regs,
				       .stack = regs->sp,
				       .addresses = { place->function.entry, regs->ip } };

	write_hit(binding, &hit, regs);
}

static __noinline void write_again(void *binding, const void *cause, const void *data,
				   struct ring *entered, probe_consumer *slowly)
{
	ring_commit_slowly(entered);
	slowly(binding, cause, data);
}

/* The fast path, for a probe that fetches nothing: its record has only `count` addresses. */
TRACE_INLINE void write_addresses(struct trace_binding *binding, const void *cause,
				  const struct pt_regs *regs, const uintptr_t *place, size_t count,
				  probe_consumer *slowly)
{
	struct ring *ring;
	void *record;

	if (unlikely(trace_load(binding->slow_path) ||
		     !trace_enter_ring(&binding->buffers[trace_port_cpu()], &ring))) {
		slowly(binding, cause, regs);
	} else if (!ring_reserve_fast(ring, sizeof(struct trace_entry) + count * sizeof(uintptr_t),
				      &record)) {
		write_again(binding, cause, regs, ring, slowly);
	} else {
		uintptr_t *addresses = record + sizeof(struct trace_entry);

		addresses[0] = *place;
		if (count > 1)
			addresses[1] = regs->ip;
		trace_port_describe(record, binding->id);
		ring_commit_fast(ring);
	}
}

#define FAST_WRITER(name, type, place, count, slowly)                                       \
	static void name(void *binding, const void *cause, const void *data)                \
	{                                                                                   \
		write_addresses(binding, cause, data, &((const type *)cause)->place, count, \
				slowly);                                                    \
	}

FAST_WRITER(write_entry, struct probe_place, function.entry, 1, write_function)
FAST_WRITER(write_return, struct probe_place, function.entry, 2, write_function)
FAST_WRITER(write_user_entry, struct probe_hit, addresses[0], 1, write_hit)
FAST_WRITER(write_user_return, struct probe_hit, addresses[0], 2, write_hit)

trace_function *probe_writer_for(const struct probe_place *place)
{
	if (place->kind == PROBE_USER && !place->count)
		return (trace_function *)(place->at_return ? write_user_return : write_user_entry);
	if (place->kind != PROBE_KPROBE && place->kind != PROBE_FPROBE)
		return (trace_function *)write_hit;
	if (place->count)
		return (trace_function *)write_function;
	return (trace_function *)(place->at_return ? write_return : write_entry);
}

static __noinline void call_each(const struct tracepoint *tracepoint, const void *cause,
				 const void *data)
{
	for (struct trace_probe *probe = trace_acquire(tracepoint->probes); probe;
	     probe = trace_acquire(probe->next))
		((probe_consumer *)probe->function)(probe->data, cause, data);
}

TRACE_INLINE void fire(struct probe_place *place, const void *cause, const void *data)
{
	const struct tracepoint *tracepoint = &place->event->dynamic.tracepoint;
	const struct trace_probe *single;

	if (unlikely(trace_load(place->arriving)))
		return; /* its request may yet be refused */
	trace_add(place->hits, 1);
	single = trace_acquire(tracepoint->single);
	if (likely(single))
		((probe_consumer *)single->function)(single->data, cause, data);
	else
		call_each(tracepoint, cause, data);
}

void probe_fire(struct probe_place *place, const struct probe_hit *hit)
{
	fire(place, hit, hit->data);
}

void probe_fire_function(struct code_probe *probe, const struct pt_regs *regs)
{
	struct probe_place *place = container_of(probe, struct probe_place, function);

	fire(place, place, regs);
}
