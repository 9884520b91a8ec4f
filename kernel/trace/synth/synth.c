/*
 * The list of synthetic events, and the two files that show and change it. A request's lines only
 * collect arrivals and mark those that leave; finish() then does all of that, or nothing.
 */
#include "synth.h"
#include "../event_internal.h"
#include "../render.h"
#include "../tombstone.h"

#define DYNAMIC_FORM "Command must be of the form: s or -:[synthetic/]<name> field[;field] ..."

static struct synth *synths;   /* control */
static struct synth *arrivals; /* control: those that the request under way defines */

static struct synth **link_to(struct synth **link, struct trace_span name)
{
	while (*link && !trace_span_is(name, (*link)->name))
		link = &(*link)->next;
	return link;
}

struct trace_synth *trace_synth_find(struct trace_span name)
{
	struct synth *synth = *link_to(&synths, name);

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

/* For one that was never published. */
static void discard(struct synth *synth)
{
	if (synth->public.event.tombstone)
		trace_tombstone_free(synth->public.event.tombstone);
	synth_free(synth);
}

static int add_parsed(struct synth *synth, struct trace_error *error)
{
	struct trace_span name = trace_span_of(synth->name);
	struct synth **link = link_to(&arrivals, name), *old = *link_to(&synths, name);
	struct trace_event *event = &synth->public.event;

	*event = (struct trace_event){
		.system = SYNTH_SYSTEM,
		.name = synth->name,
		.class = &synth->class,
		.tracepoint = &synth->tracepoint,
	};
	if (*link || (old ? !old->leaving : trace_event_name_is_taken(event)))
		return trace_fail(error, TRACE_EEXIST, NULL, "Event already exists");
	synth->print_format = trace_render(show_print_format, synth);
	synth->tracepoint.name = synth->name;
	synth->class.fields = synth->fields;
	synth->class.print_format = synth->print_format;
	synth->class.probe = (trace_function *)trace_synth_probe;
	synth->class.print = trace_synth_print;
	event->tombstone = trace_tombstone_create(event);
	if (!synth->print_format || !event->tombstone)
		return -TRACE_ENOMEM;
	*link = synth;
	return 0;
}

static int create(struct trace_span definition, struct trace_error *error)
{
	struct synth *synth = trace_port_alloc(sizeof(*synth));
	int err;

	if (!synth)
		return -TRACE_ENOMEM;
	err = trace_synth_parse(synth, definition, error);
	if (!err)
		err = add_parsed(synth, error);
	if (err)
		discard(synth);
	return err;
}

static int mark_leaving(struct synth *synth, struct trace_error *error)
{
	if (synth->public.holds || synth->tracepoint.probes)
		return trace_fail(error, TRACE_EBUSY, NULL,
				  "The event is enabled, or a trigger uses it");
	synth->leaving = true;
	return 0;
}

static struct synth *take_from(struct synth **link)
{
	struct synth *synth = *link;

	*link = synth->next;
	return synth;
}

/* Any fields after the name do not matter, so a line of the file can be written back. */
static int remove_named(struct trace_span text, struct trace_error *error)
{
	struct trace_span first = trace_take_item(&text, ';'), name;
	struct synth **link, *old;

	if (!trace_take_word(&first, &name))
		return trace_refuse(error, name.at, "Expected the name of an event");
	link = link_to(&arrivals, name);
	if (*link) {
		discard(take_from(link));
		return 0;
	}
	old = *link_to(&synths, name);
	if (!old || old->leaving)
		return trace_fail(error, TRACE_ENOENT, name.at, "No such synthetic event");
	return mark_leaving(old, error);
}

/* Prepares all the arrivals, or none. */
static int prepare_arrivals(struct trace_error *error)
{
	trace_for_each(synth, arrivals) {
		int err = trace_event_prepare(&synth->public.event);

		if (!err)
			continue;
		for (struct synth *done = arrivals; done != synth; done = done->next)
			trace_event_cancel(&done->public.event);
		if (err == -TRACE_ENOSPC)
			error->cause =
				"No event id is free; those of removed events are, once every buffer is empty";
		return err;
	}
	return 0;
}

/* Cannot fail: those that leave are unused, and their tombstones were made with them. */
static void apply(void)
{
	struct synth **link = &synths;

	while (*link) {
		if ((*link)->leaving) {
			trace_event_unregister(&(*link)->public.event);
			synth_free(take_from(link));
		} else {
			link = &(*link)->next;
		}
	}
	trace_for_each(synth, arrivals)
		trace_event_publish(&synth->public.event);
	*link = arrivals;
	arrivals = NULL;
}

/* Applies the request, or drops it if `err` is not 0. Returns the first error. */
static int finish(int err, struct trace_error *error)
{
	if (!err)
		err = prepare_arrivals(error);
	if (!err)
		apply();
	while (arrivals)
		discard(take_from(&arrivals));
	trace_for_each(synth, synths)
		synth->leaving = false;
	return err;
}

int trace_synth_remove_all(struct trace_error *error)
{
	int err = 0;

	trace_for_each(synth, synths) {
		if (!err)
			err = mark_leaving(synth, error);
	}
	return finish(err, error);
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
	const struct trace_span whole = text;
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
	if (!err)
		error->command = whole;
	return finish(err, error);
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
