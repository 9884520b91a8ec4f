/*
 * Expressions: operands joined by + - * /, or -(EXPRESSION) as a whole. There are no other
 * brackets, so the root is the last operator of the lowest precedence. Constants are folded.
 */
#include "hist.h"

struct hist_term *hist_new_term(struct hist *hist, struct trace_span text)
{
	struct hist_term *term = trace_port_alloc(sizeof(*term));

	if (term) {
		term->name = term->text = trace_trim(text);
		term->older = hist->newest_term;
		hist->newest_term = term;
	}
	return term;
}

uint64_t hist_calculate(char sign, uint64_t left, uint64_t right)
{
	switch (sign) {
	case '+':
		return left + right;
	case '-':
		return left - right;
	case '*':
		return left * right;
	default:
		return right ? left / right : UINT64_MAX;
	}
}

/* A leading minus is unary. */
static const char *find_root(struct trace_span text)
{
	const char *sum = NULL, *product = NULL, *start = text.at;

	while (!trace_span_empty(text)) {
		if (trace_take(&text, ".sym-offset"))
			continue;
		if (*text.at == '+' || (*text.at == '-' && text.at != start))
			sum = text.at;
		else if (*text.at == '*' || *text.at == '/')
			product = text.at;
		text.at++;
	}
	return sum ? sum : product;
}

/* Whether the text is -(...), with no other closing bracket. */
static bool is_negation(struct trace_span text, struct trace_span *inside)
{
	return trace_take(&text, "-(") && trace_take_until(&text, ')', inside) &&
	       trace_span_empty(text);
}

static bool has_character(struct trace_span text, char character)
{
	struct trace_span before;

	return trace_take_until(&text, character, &before);
}

/*
 * The histogram's own variable stands for its definition if that is just a field, as in Linux. A
 * key is needed before any variable is worked out, so there it may stand for more.
 */
static struct trace_span expand(const struct hist *hist, struct trace_span text,
				enum hist_role role)
{
	struct trace_span name = text, definition;
	const struct hist_variable *variable;

	if (!trace_take(&name, "$") || !(variable = hist_find_variable(hist, name)))
		return text;
	definition = variable->term->text;
	if (has_character(definition, '$') || trace_span_empty(definition))
		return text;
	if (role == HIST_AS_KEY)
		return definition;
	if (find_root(definition) || !trace_is_name_character(*definition.at) ||
	    trace_is_digit(*definition.at) || has_character(definition, '.'))
		return text;
	return definition;
}

static int parse(struct hist *hist, struct hist_term *term, enum hist_role role, unsigned depth,
		 struct trace_error *error);

static int parse_child(struct hist *hist, struct hist_term **child, struct trace_span text,
		       enum hist_role role, unsigned depth, struct trace_error *error)
{
	*child = hist_new_term(hist, text);
	return *child ? parse(hist, *child, role, depth + 1, error) : -TRACE_ENOMEM;
}

static int fold(struct hist_term *term, struct trace_error *error)
{
	const struct hist_term *left = term->left, *right = term->right;

	if (right->op != HIST_CONSTANT)
		return 0;
	if (term->sign == '/' && !right->number)
		return trace_fail(error, TRACE_EDOM, right->text.at, "Division by zero");
	if (left->op == HIST_CONSTANT) {
		term->op = HIST_CONSTANT;
		term->type = left->type;
		term->number = hist_calculate(term->sign, left->number, right->number);
		term->left = term->right = NULL;
	}
	return 0;
}

static int parse(struct hist *hist, struct hist_term *term, enum hist_role role, unsigned depth,
		 struct trace_error *error)
{
	struct trace_span text = term->text, inside;
	const char *root;
	int err;

	if (depth > HIST_DEPTH_MAX)
		return trace_refuse(error, text.at, "Too many subexpressions (3 max)");
	/* Inside an expression, only a lone operand prints back with the same meaning. */
	text = expand(hist, text, depth ? HIST_AS_VALUE : role);
	term->name = term->text = text;
	if (is_negation(text, &inside)) {
		if (depth)
			return trace_refuse(error, inside.at,
					    "Unary minus not supported in sub-expressions");
		term->op = HIST_NEGATE;
		return parse_child(hist, &term->left, inside, role, depth, error);
	}
	root = find_root(text);
	if (!root)
		return hist_parse_operand(hist, term, role, error);
	term->op = HIST_ARITHMETIC;
	term->sign = *root;
	err = parse_child(hist, &term->left, (struct trace_span){ text.at, root }, role, depth,
			  error);
	if (!err)
		err = parse_child(hist, &term->right, (struct trace_span){ root + 1, text.end },
				  role, depth, error);
	return err ? err : fold(term, error);
}

int hist_parse_term(struct hist *hist, struct hist_term *term, enum hist_role role,
		    struct trace_error *error)
{
	return term ? parse(hist, term, role, 0, error) : -TRACE_ENOMEM;
}
