/* The list of events. */
#include "core.h"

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

static uint16_t unused_id(void)
{
	for (uint16_t id = 1; id < TRACE_EVENT_LIMIT; id++) {
		if (!trace_events_by_id[id])
			return id;
	}
	return 0;
}

int trace_event_register(struct trace_event *event)
{
	struct trace_event **link = &trace_events;
	int err = 0;

	while (*link && compare(*link, event) < 0)
		link = &(*link)->next;
	if (*link && !compare(*link, event))
		return -TRACE_EEXIST;
	event->id = unused_id();
	if (!event->id)
		return -TRACE_ENOSPC;

	trace_for_each(instance, trace_instances) {
		if (!err)
			err = trace_binding_create(instance, event);
	}
	if (err) {
		trace_for_each(instance, trace_instances)
			trace_binding_destroy(instance, event);
		return err;
	}
	trace_events_by_id[event->id] = event;
	event->next = *link;
	*link = event;
	return 0;
}

int trace_init(struct trace_definition *first, struct trace_definition *end)
{
	int err = trace_record_init();

	if (!err)
		err = trace_event_register(&trace_marker_event);
	if (!err)
		err = trace_event_keep_format(&trace_marker_event);
	for (struct trace_definition *definition = first; !err && definition < end; definition++) {
		definition->event.class = definition->class();
		err = trace_event_register(&definition->event);
	}
	return err;
}

struct trace_event *trace_event_find(struct trace_span system, struct trace_span name)
{
	trace_for_each(event, trace_events) {
		if (trace_span_is(name, event->name) && trace_span_is(system, event->system))
			return event;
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
