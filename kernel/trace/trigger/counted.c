/* What all counted triggers share: their syntax, their count and their line in the file. */
#include "count.h"
#include "trigger.h"

static const struct counted_type *type_of(const struct counted_trigger *counted)
{
	return (const struct counted_type *)counted->trigger.type;
}

void trace_counted_fire(struct trace_trigger *trigger, const struct trace_hit *hit)
{
	struct counted_trigger *counted = (struct counted_trigger *)trigger;
	const struct counted_type *type = type_of(counted);

	(void)hit;
	if (type->is_due && !type->is_due(counted, type->on))
		return;
	if (counted->unlimited)
		type->act(counted, type->on);
	else if (trace_take_one(&counted->left) && !type->act(counted, type->on))
		trace_add(counted->left, 1);
}

void trace_counted_show(struct trace_text *text, const struct trace_trigger *trigger)
{
	const struct counted_trigger *counted = (const struct counted_trigger *)trigger;

	trace_puts(text, trigger->type->name);
	if (counted->target)
		trace_printf(text, ":%s:%s", counted->target->event->system,
			     counted->target->event->name);
	if (counted->unlimited)
		trace_puts(text, ":unlimited");
	else
		trace_printf(text, ":count=%lu", trace_load(counted->left));
	trace_trigger_show_filter(text, trigger);
	trace_putc(text, '\n');
}

static void counted_free(struct counted_trigger *counted)
{
	trace_filter_free(counted->trigger.filter);
	trace_port_free(counted);
}

void trace_counted_destroy(struct trace_trigger *trigger)
{
	struct counted_trigger *counted = (struct counted_trigger *)trigger;

	if (type_of(counted)->finish)
		type_of(counted)->finish(counted);
	counted_free(counted);
}

static int parse_target(struct counted_trigger *counted, struct trace_span *arguments,
			struct trace_error *error)
{
	struct trace_span system = trace_take_item(arguments, ':');
	struct trace_span name = trace_take_item(arguments, ':');
	const struct trace_event *event = trace_event_find(system, name);

	if (trace_span_empty(name))
		return trace_refuse(error, system.at, "Expected :SYSTEM:EVENT");
	if (!event || (event->flags & TRACE_EVENT_INTERNAL))
		return trace_refuse(error, system.at, "No such event; see available_events");
	counted->target = trace_binding_of(counted->trigger.binding->instance, event);
	return 0;
}

static int parse_count(struct counted_trigger *counted, struct trace_span text,
		       struct trace_error *error)
{
	uint64_t count;

	counted->unlimited = trace_span_empty(text);
	if (counted->unlimited)
		return 0;
	if (trace_parse_number(text, 0, &count, error) || count != (unsigned long)count)
		return trace_refuse(error, text.at, "Expected a count");
	counted->left = (unsigned long)count;
	return 0;
}

/* The trigger that `wanted` would duplicate or contradict. */
static struct trace_trigger *find_rival(const struct counted_trigger *wanted)
{
	const struct counted_type *type = type_of(wanted);

	trace_for_each(trigger, wanted->trigger.binding->triggers) {
		if ((trigger->type == &type->type ||
		     (type->opposite && trigger->type == &type->opposite->type)) &&
		    ((struct counted_trigger *)trigger)->target == wanted->target)
			return trigger;
	}
	return NULL;
}

static int add(const struct counted_trigger *wanted, struct trace_span filter,
	       struct trace_error *error)
{
	struct counted_trigger *counted = trace_port_alloc(sizeof(*counted));
	int err;

	if (!counted)
		return -TRACE_ENOMEM;
	*counted = *wanted;
	err = trace_trigger_compile_filter(&counted->trigger, filter, error);
	if (!err && find_rival(counted))
		err = trace_fail(error, TRACE_EEXIST, NULL,
				 "The event has this trigger, or its opposite, already");
	if (!err && type_of(counted)->prepare)
		err = type_of(counted)->prepare(counted);
	if (err)
		counted_free(counted);
	else if ((err = trace_trigger_link(&counted->trigger)))
		trace_counted_destroy(&counted->trigger);
	return err;
}

int trace_counted_command(const struct trace_trigger_command *command)
{
	struct counted_trigger wanted = { .trigger = { .type = command->type,
						       .binding = command->binding } };
	struct trace_span rest = command->rest, arguments = { rest.at, rest.at };
	struct trace_trigger *rival;
	int err = 0;

	if (trace_take(&rest, ":") && !trace_take_word(&rest, &arguments))
		return trace_refuse(command->error, rest.at, "Expected something after the colon");
	if (type_of(&wanted)->has_target)
		err = parse_target(&wanted, &arguments, command->error);
	if (!err && !command->remove)
		err = parse_count(&wanted, arguments, command->error);
	if (err || !command->remove)
		return err ? err : add(&wanted, rest, command->error);

	/* The count and filter are ignored, so a line of the file can be written back with "!". */
	rival = find_rival(&wanted);
	if (rival) {
		trace_trigger_unlink(rival);
		trace_counted_destroy(rival);
	}
	return 0;
}
