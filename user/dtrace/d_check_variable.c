/* The types, keys and places of the script's variables. */
#include <dtrace/d_tree.h>
#include <string.h>

#define VARIABLES_SIZE_MAX 16384
#define LOOK_AHEADS_MAX 4 /* nested; it bounds the recursion */

static const char *const scope_prefixes[] = {
	[SCOPE_GLOBAL] = "",
	[SCOPE_THREAD] = "self->",
	[SCOPE_CLAUSE] = "this->",
};

static void check_key(struct compiler *c, struct node *key, struct d_type *type)
{
	d_check_traceable(c, key);
	if (type->kind == D_VOID)
		*type = key->type;
	d_adapt(c, key, *type);
	if (type->kind != key->type.kind)
		d_fail(c, key->position, "this key is %s, but was %s before",
		       d_kind_name(key->type), d_kind_name(*type));
	if (type->is_user != key->type.is_user || type->detail != key->type.detail)
		d_fail(c, key->position, "this key came from another function before");
	/* Integer keys are stored in 64 bits, and only their sign matters in printing. */
	*type = d_common_type(*type, key->type);
	if (type->kind == D_INTEGER)
		*type = d_common_type(*type, TYPE_LONG);
}

void d_check_keys(struct compiler *c, const struct node *node, const char *name, bool is_first,
		  struct d_tuple *tuple)
{
	size_t count = list_length(node->left), i = 0;

	if (is_first) {
		tuple->count = count;
		tuple->fields = d_allocate(c, count * sizeof(*tuple->fields));
	}
	if (count != tuple->count)
		d_fail(c, node->position, "%s had %zu key%s before", name, tuple->count,
		       tuple->count == 1 ? "" : "s");
	for (struct node *key = node->left; key; key = key->next)
		check_key(c, key, &tuple->fields[i++].type);
	for (i = tuple->size = 0; i < count; i++) {
		tuple->fields[i].offset = tuple->size;
		tuple->size += stored_size(tuple->fields[i].type);
		if (tuple->size > D_KEY_SIZE_MAX - sizeof(struct d_key_end))
			d_fail(c, node->position, "the keys of %s take over %zu bytes", name,
			       D_KEY_SIZE_MAX - sizeof(struct d_key_end));
	}
}

/* Unless it is declared, a variable takes the widest type of its first value's kind. */
static void give_type(struct variable *variable, struct d_type first)
{
	if (variable->type.kind == D_VOID)
		variable->type = first.kind == D_STRING ? first : d_common_type(first, TYPE_LONG);
}

/* For a variable that is read, or set to 0, above the first assignment that tells its kind. */
static void look_ahead(struct compiler *c, struct variable *variable)
{
	struct node *value = variable->first_value;
	struct clause *clause = c->clause;

	if (variable->type.kind != D_VOID || !value || c->look_aheads == LOOK_AHEADS_MAX ||
	    value->is_checked || !variable->first_clause)
		return;
	c->look_aheads++;
	c->clause = variable->first_clause;
	d_check_value(c, value);
	c->clause = clause;
	c->look_aheads--;
	if (value->type.kind == D_STRING || is_pointer(value->type))
		give_type(variable, value->type);
}

static void check_own(struct compiler *c, struct node *node)
{
	struct variable *variable = node->variable;
	bool is_first;

	if (!node->left && !variable->is_scalar)
		d_fail(c, node->position, "%s%s is an array, and needs keys",
		       scope_prefixes[variable->scope], variable->name);
	if (node->left && variable->scope == SCOPE_CLAUSE)
		d_fail(c, node->position, "this->%s cannot be an array", variable->name);
	look_ahead(c, variable);
	give_type(variable, TYPE_LONG);
	if (variable->type.kind == D_STRING)
		variable->type = bounded_string(c, SIZE_MAX);
	else if (variable->type.kind != D_INTEGER)
		d_fail(c, node->position, "%s%s is %s: only its members can be used",
		       scope_prefixes[variable->scope], variable->name,
		       d_kind_name(variable->type));
	node->type = variable->type;
	is_first = !variable->is_used;
	variable->is_used = true;
	d_check_keys(c, node, variable->name, is_first, &variable->keys);
}

/* What looked like keys is an index into a pointer or a string. */
static void check_indexed(struct compiler *c, struct node *node)
{
	struct node *index = node->left;

	node->left = NULL;
	node->is_checked = false;
	d_wrap(c, node, NODE_INDEX, TYPE_INT);
	node->right = index;
	d_check_index(c, node);
}

void d_check_variable(struct compiler *c, struct node *node)
{
	const struct variable *variable = node->variable;

	if (variable->is_defined && variable->is_scalar && node->left) {
		check_indexed(c, node);
	} else if (variable->is_defined) {
		check_own(c, node);
	} else if (variable->scope != SCOPE_GLOBAL) {
		d_fail(c, node->position, "unknown variable %s%s: nothing assigns it",
		       scope_prefixes[variable->scope], variable->name);
	} else if (node->left && strcmp(variable->name, "args") == 0) {
		d_check_typed_argument(c, node);
	} else if (!d_expand_name(c, node)) {
		d_refuse_if_lacking(c, variable->name, node->position);
		d_fail(c, node->position, "unknown variable %s: nothing assigns it",
		       variable->name);
	}
}

void d_check_assignment(struct compiler *c, struct node *node)
{
	struct node *target = node->left, *value = node->right;
	struct variable *variable = target->kind == NODE_VARIABLE ? target->variable : NULL;

	d_check_value(c, value);
	if (variable && !is_zero(value) && (!target->left || !variable->is_scalar))
		give_type(variable, value->type);
	d_check_expression(c, target);
	node->type = target->type;
	if (target->kind == NODE_LOAD && !target->value &&
	    target->extent == target->type.size * 8) {
		d_check_integer(c, value);
		return;
	}
	if (!variable || target->kind != NODE_VARIABLE)
		d_fail(c, target->position,
		       "only a variable of the script's own, or what copyin() gave, can be assigned");
	d_adapt(c, value, target->type);
	if (target->type.kind != value->type.kind)
		d_fail(c, node->position, "%s%s was first used as %s, and cannot hold %s",
		       scope_prefixes[variable->scope], variable->name, d_kind_name(target->type),
		       d_kind_name(value->type));
}

/* A thread's variable has the thread as one more key, after the others. */
static void place_variable(struct compiler *c, struct variable *variable)
{
	uint32_t key_size = variable->keys.size + (variable->scope == SCOPE_THREAD ? WORD : 0);
	uint32_t *used = variable->scope == SCOPE_GLOBAL ? &c->globals_size : &c->locals_size;
	struct d_map map = { .type = BPF_MAP_TYPE_HASH,
			     .key_size = key_size,
			     .value_size = stored_size(variable->type),
			     .max_entries = c->script->options.variable_entries };

	if (key_size) {
		variable->place = d_add_map(c, variable->position, map);
		return;
	}
	variable->place = *used;
	*used += map.value_size;
	if (*used > VARIABLES_SIZE_MAX)
		d_fail(c, variable->position, "the variables take over %d bytes",
		       VARIABLES_SIZE_MAX);
}

void d_place_variables(struct compiler *c)
{
	for (struct variable *variable = c->variables; variable; variable = variable->next) {
		if (variable->is_used)
			place_variable(c, variable);
	}
}
