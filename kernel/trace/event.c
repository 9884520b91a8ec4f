/* The list of events. */
#include "binding_internal.h"
#include "event_internal.h"
#include "index.h"

struct trace_event *trace_events;

static struct trace_event *by_name;

/* The table of ids starts in static memory, and moves only for a kernel that has many events. */
static struct trace_event *first_ids[TRACE_EVENT_LIMIT < 1024 ? TRACE_EVENT_LIMIT : 1024];
struct trace_event_ids trace_event_ids = { first_ids, TRACE_COUNT(first_ids), 1, NULL };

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

int trace_order_by_name(const void *key, const struct trace_event *event)
{
	const struct trace_event *own = key;
	int order = own->system == event->system ? 0 : trace_strcmp(own->system, event->system);

	return order ? order : trace_strcmp(own->name, event->name);
}

static int order_of_span(struct trace_span span, const char *string)
{
	for (; span.at < span.end && *string && *span.at == *string; span.at++)
		string++;
	if (trace_span_empty(span))
		return *string ? -1 : 0;
	return (unsigned char)*span.at >= (unsigned char)*string ? 1 : -1;
}

static int order_by_spans(const void *key, const struct trace_event *event)
{
	const struct trace_span *names = key;

	return order_of_span(names[0], event->system) ?: order_of_span(names[1], event->name);
}

static int before_system(const void *system, const struct trace_event *event)
{
	return trace_strcmp(system, event->system) ?: -1;
}

static int after_system(const void *system, const struct trace_event *event)
{
	return trace_strcmp(system, event->system) ?: 1;
}

uint64_t trace_next_serial(void)
{
	static uint64_t serial;

	return ++serial;
}

/* The link in the list that follows every event before `key`. */
static struct trace_event **place_of(trace_order *order, const void *key)
{
	struct trace_event **link = &trace_events;

	for (struct trace_event *event = by_name; event;) {
		bool passed = order(key, event) > 0;

		link = passed ? &event->next : link;
		event = event->children[passed];
	}
	return link;
}

static int grow_ids(void)
{
	struct trace_event_ids *ids = &trace_event_ids;
	unsigned size = ids->size < TRACE_EVENT_LIMIT / 2 ? 2 * ids->size : TRACE_EVENT_LIMIT;
	struct trace_event **old = ids->events, **new = trace_port_alloc(size * sizeof(*new));

	if (!new)
		return -TRACE_ENOMEM;
	ids->events = __builtin_memcpy(new, old, ids->size * sizeof(*new));
	ids->size = size;
	if (ids->moved)
		ids->moved();
	if (old != first_ids)
		trace_port_free(old);
	return 0;
}

int trace_event_take_id(struct trace_event *event, unsigned id)
{
	int err = id >= TRACE_EVENT_LIMIT      ? -TRACE_ENOSPC
		  : id == trace_event_ids.size ? grow_ids()
					       : 0;

	event->id = (uint16_t)id;
	event->name_length = (uint16_t)trace_strlen(event->name);
	trace_for_each(instance, trace_instances)
		err = err ?: trace_binding_create(instance, event);
	if (err) {
		trace_event_unbind(event);
		return err;
	}
	trace_event_ids.events[id] = event;
	trace_event_ids.unused += id == trace_event_ids.unused;
	return 0;
}

void trace_event_unbind(struct trace_event *event)
{
	while (event->bindings)
		trace_binding_destroy(event->bindings->instance, event);
}

void trace_event_link(struct trace_event *event)
{
	struct trace_event **link = place_of(trace_order_by_name, event);

	event->serial = trace_next_serial();
	event->next = *link;
	*link = event;
	trace_index_insert(&by_name, trace_order_by_name, event, event);
}

void trace_event_unlink(struct trace_event *event)
{
	*place_of(trace_order_by_name, event) = event->next;
	trace_index_remove(trace_index_seek(&by_name, trace_order_by_name, event));
}

int trace_event_register(struct trace_event *event)
{
	int err = trace_event_named(event->system, event->name)
			  ? -TRACE_EEXIST
			  : trace_event_take_id(event, trace_event_ids.unused);

	if (!err)
		trace_event_link(event);
	return err;
}

struct trace_event *trace_event_find(struct trace_span system, struct trace_span name)
{
	struct trace_event *event =
		*trace_index_seek(&by_name, order_by_spans, (struct trace_span[]){ system, name });

	return event && !event->hidden ? event : NULL;
}

struct trace_event *trace_event_named(const char *system, const char *name)
{
	return *trace_index_seek(&by_name, trace_order_by_name,
				 &(struct trace_event){ .system = system, .name = name });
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
	return *place_of(after_system, event->system);
}

struct trace_event *trace_first_in_system(const char *system)
{
	struct trace_event *event = *place_of(before_system, system);

	return event && !trace_strcmp(event->system, system) ? event : NULL;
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
