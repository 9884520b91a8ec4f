/*
 * The types of expressions, by C's rules for integers. The checker rewrites nodes in place, and
 * checks each once, though x += y has two paths to x.
 */
#include <dtrace/d_tree.h>
#include <string.h>

void d_become(struct node *node, const struct node *other)
{
	struct node *next = node->next;
	struct d_position position = node->position;

	*node = *other;
	node->next = next;
	node->position = position;
}

void d_wrap(struct compiler *c, struct node *node, enum node_kind kind, struct d_type type)
{
	struct node *inner = memcpy(d_allocate(c, sizeof(*node)), node, sizeof(*node));

	inner->next = NULL;
	d_become(node,
		 &(struct node){ .kind = kind, .type = type, .left = inner, .is_checked = true });
}

static bool holds_characters(struct d_type type)
{
	return type.target && type.target->kind == D_INTEGER && type.target->size == 1;
}

static void decay(struct compiler *c, struct node *node)
{
	if (node->type.kind == D_ARRAY)
		d_wrap(c, node, NODE_CAST, d_pointer_to(c, *node->type.target));
}

/* An array that fills its room has no NUL, so its size is a limit. */
static void read_as_string(struct compiler *c, struct node *node)
{
	uint32_t limit = node->type.kind == D_ARRAY ? node->type.size : 0;

	decay(c, node);
	node->may_be_cut = true;
	d_wrap(c, node, NODE_CALL, bounded_string(c, limit ? limit : SIZE_MAX));
	node->op = FUNCTION_STRINGOF;
	node->extent = limit;
}

void d_check_integer(struct compiler *c, struct node *node)
{
	d_check_expression(c, node);
	decay(c, node);
	if (node->type.kind != D_INTEGER)
		d_fail(c, node->position, "expected an integer, not %s", d_kind_name(node->type));
}

void d_check_value(struct compiler *c, struct node *node)
{
	d_check_expression(c, node);
	if (node->type.kind == D_ARRAY && holds_characters(node->type))
		read_as_string(c, node);
	decay(c, node);
	if (node->type.kind != D_INTEGER && node->type.kind != D_STRING)
		d_fail(c, node->position, "expected an integer or a string, not %s",
		       d_kind_name(node->type));
}

void d_adapt(struct compiler *c, struct node *node, struct d_type other)
{
	if (other.kind != D_STRING)
		return;
	if (is_zero(node)) {
		node->kind = NODE_STRING;
		node->text = "";
		node->type = string_type(0);
	} else if (holds_characters(node->type)) {
		read_as_string(c, node);
	}
}

void d_check_string(struct compiler *c, struct node *node)
{
	d_check_value(c, node);
	d_adapt(c, node, string_type(0));
	if (node->type.kind != D_STRING)
		d_fail(c, node->position, "expected a string, not %s", d_kind_name(node->type));
}

static struct d_type check_pair(struct compiler *c, struct node *node, const char *verb)
{
	d_check_value(c, node->left);
	d_check_value(c, node->right);
	d_adapt(c, node->left, node->right->type);
	d_adapt(c, node->right, node->left->type);
	if (node->left->type.kind != node->right->type.kind)
		d_fail(c, node->position, "cannot %s %s and %s", verb,
		       d_kind_name(node->left->type), d_kind_name(node->right->type));
	return d_common_type(node->left->type, node->right->type);
}

static struct d_type check_arithmetic(struct compiler *c, struct node *node)
{
	struct d_type left, right, type;

	d_check_integer(c, node->left);
	d_check_integer(c, node->right);
	left = node->left->type;
	right = node->right->type;
	if ((node->op == '/' || node->op == '%') && is_zero(node->right))
		d_fail(c, node->position, "division by zero");
	if (node->is_postfix)
		return left;
	if (node->op == '-' && is_pointer(left) && is_pointer(right))
		return TYPE_LONG;
	type = node->op == TOKEN_SHIFT_LEFT || node->op == TOKEN_SHIFT_RIGHT
		       ? d_promoted(left)
		       : d_common_type(left, right);
	if (node->op == '+' ? is_pointer(left) && is_pointer(right)
			    : node->op != '-' || is_pointer(right))
		type.target = NULL;
	return type;
}

static struct d_type check_binary(struct compiler *c, struct node *node)
{
	switch (node->op) {
	case TOKEN_EQUAL:
	case TOKEN_UNEQUAL:
	case '<':
	case '>':
	case TOKEN_AT_MOST:
	case TOKEN_AT_LEAST:
		check_pair(c, node, "compare");
		return TYPE_INT;
	case TOKEN_AND:
	case TOKEN_OR:
	case TOKEN_XOR:
		d_check_value(c, node->left);
		d_check_value(c, node->right);
		return TYPE_INT;
	default:
		return check_arithmetic(c, node);
	}
}

static void check_unary(struct compiler *c, struct node *node)
{
	if (node->op == '*' || node->op == '&') {
		d_check_indirection(c, node);
	} else if (node->op == '!') {
		d_check_value(c, node->left);
		node->type = TYPE_INT;
	} else {
		d_check_integer(c, node->left);
		node->type = d_promoted(node->left->type);
		node->type.target = NULL;
	}
}

static void check_cast(struct compiler *c, struct node *node)
{
	struct node *operand = node->left;

	d_check_expression(c, operand);
	if (node->type.kind == D_STRING) {
		d_check_value(c, operand);
		if (operand->type.kind != D_STRING)
			read_as_string(c, operand);
		d_become(node, operand);
	} else if (node->type.kind != D_INTEGER) {
		d_fail(c, node->position, "a cast must be to an integer, a pointer or a string");
	} else if (operand->type.kind == D_STRING && holds_characters(node->type)) {
		d_become(node, operand);
	} else {
		d_check_integer(c, operand);
	}
}

static void check_call(struct compiler *c, struct node *call)
{
	d_resolve_call(c, call);
	if (call->kind != NODE_CALL || call->op < FUNCTION_EXIT)
		return;
	if (call->op < FUNCTION_AGGREGATOR)
		d_fail(c, call->position, "%s() is an action, and has no value", call->text);
	d_fail(c, call->position, "%s() must be assigned to an aggregation, such as @a",
	       call->text);
}

void d_check_expression(struct compiler *c, struct node *node)
{
	if (node->is_checked)
		return;
	node->is_checked = true;
	switch (node->kind) {
	case NODE_STRING:
		if (strlen(node->text) >= c->script->options.string_size)
			d_fail(c, node->position, "the string is over %u bytes",
			       c->script->options.string_size - 1);
		node->type = string_type(strlen(node->text));
		break;
	case NODE_VARIABLE:
		d_check_variable(c, node);
		break;
	case NODE_CAST:
		check_cast(c, node);
		break;
	case NODE_UNARY:
		check_unary(c, node);
		break;
	case NODE_BINARY:
		node->type = check_binary(c, node);
		break;
	case NODE_CHOICE:
		d_check_value(c, node->condition);
		node->type = check_pair(c, node, "choose between");
		break;
	case NODE_ASSIGN:
		d_check_assignment(c, node);
		break;
	case NODE_CALL:
		check_call(c, node);
		break;
	case NODE_MEMBER:
		d_check_member(c, node);
		break;
	case NODE_INDEX:
		d_check_index(c, node);
		break;
	case NODE_SIZEOF:
		d_check_expression(c, node->left);
		node->kind = NODE_NUMBER;
		node->type = TYPE_ULONG;
		node->value = d_size_of(node->left->type);
		break;
	case NODE_AGGREGATE:
	case NODE_AGGREGATION:
		d_fail(c, node->position, "an aggregation has no value in an expression");
	default: /* the parser knew its type */
		break;
	}
}
