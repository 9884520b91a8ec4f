/* Checks calls, aggregations and whole clauses, and lays out their records and keys. */
#include <dtrace/d_tree.h>
#include <string.h>

#define FRAMES_DEFAULT 20
#define FRAMES_MAX 100
#define RECORD_SIZE_MAX 4096

static const struct {
	const char *name;
	size_t fewest, most;
} functions[] = {
	[FUNCTION_COPYINSTR] = { "copyinstr", 1, 2 },
	[FUNCTION_STRINGOF] = { "stringof", 1, 1 },
	[FUNCTION_STACK] = { "stack", 0, 1 },
	[FUNCTION_PRINTF] = { "printf", 1, SIZE_MAX },
	[FUNCTION_TRACE] = { "trace", 1, 1 },
	[FUNCTION_EXIT] = { "exit", 1, 1 },
	[FUNCTION_AGGREGATOR + D_COUNT] = { "count", 0, 0 },
	[FUNCTION_AGGREGATOR + D_SUM] = { "sum", 1, 1 },
	[FUNCTION_AGGREGATOR + D_MIN] = { "min", 1, 1 },
	[FUNCTION_AGGREGATOR + D_MAX] = { "max", 1, 1 },
	[FUNCTION_AGGREGATOR + D_AVG] = { "avg", 1, 1 },
	[FUNCTION_AGGREGATOR + D_QUANTIZE] = { "quantize", 1, 1 },
};

static size_t list_length(const struct node *list)
{
	size_t length = 0;

	for (; list; list = list->next)
		length++;
	return length;
}

static void resolve_function(struct compiler *c, struct node *call)
{
	size_t count = list_length(call->left);

	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		if (strcmp(functions[i].name, call->text) != 0)
			continue;
		if (count < functions[i].fewest || count > functions[i].most)
			d_fail(c, call->position, "too %s arguments for %s()",
			       count < functions[i].fewest ? "few" : "many", call->text);
		call->op = (int)i;
		return;
	}
	d_fail(c, call->position, "unknown function %s()", call->text);
}

static void check_integers(struct compiler *c, struct node *list)
{
	for (; list; list = list->next)
		d_check_integer(c, list);
}

static void check_printf(struct compiler *c, const struct node *format)
{
	struct node *argument = format->next;

	if (format->kind != NODE_STRING)
		d_fail(c, format->position, "the format must be a string in quotes");
	for (const char *at = format->text, *start; (start = strchr(at, '%'));) {
		struct d_conversion conversion;

		at = d_parse_conversion(start + 1, &conversion);
		if (!at)
			d_fail(c, format->position, "the format has a bad conversion at \"%.*s\"",
			       (int)strcspn(start, " \n"), start);
		if (conversion.letter == '%')
			continue;
		if (!argument)
			d_fail(c, format->position, "%%%c has no argument", conversion.letter);
		d_check_value(c, argument);
		if ((conversion.letter == 's') != (argument->type.kind == D_STRING))
			d_fail(c, argument->position, "%%%c cannot print %s", conversion.letter,
			       d_kind_name(argument->type));
		argument = argument->next;
	}
	if (argument)
		d_fail(c, argument->position, "the format has no conversion for this argument");
}

void d_check_call(struct compiler *c, struct node *call)
{
	struct node *first = call->left;

	resolve_function(c, call);
	switch (call->op) {
	case FUNCTION_COPYINSTR:
	case FUNCTION_STRINGOF:
		check_integers(c, first);
		call->type = string_type(D_STRING_SIZE - 1);
		break;
	case FUNCTION_STACK:
		if (first && (first->kind != NODE_NUMBER || first->value - 1 >= FRAMES_MAX))
			d_fail(c, first->position, "the depth must be a number from 1 to %d",
			       FRAMES_MAX);
		call->type.kind = D_STACK;
		call->type.size = (first ? first->value : FRAMES_DEFAULT) * WORD;
		break;
	case FUNCTION_PRINTF:
		check_printf(c, first);
		break;
	case FUNCTION_TRACE:
		d_check_value(c, first);
		break;
	case FUNCTION_EXIT:
		check_integers(c, first);
		break;
	default:
		d_fail(c, call->position, "%s() must be assigned to an aggregation, such as @a",
		       call->text);
	}
}

static struct d_aggregation *find_aggregation(struct compiler *c, const struct node *node)
{
	struct d_aggregation **link = &c->script->aggregations, *aggregation;

	for (; *link; link = &(*link)->next) {
		if (strcmp((*link)->name, node->text) == 0)
			return *link;
	}
	aggregation = *link = d_allocate(c, sizeof(*aggregation));
	aggregation->name = node->text;
	aggregation->function = node->right->op - FUNCTION_AGGREGATOR;
	aggregation->key_count = list_length(node->left);
	aggregation->keys = d_allocate(c, aggregation->key_count * sizeof(*aggregation->keys));
	aggregation->map = d_add_map(c, node->position, (struct d_map){ 0 });
	return aggregation;
}

/* Each use can widen a key, so the layout is final only when all have been checked. */
static void lay_out_keys(struct compiler *c, const struct node *node)
{
	struct d_aggregation *aggregation = node->aggregation;
	uint32_t size = 0, entries = aggregation->function == D_QUANTIZE ? D_BUCKETS : 1;

	for (size_t i = 0; i < aggregation->key_count; i++) {
		aggregation->keys[i].offset = size;
		size += stored_size(aggregation->keys[i].type);
		if (size + WORD > D_KEY_SIZE_MAX)
			d_fail(c, node->position, "the keys of %s take over %d bytes", node->text,
			       D_KEY_SIZE_MAX - WORD);
	}
	aggregation->bucket_offset = size;
	c->script->maps[aggregation->map] = (struct d_map){
		.type = BPF_MAP_TYPE_PERCPU_HASH,
		.key_size = size + WORD,
		.value_size = sizeof(struct d_tally),
		.max_entries = size ? c->request->aggregation_entries : entries,
	};
}

static void check_key(struct compiler *c, struct node *key, struct d_type *type)
{
	d_check_expression(c, key);
	if (key->type.kind == D_VOID)
		d_fail(c, key->position, "an action cannot be a key");
	if (type->kind == D_VOID)
		*type = key->type;
	if (type->kind != key->type.kind)
		d_fail(c, key->position, "this key is %s, but was %s before",
		       d_kind_name(key->type), d_kind_name(*type));
	/* Integer keys are stored in 64 bits, and only their sign matters in printing. */
	*type = d_common_type(*type, key->type);
	if (type->kind == D_INTEGER)
		*type = d_common_type(*type, TYPE_LONG);
}

static void check_aggregate(struct compiler *c, struct node *node)
{
	struct node *call = node->right;
	struct d_aggregation *aggregation;
	size_t i = 0;

	if (call->kind == NODE_CALL)
		resolve_function(c, call);
	if (call->kind != NODE_CALL || call->op < FUNCTION_AGGREGATOR)
		d_fail(c, call->position, "expected count, sum, min, max, avg or quantize");
	check_integers(c, call->left);
	aggregation = node->aggregation = find_aggregation(c, node);
	if (call->op != FUNCTION_AGGREGATOR + (int)aggregation->function)
		d_fail(c, call->position, "%s already aggregates by %s()", node->text,
		       functions[FUNCTION_AGGREGATOR + aggregation->function].name);
	if (list_length(node->left) != aggregation->key_count)
		d_fail(c, node->position, "%s had %zu key%s before", node->text,
		       aggregation->key_count, aggregation->key_count == 1 ? "" : "s");
	for (struct node *key = node->left; key; key = key->next)
		check_key(c, key, &aggregation->keys[i++].type);
	lay_out_keys(c, node);
}

/* NULL for a call that prints nothing. */
static struct d_output *lay_out_output(struct compiler *c, struct clause *clause,
				       const struct node *call)
{
	const struct node *value = call->op == FUNCTION_STACK ? call : call->left;
	struct d_output *output;

	if (call->op != FUNCTION_PRINTF && call->op != FUNCTION_TRACE && call->op != FUNCTION_STACK)
		return NULL;
	output = d_allocate(c, sizeof(*output));
	output->field_count = 1;
	if (call->op == FUNCTION_PRINTF) {
		output->format = value->text;
		value = value->next;
		output->field_count = list_length(value);
	}
	output->fields = d_allocate(c, output->field_count * sizeof(*output->fields));
	for (size_t i = 0; i < output->field_count; i++, value = value->next) {
		output->fields[i] = (struct d_field){ value->type, clause->record_size };
		clause->record_size += stored_size(value->type);
		if (clause->record_size > RECORD_SIZE_MAX)
			d_fail(c, value->position, "the clause records over %d bytes",
			       RECORD_SIZE_MAX);
	}
	return output;
}

static void check_clause(struct compiler *c, struct clause *clause, struct d_output **outputs)
{
	struct d_output **link = outputs;

	clause->record_size = sizeof(struct d_record);
	for (struct node *node = clause->statements; node; node = node->next) {
		if (node->kind == NODE_AGGREGATE)
			check_aggregate(c, node);
		else
			d_check_expression(c, node);
		if (node->kind != NODE_CALL)
			continue;
		clause->exits |= node->op == FUNCTION_EXIT;
		node->output = lay_out_output(c, clause, node);
		if (node->output) {
			*link = node->output;
			link = &node->output->next;
		}
	}
	/* After the body, so that a variable which both use has the type of what is assigned. */
	if (clause->predicate)
		d_check_value(c, clause->predicate);
	if (clause->statements && !*outputs && !clause->exits)
		clause->record_size = 0;
}

void d_check(struct compiler *c)
{
	for (uint32_t i = 0; i < c->clause_count; i++)
		check_clause(c, &c->clauses[i], &c->script->outputs[i]);
}
