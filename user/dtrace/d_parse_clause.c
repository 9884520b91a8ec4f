/*
 * From tokens to clauses.
 *
 *   script    = { declaration | clause }
 *   clause    = description { "," description } [ "/" expression "/" ] [ block ]
 *   block     = "{" { statement } "}"
 *   statement = expression ";" | "if" "(" expression ")" branch [ "else" branch ]
 *   branch    = block | statement
 */
#include <dtrace/d_tree.h>

static struct node *parse_block(struct compiler *c);
static struct node *parse_statement(struct compiler *c);

/* A ?: whose value is not used may choose between actions. */
static struct node *as_statement(struct node *node)
{
	if (node->kind == NODE_CHOICE) {
		node->kind = NODE_IF;
		as_statement(node->left);
		as_statement(node->right);
	}
	return node;
}

static struct node *parse_branch(struct compiler *c)
{
	return c->token.kind == '{' ? parse_block(c) : parse_statement(c);
}

static struct node *parse_if(struct compiler *c)
{
	struct node *node = d_new_node(c, NODE_IF, &c->token, NULL, NULL);

	d_descend(c);
	d_advance(c);
	d_expect(c, '(', "'('");
	node->condition = d_parse_expression(c);
	d_expect(c, ')', "')'");
	node->left = parse_branch(c);
	if (d_accept_word(c, "else"))
		node->right = parse_branch(c);
	c->depth--;
	return node;
}

static struct node *parse_statement(struct compiler *c)
{
	struct node *node;

	if (d_at_word(c, "if") && d_peek(c) == '(')
		return parse_if(c);
	if ((d_at_word(c, "for") || d_at_word(c, "while")) && d_peek(c) == '(')
		d_fail(c, c->token.position, "%s is not supported: D has no loops", c->token.text);
	node = as_statement(d_parse_expression(c));
	if (c->token.kind != '}')
		d_expect(c, ';', "';' or '}'");
	return node;
}

static struct node *parse_block(struct compiler *c)
{
	struct node *first = NULL, **link = &first;

	d_expect(c, '{', "'{'");
	while (!d_accept(c, '}')) {
		if (d_accept(c, ';') || d_accept_declaration(c, true))
			continue;
		if (c->token.kind == TOKEN_END)
			d_unexpected(c, "'}'");
		*link = parse_statement(c);
		link = &(*link)->next;
	}
	return first;
}

static void parse_clause(struct compiler *c, const char *text, struct d_summary *summary)
{
	struct clause *clause;

	if (c->clause_count == D_CLAUSES_MAX)
		d_fail(c, c->token.position, "more than %d clauses", D_CLAUSES_MAX);
	clause = c->clause = &c->clauses[c->clause_count++];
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
		clause->predicate = d_parse_expression(c);
		c->in_predicate = false;
		d_expect(c, '/', "'/' to end the predicate");
	}
	if (c->token.kind != TOKEN_END)
		clause->statements = parse_block(c);
}

void d_parse(struct compiler *c, uint32_t source)
{
	const char *text = c->request->sources[source].text;

	c->lexer = (struct lexer){ .at = text,
				   .end = text + c->request->sources[source].length,
				   .line_start = text,
				   .source = source,
				   .line = 1 };
	d_advance(c);
	do {
		if (!d_accept(c, ';') && !d_accept_declaration(c, false))
			parse_clause(c, text, &c->script->summaries[source]);
	} while (c->token.kind != TOKEN_END || !c->clause_count);
}
