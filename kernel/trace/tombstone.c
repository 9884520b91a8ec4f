/*
 * Events that have been removed. Their records may still be in a ring, so a copy of the layout
 * keeps their id, and prints them as field=value. The same event gets that id back if it returns.
 */
#include "tombstone.h"
#include <trace/field.h>

/* One allocation: this, then the fields, then every string. */
struct tombstone {
	struct trace_event event;
	struct trace_event_class class;
	struct trace_field fields[];
};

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
		.class = &copy->class,
		.flags = TRACE_EVENT_TOMBSTONE,
	};
}

struct trace_event *trace_tombstone_create(const struct trace_event *event)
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

void trace_tombstone_free(struct trace_event *tombstone)
{
	trace_port_free(tombstone->format);
	trace_port_free(tombstone);
}

static bool same_field(const struct trace_field *a, const struct trace_field *b)
{
	return a->offset == b->offset && a->size == b->size && a->kind == b->kind &&
	       !trace_strcmp(a->name, b->name) && !trace_strcmp(a->type, b->type);
}

static bool same_event(const struct trace_event *a, const struct trace_event *b)
{
	if (trace_strcmp(a->name, b->name) || trace_strcmp(a->system, b->system) ||
	    a->class->field_count != b->class->field_count)
		return false;
	for (size_t i = 0; i < a->class->field_count; i++) {
		if (!same_field(&a->class->fields[i], &b->class->fields[i]))
			return false;
	}
	return true;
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

uint16_t trace_choose_id(const struct trace_event *event)
{
	uint16_t id, tombstone = 0;

	/* Ids are never given back, so those in use are the lowest. */
	for (id = 1; id < TRACE_EVENT_LIMIT; id++) {
		const struct trace_event *holder = trace_events_by_id[id];

		if (!holder)
			break;
		if (!(holder->flags & TRACE_EVENT_TOMBSTONE))
			continue;
		if (same_event(holder, event))
			return id;
		if (!tombstone || !holder->format)
			tombstone = id;
	}
	/* One that has no format never had a record. */
	if (tombstone && !trace_events_by_id[tombstone]->format)
		return tombstone;
	if (id < TRACE_EVENT_LIMIT)
		return id;
	/* A recording has one format for each id, and keeps records that the rings have let go. */
	return ring_follower || any_record_is_held() ? 0 : tombstone;
}
