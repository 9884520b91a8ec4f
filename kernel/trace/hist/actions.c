/* Parsing and binding HANDLER(ARGUMENT).ACTION(PARAMETERS). update.c carries them out. */
#include "hist.h"
#include <trace/snapshot.h>

static const char *const handlers[] = {
	[HIST_ONMATCH] = "onmatch(",
	[HIST_ONMAX] = "onmax(",
	[HIST_ONCHANGE] = "onchange(",
};

static bool take_handler(struct trace_span *text, struct hist_action *action)
{
	for (size_t i = 0; i < TRACE_COUNT(handlers); i++) {
		if (trace_take(text, handlers[i])) {
			action->handler = i;
			return true;
		}
	}
	return false;
}

bool hist_is_action(struct trace_span clause)
{
	return take_handler(&clause, &(struct hist_action){ 0 });
}

static int parse_handler_argument(const struct hist *hist, struct hist_action *action,
				  struct trace_error *error)
{
	struct trace_span name = action->argument, system;
	const struct hist_variable *variable;

	if (action->handler == HIST_ONMATCH) {
		if (!trace_take_until(&name, '.', &system))
			return trace_refuse(error, name.at, "Missing subsystem");
		action->matched = hist_find_event(hist, system, name);
		if (!action->matched)
			return trace_refuse(error, name.at, "Invalid subsystem or event name");
		return 0;
	}
	if (!trace_take(&name, "$"))
		return trace_refuse(error, name.at,
				    "For onmax(x) or onchange(x), x must be a variable");
	variable = hist_find_variable(hist, name);
	if (!variable)
		return trace_refuse(error, name.at, "Couldn't find onmax or onchange variable");
	action->watched = (unsigned)(variable - hist->variables);
	return 0;
}

static int parse_parameters(struct hist *hist, struct hist_action *action, struct trace_span list,
			    struct trace_error *error)
{
	struct hist_term **link = &action->parameters;

	for (list = trace_trim(list); !trace_span_empty(list); link = &(*link)->next) {
		int err;

		if (action->parameter_count++ == TRACE_SYNTH_FIELDS_MAX)
			return trace_refuse(error, list.at, "Too many action params");
		*link = hist_new_term(hist, trace_take_item(&list, ','));
		if (!*link)
			return -TRACE_ENOMEM;
		err = hist_parse_operand(hist, *link, HIST_AS_PARAMETER, error);
		if (err)
			return err;
	}
	return 0;
}

static int parse_deed(struct hist *hist, struct hist_action *action, struct trace_span name,
		      struct trace_span list, struct trace_error *error)
{
	if (trace_span_is(name, "save"))
		action->kind = HIST_SAVE;
	else if (trace_span_is(name, "snapshot"))
		action->kind = HIST_SNAPSHOT;
	else if (trace_span_is(name, "trace"))
		action->synth_name = trace_trim(trace_take_item(&list, ','));
	else
		action->synth_name = name;

	if (action->kind != HIST_TRACE && action->handler == HIST_ONMATCH)
		return trace_refuse(error, name.at, "Handler doesn't support action");
	if (action->kind == HIST_SAVE && trace_span_empty(trace_trim(list)))
		return trace_refuse(error, list.at, "No params found for save()");
	if (action->kind == HIST_SNAPSHOT && !trace_span_empty(trace_trim(list)))
		return trace_refuse(error, list.at, "snapshot() takes no params");
	for (const struct hist_action *other = hist->actions; other < action; other++) {
		if (action->kind != HIST_TRACE && other->kind == action->kind)
			return trace_fail(error, TRACE_EEXIST, name.at,
					  "Can't have more than one such action per hist");
	}
	return parse_parameters(hist, action, list, error);
}

int hist_parse_action(struct hist *hist, struct hist_action *action, struct trace_error *error)
{
	struct trace_span text = action->text, name, list;

	take_handler(&text, action);
	if (!trace_take_until(&text, ')', &action->argument))
		return trace_refuse(error, text.at, "No closing paren found");
	if (parse_handler_argument(hist, action, error))
		return -TRACE_EINVAL;
	if (!trace_take(&text, ".") || !trace_take_until(&text, '(', &name))
		return trace_refuse(error, text.at, "No action found");
	if (!trace_take_until(&text, ')', &list))
		return trace_refuse(error, text.at, "No closing paren found");
	if (!trace_span_empty(text))
		return trace_refuse(error, text.at, "Expected a colon after the action");
	return parse_deed(hist, action, name, list, error);
}

/* The sign of a byte is the compiler's choice, so it does not count. */
static bool fits(const struct hist_type *type, const struct trace_field *field)
{
	if (!trace_field_is_number(field))
		return type->shape == (trace_field_is_string(field) ? HIST_STRING : HIST_STACK);
	return type->shape == HIST_NUMBER && type->size == field->size &&
	       (type->is_signed == field->is_signed || field->size == 1);
}

static int bind_synth(struct hist_action *action, struct trace_error *error)
{
	const struct trace_field *field;

	action->synth = trace_synth_find(action->synth_name);
	if (!action->synth)
		return trace_refuse(error, action->synth_name.at, "Couldn't find synthetic event");
	action->synth->holds++;
	if (action->parameter_count != action->synth->event.class->field_count)
		return trace_refuse(error, action->synth_name.at,
				    "Param count doesn't match synthetic event field count");
	field = action->synth->event.class->fields;
	trace_for_each(term, action->parameters) {
		if (!fits(&term->type, field) &&
		    !(term->op == HIST_CONSTANT && trace_field_is_number(field)))
			return trace_refuse(error, term->text.at,
					    "Param type doesn't match synthetic event field type");
		field++;
	}
	return 0;
}

static int bind_action(struct hist *hist, struct hist_action *action, struct trace_error *error)
{
	int err;

	if (action->handler != HIST_ONMATCH) {
		if (hist->variables[action->watched].term->type.shape != HIST_NUMBER)
			return trace_refuse(error, action->argument.at,
					    "The variable must be a number");
		action->tracked_words = action->kind == HIST_SNAPSHOT ? 2 : 1;
	}
	trace_for_each(term, action->parameters) {
		err = hist_bind_parameter(hist, action, term, error);
		if (err)
			return err;
		if (action->kind == HIST_SAVE)
			action->tracked_words += hist_term_words(term);
	}
	return action->kind == HIST_TRACE ? bind_synth(action, error) : 0;
}

int hist_bind_actions(struct hist *hist, struct trace_error *error)
{
	int err = 0;

	for (unsigned i = 0; !err && i < hist->action_count; i++)
		err = bind_action(hist, &hist->actions[i], error);
	return err;
}

void hist_release_actions(struct hist *hist)
{
	for (unsigned i = 0; i < hist->action_count; i++) {
		if (hist->actions[i].synth)
			hist->actions[i].synth->holds--;
	}
	if (hist->holds_snapshot)
		trace_snapshot_put(hist->trigger.binding->instance);
}
