/* Takes a word apart into text, parameters, commands and arithmetic, and notes what was quoted. */
#include "lexer.h"

#include <ctype.h>
#include <string.h>

#define SPECIAL_PARAMETERS "@*#?-$!"

/* Collects parts. Literal text waits in the scratch buffer until something else follows it. */
struct builder {
	struct parser *parser;
	struct part *first, *last;
	bool has_text;
	bool text_quoted;
};

static void scan_piece(struct builder *builder, bool quoted);

static bool is_one_of(int c, const char *set)
{
	return c != END_OF_TEXT && strchr(set, c);
}

static struct part *append_part(struct builder *builder, enum part_kind kind, bool quoted)
{
	struct part *part = arena_alloc(builder->parser->state->arena, sizeof(*part));

	part->kind = kind;
	part->quoted = quoted;
	if (builder->last)
		builder->last->next = part;
	else
		builder->first = part;
	builder->last = part;
	return part;
}

static struct part *flush_text(struct builder *builder)
{
	if (builder->has_text)
		append_part(builder, PART_TEXT, builder->text_quoted)->text =
			scratch_take(builder->parser);
	builder->has_text = false;
	return builder->first;
}

static struct part *add_part(struct builder *builder, enum part_kind kind, bool quoted)
{
	flush_text(builder);
	return append_part(builder, kind, quoted);
}

static void begin_text(struct builder *builder, bool quoted)
{
	if (builder->text_quoted != quoted)
		flush_text(builder);
	builder->has_text = true;
	builder->text_quoted = quoted;
}

static void add_char(struct builder *builder, int c, bool quoted)
{
	begin_text(builder, quoted);
	buffer_add_char(&builder->parser->state->scratch, (char)c);
}

static void require_more(struct parser *parser, const char *closer)
{
	if (char_peek_raw(parser) == END_OF_TEXT)
		syntax_error(parser, "missing closing %s", closer);
}

static void scan_single_quotes(struct builder *builder)
{
	begin_text(builder, true);
	for (;;) {
		int c;

		require_more(builder->parser, "'");
		c = char_take_raw(builder->parser);
		if (c == '\'')
			return;
		add_char(builder, c, true);
	}
}

/* Only "" itself adds empty text: "$@" must be able to come to nothing. */
static void scan_double_quotes(struct builder *builder)
{
	if (char_peek(builder->parser) == '"')
		begin_text(builder, true);
	while (!char_accept(builder->parser, '"')) {
		require_more(builder->parser, "\"");
		scan_piece(builder, true);
	}
}

static void scan_backslash(struct builder *builder, bool quoted)
{
	int c = char_peek_raw(builder->parser);

	if (c == END_OF_TEXT || (quoted && !is_one_of(c, "$`\"\\")))
		add_char(builder, '\\', true);
	else
		add_char(builder, char_take_raw(builder->parser), true);
}

static void scan_backquotes(struct builder *builder, bool quoted)
{
	struct parser *parser = builder->parser, inner;
	struct part *part = add_part(builder, PART_COMMAND, quoted);

	while (!char_accept(parser, '`')) {
		int c;

		require_more(parser, "`");
		c = char_take(parser);
		if (c == '\\' && is_one_of(char_peek_raw(parser), quoted ? "$`\\\"" : "$`\\"))
			c = char_take_raw(parser);
		buffer_add_char(&parser->state->scratch, (char)c);
	}
	inner = scratch_parser(parser);
	part->command = parse_substitution(&inner, TOKEN_END);
}

static struct part *scan_arithmetic(struct parser *parser)
{
	struct builder builder = { .parser = parser };
	size_t open = 0;

	while (open || !char_accept(parser, ')')) {
		int c = char_peek(parser);

		require_more(parser, "))");
		open += c == '(';
		open -= c == ')';
		scan_piece(&builder, true);
	}
	if (!char_accept(parser, ')'))
		syntax_error(parser, "missing closing ))");
	return flush_text(&builder);
}

static bool starts_parameter(int c)
{
	return isalnum(c) || c == '_' || is_one_of(c, SPECIAL_PARAMETERS);
}

static const char *scan_parameter_name(struct parser *parser, bool braced)
{
	struct buffer *name = &parser->state->scratch;
	int first = char_take(parser);

	if (!starts_parameter(first))
		syntax_error(parser, "bad substitution");
	buffer_add_char(name, (char)first);
	if (isalpha(first) || first == '_') {
		while (isalnum(char_peek(parser)) || char_peek(parser) == '_')
			buffer_add_char(name, (char)char_take(parser));
	} else if (braced && isdigit(first)) {
		while (isdigit(char_peek(parser)))
			buffer_add_char(name, (char)char_take(parser));
	}
	return scratch_take(parser);
}

static void scan_parameter_operator(struct parser *parser, struct part *part)
{
	static const char symbols[] = "-=?+#%";
	static const enum parameter_operator operations[] = {
		PARAMETER_DEFAULT,     PARAMETER_ASSIGN,     PARAMETER_REQUIRE,
		PARAMETER_ALTERNATIVE, PARAMETER_CUT_PREFIX, PARAMETER_CUT_SUFFIX,
	};
	int c;

	part->empty_is_unset = char_accept(parser, ':');
	c = char_take(parser);
	if (part->operation == PARAMETER_LENGTH ||
	    !is_one_of(c, part->empty_is_unset ? "-=?+" : symbols))
		syntax_error(parser, "bad substitution");
	part->operation = operations[strchr(symbols, c) - symbols];
	part->longest = is_one_of(c, "#%") && char_accept(parser, c);
}

static void scan_braces(struct parser *parser, struct part *part)
{
	struct builder operand = { .parser = parser };
	bool quoted;

	if (!char_accept(parser, '#')) {
		part->text = scan_parameter_name(parser, true);
	} else if (starts_parameter(char_peek(parser))) {
		part->operation = PARAMETER_LENGTH;
		part->text = scan_parameter_name(parser, true);
	} else {
		part->text = "#";
	}
	if (char_accept(parser, '}'))
		return;
	scan_parameter_operator(parser, part);

	/* Double quotes around the braces do not quote a pattern. */
	quoted = part->quoted && part->operation != PARAMETER_CUT_PREFIX &&
		 part->operation != PARAMETER_CUT_SUFFIX;
	while (!char_accept(parser, '}')) {
		require_more(parser, "}");
		scan_piece(&operand, quoted);
	}
	part->operand = flush_text(&operand);
}

static void scan_dollar(struct builder *builder, bool quoted)
{
	struct parser *parser = builder->parser;
	struct part *part;

	if (char_accept(parser, '{')) {
		scan_braces(parser, add_part(builder, PART_PARAMETER, quoted));
	} else if (starts_parameter(char_peek(parser))) {
		part = add_part(builder, PART_PARAMETER, quoted);
		part->text = scan_parameter_name(parser, false);
	} else if (!char_accept(parser, '(')) {
		add_char(builder, '$', quoted);
	} else if (char_accept(parser, '(')) {
		part = add_part(builder, PART_ARITHMETIC, quoted);
		part->operand = scan_arithmetic(parser);
	} else {
		struct parser inner = { .state = parser->state, .source = parser->source };

		part = add_part(builder, PART_COMMAND, quoted);
		part->command = parse_substitution(&inner, TOKEN_CLOSE);
	}
}

/* One character, or the whole construct that it opens. */
static void scan_piece(struct builder *builder, bool quoted)
{
	int c = char_take(builder->parser);

	nesting_enter(builder->parser);
	if (c == '\\')
		scan_backslash(builder, quoted);
	else if (c == '$')
		scan_dollar(builder, quoted);
	else if (c == '`')
		scan_backquotes(builder, quoted);
	else if (c == '"')
		scan_double_quotes(builder);
	else if (c == '\'' && !quoted)
		scan_single_quotes(builder);
	else
		add_char(builder, c, quoted);
	nesting_leave(builder->parser);
}

struct part *word_scan(struct parser *parser)
{
	struct builder builder = { .parser = parser };
	int c;

	while ((c = char_peek(parser)) != END_OF_TEXT && !is_one_of(c, " \t\n&|;()<>")) {
		refuse_carriage_return(parser);
		scan_piece(&builder, false);
	}
	return flush_text(&builder);
}

/* As between double quotes, except that the double quote is an ordinary character. */
struct part *word_scan_here_document(struct parser *parser)
{
	struct builder builder = { .parser = parser };

	while (char_peek(parser) != END_OF_TEXT) {
		const char *rest = parser->source->text.data + parser->source->position;

		if (rest[rest[0] == '\\'] == '"')
			add_char(&builder, char_take(parser), true);
		else
			scan_piece(&builder, true);
	}
	return flush_text(&builder);
}
