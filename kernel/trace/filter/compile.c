/*
 * From a filter's text to its program: the brackets and logical operators.
 *
 * One pass from left to right emits each test, and keeps its exits in lists until their target is
 * known. Nothing recurses: an open bracket is an entry in an array.
 */
#include "program.h"

/* The unresolved jumps out of a subexpression: those taken if it is true, and if it is false. */
struct exits {
	union filter_exit *holds, *fails;
};

/* A bracket that is open, or the whole expression. */
struct group {
	const char *opening;
	bool negated;
	/* `holds` is of the finished alternatives; `fails` is of the current chain of &&. */
	struct exits exits;
};

struct compiler {
	const struct trace_event *event;
	struct trace_error *error;
	struct trace_span cursor;
	struct filter_test *next_test;
	unsigned depth;
	struct group groups[TRACE_FILTER_DEPTH_MAX + 1];
};

/* Checks that quotes and brackets pair up, which the rest relies on, and counts the terms. */
static int survey(struct compiler *compiler, struct trace_span text, size_t *terms)
{
	struct trace_error *error = compiler->error;
	struct trace_span quoted;
	unsigned depth = 0;

	*terms = 1;
	while (!trace_span_empty(text)) {
		const char *at = text.at;

		if (trace_take(&text, "&&") || trace_take(&text, "||")) {
			++*terms;
			continue;
		}
		text.at++;
		if (*at == '"' || *at == '\'') {
			if (!trace_take_until(&text, *at, &quoted))
				return trace_refuse(error, at, "Missing matching quote");
		} else if (*at == '(') {
			if (depth == TRACE_FILTER_DEPTH_MAX)
				return trace_refuse(error, at, "Brackets are nested too deeply");
			compiler->groups[++depth].opening = at;
		} else if (*at == ')') {
			if (!depth)
				return trace_refuse(error, at, "Too few '('");
			depth--;
		}
	}
	return depth ? trace_refuse(error, compiler->groups[depth].opening, "Too many '('") : 0;
}

/* Walks only `more`, so a long chain of terms takes linear time. */
static void exits_add(union filter_exit **list, union filter_exit *more)
{
	union filter_exit *last = more;

	while (last->pending)
		last = last->pending;
	last->pending = *list;
	*list = more;
}

static void exits_resolve(union filter_exit *list, const struct filter_test *target)
{
	while (list) {
		union filter_exit *exit = list;

		list = exit->pending;
		exit->target = target;
	}
}

static struct exits negate_if(bool negated, struct exits exits)
{
	return negated ? (struct exits){ exits.fails, exits.holds } : exits;
}

/* Takes the `!` and `(` before a term. Returns whether the term itself is negated. */
static bool take_openings(struct compiler *compiler)
{
	bool negated = false;

	for (;;) {
		trace_skip_space(&compiler->cursor);
		if (trace_take(&compiler->cursor, "!")) {
			negated = !negated;
		} else if (trace_take(&compiler->cursor, "(")) {
			compiler->groups[++compiler->depth] = (struct group){ .negated = negated };
			negated = false;
		} else {
			return negated;
		}
	}
}

/* Gives the exits of the innermost group, of which `last` is the last operand. */
static struct exits finish_group(struct compiler *compiler, struct exits last)
{
	struct group *group = &compiler->groups[compiler->depth];

	exits_add(&group->exits.holds, last.holds);
	exits_add(&group->exits.fails, last.fails);
	return negate_if(group->negated, group->exits);
}

/* Takes a term, with the brackets that open before it and close after it. */
static int take_operand(struct compiler *compiler, struct exits *operand)
{
	struct filter_test *test = compiler->next_test++;
	bool negated = take_openings(compiler);
	bool inverted = false;
	int err;

	err = filter_take_term(compiler->event, &compiler->cursor, test, &inverted,
			       compiler->error);
	if (err)
		return err;
	*operand = negate_if(negated != inverted, (struct exits){ &test->passed, &test->failed });
	for (;;) {
		trace_skip_space(&compiler->cursor);
		if (!trace_take(&compiler->cursor, ")"))
			return 0;
		*operand = finish_group(compiler, *operand);
		compiler->depth--;
	}
}

/* Takes && or ||, and points the jumps that do not short-circuit it at the next test. */
static int take_connective(struct compiler *compiler, struct exits operand)
{
	struct exits *group = &compiler->groups[compiler->depth].exits;

	exits_add(&group->fails, operand.fails);
	if (trace_take(&compiler->cursor, "&&")) {
		exits_resolve(operand.holds, compiler->next_test);
	} else if (trace_take(&compiler->cursor, "||")) {
		exits_add(&group->holds, operand.holds);
		exits_resolve(group->fails, compiler->next_test);
		group->fails = NULL;
	} else {
		return trace_refuse(compiler->error, compiler->cursor.at,
				    "Too many terms in predicate expression");
	}
	return 0;
}

static bool only_negations(struct trace_span text)
{
	do
		trace_skip_space(&text);
	while (trace_take(&text, "!"));
	return trace_span_empty(text);
}

/*
 * One exit of every test leads to the next test. Makes that `passed`, so that a run of FILTER_WORD
 * tests is a loop over an array.
 */
static void straighten(struct filter_test *test)
{
	struct filter_range *range = &test->range;

	if (test->kind != FILTER_WORD)
		*range = FILTER_NO_WORD;
	if (test->passed.target == test + 1)
		return;
	test->failed = test->passed;
	if (test->kind != FILTER_WORD)
		test->opposite = true;
	else if (range->span == UINT64_MAX)
		*range = FILTER_NO_WORD;
	else
		*range = (struct filter_range){ range->mask, range->low + range->span + 1,
						~range->span - 1 };
}

static int take_expression(struct compiler *compiler)
{
	struct exits exits;
	int err;

	if (only_negations(compiler->cursor))
		return trace_refuse(compiler->error, compiler->cursor.end, "No filter found");
	for (;;) {
		err = take_operand(compiler, &exits);
		if (err)
			return err;
		if (trace_span_empty(compiler->cursor))
			break;
		err = take_connective(compiler, exits);
		if (err)
			return err;
	}
	exits = finish_group(compiler, exits);
	exits_resolve(exits.holds, compiler->next_test);
	exits_resolve(exits.fails, NULL);
	return 0;
}

static int compile(struct compiler *compiler, struct trace_span text,
		   struct trace_filter **compiled)
{
	size_t length = trace_span_length(text);
	struct trace_filter *filter;
	struct filter_test *test;
	size_t terms;
	int err = survey(compiler, text, &terms);

	if (err)
		return err;
	filter = trace_port_alloc(sizeof(*filter) + (terms + 1) * sizeof(*test) + length + 1);
	if (!filter)
		return -TRACE_ENOMEM;
	filter->text = (char *)&filter->tests[terms + 1];
	__builtin_memcpy(filter->text, text.at, length);
	compiler->cursor = (struct trace_span){ filter->text, filter->text + length };
	compiler->next_test = filter->tests;
	err = take_expression(compiler);
	if (err) {
		/* The position is in our copy of the text: move it to the caller's. */
		compiler->error->at = text.at + (compiler->error->at - filter->text);
		trace_port_free(filter);
		return err;
	}
	for (test = filter->tests; test < compiler->next_test; test++)
		straighten(test);
	*test = (struct filter_test){ FILTER_ACCEPT, .range = FILTER_NO_WORD };
	*compiled = filter;
	return 0;
}

static void blame(struct trace_span text, struct trace_error *error)
{
	error->where = FILTER_ERROR_SOURCE;
	error->command = text;
}

int filter_delimit(struct trace_span *text, struct trace_error *error)
{
	if (trace_span_length(*text) > TRACE_FILTER_TEXT_MAX) {
		blame(*text, error);
		return trace_refuse(error, text->at + TRACE_FILTER_TEXT_MAX, "Filter is too long");
	}
	text->end = text->at + trace_strnlen(text->at, trace_span_length(*text));
	while (text->at < text->end && trace_is_space(text->end[-1]))
		text->end--;
	return 0;
}

int trace_filter_compile(const struct trace_event *event, struct trace_span text,
			 struct trace_filter **compiled, struct trace_error *error)
{
	struct compiler *compiler;
	int err = filter_delimit(&text, error);

	if (err)
		return err;
	compiler = trace_port_alloc(sizeof(*compiler));
	if (!compiler)
		return -TRACE_ENOMEM;
	compiler->event = event;
	compiler->error = error;
	err = compile(compiler, text, compiled);
	trace_port_free(compiler);
	if (err == -TRACE_EINVAL)
		blame(text, error);
	return err;
}

void trace_filter_free(struct trace_filter *filter)
{
	trace_port_free(filter);
}

const char *trace_filter_text(const struct trace_filter *filter)
{
	return filter->text;
}
