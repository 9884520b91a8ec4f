/* From text to tokens. The text need not end with a NUL. */
#include <ctype.h>
#include <dtrace/d_tree.h>
#include <lib/script.h>
#include <string.h>

#define QUOTED_MAX 40

/* Longest first. */
static const struct {
	char text[4];
	int kind, value;
} operators[] = {
	{ "<<=", TOKEN_COMPOUND, TOKEN_SHIFT_LEFT },
	{ ">>=", TOKEN_COMPOUND, TOKEN_SHIFT_RIGHT },
	{ "+=", TOKEN_COMPOUND, '+' },
	{ "-=", TOKEN_COMPOUND, '-' },
	{ "*=", TOKEN_COMPOUND, '*' },
	{ "/=", TOKEN_COMPOUND, '/' },
	{ "%=", TOKEN_COMPOUND, '%' },
	{ "&=", TOKEN_COMPOUND, '&' },
	{ "|=", TOKEN_COMPOUND, '|' },
	{ "^=", TOKEN_COMPOUND, '^' },
	{ "++", TOKEN_INCREMENT, '+' },
	{ "--", TOKEN_DECREMENT, '-' },
	{ "->", TOKEN_ARROW, 0 },
	{ "<<", TOKEN_SHIFT_LEFT, 0 },
	{ ">>", TOKEN_SHIFT_RIGHT, 0 },
	{ "<=", TOKEN_AT_MOST, 0 },
	{ ">=", TOKEN_AT_LEAST, 0 },
	{ "==", TOKEN_EQUAL, 0 },
	{ "!=", TOKEN_UNEQUAL, 0 },
	{ "&&", TOKEN_AND, 0 },
	{ "||", TOKEN_OR, 0 },
	{ "^^", TOKEN_XOR, 0 },
};

static int peek(const struct lexer *lexer)
{
	return lexer->at < lexer->end ? (unsigned char)*lexer->at : 0;
}

static bool is_among(int character, const char *set)
{
	return character && strchr(set, character);
}

static bool take(struct lexer *lexer, const char *text)
{
	size_t length = strlen(text);

	if ((size_t)(lexer->end - lexer->at) < length || memcmp(lexer->at, text, length) != 0)
		return false;
	lexer->at += length;
	return true;
}

static bool take_curly_quote(struct lexer *lexer)
{
	return take(lexer, "\u2018") || take(lexer, "\u2019") || take(lexer, "\u201c") ||
	       take(lexer, "\u201d") || take(lexer, "\u201e");
}

static struct d_position here(const struct lexer *lexer)
{
	if (lexer->in_library)
		return lexer->blamed;
	return (struct d_position){ lexer->source, lexer->line, lexer->at - lexer->line_start + 1 };
}

static void step(struct lexer *lexer)
{
	if (*lexer->at++ == '\n') {
		lexer->line++;
		lexer->line_start = lexer->at;
	}
}

static void skip_line(struct lexer *lexer)
{
	while (lexer->at < lexer->end && peek(lexer) != '\n')
		lexer->at++;
}

/* The next word of a directive; empty at the end of its line. */
static const char *directive_word(struct compiler *c, struct d_position *position)
{
	struct lexer *lexer = &c->lexer;
	const char *start;

	while (is_among(peek(lexer), " \t\r"))
		lexer->at++;
	*position = here(lexer);
	for (start = lexer->at; isgraph(peek(lexer)) && !is_among(peek(lexer), "/;");)
		lexer->at++;
	return d_copy_text(c, start, lexer->at - start);
}

/* As in C, a pragma that is not D's own is for someone else. */
static void read_directive(struct compiler *c)
{
	struct d_position start = here(&c->lexer), position;
	const char *word;

	c->lexer.at++;
	word = directive_word(c, &position);
	if (strcmp(word, "pragma") != 0 && strcmp(word, "ident") != 0)
		d_fail(c, start, "#%s is not supported: there is no C preprocessor", word);
	if (strcmp(directive_word(c, &position), "D") != 0) {
		skip_line(&c->lexer);
		return;
	}
	word = directive_word(c, &position);
	if (strcmp(word, "option") != 0)
		d_fail(c, position, "#pragma D %s is not supported", word);
	word = directive_word(c, &position);
	d_set_option(c, d_substitute_macros(c, word, position), position);
	take(&c->lexer, ";");
}

static void skip_space(struct compiler *c)
{
	struct lexer *lexer = &c->lexer;

	for (;;) {
		struct d_position start = here(lexer);

		if (isspace(peek(lexer))) {
			step(lexer);
		} else if (take(lexer, "//") || (lexer->line == 1 && take(lexer, "#!"))) {
			skip_line(lexer);
		} else if (peek(lexer) == '#') {
			read_directive(c);
		} else if (take(lexer, "/*")) {
			for (; !take(lexer, "*/"); step(lexer)) {
				if (lexer->at == lexer->end)
					d_fail(c, start, "the comment does not end");
			}
		} else {
			return;
		}
	}
}

/* More than any base, if it is no digit. */
static unsigned int digit_value(int character)
{
	if (isdigit(character))
		return character - '0';
	return isxdigit(character) ? (unsigned int)tolower(character) - 'a' + 10 : UINT8_MAX;
}

static void read_number(struct compiler *c, struct token *token)
{
	struct lexer *lexer = &c->lexer;
	unsigned int base = peek(lexer) == '0' ? 8 : 10, digit;
	bool is_unsigned, is_long, empty = true;

	if (take(lexer, "0x") || take(lexer, "0X"))
		base = 16;
	for (; (digit = digit_value(peek(lexer))) < base; lexer->at++, empty = false) {
		if (token->value > (UINT64_MAX - digit) / base)
			d_fail(c, token->position, "the number does not fit in 64 bits");
		token->value = token->value * base + digit;
	}
	is_unsigned = take(lexer, "u") || take(lexer, "U");
	is_long = take(lexer, "ll") || take(lexer, "LL") || take(lexer, "l") || take(lexer, "L");
	is_unsigned = is_unsigned || take(lexer, "u") || take(lexer, "U");
	if (empty || isalnum(peek(lexer)) || is_among(peek(lexer), "._"))
		d_fail(c, token->position, "not a valid integer");

	is_long |= token->value > (is_unsigned || base != 10 ? UINT32_MAX : INT32_MAX);
	is_unsigned |= token->value > (is_long ? INT64_MAX : INT32_MAX);
	token->kind = TOKEN_NUMBER;
	token->type = (struct d_type)INTEGER(is_long ? 8 : 4, !is_unsigned);
}

/* Reads one character between quotes, which may be an escape. */
static char read_quoted(struct compiler *c)
{
	static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
	struct lexer *lexer = &c->lexer;
	struct d_position start = here(lexer);
	unsigned int base, digits = 0, value = 0;

	if (!peek(lexer) || peek(lexer) == '\n')
		d_fail(c, c->token.position, "the closing quote is missing");
	if (!take(lexer, "\\"))
		return *lexer->at++;
	if (is_among(peek(lexer), letters))
		return meanings[strchr(letters, *lexer->at++) - letters];
	base = take(lexer, "x") ? 16 : 8;
	for (; digits < (base == 8 ? 3 : 2) && digit_value(peek(lexer)) < base; digits++)
		value = value * base + digit_value(*lexer->at++);
	if (!digits || value > UINT8_MAX)
		d_fail(c, start, "not a valid escape");
	return (char)value;
}

static void read_string(struct compiler *c, struct token *token)
{
	char text[D_STRING_SIZE_MAX];
	size_t length = 0;

	while (!take(&c->lexer, "\"")) {
		if (length == sizeof(text))
			d_fail(c, token->position, "the string is over %zu bytes", sizeof(text));
		text[length++] = read_quoted(c);
	}
	token->kind = TOKEN_STRING;
	token->text = d_copy_text(c, text, length);
}

static void set_int(struct token *token, int value)
{
	token->kind = TOKEN_NUMBER;
	token->type = TYPE_INT;
	token->value = (int64_t)value;
}

static void read_word(struct compiler *c, struct token *token)
{
	struct lexer *lexer = &c->lexer;

	if (!take(lexer, "$$"))
		lexer->at++;
	while (isalnum(peek(lexer)) || peek(lexer) == '_')
		lexer->at++;
	token->text = d_copy_text(c, token->start, lexer->at - token->start);
	token->kind = *token->text == '@' ? TOKEN_AGGREGATION : TOKEN_NAME;
	if (strcmp(token->text, "NULL") == 0)
		set_int(token, 0);
	else if (*token->text == '$')
		d_read_macro(c, token);
}

static void read_operator(struct compiler *c, struct token *token)
{
	for (size_t i = 0; i < COUNT_OF(operators); i++) {
		if (take(&c->lexer, operators[i].text)) {
			token->kind = operators[i].kind;
			token->value = operators[i].value;
			return;
		}
	}
	token->kind = peek(&c->lexer);
	if (take(&c->lexer, BYTE_ORDER_MARK))
		d_fail(c, token->position, "a byte order mark, which may only start a file");
	if (take(&c->lexer, NO_BREAK_SPACE))
		d_fail(c, token->position, "a no-break space; write a plain one");
	if (take_curly_quote(&c->lexer))
		d_fail(c, token->position, "a typographic quote; write \" or '");
	if (!ispunct(token->kind))
		d_fail(c, token->position, "stray byte 0x%02x", token->kind);
	c->lexer.at++;
}

void d_advance(struct compiler *c)
{
	struct lexer *lexer = &c->lexer;
	struct token *token = &c->token;

	skip_space(c);
	*token = (struct token){ .position = here(lexer), .start = lexer->at };
	if (lexer->at == lexer->end) {
		token->kind = TOKEN_END;
	} else if (isdigit(peek(lexer))) {
		read_number(c, token);
	} else if (isalpha(peek(lexer)) || is_among(peek(lexer), "_@$")) {
		read_word(c, token);
	} else if (take(lexer, "\"")) {
		read_string(c, token);
	} else if (take(lexer, "'")) {
		set_int(token, read_quoted(c));
		if (!take(lexer, "'"))
			d_fail(c, token->position, "single quotes hold one character");
	} else {
		read_operator(c, token);
	}
	token->end = lexer->at;
}

const char *d_lex_description(struct compiler *c)
{
	struct lexer *lexer = &c->lexer;
	const char *start = c->token.start, *description;

	lexer->at = start;
	while (isalnum(peek(lexer)) || is_among(peek(lexer), "_-:.*?[]!$"))
		lexer->at++;
	if (lexer->at == start)
		d_unexpected(c, "a probe description");
	description =
		d_substitute_macros(c, d_copy_text(c, start, lexer->at - start), c->token.position);
	d_advance(c);
	return description;
}

int d_peek(struct compiler *c)
{
	struct lexer saved = c->lexer;
	int next;

	skip_space(c);
	next = peek(&c->lexer);
	c->lexer = saved;
	return next;
}

void d_unexpected(struct compiler *c, const char *wanted)
{
	ptrdiff_t length = c->token.end - c->token.start;

	if (c->token.kind == TOKEN_END)
		d_fail(c, c->token.position, "expected %s, but the text ends", wanted);
	d_fail(c, c->token.position, "expected %s, not '%.*s'", wanted,
	       length < QUOTED_MAX ? (int)length : QUOTED_MAX, c->token.start);
}

bool d_accept(struct compiler *c, int kind)
{
	if (c->token.kind != kind)
		return false;
	d_advance(c);
	return true;
}

bool d_at_word(const struct compiler *c, const char *word)
{
	return c->token.kind == TOKEN_NAME && strcmp(c->token.text, word) == 0;
}

bool d_accept_word(struct compiler *c, const char *word)
{
	return d_at_word(c, word) && d_accept(c, TOKEN_NAME);
}

void d_expect(struct compiler *c, int kind, const char *wanted)
{
	if (!d_accept(c, kind))
		d_unexpected(c, wanted);
}
