/*
 * From tokens to clauses, by recursive descent.
 *
 *   clause    = description { "," description } [ "/" expression "/" ] [ "{" statements "}" ]
 *   statement = expression | "@" name [ "[" expressions "]" ] "=" call
 */
#include <dtrace/d_tree.h>
#include <string.h>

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

static struct node *parse_expression(struct compiler *c);
static struct node *parse_unary(struct compiler *c);

static void check_depth(struct compiler *c, unsigned int depth, struct d_position position)
{
	if (depth > DEPTH_MAX)
		d_fail(c, position, "the expression is nested too deeply");
}

static void rise_above(struct compiler *c, struct node *node, const struct node *children)
{
	for (; children; children = children->next) {
		if (node->height <= children->height)
			node->height = children->height + 1;
	}
	check_depth(c, node->height, node->position);
}

static struct node *new_node(struct compiler *c, enum node_kind kind, const struct token *token,
			     struct node *left, struct node *right)
{
	struct node *node = d_allocate(c, sizeof(*node));

	*node = (struct node){ .kind = kind,
			       .op = token->kind,
			       .position = token->position,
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
	struct node *node = new_node(c, NODE_BINARY, token, left, right);

	node->op = op;
	return node;
}

static struct node *new_one(struct compiler *c, const struct token *token)
{
	struct node *node = new_node(c, NODE_NUMBER, token, NULL, NULL);

	node->type = TYPE_INT;
	node->value = 1;
	return node;
}

/* x += y becomes x = x + y, and ++x is x += 1. */
static struct node *new_assignment(struct compiler *c, const struct token *token,
				   struct node *target, struct node *value)
{
	int op = (int)token->value;
	struct node *node;

	if (target->kind != NODE_VARIABLE)
		d_fail(c, target->position, "only a variable of the script's own can be assigned");
	target->variable->assigned = true;
	node = new_node(c, NODE_ASSIGN, token, target,
			op ? new_binary(c, token, op, target, value) : value);
	node->op = op;
	return node;
}

static struct node *parse_list(struct compiler *c)
{
	struct node *first = NULL, **link = &first;

	do {
		*link = parse_expression(c);
		link = &(*link)->next;
	} while (d_accept(c, ','));
	return first;
}

static struct node *parse_name(struct compiler *c)
{
	struct token token = c->token;
	enum scope scope = SCOPE_GLOBAL;
	struct node *node;

	d_advance(c);
	if (d_accept(c, '(')) {
		node = new_node(c, NODE_CALL, &token, c->token.kind == ')' ? NULL : parse_list(c),
				NULL);
		d_expect(c, ')', "',' or ')'");
		return node;
	}
	node = new_node(c, NODE_BUILTIN, &token, NULL, NULL);
	if (d_find_builtin(token.text, node))
		return node;
	if (strcmp(token.text, "self") == 0 || strcmp(token.text, "this") == 0) {
		scope = strcmp(token.text, "self") == 0 ? SCOPE_THREAD : SCOPE_CLAUSE;
		d_expect(c, TOKEN_ARROW, "'->'");
		token = c->token;
		d_expect(c, TOKEN_NAME, "a variable's name");
	}
	if (c->token.kind == '[')
		d_fail(c, node->position, "only an aggregation, such as @%s, has keys", token.text);
	node->kind = NODE_VARIABLE;
	node->variable = d_find_variable(c, scope, token.text);
	return node;
}

static struct node *parse_primary(struct compiler *c)
{
	struct token token = c->token;
	struct node *node;

	if (token.kind == TOKEN_NAME)
		return parse_name(c);
	if (token.kind == TOKEN_AGGREGATION)
		d_fail(c, token.position, "an aggregation has no value in an expression");
	if (d_accept(c, TOKEN_STRING))
		return new_node(c, NODE_STRING, &token, NULL, NULL);
	d_expect(c, TOKEN_NUMBER, "an expression");
	node = new_node(c, NODE_NUMBER, &token, NULL, NULL);
	node->type = token.type;
	node->value = token.value;
	return node;
}

/* x++ is ++x - 1, which is exact since variables have 64 bits. */
static struct node *parse_postfix(struct compiler *c, struct node *node)
{
	struct token token = c->token;

	if (!d_accept(c, TOKEN_INCREMENT) && !d_accept(c, TOKEN_DECREMENT))
		return node;
	return new_binary(c, &token, token.kind == TOKEN_INCREMENT ? '-' : '+',
			  new_assignment(c, &token, node, new_one(c, &token)), new_one(c, &token));
}

static struct node *parse_after_parenthesis(struct compiler *c, const struct token *opening)
{
	struct d_type type;
	struct node *node;

	if (!d_at_type(c)) {
		node = parse_expression(c);
		d_expect(c, ')', "')'");
		return parse_postfix(c, node);
	}
	type = d_parse_type(c);
	d_expect(c, ')', "')'");
	node = new_node(c, NODE_CAST, opening, parse_unary(c), NULL);
	node->type = type;
	return node;
}

static struct node *parse_unary(struct compiler *c)
{
	struct token token = c->token;
	struct node *node;

	check_depth(c, ++c->depth, token.position);
	if (d_accept(c, '-') || d_accept(c, '+') || d_accept(c, '~') || d_accept(c, '!'))
		node = new_node(c, NODE_UNARY, &token, parse_unary(c), NULL);
	else if (d_accept(c, TOKEN_INCREMENT) || d_accept(c, TOKEN_DECREMENT))
		node = new_assignment(c, &token, parse_unary(c), new_one(c, &token));
	else if (d_accept(c, '('))
		node = parse_after_parenthesis(c, &token);
	else
		node = parse_postfix(c, parse_primary(c));
	c->depth--;
	return node;
}

/* -1 if the current token is not a binary operator. */
static int current_level(struct compiler *c)
{
	if (c->token.kind == '/' && c->in_predicate && d_slash_ends_predicate(c))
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

static struct node *parse_expression(struct compiler *c)
{
	struct node *node;
	struct token token;

	check_depth(c, ++c->depth, c->token.position);
	node = parse_binary(c, 0);
	token = c->token;
	if (d_accept(c, '?')) {
		struct node *condition = node, *chosen = parse_expression(c);

		d_expect(c, ':', "':'");
		node = new_node(c, NODE_CHOICE, &token, chosen, parse_expression(c));
		node->condition = condition;
		rise_above(c, node, condition);
	} else if (d_accept(c, '=') || d_accept(c, TOKEN_COMPOUND)) {
		node = new_assignment(c, &token, node, parse_expression(c));
	}
	c->depth--;
	return node;
}

static struct node *parse_statement(struct compiler *c)
{
	struct token token = c->token;
	struct node *keys = NULL;

	if (!d_accept(c, TOKEN_AGGREGATION))
		return parse_expression(c);
	if (d_accept(c, '[')) {
		keys = parse_list(c);
		d_expect(c, ']', "',' or ']'");
	}
	d_expect(c, '=', "'='");
	return new_node(c, NODE_AGGREGATE, &token, keys, parse_expression(c));
}

static void parse_body(struct compiler *c, struct clause *clause)
{
	struct node **link = &clause->statements;

	d_expect(c, '{', "'{'");
	while (!d_accept(c, '}')) {
		if (d_accept(c, ';'))
			continue;
		if (c->token.kind == TOKEN_END)
			d_unexpected(c, "'}'");
		*link = parse_statement(c);
		link = &(*link)->next;
		if (c->token.kind != '}')
			d_expect(c, ';', "';' or '}'");
	}
}

static void parse_clause(struct compiler *c, const char *text, struct d_summary *summary)
{
	struct clause *clause;

	if (c->clause_count == D_CLAUSES_MAX)
		d_fail(c, c->token.position, "more than %d clauses", D_CLAUSES_MAX);
	clause = &c->clauses[c->clause_count++];
	clause->position = c->token.position;
	clause->probes = d_allocate(c, c->probe_capacity * sizeof(*clause->probes));
	do {
		struct d_position position = c->token.position;

		summary->matches += d_match(c, clause, d_lex_description(c), position);
	} while (d_accept(c, ','));
	if (!summary->description_length)
		summary->description_length = c->token.start - text;

	if (d_accept(c, '/')) {
		c->in_predicate = true;
		clause->predicate = parse_expression(c);
		c->in_predicate = false;
		d_expect(c, '/', "'/' to end the predicate");
	}
	if (c->token.kind != TOKEN_END)
		parse_body(c, clause);
}

void d_parse(struct compiler *c, uint32_t source)
{
	const char *text = c->request->sources[source].text;

	c->lexer =
		(struct lexer){ text, text + c->request->sources[source].length, text, source, 1 };
	d_advance(c);
	do
		parse_clause(c, text, &c->script->summaries[source]);
	while (c->token.kind != TOKEN_END);
}
