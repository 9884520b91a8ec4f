/* The list of synthetic events, and the two files that show and change it. */
#include "synth.h"

#define DYNAMIC_FORM "Command must be of the form: s or -:[synthetic/]<name> field[;field] ..."

static struct synth *synths; /* control */

static struct synth **link_to(struct trace_span name)
{
	struct synth **link = &synths;

	while (*link && !trace_span_is(name, (*link)->name))
		link = &(*link)->next;
	return link;
}

struct trace_synth *trace_synth_find(struct trace_span name)
{
	struct synth *synth = *link_to(name);

	return synth ? &synth->public : NULL;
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

static void synth_free(struct synth *synth)
{
	trace_port_free(synth->print_format);
	trace_port_free(synth);
}

static int register_parsed(struct synth *synth, struct trace_error *error)
{
	struct synth **link = link_to(trace_span_of(synth->name));
	int err;

	if (*link)
		return trace_fail(error, TRACE_EEXIST, NULL, "Event already exists");
	synth->print_format = trace_render(show_print_format, synth);
	if (!synth->print_format)
		return -TRACE_ENOMEM;
	synth->tracepoint.name = synth->name;
	synth->class.fields = synth->fields;
	synth->class.print_format = synth->print_format;
	synth->class.probe = (trace_function *)trace_synth_probe;
	synth->class.print = trace_synth_print;
	synth->public.event = (struct trace_event){
		.system = SYNTH_SYSTEM,
		.name = synth->name,
		.class = &synth->class,
		.tracepoint = &synth->tracepoint,
	};
	err = trace_event_register(&synth->public.event);
	if (err == -TRACE_ENOSPC)
		error->cause =
			"No event id is free; those of removed events are, once every buffer is empty";
	if (!err)
		*link = synth;
	return err;
}

static int create(struct trace_span definition, struct trace_error *error)
{
	struct synth *synth = trace_port_alloc(sizeof(*synth));
	int err;

	if (!synth)
		return -TRACE_ENOMEM;
	err = trace_synth_parse(synth, definition, error);
	if (!err)
		err = register_parsed(synth, error);
	if (err)
		synth_free(synth);
	return err;
}

static int check_unused(const struct synth *synth, struct trace_error *error)
{
	if (synth->public.holds || synth->tracepoint.probes)
		return trace_fail(error, TRACE_EBUSY, NULL,
				  "The event is enabled, or a trigger uses it");
	return 0;
}

static int remove_at(struct synth **link, struct trace_error *error)
{
	struct synth *synth = *link;
	int err = check_unused(synth, error);

	if (!err)
		err = trace_event_unregister(&synth->public.event);
	if (err)
		return err;
	*link = synth->next;
	synth_free(synth);
	return 0;
}

/* Any fields after the name do not matter, so a line of the file can be written back. */
static int remove_named(struct trace_span text, struct trace_error *error)
{
	struct trace_span first = trace_take_item(&text, ';'), name;
	struct synth **link;

	if (!trace_take_word(&first, &name))
		return trace_refuse(error, name.at, "Expected the name of an event");
	link = link_to(name);
	if (!*link)
		return trace_fail(error, TRACE_ENOENT, name.at, "No such synthetic event");
	return remove_at(link, error);
}

int trace_synth_remove_all(struct trace_error *error)
{
	int err = 0;

	trace_for_each(synth, synths) {
		if (!err)
			err = check_unused(synth, error);
	}
	while (!err && synths)
		err = remove_at(&synths, error);
	return err;
}

static int run_dynamic(struct trace_span line, struct trace_error *error)
{
	bool removes = trace_take(&line, "-:");
	struct trace_span rest, name, system;

	if (!removes && !trace_take(&line, "s:"))
		return trace_refuse(error, NULL, DYNAMIC_FORM);
	trace_take(&line, SYNTH_SYSTEM "/");
	rest = line;
	trace_take_word(&rest, &name);
	if (!removes && trace_take_until(&name, '/', &system))
		return trace_refuse(error, NULL, DYNAMIC_FORM);
	return removes ? remove_named(line, error) : create(line, error);
}

int trace_synth_write(enum trace_synth_file file, struct trace_span text, struct trace_error *error)
{
	int err = 0;

	error->where = "synthetic_events";
	while (!err && !trace_span_empty(text)) {
		struct trace_span line = trace_take_item(&text, '\n');

		line = trace_trim(trace_take_item(&line, '#'));
		error->command = line;
		if (trace_span_empty(line))
			continue;
		if (file == TRACE_DYNAMIC_EVENTS)
			err = run_dynamic(line, error);
		else if (trace_take(&line, "!"))
			err = remove_named(line, error);
		else
			err = create(line, error);
	}
	return err;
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

void trace_synth_show(struct trace_text *text, enum trace_synth_file file)
{
	trace_for_each(synth, synths) {
		trace_printf(text, "%s%s",
			     file == TRACE_DYNAMIC_EVENTS ? "s:" SYNTH_SYSTEM "/" : "",
			     synth->name);
		for (size_t i = 0; i < synth->class.field_count; i++) {
			trace_puts(text, i ? "; " : "\t");
			show_field(text, &synth->fields[i]);
		}
		trace_putc(text, '\n');
	}
}
