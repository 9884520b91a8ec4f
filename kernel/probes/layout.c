/* A probe event's fields, which are packed, and how its records print. */
#include "probe.h"
#include <kernel/slab.h>
#include <kernel/string.h>
#include <trace/field.h>

static void print_number(struct trace_text *text, const struct fetch_type *type, const char *at)
{
	const struct trace_field element = { .size = type->size,
					     .is_signed = type->form == FORM_SIGNED };
	unsigned long long value = trace_field_number(&element, at);

	if (type->form == FORM_CHAR) {
		trace_putc(text, '\'');
		trace_put_escaped(text, at, 1);
		trace_putc(text, '\'');
	} else if (type->form == FORM_SYMBOL) {
		trace_printf(text, "%pS", (void *)value);
	} else {
		trace_printf(text,
			     type->form == FORM_HEX ? "0x%llx"
			     : element.is_signed    ? "%lld"
						    : "%llu",
			     value);
	}
}

static void print_string(struct trace_text *text, const char *location, const char *record)
{
	const struct trace_field element = { .offset = location - record,
					     .kind = TRACE_FIELD_DYNAMIC };
	struct trace_span bytes = trace_field_bytes(&element, record, 0);

	if (trace_span_empty(bytes)) {
		trace_puts(text, "(fault)");
		return;
	}
	trace_putc(text, '"');
	trace_put_escaped(text, bytes.at, trace_span_length(bytes));
	trace_putc(text, '"');
}

static void print_argument(struct trace_text *text, const struct fetch *fetch, const char *at,
			   const char *record)
{
	trace_printf(text, " %s=", fetch->name);
	for (unsigned i = 0; i < (fetch->count ?: 1u); i++, at += fetch->type->size) {
		if (fetch->count)
			trace_putc(text, i ? ',' : '{');
		if (fetch_is_string(fetch))
			print_string(text, at, record);
		else
			print_number(text, fetch->type, at);
	}
	if (fetch->count)
		trace_putc(text, '}');
}

static unsigned long own_field(const struct probe_event *event, unsigned index, const void *record)
{
	return trace_field_number(&event->fields[index], record);
}

/* Every place of an event has the same names and types. */
static void print(struct trace_text *text, const struct trace_event *own, const void *record)
{
	const struct probe_event *event = container_of(own, struct probe_event, dynamic.event);
	const struct probe_place *place = event->places;

	if (place->kind == PROBE_EVENT)
		trace_printf(text, "(%s)", place->target);
	else if (place->kind == PROBE_USER && place->at_return)
		trace_printf(text, "(0x%lx <- 0x%lx)", own_field(event, 1, record),
			     own_field(event, 0, record));
	else if (place->kind == PROBE_USER)
		trace_printf(text, "(0x%lx)", own_field(event, 0, record));
	else if (place->at_return)
		trace_printf(text, "(%pS <- %ps)", (void *)own_field(event, 1, record),
			     (void *)own_field(event, 0, record));
	else
		trace_printf(text, "(%pS)", (void *)own_field(event, 0, record));
	for (unsigned i = 0; i < place->count; i++)
		print_argument(text, &place->fetches[i],
			       (const char *)record + event->fields[event->own_fields + i].offset,
			       record);
}

static const char *conversion_of(const struct fetch_type *type)
{
	static const char *const conversions[][2] = {
		[FORM_UNSIGNED] = { "%u", "%Lu" }, [FORM_SIGNED] = { "%d", "%Ld" },
		[FORM_HEX] = { "0x%x", "0x%Lx" },  [FORM_CHAR] = { "'%c'" },
		[FORM_SYMBOL] = { NULL, "%pS" },
	};

	return type->form >= FORM_STRING ? "\\\"%s\\\""
					 : conversions[type->form][type->size == sizeof(u64)];
}

static void show_print_format(struct trace_text *text, const struct probe_event *event,
			      const struct probe_place *place)
{
	static const char *const starts[] = { "\"", "\"(%lx)", "\"(%lx <- %lx)" };
	const struct fetch *fetch, *end = place->fetches + place->count;

	trace_puts(text, starts[event->own_fields]);
	for (fetch = place->fetches; fetch < end; fetch++) {
		trace_printf(text, " %s=%s", fetch->name, fetch->count ? "{" : "");
		for (unsigned i = 0; i < (fetch->count ?: 1u); i++)
			trace_printf(text, "%s%s", i ? "," : "", conversion_of(fetch->type));
		trace_puts(text, fetch->count ? "}" : "");
	}
	trace_putc(text, '"');
	for (unsigned i = 0; i < event->own_fields; i++)
		trace_printf(text, ", REC->%s", event->fields[i].name);
	for (fetch = place->fetches; fetch < end; fetch++) {
		if (!fetch->count)
			trace_printf(text, fetch_is_string(fetch) ? ", __get_str(%s)" : ", REC->%s",
				     fetch->name);
		for (unsigned i = 0; i < fetch->count; i++)
			trace_printf(text,
				     fetch_is_string(fetch) ? ", __get_str(%s[%u])"
							    : ", REC->%s[%u]",
				     fetch->name, i);
	}
}

/* NULL while the text is only measured. */
static const char *end_of(const struct trace_text *text)
{
	return text->data ? text->data + text->length : NULL;
}

/* Copies of the names, since the event may outlive its first place; types; and the print format. */
static void keep_strings(struct trace_text *text, struct probe_event *event,
			 const struct probe_place *place)
{
	for (unsigned i = 0; i < place->count; i++) {
		const struct fetch *fetch = &place->fetches[i];
		struct trace_field *field = &event->fields[event->own_fields + i];

		field->name = end_of(text);
		trace_put(text, fetch->name, strlen(fetch->name) + 1);
		/* To filters and histograms, an array of strings is no string. */
		if (fetch->count && fetch_is_string(fetch)) {
			field->kind = TRACE_FIELD_SCALAR;
			field->type = end_of(text);
			trace_printf(text, "__data_loc char[][%u]", fetch->count);
			trace_put(text, "", 1);
		}
	}
	event->class.print_format = end_of(text);
	show_print_format(text, event, place);
}

static void add_field(struct probe_event *event, struct trace_field field)
{
	field.offset = event->fixed_size;
	event->fixed_size += field.size;
	event->fields[event->class.field_count++] = field;
}

static void add_fields(struct probe_event *event, const struct probe_place *place)
{
	static const char *const own[][2] = { { "__probe_ip" },
					      { "__probe_func", "__probe_ret_ip" } };

	event->fixed_size = sizeof(struct trace_entry);
	event->own_fields = place->kind == PROBE_EVENT ? 0 : 1 + place->at_return;
	for (unsigned i = 0; i < event->own_fields; i++)
		add_field(event, (struct trace_field){ .type = "unsigned long",
						       .name = own[place->at_return][i],
						       .size = sizeof(long) });
	for (const struct fetch *fetch = place->fetches; fetch < place->fetches + place->count;
	     fetch++) {
		bool is_string = fetch_is_string(fetch);

		add_field(event,
			  (struct trace_field){ .type = fetch->type->field,
						.size = fetch->type->size * (fetch->count ?: 1),
						.kind = is_string      ? TRACE_FIELD_DYNAMIC
							: fetch->count ? TRACE_FIELD_ARRAY
								       : TRACE_FIELD_SCALAR,
						.is_signed = is_string ||
							     fetch->type->form == FORM_SIGNED });
		event->has_strings |= is_string;
	}
}

int probe_event_create(const struct probe_place *place, struct probe_event **created,
		       struct trace_error *error)
{
	struct probe_event *event =
		kzalloc(sizeof(*event) + (2 + place->count) * sizeof(*event->fields));
	struct trace_text text = { 0 };

	if (!event)
		return -ENOMEM;
	event->class = (struct trace_event_class){ .fields = event->fields,
						   .probe = probe_writer_for(place),
						   .print = print };
	add_fields(event, place);
	if (event->fixed_size > PROBE_FIXED_MAX) {
		kfree(event);
		return trace_fail(error, E2BIG, NULL, "The arguments take more than 3 KiB");
	}
	keep_strings(&text, event, place);
	event->strings = kzalloc(text.length + 1);
	if (!event->strings) {
		kfree(event);
		return -ENOMEM;
	}
	text = trace_text_on(event->strings, text.length);
	keep_strings(&text, event, place);
	event->dynamic.event = (struct trace_event){ .system = event->system,
						     .name = event->name,
						     .class = &event->class };
	event->dynamic.tracepoint.source = &probe_source;
	*created = event;
	return 0;
}
