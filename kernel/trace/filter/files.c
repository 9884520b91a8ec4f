/*
 * The `filter` files of events and of systems.
 *
 * A refusal never disturbs a working filter, and the file goes on showing that, first. Why the
 * last one was refused follows it, until a write succeeds.
 */
#include "../binding_internal.h"
#include "../render.h"
#include "program.h"

static const char system_help[] =
	"### global filter ###\n"
	"# Use this to set filters for multiple events.\n"
	"# Only events with the given fields will be affected.\n"
	"# If no events are modified, an error message will be displayed here\n";

/* The planned change to one event when its system's file is written. */
struct change {
	struct trace_binding *binding;
	struct trace_filter *filter; /* the new one, and after the swap the old */
	bool applies;
};

static void show_refusal(struct trace_text *text, const void *argument)
{
	const struct trace_error *error = argument;
	struct trace_span command = error->command;

	trace_put(text, command.at, trace_span_length(command));
	trace_putc(text, '\n');
	trace_pad(text, ' ', (error->at < command.end ? error->at : command.end) - command.at);
	trace_printf(text, "^\nparse_error: %s\n\n", error->cause);
}

/* Replaces the saved refusal. It becomes NULL if `error` is NULL, or if memory runs out. */
static void note_refusal(char **refusal, const struct trace_error *error)
{
	trace_port_free(*refusal);
	*refusal = error ? trace_render(show_refusal, error) : NULL;
}

static bool means_none(struct trace_span text)
{
	return trace_span_is(trace_trim(text), "0");
}

/* Returns the old filter, which probes may still be running. */
static struct trace_filter *swap_filter(struct trace_binding *binding, struct trace_filter *filter)
{
	struct trace_filter *old = binding->filter;

	trace_publish(binding->filter, filter);
	trace_binding_update(binding);
	note_refusal(&binding->filter_refusal, NULL);
	return old;
}

int trace_filter_set(struct trace_binding *binding, struct trace_span text,
		     struct trace_error *error)
{
	struct trace_filter *filter = NULL;
	int err = filter_delimit(&text, error);

	if (!binding)
		return trace_fail(error, TRACE_ENOENT, NULL, "No such event");
	if (err)
		return err;
	if (!means_none(text))
		err = trace_filter_compile(binding->event, text, &filter, error);
	if (err == -TRACE_EINVAL)
		note_refusal(&binding->filter_refusal, error);
	if (err)
		return err;
	filter = swap_filter(binding, filter);
	trace_port_wait_for_probes();
	trace_filter_free(filter);
	return 0;
}

void trace_filter_show(struct trace_text *text, const struct trace_binding *binding)
{
	if (binding->filter)
		trace_printf(text, "%s\n", trace_filter_text(binding->filter));
	if (binding->filter_refusal)
		trace_puts(text, binding->filter_refusal);
	else if (!binding->filter)
		trace_puts(text, "none\n");
}

void trace_filter_release(struct trace_binding *binding)
{
	trace_filter_free(binding->filter);
	trace_port_free(binding->filter_refusal);
	trace_port_free(binding->system_refusal);
}

/* One for each of the system's events, and then one with no binding. */
static struct change *list_changes(struct trace_instance *instance, const char *system)
{
	const struct trace_event *first = trace_first_in_system(system);
	struct change *changes;
	size_t count = 0;

	for (const struct trace_event *event = first; event; event = trace_next_in_system(event))
		count++;
	changes = trace_port_alloc((count + 1) * sizeof(*changes));
	if (!changes)
		return NULL;
	count = 0;
	for (const struct trace_event *event = first; event; event = trace_next_in_system(event))
		changes[count++].binding = trace_binding_of(instance, event);
	return changes;
}

/*
 * Fails if no event takes the filter. Then it replaces `error` with the first complaint that is
 * more than a missing field, if there is one.
 */
static int compile_changes(struct change *changes, struct trace_span text,
			   struct trace_error *error)
{
	bool any = false, explained = false;

	for (struct change *change = changes; change->binding; change++) {
		struct trace_error cause = { 0 };
		int err = 0;

		if (!means_none(text))
			err = trace_filter_compile(change->binding->event, text, &change->filter,
						   &cause);
		if (err == -TRACE_ENOMEM)
			return err;
		if (err && !explained && cause.cause != filter_no_such_field) {
			*error = cause;
			explained = true;
		}
		change->applies = !err;
		any |= change->applies;
	}
	return any ? 0 : -TRACE_EINVAL;
}

static void apply_changes(struct change *changes, const struct trace_error *not_applicable)
{
	for (struct change *change = changes; change->binding; change++) {
		struct trace_binding *binding = change->binding;

		if (change->applies)
			change->filter = swap_filter(binding, change->filter);
		else if (!binding->filter)
			note_refusal(&binding->filter_refusal, not_applicable);
	}
	trace_port_wait_for_probes();
}

/* A system has no structure of its own, so one of its events' bindings keeps its refusal. */
static void note_system_refusal(struct change *changes, const struct trace_error *error)
{
	for (struct change *change = changes; change->binding; change++)
		note_refusal(&change->binding->system_refusal, change == changes ? error : NULL);
}

int trace_system_filter_set(struct trace_instance *instance, const char *system,
			    struct trace_span text, struct trace_error *error)
{
	struct trace_error not_applicable, cause;
	struct change *changes;
	int err = filter_delimit(&text, error);

	if (err)
		return err;
	changes = list_changes(instance, system);
	if (!changes)
		return -TRACE_ENOMEM;
	not_applicable = cause = (struct trace_error){
		.cause = "Couldn't find or set field in one of a subsystem's events",
		.at = text.at,
		.where = FILTER_ERROR_SOURCE,
		.command = text,
	};
	err = compile_changes(changes, text, &cause);
	if (!err) {
		apply_changes(changes, &not_applicable);
		note_system_refusal(changes, NULL);
	} else if (err == -TRACE_EINVAL) {
		*error = cause;
		note_system_refusal(changes, &not_applicable);
	}
	for (struct change *change = changes; change->binding; change++)
		trace_filter_free(change->filter);
	trace_port_free(changes);
	return err;
}

void trace_system_filter_show(struct trace_text *text, const struct trace_instance *instance,
			      const char *system)
{
	const struct trace_event *event = trace_first_in_system(system);
	const char *refusal = NULL;

	for (; event && !refusal; event = trace_next_in_system(event))
		refusal = trace_binding_of(instance, event)->system_refusal;
	trace_puts(text, refusal ? refusal : system_help);
}
