/*
 * Events that have been removed. Their records may still be in a ring, so a copy of the layout
 * keeps their id, and prints them as field=value. The same event gets that id back if it returns.
 */
#include "tombstone.h"
#include "event_internal.h"
#include "index.h"
#include <trace/dynamic.h>
#include <trace/field.h>

/* One allocation: this, then the fields, then every string. */
struct tombstone {
	struct trace_event event;
	struct trace_event_class class;
	struct trace_field fields[];
};

/* Control: the tombstones of events that may have had records, and those of the others. */
static struct trace_event *recorded, *unrecorded;

static void print_fields(struct trace_text *text, const struct trace_event *event,
			 const void *record)
{
	for (size_t i = 0; i < event->class->field_count; i++) {
		const struct trace_field *field = &event->class->fields[i];
		/* Only the core's own events have a field that runs to the record's end. */
		struct trace_span bytes = trace_field_bytes(field, record, field->offset);
		uint64_t value;

		trace_printf(text, "%s%s=", i ? " " : "", field->name);
		if (trace_field_is_number(field)) {
			value = trace_field_number(field, record);
			trace_printf(text, field->is_signed ? "%lld" : "%llu",
				     (unsigned long long)value);
		} else if (trace_field_is_string(field)) {
			trace_put_escaped(text, bytes.at, trace_span_length(bytes));
		} else {
			trace_putc(text, '{');
			for (const char *at = bytes.at; at < bytes.end; at++)
				trace_printf(text, "%s%02x", at == bytes.at ? "" : " ",
					     (unsigned char)*at);
			trace_putc(text, '}');
		}
	}
}

static const char *keep_string(struct trace_text *strings, const char *string)
{
	const char *kept = strings->data ? strings->data + strings->length : NULL;

	trace_put(strings, string, trace_strlen(string) + 1);
	return kept;
}

/* Without a copy, only measures the strings. */
static void copy_layout(struct tombstone *copy, struct trace_text *strings,
			const struct trace_event *event)
{
	const char *system = keep_string(strings, event->system);
	const char *name = keep_string(strings, event->name);

	for (size_t i = 0; i < event->class->field_count; i++) {
		struct trace_field field = event->class->fields[i];

		field.type = keep_string(strings, field.type);
		field.name = keep_string(strings, field.name);
		if (copy)
			copy->fields[i] = field;
	}
	if (!copy)
		return;
	copy->class = (struct trace_event_class){
		.fields = copy->fields,
		.field_count = event->class->field_count,
		.print = print_fields,
	};
	copy->event = (struct trace_event){
		.system = system,
		.name = name,
		.name_length = (uint16_t)trace_strlen(name),
		.class = &copy->class,
		.flags = TRACE_EVENT_TOMBSTONE,
	};
}

static struct trace_event *tombstone_create(const struct trace_event *event)
{
	size_t size =
		sizeof(struct tombstone) + event->class->field_count * sizeof(struct trace_field);
	struct trace_text strings = { 0 };
	struct tombstone *copy;

	copy_layout(NULL, &strings, event);
	copy = trace_port_alloc(size + strings.length);
	if (!copy)
		return NULL;
	strings = trace_text_on((char *)copy + size, strings.length);
	copy_layout(copy, &strings, event);
	return &copy->event;
}

static void tombstone_free(struct trace_event *tombstone)
{
	if (tombstone)
		trace_port_free(tombstone->format);
	trace_port_free(tombstone);
}

static int order_of_fields(const struct trace_field *a, const struct trace_field *b)
{
	return (a->offset - b->offset)		?: (a->size - b->size) ?: (a->kind - b->kind) ?:
	       trace_strcmp(a->name, b->name) ?: trace_strcmp(a->type, b->type);
}

static int order_by_layout(const void *key, const struct trace_event *event)
{
	const struct trace_event_class *a = ((const struct trace_event *)key)->class,
				       *b = event->class;
	int order = trace_order_by_name(key, event) ?: (int)a->field_count - (int)b->field_count;

	for (size_t i = 0; !order && i < a->field_count; i++)
		order = order_of_fields(&a->fields[i], &b->fields[i]);
	return order;
}

static void bury(struct trace_event *tombstone)
{
	trace_event_ids.events[tombstone->id] = tombstone;
	trace_index_insert(tombstone->format ? &recorded : &unrecorded, order_by_layout, tombstone,
			   tombstone);
}

static bool any_record_is_held(void)
{
	trace_for_each(instance, trace_instances) {
		trace_for_each_cpu(cpu, TRACE_ALL_CPUS) {
			if (trace_count_lifetime(instance, cpu).held)
				return true;
		}
	}
	return false;
}

/* The link to the tombstone whose id the event can have, or NULL for an unused id. */
static struct trace_event **choose_tombstone(const struct trace_event *event)
{
	struct trace_event **own = trace_index_seek(&recorded, order_by_layout, event);

	if (*own || *(own = trace_index_seek(&unrecorded, order_by_layout, event)))
		return own;
	if (unrecorded)
		return &unrecorded;
	/* A recording has one format for each id, and keeps records that the rings have let go. */
	if (trace_event_ids.unused < TRACE_EVENT_LIMIT || ring_follower || any_record_is_held())
		return NULL;
	return recorded ? &recorded : NULL;
}

/*
 * The event's own tombstone is made now, so that removing it cannot fail. The one whose id it takes
 * waits in `next` until it is published.
 */
int trace_event_prepare(struct trace_event *event)
{
	struct trace_event **link = choose_tombstone(event), *old = link ? *link : NULL;
	int err;

	event->tombstone = tombstone_create(event);
	err = event->tombstone ? trace_event_take_id(event, old ? old->id : trace_event_ids.unused)
			       : -TRACE_ENOMEM;
	if (err) {
		tombstone_free(event->tombstone);
		return err;
	}
	event->next = old;
	if (!old)
		return 0;
	trace_index_remove(link);
	err = old->format ? trace_event_keep_format(event) : 0;
	if (err)
		trace_event_cancel(event);
	return err;
}

void trace_event_cancel(struct trace_event *event)
{
	struct trace_event_ids *ids = &trace_event_ids;

	if (event->next)
		bury(event->next);
	else
		ids->events[event->id] = NULL;
	while (!ids->events[ids->unused - 1])
		ids->unused--;
	trace_event_unbind(event);
	tombstone_free(event->tombstone);
	trace_port_free(event->format);
	event->format = NULL;
}

void trace_event_publish(struct trace_event *event)
{
	tombstone_free(event->next);
	trace_event_link(event);
}

void trace_event_remove(struct trace_event *event)
{
	event->tombstone->id = event->id;
	event->tombstone->format = event->format;
	event->format = NULL;
	bury(event->tombstone);
	trace_event_unlink(event);
	trace_event_unbind(event);
}

int trace_event_reserve_id(struct trace_event *placeholder)
{
	placeholder->hidden = true;
	return trace_event_take_id(placeholder, trace_event_ids.unused);
}
