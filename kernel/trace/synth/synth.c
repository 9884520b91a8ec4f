/* Defining synthetic events, in their own file's spelling or that of `dynamic_events`. */
#include "synth.h"
#include "../render.h"

#define DYNAMIC_FORM "Command must be of the form: s or -:[synthetic/]<name> field[;field] ..."

struct trace_dynamic *trace_synth_find(struct trace_span name)
{
	struct trace_dynamic *dynamic =
		trace_dynamic_of(trace_event_find(trace_span_of(SYNTH_SYSTEM), name));

	return dynamic && dynamic->kind == &trace_synth_kind ? dynamic : NULL;
}

/* A list of addresses, since trace-cmd cannot parse Linux's __get_stacktrace(). */
#define STACK_ARGUMENT \
	", __print_array(__get_dynamic_array(%s), __get_dynamic_array_len(%s) / %zu, %zu)"

static void show_print_format(struct trace_text *text, const void *argument)
{
	const struct synth *synth = argument;
	const struct trace_field *field, *end = synth->fields + synth->class.field_count;

	trace_putc(text, '"');
	for (size_t i = 0; i < synth->class.field_count; i++) {
		field = &synth->fields[i];
		trace_printf(text, "%s%s=%s", i ? ", " : "", field->name,
			     field->kind == TRACE_FIELD_SCALAR ? synth->details[i].type->conversion
							       : "%s");
	}
	trace_putc(text, '"');
	for (field = synth->fields; field < end; field++) {
		if (field->kind != TRACE_FIELD_DYNAMIC)
			trace_printf(text, ", REC->%s", field->name);
		else if (synth_is_stack(field))
			trace_printf(text, STACK_ARGUMENT, field->name, field->name, sizeof(long),
				     sizeof(long));
		else
			trace_printf(text, ", __get_str(%s)", field->name);
	}
}

static void synth_free(struct trace_dynamic *dynamic)
{
	trace_port_free(((struct synth *)dynamic)->print_format);
	trace_port_free(dynamic);
}

/* Each field ends at a semicolon or at white space, and has white space after its type. */
static struct synth *allocate_for(struct trace_span definition)
{
	struct trace_span word;
	struct synth *synth;
	size_t most = 0;

	while (most < TRACE_SYNTH_FIELDS_MAX && trace_take_word(&definition, &word))
		most++;
	synth = trace_port_alloc(sizeof(*synth) +
				 most * (sizeof(*synth->fields) + sizeof(*synth->details)));
	if (synth)
		synth->details = (struct synth_field *)(synth->fields + most);
	return synth;
}

static int create(struct trace_span definition, struct trace_error *error)
{
	struct synth *synth = allocate_for(definition);
	int err = synth ? trace_synth_parse(synth, definition, error) : -TRACE_ENOMEM;

	if (!err && !(synth->print_format = trace_render(show_print_format, synth)))
		err = -TRACE_ENOMEM;
	if (err) {
		trace_port_free(synth);
		return err;
	}
	synth->class.fields = synth->fields;
	synth->class.print_format = synth->print_format;
	synth->class.probe = (trace_function *)trace_synth_probe;
	synth->class.print = trace_synth_print;
	synth->dynamic.event = (struct trace_event){ .system = SYNTH_SYSTEM,
						     .name = synth->name,
						     .class = &synth->class };
	return trace_dynamic_add(&synth->dynamic, &trace_synth_kind, error);
}

static int create_dynamic(struct trace_span line, struct trace_error *error)
{
	struct trace_span rest, name, system;

	error->where = "synthetic_events";
	if (!trace_take(&line, "s:"))
		return trace_refuse(error, NULL, DYNAMIC_FORM);
	trace_take(&line, SYNTH_SYSTEM "/");
	rest = line;
	trace_take_word(&rest, &name);
	if (trace_take_until(&name, '/', &system))
		return trace_refuse(error, NULL, DYNAMIC_FORM);
	return create(line, error);
}

/* Any fields after the name of a removal do not matter, so a line of the file can be written back.
 */
static int run_line(struct trace_span line, struct trace_error *error)
{
	struct trace_span name;

	if (!trace_take(&line, "!"))
		return create(line, error);
	line = trace_take_item(&line, ';');
	if (!trace_take_word(&line, &name))
		return trace_refuse(error, name.at, "Expected the name of an event");
	return trace_dynamic_remove(&trace_synth_kind, trace_span_of(SYNTH_SYSTEM), name, line,
				    error);
}

int trace_synth_write(struct trace_span text, struct trace_error *error)
{
	error->where = "synthetic_events";
	return trace_dynamic_request(text, run_line, error);
}

static void show_field(struct trace_text *text, const struct trace_field *field)
{
	trace_puts(text, field->type);
	if (field->kind == TRACE_FIELD_ARRAY)
		trace_printf(text, "[%u]", field->size);
	else if (field->kind == TRACE_FIELD_DYNAMIC)
		trace_puts(text, "[]");
	trace_printf(text, " %s", field->name);
}

static void show_definition(struct trace_text *text, const struct trace_dynamic *dynamic)
{
	const struct trace_event_class *class = dynamic->event.class;

	trace_puts(text, dynamic->event.name);
	for (size_t i = 0; i < class->field_count; i++) {
		trace_puts(text, i ? "; " : "\t");
		show_field(text, &class->fields[i]);
	}
	trace_putc(text, '\n');
}

static void show_dynamic(struct trace_text *text, const struct trace_dynamic *dynamic)
{
	trace_puts(text, "s:" SYNTH_SYSTEM "/");
	show_definition(text, dynamic);
}

void trace_synth_show(struct trace_text *text)
{
	trace_for_each(dynamic, trace_dynamics) {
		if (dynamic->kind == &trace_synth_kind)
			show_definition(text, dynamic);
	}
}

struct trace_dynamic_kind trace_synth_kind = {
	.letters = "s", .create = create_dynamic, .show = show_dynamic, .free = synth_free
};
