/* The types of expressions, by C's rules for integers, and the places of variables. */
#include <dtrace/d_tree.h>
#include <string.h>

#define VARIABLES_SIZE_MAX 8192

static const char *const scope_prefixes[] = {
	[SCOPE_GLOBAL] = "",
	[SCOPE_THREAD] = "self->",
	[SCOPE_CLAUSE] = "this->",
};

const char *d_kind_name(struct d_type type)
{
	static const char *const names[] = {
		[D_VOID] = "an action",
		[D_INTEGER] = "an integer",
		[D_STRING] = "a string",
		[D_STACK] = "a stack",
	};

	return names[type.kind];
}

static struct d_type promoted(struct d_type type)
{
	return type.size < TYPE_INT.size ? TYPE_INT : type;
}

struct d_type d_common_type(struct d_type a, struct d_type b)
{
	if (a.kind == D_INTEGER) {
		a = promoted(a);
		b = promoted(b);
	}
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return a.is_signed ? b : a;
}

static void require_integer(struct compiler *c, const struct node *node)
{
	if (node->type.kind != D_INTEGER)
		d_fail(c, node->position, "expected an integer, not %s", d_kind_name(node->type));
}

void d_check_integer(struct compiler *c, struct node *node)
{
	d_check_expression(c, node);
	require_integer(c, node);
}

void d_check_value(struct compiler *c, struct node *node)
{
	d_check_expression(c, node);
	if (node->type.kind != D_INTEGER && node->type.kind != D_STRING)
		d_fail(c, node->position, "expected an integer or a string, not %s",
		       d_kind_name(node->type));
}

/* Beside a string, 0 and NULL are the empty one. */
static void adapt_null(struct node *node, struct d_type other)
{
	if (other.kind != D_STRING || node->kind != NODE_NUMBER || node->value)
		return;
	node->kind = NODE_STRING;
	node->text = "";
	node->type = string_type(0);
}

static struct d_type check_pair(struct compiler *c, struct node *node, const char *verb)
{
	d_check_value(c, node->left);
	d_check_value(c, node->right);
	adapt_null(node->left, node->right->type);
	adapt_null(node->right, node->left->type);
	if (node->left->type.kind != node->right->type.kind)
		d_fail(c, node->position, "cannot %s %s and %s", verb,
		       d_kind_name(node->left->type), d_kind_name(node->right->type));
	return d_common_type(node->left->type, node->right->type);
}

static struct d_type check_binary(struct compiler *c, struct node *node)
{
	switch (node->op) {
	case TOKEN_EQUAL:
	case TOKEN_UNEQUAL:
		check_pair(c, node, "compare");
		return TYPE_INT;
	case TOKEN_AND:
	case TOKEN_OR:
	case TOKEN_XOR:
		d_check_value(c, node->left);
		d_check_value(c, node->right);
		return TYPE_INT;
	default:
		break;
	}
	d_check_integer(c, node->left);
	d_check_integer(c, node->right);
	if ((node->op == '/' || node->op == '%') && node->right->kind == NODE_NUMBER &&
	    !node->right->value)
		d_fail(c, node->position, "division by zero");
	switch (node->op) {
	case '<':
	case '>':
	case TOKEN_AT_MOST:
	case TOKEN_AT_LEAST:
		return TYPE_INT;
	case TOKEN_SHIFT_LEFT:
	case TOKEN_SHIFT_RIGHT:
		return promoted(node->left->type);
	default:
		return d_common_type(node->left->type, node->right->type);
	}
}

/* A variable takes the widest type of its first value's kind. */
static void define_variable(struct compiler *c, const struct node *node, struct d_type first)
{
	struct variable *variable = node->variable;
	uint32_t *used = variable->scope == SCOPE_GLOBAL ? &c->globals_size : &c->locals_size;

	if (variable->type.kind != D_VOID)
		return;
	variable->type = first.kind == D_STRING ? string_type(D_STRING_SIZE - 1)
						: d_common_type(first, TYPE_LONG);
	if (variable->scope == SCOPE_THREAD) {
		variable->place =
			d_add_map(c, node->position,
				  (struct d_map){ .type = BPF_MAP_TYPE_HASH,
						  .key_size = WORD,
						  .value_size = variable->type.size,
						  .max_entries = c->request->variable_entries });
		return;
	}
	variable->place = *used;
	*used += variable->type.size;
	if (*used > VARIABLES_SIZE_MAX)
		d_fail(c, node->position, "the variables take over %d bytes", VARIABLES_SIZE_MAX);
}

static struct d_type check_variable(struct compiler *c, const struct node *node)
{
	const struct variable *variable = node->variable;

	if (!variable->assigned)
		d_fail(c, node->position, "unknown variable %s%s: nothing assigns it",
		       scope_prefixes[variable->scope], variable->name);
	define_variable(c, node, TYPE_LONG);
	return variable->type;
}

static struct d_type check_assignment(struct compiler *c, struct node *node)
{
	const struct variable *variable = node->left->variable;

	d_check_value(c, node->right);
	define_variable(c, node->left, node->right->type);
	adapt_null(node->right, variable->type);
	if (variable->type.kind != node->right->type.kind)
		d_fail(c, node->position, "%s%s was first used as %s, and cannot hold %s",
		       scope_prefixes[variable->scope], variable->name, d_kind_name(variable->type),
		       d_kind_name(node->right->type));
	return variable->type.kind == D_INTEGER ? variable->type : (struct d_type){ 0 };
}

void d_check_expression(struct compiler *c, struct node *node)
{
	switch (node->kind) {
	case NODE_STRING:
		if (strlen(node->text) >= D_STRING_SIZE)
			d_fail(c, node->position, "the string is over %d bytes", D_STRING_SIZE - 1);
		node->type = string_type(strlen(node->text));
		break;
	case NODE_VARIABLE:
		node->type = check_variable(c, node);
		break;
	case NODE_CAST:
		d_check_integer(c, node->left);
		break;
	case NODE_UNARY:
		d_check_value(c, node->left);
		if (node->op != '!')
			require_integer(c, node->left);
		node->type = node->op == '!' ? TYPE_INT : promoted(node->left->type);
		break;
	case NODE_BINARY:
		node->type = check_binary(c, node);
		break;
	case NODE_CHOICE:
		d_check_value(c, node->condition);
		node->type = check_pair(c, node, "choose between");
		break;
	case NODE_ASSIGN:
		node->type = check_assignment(c, node);
		break;
	case NODE_CALL:
		d_check_call(c, node);
		break;
	default: /* the parser knew its type */
		break;
	}
}
