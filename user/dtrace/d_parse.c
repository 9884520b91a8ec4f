/* From tokens to expressions, by recursive descent. */
#include <dtrace/d_tree.h>
#include <stdio.h>
#include <string.h>

#define NODES_MAX 50000 /* inlines can multiply one another */

/* From the loosest to the tightest. */
static const int binary_levels[][4] = {
	{ TOKEN_OR },
	{ TOKEN_XOR },
	{ TOKEN_AND },
	{ '|' },
	{ '^' },
	{ '&' },
	{ TOKEN_EQUAL, TOKEN_UNEQUAL },
	{ '<', '>', TOKEN_AT_MOST, TOKEN_AT_LEAST },
	{ TOKEN_SHIFT_LEFT, TOKEN_SHIFT_RIGHT },
	{ '+', '-' },
	{ '*', '/', '%' },
};

static struct node *parse_unary(struct compiler *c);

static void check_depth(struct compiler *c, unsigned int depth, struct d_position position)
{
	if (depth > DEPTH_MAX)
		d_fail(c, position, "the expression is nested too deeply");
}

void d_descend(struct compiler *c)
{
	check_depth(c, ++c->depth, c->token.position);
}

static void rise_above(struct compiler *c, struct node *node, const struct node *children)
{
	for (; children; children = children->next) {
		if (node->height <= children->height)
			node->height = children->height + 1;
	}
	check_depth(c, node->height, node->position);
}

struct node *d_new_node(struct compiler *c, enum node_kind kind, const struct token *token,
			struct node *left, struct node *right)
{
	struct node *node = d_allocate(c, sizeof(*node));

	if (++c->node_count > NODES_MAX)
		d_fail(c, token->position, "the script has over %d terms", NODES_MAX);
	*node = (struct node){ .kind = kind,
			       .op = token->kind,
			       .position = token->position,
			       .in_library = c->lexer.in_library,
			       .text = token->text,
			       .left = left,
			       .right = right };
	rise_above(c, node, left);
	rise_above(c, node, right);
	return node;
}

static struct node *new_binary(struct compiler *c, const struct token *token, int op,
			       struct node *left, struct node *right)
{
	struct node *node = d_new_node(c, NODE_BINARY, token, left, right);

	node->op = op;
	return node;
}

static struct node *new_number(struct compiler *c, const struct token *token, struct d_type type,
			       uint64_t value)
{
	struct node *node = d_new_node(c, NODE_NUMBER, token, NULL, NULL);

	node->type = type;
	node->value = value;
	return node;
}

static struct node *new_one(struct compiler *c, const struct token *token)
{
	return new_number(c, token, TYPE_INT, 1);
}

static struct node *new_cast(struct compiler *c, const struct token *token, struct d_type type,
			     struct node *operand)
{
	struct node *node = d_new_node(c, NODE_CAST, token, operand, NULL);

	node->type = type;
	return node;
}

static void note_assignment(struct compiler *c, const struct node *target, struct node *value)
{
	struct variable *variable = target->variable;

	variable->is_defined = true;
	variable->is_scalar |= !target->left;
	if (!variable->first_value && !is_zero(value)) {
		variable->first_value = value;
		variable->first_clause = c->clause;
	}
}

/* x += y becomes x = x + y, and ++x is x += 1. */
static struct node *new_assignment(struct compiler *c, const struct token *token,
				   struct node *target, struct node *value)
{
	int op = (int)token->value;
	struct node *node;

	if (op)
		value = new_binary(c, token, op, target, value);
	if (target->kind == NODE_VARIABLE)
		note_assignment(c, target, value);
	node = d_new_node(c, NODE_ASSIGN, token, target, value);
	node->op = op;
	return node;
}

static struct node *parse_list(struct compiler *c)
{
	struct node *first = NULL, **link = &first;

	do {
		*link = d_parse_expression(c);
		link = &(*link)->next;
	} while (d_accept(c, ','));
	return first;
}

static struct node *parse_keys(struct compiler *c)
{
	struct node *keys;

	if (!d_accept(c, '['))
		return NULL;
	keys = parse_list(c);
	d_expect(c, ']', "',' or ']'");
	return keys;
}

/* Each use parses the text anew, since args[] in it depends on the clause. */
static struct node *parse_inline(struct compiler *c, const struct token *use,
				 const struct definition *definition)
{
	struct lexer lexer = c->lexer;
	struct token token = c->token;
	struct node *node;

	c->lexer = definition->lexer;
	c->token = definition->token;
	node = new_cast(c, use, definition->type, d_parse_expression(c));
	c->lexer = lexer;
	c->token = token;
	return node;
}

static struct node *parse_offsetof(struct compiler *c)
{
	struct d_type type;
	struct token name;

	if (!d_at_type(c))
		d_unexpected(c, "a type");
	type = d_parse_type(c);
	d_expect(c, ',', "','");
	name = c->token;
	d_expect(c, TOKEN_NAME, "a member's name");
	return new_number(c, &name, TYPE_ULONG, d_find_member(c, type, &name).bit_offset / 8);
}

static struct node *parse_call(struct compiler *c, const struct token *name)
{
	struct node *node;

	if (strcmp(name->text, "offsetof") == 0)
		node = parse_offsetof(c);
	else
		node = d_new_node(c, NODE_CALL, name, c->token.kind == ')' ? NULL : parse_list(c),
				  NULL);
	d_expect(c, ')', "',' or ')'");
	return node;
}

static struct node *parse_name(struct compiler *c)
{
	struct token token = c->token, name = token;
	enum scope scope = SCOPE_GLOBAL;
	const struct definition *definition;
	struct node *node;

	d_advance(c);
	if (d_accept(c, '('))
		return parse_call(c, &token);
	definition = d_find_definition(c, DEFINES_INLINE, token.text);
	if (definition)
		return parse_inline(c, &token, definition);
	definition = d_find_definition(c, DEFINES_ENUMERATOR, token.text);
	if (definition)
		return new_number(c, &token, TYPE_INT, definition->value);
	node = d_new_node(c, NODE_BUILTIN, &token, NULL, NULL);
	if (d_find_builtin(token.text, true, node))
		return node;
	if (strcmp(token.text, "self") == 0 || strcmp(token.text, "this") == 0) {
		scope = strcmp(token.text, "self") == 0 ? SCOPE_THREAD : SCOPE_CLAUSE;
		d_expect(c, TOKEN_ARROW, "'->'");
		name = c->token;
		d_expect(c, TOKEN_NAME, "a variable's name");
	}
	node = d_new_node(c, NODE_VARIABLE, &token, parse_keys(c), NULL);
	node->variable = d_find_variable(c, scope, &name);
	return node;
}

static struct node *parse_aggregation(struct compiler *c, const struct token *name)
{
	struct node *keys = parse_keys(c);

	if (!keys && c->token.kind != '=')
		return d_new_node(c, NODE_AGGREGATION, name, NULL, NULL);
	d_expect(c, '=', "'='");
	return d_new_node(c, NODE_AGGREGATE, name, keys, d_parse_expression(c));
}

static struct node *parse_primary(struct compiler *c)
{
	struct token token = c->token;
	struct node *node;

	if (token.kind == TOKEN_NAME)
		return parse_name(c);
	if (token.kind == '`')
		d_fail(c, token.position, "the kernel's variables, with `, are not supported");
	if (d_accept(c, TOKEN_AGGREGATION))
		return parse_aggregation(c, &token);
	if (d_accept(c, TOKEN_STRING))
		return d_new_node(c, NODE_STRING, &token, NULL, NULL);
	if (d_accept(c, TOKEN_PARAMETER)) {
		node = d_new_node(c, NODE_BOUND, &token, NULL, NULL);
		node->binding = c->parameters[token.value];
		node->type = node->binding->type;
		return node;
	}
	d_expect(c, TOKEN_NUMBER, "an expression");
	return new_number(c, &token, token.type, token.value);
}

/* Each member of a variable that is a structure is a variable of its own. */
static struct node *parse_member(struct compiler *c, struct node *node)
{
	const struct variable *whole = node->variable;
	struct token name = c->token;
	struct member member;
	size_t size;
	char *full;

	d_expect(c, TOKEN_NAME, "a member's name");
	if (node->kind != NODE_VARIABLE || whole->type.kind != D_STRUCT)
		return d_new_node(c, NODE_MEMBER, &name, node, NULL);
	member = d_find_member(c, whole->type, &name);
	size = strlen(whole->name) + strlen(name.text) + sizeof(".");
	full = d_allocate(c, size);
	snprintf(full, size, "%s.%s", whole->name, name.text);
	name.text = full;
	node->variable = d_find_variable(c, whole->scope, &name);
	d_declare_variable(node->variable, member.type, whole->is_scalar);
	return node;
}

/* x++ is ++x - 1, in the type of x. */
static struct node *parse_postfix(struct compiler *c, struct node *node)
{
	for (struct token token = c->token;; token = c->token) {
		if (d_accept(c, TOKEN_ARROW) || d_accept(c, '.')) {
			node = parse_member(c, node);
		} else if (token.kind == '[') {
			node = d_new_node(c, NODE_INDEX, &token, node, parse_keys(c));
		} else if (d_accept(c, TOKEN_INCREMENT) || d_accept(c, TOKEN_DECREMENT)) {
			node = new_assignment(c, &token, node, new_one(c, &token));
			node = new_binary(c, &token, token.kind == TOKEN_INCREMENT ? '-' : '+',
					  node, new_one(c, &token));
			node->is_postfix = true;
		} else {
			return node;
		}
	}
}

static struct node *parse_after_parenthesis(struct compiler *c, const struct token *opening)
{
	struct d_type type;
	struct node *node;

	if (!d_at_type(c)) {
		node = d_parse_expression(c);
		d_expect(c, ')', "')'");
		return parse_postfix(c, node);
	}
	type = d_parse_type(c);
	d_expect(c, ')', "')'");
	return new_cast(c, opening, type, parse_unary(c));
}

static struct node *parse_sizeof(struct compiler *c, const struct token *token)
{
	struct node *node;

	if (!d_accept(c, '('))
		return d_new_node(c, NODE_SIZEOF, token, parse_unary(c), NULL);
	if (d_at_type(c))
		node = new_number(c, token, TYPE_ULONG, d_size_of(d_parse_type(c)));
	else
		node = d_new_node(c, NODE_SIZEOF, token, d_parse_expression(c), NULL);
	d_expect(c, ')', "')'");
	return node;
}

static struct node *parse_unary(struct compiler *c)
{
	struct token token = c->token;
	struct node *node;

	d_descend(c);
	if (token.kind < TOKEN_END && strchr("-+~!*&", token.kind) && d_accept(c, token.kind))
		node = d_new_node(c, NODE_UNARY, &token, parse_unary(c), NULL);
	else if (d_accept(c, TOKEN_INCREMENT) || d_accept(c, TOKEN_DECREMENT))
		node = new_assignment(c, &token, parse_unary(c), new_one(c, &token));
	else if (d_accept(c, '('))
		node = parse_after_parenthesis(c, &token);
	else if (d_accept_word(c, "stringof"))
		node = new_cast(c, &token, string_type(0), parse_unary(c));
	else if (d_accept_word(c, "sizeof"))
		node = parse_sizeof(c, &token);
	else if (d_at_word(c, "xlate") && d_peek(c) == '<')
		d_fail(c, token.position, "xlate is not supported");
	else
		node = parse_postfix(c, parse_primary(c));
	c->depth--;
	return node;
}

/* -1 if the current token is not a binary operator. */
static int current_level(struct compiler *c)
{
	if (c->token.kind == '/' && c->in_predicate && (!d_peek(c) || d_peek(c) == '{'))
		return -1;
	for (size_t level = 0; level < COUNT_OF(binary_levels); level++) {
		for (size_t i = 0; i < COUNT_OF(binary_levels[0]); i++) {
			if (binary_levels[level][i] == c->token.kind)
				return (int)level;
		}
	}
	return -1;
}

static struct node *parse_binary(struct compiler *c, int loosest)
{
	struct node *node = parse_unary(c);

	for (int level; (level = current_level(c)) >= loosest;) {
		struct token token = c->token;

		d_advance(c);
		node = new_binary(c, &token, token.kind, node, parse_binary(c, level + 1));
	}
	return node;
}

struct node *d_parse_expression(struct compiler *c)
{
	struct node *node;
	struct token token;

	d_descend(c);
	node = parse_binary(c, 0);
	token = c->token;
	if (d_accept(c, '?')) {
		struct node *condition = node, *chosen = d_parse_expression(c);

		d_expect(c, ':', "':'");
		node = d_new_node(c, NODE_CHOICE, &token, chosen, d_parse_expression(c));
		node->condition = condition;
		rise_above(c, node, condition);
	} else if (d_accept(c, '=') || d_accept(c, TOKEN_COMPOUND)) {
		node = new_assignment(c, &token, node, d_parse_expression(c));
	}
	c->depth--;
	return node;
}
