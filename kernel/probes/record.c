/* Firing a place: its event's record goes to each consumer. Context: probe. */
#include "probe.h"
#include <trace/record.h>

typedef void probe_writer(void *data, const struct probe_hit *hit);

void probe_write(struct trace_binding *binding, const struct probe_hit *hit)
{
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

void probe_fire(struct probe_place *place, const struct probe_hit *hit)
{
	const struct tracepoint *tracepoint = &place->event->dynamic.tracepoint;

	if (unlikely(trace_load(place->arriving)))
		return; /* its request may yet be refused */
	trace_add(place->hits, 1);
	for (struct trace_probe *probe = trace_acquire(tracepoint->probes); probe;
	     probe = trace_acquire(probe->next))
		((probe_writer *)probe->function)(probe->data, hit);
}
