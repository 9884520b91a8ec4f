/* The list of events. */
#include "binding_internal.h"
#include "event_internal.h"
#include "tombstone.h"

struct trace_event *trace_events;
struct trace_event *trace_events_by_id[TRACE_EVENT_LIMIT];

#define COMMON_FIELD(field_type, member, signedness)                                         \
	{                                                                                    \
		.type = (field_type), .name = "common_" #member,                             \
		.offset = offsetof(struct trace_entry, member),                              \
		.size = sizeof(((struct trace_entry *)0)->member), .is_signed = (signedness) \
	}

const struct trace_field trace_common_fields[] = {
	COMMON_FIELD("unsigned short", type, false),
	COMMON_FIELD("unsigned char", flags, false),
	COMMON_FIELD("unsigned char", preempt_count, false),
	COMMON_FIELD("int", pid, true),
};

static int compare(const struct trace_event *a, const struct trace_event *b)
{
	int order = a->system == b->system ? 0 : trace_strcmp(a->system, b->system);

	return order ? order : trace_strcmp(a->name, b->name);
}

uint64_t trace_next_serial(void)
{
	static uint64_t serial;

	return ++serial;
}

static void destroy_bindings(struct trace_event *event)
{
	trace_for_each(instance, trace_instances)
		trace_binding_destroy(instance, event);
}

/* Where the event belongs in the list. */
static struct trace_event **place_of(const struct trace_event *event)
{
	struct trace_event **link = &trace_events;

	while (*link && compare(*link, event) < 0)
		link = &(*link)->next;
	return link;
}

bool trace_event_name_is_taken(const struct trace_event *event)
{
	const struct trace_event *rival = *place_of(event);

	return rival && !compare(rival, event);
}

/*
 * The id may be a tombstone's, if it has the same layout or no records are left. The tombstone is
 * kept in `next` until this one is published.
 */
int trace_event_prepare(struct trace_event *event)
{
	int err = 0;

	event->id = trace_choose_id(event);
	if (!event->id)
		return -TRACE_ENOSPC;
	event->next = trace_events_by_id[event->id];
	trace_for_each(instance, trace_instances) {
		if (!err)
			err = trace_binding_create(instance, event);
	}
	if (!err && event->next && event->next->format)
		err = trace_event_keep_format(event);
	if (err)
		destroy_bindings(event);
	else
		trace_events_by_id[event->id] = event;
	return err;
}

void trace_event_cancel(struct trace_event *event)
{
	trace_events_by_id[event->id] = event->next;
	destroy_bindings(event);
	trace_port_free(event->format);
	event->format = NULL;
}

static void publish_at(struct trace_event **link, struct trace_event *event)
{
	if (event->next)
		trace_tombstone_free(event->next);
	event->serial = trace_next_serial();
	event->next = *link;
	*link = event;
}

void trace_event_publish(struct trace_event *event)
{
	publish_at(place_of(event), event);
}

int trace_event_register(struct trace_event *event)
{
	struct trace_event **link = place_of(event);
	int err = *link && !compare(*link, event) ? -TRACE_EEXIST : trace_event_prepare(event);

	if (!err)
		publish_at(link, event);
	return err;
}

int trace_event_unregister(struct trace_event *event)
{
	struct trace_event **link = &trace_events;
	struct trace_event *tombstone;

	if (event->tracepoint->probes)
		return -TRACE_EBUSY;
	tombstone = event->tombstone ? event->tombstone : trace_tombstone_create(event);
	if (!tombstone)
		return -TRACE_ENOMEM;
	tombstone->id = event->id;
	tombstone->format = event->format;
	event->format = NULL;
	trace_events_by_id[event->id] = tombstone;
	while (*link != event)
		link = &(*link)->next;
	*link = event->next;
	destroy_bindings(event);
	return 0;
}

struct trace_event *trace_event_find(struct trace_span system, struct trace_span name)
{
	trace_for_each(event, trace_events) {
		if (trace_span_is(name, event->name) && trace_span_is(system, event->system))
			return event->hidden ? NULL : event;
	}
	return NULL;
}

struct trace_event *trace_next_in_system(const struct trace_event *event)
{
	struct trace_event *next = event->next;

	if (!next || (next->system != event->system && trace_strcmp(next->system, event->system)))
		return NULL;
	return next;
}

struct trace_event *trace_next_system(const struct trace_event *event)
{
	while (trace_next_in_system(event))
		event = event->next;
	return event->next;
}

struct trace_event *trace_first_in_system(const char *system)
{
	struct trace_event *event = trace_events;

	while (event && trace_strcmp(event->system, system))
		event = trace_next_system(event);
	return event;
}

static const struct trace_field *find_field(const struct trace_field *fields, size_t count,
					    struct trace_span name)
{
	for (size_t i = 0; i < count; i++) {
		if (trace_span_is(name, fields[i].name))
			return &fields[i];
	}
	return NULL;
}

const struct trace_field *trace_event_field(const struct trace_event *event, struct trace_span name)
{
	const struct trace_field *field =
		find_field(event->class->fields, event->class->field_count, name);

	return field ? field
		     : find_field(trace_common_fields, TRACE_COUNT(trace_common_fields), name);
}
