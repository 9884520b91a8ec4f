/* Binding a new histogram's terms to its own variables and others', and giving them types. */
#include "../render.h"
#include "hist.h"

#define CARRIER_PREFIX "synthetic_"

struct binder {
	struct hist *hist;
	unsigned visible; /* how many of its own variables are worked out before this term */
	bool in_key;
	struct trace_error *error;
};

const struct hist_variable *hist_find_variable(const struct hist *hist, struct trace_span name)
{
	for (unsigned i = 0; i < hist->variable_count; i++) {
		if (trace_spans_equal(hist->variables[i].name, name))
			return &hist->variables[i];
	}
	return NULL;
}

struct trace_binding *hist_find_event(const struct hist *hist, struct trace_span system,
				      struct trace_span name)
{
	const struct trace_event *event = trace_event_find(system, name);

	return event ? trace_binding_of(hist->trigger.binding->instance, event) : NULL;
}

/* An event's histograms define a name at most once. Accepts NULL. */
static struct hist *find_owner(const struct trace_binding *binding, struct trace_span name)
{
	if (!binding)
		return NULL;
	hist_for_each(hist, binding) {
		if (hist_find_variable(hist, name))
			return hist;
	}
	return NULL;
}

/* The events that onmatch names come first; elsewhere the name must be unique in the instance. */
static int search_owner(const struct hist *hist, const struct hist_term *term, struct hist **owner,
			struct trace_error *error)
{
	*owner = NULL;
	for (unsigned i = 0; !*owner && i < hist->action_count; i++)
		*owner = find_owner(hist->actions[i].matched, term->name);
	if (*owner)
		return 0;
	trace_for_each(event, trace_events) {
		struct hist *found = find_owner(
			trace_binding_of(hist->trigger.binding->instance, event), term->name);

		if (found && *owner)
			return trace_refuse(error, term->text.at,
					    "Variable name not unique, need to use fully qualified "
					    "name (subsys.event.var) for variable");
		if (found)
			*owner = found;
	}
	return 0;
}

static int check_room(const struct hist *hist, const struct hist_term *term,
		      struct trace_error *error)
{
	if (hist->reference_count == HIST_REFERENCES_MAX)
		return trace_refuse(error, term->text.at, "Too many variable references (16 max)");
	return 0;
}

static int refer(struct hist *hist, struct hist_term *term, struct hist *owner,
		 const struct hist_variable *variable, struct trace_error *error)
{
	unsigned index = 0;

	while (index < hist->reference_count && hist->references[index].variable != variable)
		index++;
	if (index == hist->reference_count) {
		if (check_room(hist, term, error))
			return -TRACE_EINVAL;
		hist->references[hist->reference_count++] =
			(struct hist_reference){ .owner = owner, .variable = variable };
		owner->readers++;
	}
	term->op = HIST_REFERENCE;
	term->index = index;
	term->type = variable->term->type;
	return 0;
}

static int bind_variable(const struct binder *binder, struct hist_term *term)
{
	struct hist *hist = binder->hist, *owner = NULL;
	const struct hist_variable *own = hist_find_variable(hist, term->name);
	const struct trace_binding *named =
		term->system.at ? hist_find_event(hist, term->system, term->event) : NULL;

	if (binder->in_key)
		return trace_refuse(binder->error, term->text.at,
				    "Using variable references in keys not supported");
	if (own && own < hist->variables + binder->visible &&
	    (!term->system.at || named == hist->trigger.binding)) {
		term->op = HIST_LOCAL;
		term->index = (unsigned)(own - hist->variables);
		term->type = own->term->type;
		return 0;
	}
	if (term->system.at)
		owner = find_owner(named, term->name);
	else if (search_owner(hist, term, &owner, binder->error))
		return -TRACE_EINVAL;
	if (!owner)
		return trace_refuse(binder->error, term->text.at, "Couldn't find field");
	return refer(hist, term, owner, hist_find_variable(owner, term->name), binder->error);
}

static int bind(const struct binder *binder, struct hist_term *term);

static int bind_operand(const struct binder *binder, struct hist_term *term)
{
	int err = bind(binder, term);

	if (err)
		return err;
	if (term->type.shape != HIST_NUMBER)
		return trace_refuse(binder->error, term->text.at,
				    "String type can not be an operand in expression");
	if (term->op == HIST_REFERENCE)
		binder->hist->references[term->index].consumes = true;
	return 0;
}

/* An expression has the type of its first operand. */
static int bind(const struct binder *binder, struct hist_term *term)
{
	int err;

	if (term->op == HIST_VARIABLE) {
		err = bind_variable(binder, term);
		if (!err && term->modifier && term->type.shape != HIST_NUMBER)
			return trace_refuse(binder->error, term->suffix.at + 1,
					    "Invalid field modifier");
		return err;
	}
	if (!term->left)
		return 0;
	err = bind_operand(binder, term->left);
	term->type = term->left->type;
	if (err || !term->right)
		return err;
	err = bind_operand(binder, term->right);
	if (!err && term->type.unit && term->right->type.unit &&
	    term->type.unit != term->right->type.unit)
		return trace_refuse(binder->error, NULL,
				    "Timestamp units in expression don't match");
	return err;
}

int hist_bind_variables(struct hist *hist, struct trace_error *error)
{
	struct binder binder = { .hist = hist, .in_key = true, .error = error };
	int err = 0;

	for (unsigned i = 0; !err && i < hist->key_count; i++)
		err = bind(&binder, hist->keys[i].term);
	binder.in_key = false;
	for (; !err && binder.visible < hist->variable_count; binder.visible++) {
		const struct hist_variable *variable = &hist->variables[binder.visible];

		if (find_owner(hist->trigger.binding, variable->name))
			return trace_refuse(error, variable->name.at, "Variable already defined");
		err = bind(&binder, variable->term);
	}
	for (unsigned i = 0; !err && i < hist->value_count; i++) {
		struct hist_term *term = hist->values[i].term;

		err = bind(&binder, term);
		if (!err && term->type.shape != HIST_NUMBER)
			return trace_refuse(error, term->text.at, "A value must be a number");
	}
	return err;
}

/*
 * Another event's field reaches an action through a carrier: a histogram on that event, which keeps
 * the field in a variable. Its keys, size and filter are those of a model that is there already.
 */
struct carrier {
	const struct hist *model;
	struct trace_span field;
};

static bool keys_agree(const struct hist *a, const struct hist *b)
{
	for (unsigned i = 0; i < a->key_count && i < b->key_count; i++) {
		if (a->keys[i].term->type.shape != b->keys[i].term->type.shape)
			return false;
	}
	return a->key_count == b->key_count;
}

/* The best is one whose variables the histogram reads, since that is what it matches. */
static const struct hist *find_model(const struct hist *hist, const struct trace_binding *binding)
{
	for (unsigned i = 0; i < hist->reference_count; i++) {
		if (hist->references[i].owner->trigger.binding == binding)
			return hist->references[i].owner;
	}
	hist_for_each(other, binding) {
		if (keys_agree(hist, other))
			return other;
	}
	return NULL;
}

static void show_carrier_name(struct trace_text *text, const void *argument)
{
	const struct carrier *carrier = argument;

	trace_printf(text, CARRIER_PREFIX "%.*s", HIST_SPAN(carrier->field));
}

static void show_carrier_command(struct trace_text *text, const void *argument)
{
	const struct carrier *carrier = argument;

	trace_puts(text, "hist");
	hist_show_keys(text, carrier->model);
	trace_printf(text, ":size=%u:", carrier->model->size);
	show_carrier_name(text, carrier);
	trace_printf(text, "=%.*s", HIST_SPAN(carrier->field));
	trace_trigger_show_filter(text, &carrier->model->trigger);
}

static int add_carrier(const struct carrier *carrier, struct trace_span variable)
{
	struct trace_binding *binding = carrier->model->trigger.binding;
	char *command = trace_render(show_carrier_command, carrier);
	struct trace_error ignored = { 0 };
	int err;

	if (!command)
		return -TRACE_ENOMEM;
	err = trace_trigger_write(binding, trace_span_of(command), &ignored);
	if (!err)
		find_owner(binding, variable)->implicit = true;
	trace_port_free(command);
	return err;
}

static int bind_foreign_field(struct hist *hist, const struct trace_binding *binding,
			      struct hist_term *term, struct trace_error *error)
{
	struct carrier carrier = { binding ? find_model(hist, binding) : NULL, term->name };
	struct trace_span variable;
	char *name;
	int err = 0;

	if (!binding)
		return trace_refuse(error, term->text.at, "Couldn't find field");
	if (!carrier.model)
		return trace_refuse(error, term->text.at, "Matching event histogram not found");
	if (check_room(hist, term, error))
		return -TRACE_EINVAL;
	name = trace_render(show_carrier_name, &carrier);
	if (!name)
		return -TRACE_ENOMEM;
	variable = trace_span_of(name);
	if (!find_owner(binding, variable))
		err = add_carrier(&carrier, variable);
	if (!err) {
		struct hist *owner = find_owner(binding, variable);

		err = refer(hist, term, owner, hist_find_variable(owner, variable), error);
	} else if (err != -TRACE_ENOMEM) {
		err = trace_refuse(error, term->text.at, "Couldn't find field");
	}
	trace_port_free(name);
	return err;
}

int hist_bind_parameter(struct hist *hist, const struct hist_action *action, struct hist_term *term,
			struct trace_error *error)
{
	struct binder binder = { .hist = hist, .visible = hist->variable_count, .error = error };

	if (term->op != HIST_FOREIGN_FIELD)
		return bind(&binder, term);
	return bind_foreign_field(hist,
				  term->system.at ? hist_find_event(hist, term->system, term->event)
						  : action->matched,
				  term, error);
}
