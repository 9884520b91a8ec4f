/* Characters, operators and here-documents. */
#include "lexer.h"
#include "shell.h"

#include <ctype.h>
#include <lib/script.h>
#include <stdio.h>
#include <string.h>

#define MAX_NESTING 200

struct here_document {
	struct here_document *next;
	struct redirection *redirection;
	const char *delimiter;
	bool literal; /* the delimiter was quoted */
	bool strip_tabs;
};

static _Noreturn void parse_fail(struct parser *parser, enum read_result result)
{
	parser->state->result = result;
	longjmp(parser->state->failure, 1);
}

void syntax_error(struct parser *parser, const char *format, ...)
{
	const char *suspect = strstr(buffer_string(&parser->source->text), NO_BREAK_SPACE);
	char cause[128];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	shell.line = parser->source->line;
	shell_error("syntax error: %s%s", cause, suspect ? "; the text has a no-break space" : "");
	parse_fail(parser, READ_INVALID);
}

void nesting_enter(struct parser *parser)
{
	if (++parser->state->depth > MAX_NESTING)
		syntax_error(parser, "nested too deeply");
}

void nesting_leave(struct parser *parser)
{
	parser->state->depth--;
}

int char_peek_raw(struct parser *parser)
{
	struct source *source = parser->source;

	while (source->position == source->text.length) {
		enum read_result result;

		if (!source->read_line)
			return END_OF_TEXT;
		result = source->read_line(&source->text, source->text.length > 0);
		if (result == READ_END)
			source->read_line = NULL;
		else if (result != READ_OK)
			parse_fail(parser, result);
	}
	if (!source->position && script_is_utf16(source->text.data))
		syntax_error(parser, UTF16_COMPLAINT);
	if (!source->text.data[source->position])
		syntax_error(parser, "NUL byte in the text");
	return (unsigned char)source->text.data[source->position];
}

int char_take_raw(struct parser *parser)
{
	int c = char_peek_raw(parser);

	parser->source->position += c != END_OF_TEXT;
	parser->source->line += c == '\n';
	return c;
}

int char_peek(struct parser *parser)
{
	const struct source *source = parser->source;

	while (char_peek_raw(parser) == '\\' && source->text.data[source->position + 1] == '\n') {
		char_take_raw(parser);
		char_take_raw(parser);
	}
	return char_peek_raw(parser);
}

int char_take(struct parser *parser)
{
	char_peek(parser);
	return char_take_raw(parser);
}

bool char_accept(struct parser *parser, int c)
{
	if (char_peek(parser) != c)
		return false;
	char_take_raw(parser);
	return true;
}

char *scratch_take(struct parser *parser)
{
	struct buffer *scratch = &parser->state->scratch;
	char *text = arena_copy(parser->state->arena, buffer_string(scratch), scratch->length);

	buffer_truncate(scratch, 0);
	return text;
}

struct parser scratch_parser(struct parser *parser)
{
	struct source *source = arena_alloc(parser->state->arena, sizeof(*source));

	source->line = parser->source->line;
	source->text.length = parser->state->scratch.length;
	source->text.data = scratch_take(parser);
	return (struct parser){ .state = parser->state, .source = source };
}

/* The text has lines of both kinds, or script_normalise() would have taken these out. */
void refuse_carriage_return(struct parser *parser)
{
	const struct source *source = parser->source;
	const char *rest = buffer_string(&source->text) + source->position;

	if (starts_with(rest + (*rest == '\\'), "\r\n"))
		syntax_error(parser, "this line ends in a carriage return, and others do not");
}

static void skip_blanks(struct parser *parser)
{
	while (isblank(char_peek(parser)))
		char_take(parser);
}

static void read_here_document(struct parser *parser, const struct here_document *document)
{
	struct buffer *body = &parser->state->scratch;
	struct parser inner;
	int c;

	do {
		size_t line_start = body->length;

		while (document->strip_tabs && char_peek_raw(parser) == '\t')
			char_take_raw(parser);
		while ((c = char_take_raw(parser)) != '\n' && c != END_OF_TEXT)
			buffer_add_char(body, (char)c);
		if (strcmp(buffer_string(body) + line_start, document->delimiter) == 0) {
			buffer_truncate(body, line_start);
			break;
		}
		if (starts_with(buffer_string(body) + line_start, document->delimiter) &&
		    !strcmp(buffer_string(body) + line_start + strlen(document->delimiter), "\r"))
			syntax_error(parser,
				     "a carriage return follows the here-document's delimiter");
		if (c == '\n')
			buffer_add_char(body, '\n');
	} while (c != END_OF_TEXT);

	if (document->literal) {
		struct part *text = arena_alloc(parser->state->arena, sizeof(*text));

		*text = (struct part){ .quoted = true, .text = scratch_take(parser) };
		document->redirection->target = text;
		return;
	}
	inner = scratch_parser(parser);
	document->redirection->target = word_scan_here_document(&inner);
}

static void announce_here_document(struct parser *parser, struct redirection *redirection,
				   bool strip_tabs)
{
	struct here_document *document = arena_alloc(parser->state->arena, sizeof(*document));
	struct here_document **link = &parser->here_documents;

	for (const struct part *part = redirection->target; part; part = part->next) {
		if (part->kind != PART_TEXT)
			syntax_error(parser, "a here-document's delimiter must be plain text");
		buffer_add_string(&parser->state->scratch, part->text);
		document->literal |= part->quoted;
	}
	document->redirection = redirection;
	document->delimiter = scratch_take(parser);
	document->strip_tabs = strip_tabs;
	while (*link)
		link = &(*link)->next;
	*link = document;
}

static enum redirection_kind scan_redirection_operator(struct parser *parser)
{
	bool input = char_take(parser) == '<';

	if (char_accept(parser, '&'))
		return REDIRECT_DUPLICATE;
	if (char_accept(parser, '>'))
		return input ? REDIRECT_READ_WRITE : REDIRECT_APPEND;
	if (input)
		return char_accept(parser, '<') ? REDIRECT_HERE_DOCUMENT : REDIRECT_READ;
	char_accept(parser, '|');
	return REDIRECT_WRITE;
}

static enum token_kind scan_redirection(struct parser *parser, int fd, struct token *token)
{
	struct redirection *redirection = arena_alloc(parser->state->arena, sizeof(*redirection));
	bool strip_tabs;

	redirection->fd = fd;
	redirection->kind = scan_redirection_operator(parser);
	strip_tabs = redirection->kind == REDIRECT_HERE_DOCUMENT && char_accept(parser, '-');
	skip_blanks(parser);
	if (char_peek(parser) != '#')
		redirection->target = word_scan(parser);
	if (!redirection->target)
		syntax_error(parser, "a redirection needs a target");
	if (redirection->kind == REDIRECT_HERE_DOCUMENT)
		announce_here_document(parser, redirection, strip_tabs);
	token->redirection = redirection;
	return TOKEN_REDIRECTION;
}

/* A lone digit that touches a redirection is its descriptor. */
static enum token_kind scan_word(struct parser *parser, struct token *token)
{
	struct part *word = word_scan(parser);
	int next = char_peek(parser);

	if ((next == '<' || next == '>') && word->kind == PART_TEXT && !word->quoted &&
	    !word->next && isdigit(word->text[0]) && !word->text[1])
		return scan_redirection(parser, word->text[0] - '0', token);
	token->word = word;
	return TOKEN_WORD;
}

static enum token_kind scan_token(struct parser *parser, struct token *token)
{
	int c = char_peek(parser);

	if (c == '<' || c == '>')
		return scan_redirection(parser, c == '>', token);
	if (c != END_OF_TEXT && !strchr("\n&|;()", c))
		return scan_word(parser, token);
	switch (char_take(parser)) {
	case '\n':
		for (; parser->here_documents;
		     parser->here_documents = parser->here_documents->next)
			read_here_document(parser, parser->here_documents);
		return TOKEN_NEWLINE;
	case '&':
		return char_accept(parser, '&') ? TOKEN_AND : TOKEN_AMPERSAND;
	case '|':
		return char_accept(parser, '|') ? TOKEN_OR : TOKEN_PIPE;
	case ';':
		return char_accept(parser, ';') ? TOKEN_CASE_END : TOKEN_SEMICOLON;
	case '(':
		return TOKEN_OPEN;
	case ')':
		return TOKEN_CLOSE;
	default:
		if (parser->here_documents)
			syntax_error(parser, "a here-document has no body");
		return TOKEN_END;
	}
}

const struct token *token_peek(struct parser *parser)
{
	struct token token = { 0 };

	if (parser->has_token)
		return &parser->token;
	skip_blanks(parser);
	if (char_peek(parser) == '#') {
		while (char_peek_raw(parser) != '\n' && char_peek_raw(parser) != END_OF_TEXT) {
			/* An editor may show what follows as a line of its own. */
			if (char_take_raw(parser) == '\r' && char_peek_raw(parser) != '\n')
				syntax_error(parser, "a carriage return inside a comment");
		}
	}
	token.start = parser->source->position;
	token.line = parser->source->line;
	token.kind = scan_token(parser, &token);
	token.end = parser->source->position;
	parser->token = token;
	parser->has_token = true;
	return &parser->token;
}

struct token token_take(struct parser *parser)
{
	struct token token = *token_peek(parser);

	parser->has_token = false;
	parser->taken_end = token.end;
	return token;
}
