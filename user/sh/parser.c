/* The grammar of the POSIX shell, by recursive descent with one token of lookahead. */
#include "lexer.h"
#include "shell.h"

#include <string.h>

#define MAX_JOB_TEXT 200

static struct node *parse_list(struct parser *parser, bool one_line);
static struct node *parse_command(struct parser *parser);

static struct node *new_node(struct parser *parser, enum node_kind kind, struct node *body)
{
	struct node *node = arena_alloc(parser->state->arena, sizeof(*node));

	node->kind = kind;
	node->line = parser->has_token ? parser->token.line : parser->source->line;
	node->body = body;
	return node;
}

static struct node *with_text(struct parser *parser, struct node *node, size_t start)
{
	size_t length = parser->taken_end - start;

	node->text = arena_copy(parser->state->arena, parser->source->text.data + start,
				length < MAX_JOB_TEXT ? length : MAX_JOB_TEXT);
	return node;
}

static _Noreturn void unexpected(struct parser *parser, const char *wanted)
{
	const struct token *token = token_peek(parser);
	int length = (int)(token->end - token->start);

	if (token->kind == TOKEN_END || token->kind == TOKEN_NEWLINE)
		syntax_error(parser, "unexpected end of %s (expecting %s)",
			     token->kind == TOKEN_END ? "input" : "line", wanted);
	syntax_error(parser, "unexpected '%.*s' (expecting %s)", length < 40 ? length : 40,
		     parser->source->text.data + token->start, wanted);
}

static bool at(struct parser *parser, enum token_kind kind)
{
	return token_peek(parser)->kind == kind;
}

static bool accept(struct parser *parser, enum token_kind kind)
{
	if (!at(parser, kind))
		return false;
	token_take(parser);
	return true;
}

/* The text of a word without quotes or expansions, and otherwise "". */
static const char *plain_text(const struct part *word)
{
	return word && word->kind == PART_TEXT && !word->quoted && !word->next ? word->text : "";
}

static bool accept_keyword(struct parser *parser, const char *keyword)
{
	return strcmp(plain_text(token_peek(parser)->word), keyword) == 0 &&
	       accept(parser, TOKEN_WORD);
}

static void expect_keyword(struct parser *parser, const char *keyword)
{
	if (!accept_keyword(parser, keyword))
		unexpected(parser, keyword);
}

static void expect_close(struct parser *parser)
{
	if (!accept(parser, TOKEN_CLOSE))
		unexpected(parser, ")");
}

static void skip_newlines(struct parser *parser)
{
	while (at(parser, TOKEN_NEWLINE))
		token_take(parser);
}

/* Stores the next word at `link`, and returns the link after it. */
static struct word **take_word(struct parser *parser, struct word **link)
{
	if (!at(parser, TOKEN_WORD))
		unexpected(parser, "a word");
	*link = arena_alloc(parser->state->arena, sizeof(**link));
	(*link)->parts = token_take(parser).word;
	return &(*link)->next;
}

static struct redirection **take_redirection(struct parser *parser, struct redirection **link)
{
	*link = token_take(parser).redirection;
	return &(*link)->next;
}

static struct node *parse_body(struct parser *parser)
{
	struct node *list = parse_list(parser, false);

	if (!list->body)
		unexpected(parser, "a command");
	return list;
}

static struct node *parse_body_until(struct parser *parser, const char *closer)
{
	struct node *body = parse_body(parser);

	expect_keyword(parser, closer);
	return body;
}

static struct node *parse_group(struct parser *parser)
{
	return parse_body_until(parser, "}");
}

static struct node *parse_if(struct parser *parser)
{
	struct node *node = new_node(parser, NODE_IF, NULL), **link = &node->body;

	do {
		*link = new_node(parser, NODE_BRANCH, NULL);
		(*link)->condition = parse_body_until(parser, "then");
		(*link)->body = parse_body(parser);
		link = &(*link)->next;
	} while (accept_keyword(parser, "elif"));
	if (accept_keyword(parser, "else"))
		*link = new_node(parser, NODE_BRANCH, parse_body(parser));
	expect_keyword(parser, "fi");
	return node;
}

static struct node *parse_while(struct parser *parser)
{
	struct node *node = new_node(parser, NODE_WHILE, NULL);

	node->condition = parse_body_until(parser, "do");
	node->body = parse_body_until(parser, "done");
	return node;
}

static struct node *parse_until(struct parser *parser)
{
	struct node *node = parse_while(parser);

	node->kind = NODE_UNTIL;
	return node;
}

static struct node *parse_for(struct parser *parser)
{
	static struct part at_sign = { .kind = PART_PARAMETER, .quoted = true, .text = "@" };
	static struct word all_arguments = { .parts = &at_sign };
	struct node *node = new_node(parser, NODE_FOR, NULL);

	node->name = plain_text(token_peek(parser)->word);
	if (!is_name(node->name))
		unexpected(parser, "a variable's name");
	token_take(parser);
	skip_newlines(parser);
	if (accept_keyword(parser, "in")) {
		for (struct word **link = &node->words; at(parser, TOKEN_WORD);)
			link = take_word(parser, link);
	} else {
		node->words = &all_arguments;
	}
	accept(parser, TOKEN_SEMICOLON);
	skip_newlines(parser);
	expect_keyword(parser, "do");
	node->body = parse_body_until(parser, "done");
	return node;
}

static struct node *parse_case_branch(struct parser *parser)
{
	struct node *branch = new_node(parser, NODE_BRANCH, NULL);
	struct word **link = &branch->words;

	accept(parser, TOKEN_OPEN);
	do {
		link = take_word(parser, link);
	} while (accept(parser, TOKEN_PIPE));
	expect_close(parser);
	branch->body = parse_list(parser, false);
	return branch;
}

static struct node *parse_case(struct parser *parser)
{
	struct node *node = new_node(parser, NODE_CASE, NULL), **link = &node->body;

	take_word(parser, &node->words);
	skip_newlines(parser);
	expect_keyword(parser, "in");
	do {
		skip_newlines(parser);
		if (accept_keyword(parser, "esac"))
			return node;
		*link = parse_case_branch(parser);
		link = &(*link)->next;
	} while (accept(parser, TOKEN_CASE_END));
	expect_keyword(parser, "esac");
	return node;
}

static const struct compound {
	const char *keyword;
	struct node *(*parse)(struct parser *parser); /* called after the keyword */
} compounds[] = {
	{ "{", parse_group },	  { "if", parse_if },	{ "while", parse_while },
	{ "until", parse_until }, { "for", parse_for }, { "case", parse_case },
};

static const struct compound *peek_compound(struct parser *parser)
{
	const char *text = plain_text(token_peek(parser)->word);

	for (size_t i = 0; i < ARRAY_SIZE(compounds); i++) {
		if (strcmp(text, compounds[i].keyword) == 0)
			return &compounds[i];
	}
	return NULL;
}

static bool at_command(struct parser *parser)
{
	const char *text = plain_text(token_peek(parser)->word);

	if (at(parser, TOKEN_WORD))
		return !is_reserved_word(text) || *text == '!' || peek_compound(parser);
	return at(parser, TOKEN_OPEN) || at(parser, TOKEN_REDIRECTION);
}

static struct node *parse_function(struct parser *parser, const char *name)
{
	struct node *node = new_node(parser, NODE_FUNCTION, NULL);

	if (!*name || strchr(name, '/'))
		syntax_error(parser, "bad function name");
	expect_close(parser);
	skip_newlines(parser);
	node->name = name;
	node->body = parse_command(parser);
	node->arena = parser->state->arena;
	return node;
}

static struct node *parse_simple(struct parser *parser)
{
	struct node *node = new_node(parser, NODE_SIMPLE, NULL);
	struct word **assignment = &node->assignments, **word = &node->words;
	struct redirection **redirection = &node->redirections;

	for (;;) {
		if (at(parser, TOKEN_REDIRECTION))
			redirection = take_redirection(parser, redirection);
		else if (!at(parser, TOKEN_WORD))
			break;
		else if (!node->words && is_assignment(token_peek(parser)->word))
			assignment = take_word(parser, assignment);
		else
			word = take_word(parser, word);
	}
	if (node->words && !node->words->next && !node->assignments && !node->redirections &&
	    accept(parser, TOKEN_OPEN))
		return parse_function(parser, plain_text(node->words->parts));
	return node;
}

static struct node *parse_command(struct parser *parser)
{
	const struct compound *compound = peek_compound(parser);
	size_t start = token_peek(parser)->start;
	struct node *node;

	if (!at_command(parser))
		unexpected(parser, "a command");
	nesting_enter(parser);
	if (compound) {
		token_take(parser);
		node = compound->parse(parser);
	} else if (accept(parser, TOKEN_OPEN)) {
		node = new_node(parser, NODE_SUBSHELL, parse_body(parser));
		expect_close(parser);
	} else {
		node = parse_simple(parser);
	}
	for (struct redirection **link = &node->redirections; at(parser, TOKEN_REDIRECTION);)
		link = take_redirection(parser, link);
	nesting_leave(parser);
	return with_text(parser, node, start);
}

static struct node *parse_pipeline(struct parser *parser)
{
	size_t start = token_peek(parser)->start;
	struct node *node, *last;
	bool negated = false;

	while (accept_keyword(parser, "!"))
		negated = !negated;
	node = last = parse_command(parser);
	while (accept(parser, TOKEN_PIPE)) {
		skip_newlines(parser);
		last->next = parse_command(parser);
		last = last->next;
	}
	if (node != last)
		node = with_text(parser, new_node(parser, NODE_PIPELINE, node), start);
	return negated ? new_node(parser, NODE_NOT, node) : node;
}

static struct node *parse_and_or(struct parser *parser)
{
	struct node *first = parse_pipeline(parser), *last = first;

	while (at(parser, TOKEN_AND) || at(parser, TOKEN_OR)) {
		bool is_and = token_take(parser).kind == TOKEN_AND;

		skip_newlines(parser);
		last->next = parse_pipeline(parser);
		last = last->next;
		last->run_if = is_and ? RUN_IF_SUCCEEDED : RUN_IF_FAILED;
	}
	return first == last ? first : new_node(parser, NODE_AND_OR, first);
}

/* Stops before the first token that cannot continue the list, which may be empty. */
static struct node *parse_list(struct parser *parser, bool one_line)
{
	struct node *list = new_node(parser, NODE_LIST, NULL);

	for (struct node **link = &list->body;; link = &(*link)->next) {
		size_t start;

		if (!one_line)
			skip_newlines(parser);
		if (!at_command(parser))
			return list;
		start = token_peek(parser)->start;
		*link = parse_and_or(parser);
		if (at(parser, TOKEN_AMPERSAND)) {
			*link = with_text(parser, new_node(parser, NODE_BACKGROUND, *link), start);
			token_take(parser);
		} else if (!accept(parser, TOKEN_SEMICOLON) && !at(parser, TOKEN_NEWLINE)) {
			return list;
		}
	}
}

struct node *parse_substitution(struct parser *parser, enum token_kind closer)
{
	struct node *list = parse_list(parser, false);

	if (!accept(parser, closer))
		unexpected(parser, closer == TOKEN_CLOSE ? ")" : "`");
	if (parser->here_documents)
		syntax_error(parser, "a here-document has no body");
	return list;
}

static void parse_line(struct parser *parser, struct node **tree)
{
	if (setjmp(parser->state->failure))
		return;
	if (at(parser, TOKEN_END)) {
		parser->state->result = READ_END;
		return;
	}
	*tree = parse_list(parser, true);
	if (!accept(parser, TOKEN_NEWLINE) && !at(parser, TOKEN_END))
		unexpected(parser, "the end of the line");
}

enum read_result parse_next(struct source *source, struct arena *arena, struct node **tree)
{
	struct parse_state state = { .arena = arena, .result = READ_OK };
	struct parser parser = { .state = &state, .source = source };

	/* One read of a script gives several lines if they end in carriage returns. */
	if (source->read_line && (shell.interactive || source->position == source->text.length)) {
		buffer_truncate(&source->text, 0);
		source->position = 0;
	}
	parse_line(&parser, tree);
	buffer_free(&state.scratch);
	return state.result;
}
