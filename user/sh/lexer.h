/*
 * The inside of the parser: lexer.c cuts tokens, word.c takes words apart, parser.c has the
 * grammar. They call one another, since a word can hold commands.
 *
 * An error leaves by longjmp(). Nothing leaks, because all memory belongs to the arena or to the
 * parse_state.
 */
#ifndef SH_LEXER_H
#define SH_LEXER_H

#include "parser.h"

#include <setjmp.h>

#define END_OF_TEXT (-1)

enum token_kind {
	TOKEN_END,
	TOKEN_NEWLINE,
	TOKEN_WORD,
	TOKEN_REDIRECTION,
	TOKEN_AND,
	TOKEN_OR,
	TOKEN_PIPE,
	TOKEN_AMPERSAND,
	TOKEN_SEMICOLON,
	TOKEN_CASE_END,
	TOKEN_OPEN,
	TOKEN_CLOSE,
};

struct token {
	enum token_kind kind;
	size_t start, end; /* in the source's text */
	unsigned line;
	struct part *word;
	struct redirection *redirection;
};

/* Shared by the parser of a command and those of the substitutions in it. */
struct parse_state {
	struct arena *arena;
	struct buffer scratch; /* text on its way into the arena; empty between uses */
	unsigned depth;
	enum read_result result;
	jmp_buf failure;
};

struct parser {
	struct parse_state *state;
	struct source *source;
	struct token token; /* the next one, if has_token */
	bool has_token;
	size_t taken_end;		      /* where the last token taken ended */
	struct here_document *here_documents; /* those whose bodies follow this line */
};

/* lexer.c */
__attribute__((format(printf, 2, 3))) _Noreturn void syntax_error(struct parser *parser,
								  const char *format, ...);
void refuse_carriage_return(struct parser *parser);
void nesting_enter(struct parser *parser);
void nesting_leave(struct parser *parser);
int char_peek_raw(struct parser *parser);
int char_take_raw(struct parser *parser);
/* These three pass over a backslash that joins two lines. */
int char_peek(struct parser *parser);
int char_take(struct parser *parser);
bool char_accept(struct parser *parser, int c);
/* Moves the scratch text into the arena. */
char *scratch_take(struct parser *parser);
/* Moves the scratch text into a source, and returns a parser for it. */
struct parser scratch_parser(struct parser *parser);
const struct token *token_peek(struct parser *parser);
struct token token_take(struct parser *parser);

/* word.c */
struct part *word_scan(struct parser *parser);
struct part *word_scan_here_document(struct parser *parser);

/* parser.c: the commands of a substitution, up to and including `closer`. */
struct node *parse_substitution(struct parser *parser, enum token_kind closer);

#endif
