/* Checks actions and whole clauses, and lays out their records. */
#include <dtrace/d_tree.h>
#include <string.h>

#define RECORD_SIZE_MAX 8192

/* Moves past the next conversion that takes a value. False at the format's end. */
static bool next_conversion(struct compiler *c, const struct node *format, const char **at,
			    struct d_conversion *conversion)
{
	for (const char *start; (start = strchr(*at, '%'));) {
		*at = d_parse_conversion(start + 1, conversion);
		if (!*at)
			d_fail(c, format->position, "the format has a bad conversion at \"%.*s\"",
			       (int)strcspn(start, " \n"), start);
		if (conversion->letter != '%')
			return true;
	}
	return false;
}

static void require_fit(struct compiler *c, const struct d_conversion *conversion,
			struct d_type type, struct d_position position)
{
	if (!d_conversion_fits(conversion, type))
		d_fail(c, position, "%%%c cannot print %s", conversion->letter, d_kind_name(type));
}

static int count_stars(const struct d_conversion *conversion)
{
	return (conversion->width == D_FROM_ARGUMENT) + (conversion->precision == D_FROM_ARGUMENT);
}

static void check_format_kind(struct compiler *c, struct node *format)
{
	if (format->kind == NODE_CAST) /* an inline */
		d_check_expression(c, format);
	if (format->kind != NODE_STRING)
		d_fail(c, format->position, "the format must be a string in quotes");
}

static void check_printf(struct compiler *c, struct node *format)
{
	struct node *argument = format->next;
	struct d_conversion conversion;

	check_format_kind(c, format);
	for (const char *at = format->text; next_conversion(c, format, &at, &conversion);) {
		if (conversion.is_result)
			d_fail(c, format->position, "only printa() has %%@");
		for (int i = count_stars(&conversion); i && argument;
		     i--, argument = argument->next)
			d_check_integer(c, argument);
		if (!argument)
			d_fail(c, format->position, "%%%c has no argument", conversion.letter);
		d_check_traceable(c, argument);
		if (d_conversion_fits(&conversion, string_type(0)))
			d_adapt(c, argument, string_type(0));
		require_fit(c, &conversion, argument->type, argument->position);
		argument = argument->next;
	}
	if (argument)
		d_fail(c, argument->position, "the format has no conversion for this argument");
}

static void check_printa_format(struct compiler *c, const struct node *format,
				const struct d_aggregation *aggregation)
{
	struct d_conversion conversion;
	size_t key = 0;

	for (const char *at = format->text; next_conversion(c, format, &at, &conversion);) {
		if (count_stars(&conversion))
			d_fail(c, format->position, "printa() has no argument for a '*'");
		if (!conversion.is_result && key == aggregation->keys.count)
			d_fail(c, format->position, "%s has no key for %%%c", aggregation->name,
			       conversion.letter);
		require_fit(c, &conversion,
			    conversion.is_result ? TYPE_LONG : aggregation->keys.fields[key++].type,
			    format->position);
	}
}

static bool have_like_keys(const struct d_tuple *a, const struct d_tuple *b)
{
	for (size_t i = 0; i < a->count && i < b->count; i++) {
		struct d_type left = a->fields[i].type, right = b->fields[i].type;

		if (left.kind != right.kind || left.is_user != right.is_user ||
		    left.detail != right.detail ||
		    (left.kind == D_STACK && left.size != right.size))
			return false;
	}
	return a->count == b->count;
}

/* An action may come before the first assignment of its aggregations, so this is done last. */
static void check_uses_of_aggregations(struct compiler *c, const struct node *node)
{
	for (; node; node = node->next) {
		const struct d_output *output = node->output;

		if (node->kind == NODE_IF) {
			check_uses_of_aggregations(c, node->left);
			check_uses_of_aggregations(c, node->right);
		}
		for (size_t i = 0; output && i < output->aggregation_count; i++) {
			const struct d_aggregation *each = output->aggregations[i];

			if (!each->is_assigned)
				d_fail(c, node->position,
				       "unknown aggregation %s: nothing assigns it", each->name);
			if (!have_like_keys(&each->keys, &output->aggregations[0]->keys))
				d_fail(c, node->position, "%s and %s have different keys",
				       output->aggregations[0]->name, each->name);
		}
		if (output && output->action == D_PRINTA && output->format)
			check_printa_format(c, node->left, output->aggregations[0]);
	}
}

static uint32_t add_to_record(struct compiler *c, const struct node *value, uint32_t size)
{
	c->clause->record_size += size;
	if (c->clause->record_size > RECORD_SIZE_MAX)
		d_fail(c, value->position, "the clause records over %d bytes", RECORD_SIZE_MAX);
	return c->clause->record_size - size;
}

static void check_output(struct compiler *c, struct node *call, bool is_conditional)
{
	struct d_output *output = call->output = d_allocate(c, sizeof(*output));
	struct d_output **link = &c->script->outputs[c->clause - c->clauses];
	enum d_action action = output->action = call->op - FUNCTION_OUTPUT;
	struct node *value = call->left;

	if (action == D_PRINTF || action == D_SYSTEM ||
	    (action == D_PRINTA && value->kind != NODE_AGGREGATION && value->next)) {
		(action == D_PRINTA ? check_format_kind : check_printf)(c, value);
		output->format = value->text;
		value = value->next;
	}
	output->fields = d_allocate(c, list_length(value) * sizeof(*output->fields));
	for (; value; value = value->next) {
		if (action == D_PRINTA)
			d_check_aggregation(c, value);
		if (value->aggregation && output->aggregation_count == D_JOINED_MAX)
			d_fail(c, value->position, "more than %d aggregations", D_JOINED_MAX);
		if (value->aggregation)
			output->aggregations[output->aggregation_count++] = value->aggregation;
		output->fields[output->field_count++] =
			(struct d_field){ value->type,
					  add_to_record(c, value, stored_size(value->type)) };
	}
	if (is_conditional)
		output->guard = add_to_record(c, call, WORD);
	while (*link)
		link = &(*link)->next;
	*link = output;
}

static void check_call_statement(struct compiler *c, struct node *call, bool is_conditional)
{
	d_resolve_call(c, call);
	if (call->type.kind == D_STACK || call->type.kind == D_SYMBOL) {
		d_wrap(c, call, NODE_CALL, (struct d_type){ 0 });
		call->op = FUNCTION_OUTPUT + D_TRACE;
	}
	if (call->kind != NODE_CALL || call->op < FUNCTION_EXIT)
		return;
	if (call->op >= FUNCTION_AGGREGATOR)
		d_fail(c, call->position, "%s() must be assigned to an aggregation, such as @a",
		       call->text);
	if ((call->op == FUNCTION_RAISE || call->op == FUNCTION_OUTPUT + D_SYSTEM) &&
	    !c->script->options.destructive)
		d_fail(c, call->position, "%s() needs -w, or the option destructive", call->text);
	if (call->op >= FUNCTION_OUTPUT)
		check_output(c, call, is_conditional);
	c->clause->exits |= call->op == FUNCTION_EXIT;
	c->clause->always_records |= call->op != FUNCTION_RAISE && !is_conditional;
}

static void check_statements(struct compiler *c, struct node *node, bool is_conditional)
{
	for (; node; node = node->next) {
		if (node->kind == NODE_IF) {
			d_check_value(c, node->condition);
			check_statements(c, node->left, true);
			check_statements(c, node->right, true);
		} else if (node->kind == NODE_AGGREGATE) {
			d_check_aggregate(c, node);
		} else if (node->kind == NODE_CALL) {
			check_call_statement(c, node, is_conditional);
		} else {
			d_check_value(c, node);
		}
	}
}

static void check_clause(struct compiler *c, uint32_t index)
{
	struct clause *clause = c->clause = &c->clauses[index];

	clause->record_size = sizeof(struct d_record);
	clause->always_records = !clause->statements;
	check_statements(c, clause->statements, false);
	/* After the body, so that a variable which both use has the type of what is assigned. */
	if (clause->predicate)
		d_check_value(c, clause->predicate);
	if (!clause->always_records && !c->script->outputs[index])
		clause->record_size = 0;
}

void d_check(struct compiler *c)
{
	for (uint32_t i = 0; i < c->clause_count; i++)
		check_clause(c, i);
	for (uint32_t i = 0; i < c->clause_count; i++)
		check_uses_of_aggregations(c, c->clauses[i].statements);
	d_describe_aggregations(c);
	d_place_variables(c);
}
