/* Macro variables: the command's arguments, such as $1 and $$1, and $target and its kin. */
#include <ctype.h>
#include <dtrace/d_tree.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SUBSTITUTED_MAX 1024

static const char *argument_text(struct compiler *c, const char *macro, struct d_position position)
{
	size_t dollars = strspn(macro, "$"), index = strtoul(macro + dollars, NULL, 10);

	if (index < c->request->argument_count) {
		c->arguments_used = index > c->arguments_used ? index : c->arguments_used;
		return c->request->arguments[index];
	}
	if (!c->script->options.default_arguments)
		d_fail(c, position, "the macro argument %s is not given", macro);
	return dollars == 1 ? "0" : "";
}

static const char *macro_text(struct compiler *c, const char *macro, struct d_position position)
{
	const struct d_request *request = c->request;
	const struct {
		const char *name;
		int64_t value;
	} numbers[] = {
		{ "pid", request->own_pid },	   { "ppid", request->parent_pid },
		{ "uid", request->uid },	   { "gid", request->gid },
		{ "target", request->target_pid },
	};
	const char *name = macro + strspn(macro, "$");
	char text[sizeof("-2147483648")];

	if (*name && !name[strspn(name, DIGITS)])
		return argument_text(c, macro, position);
	if (strcmp(name, "target") == 0 && !request->target_pid)
		d_fail(c, position, "$target needs a process, given by -c or -p");
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		if (strcmp(name, numbers[i].name) == 0)
			return d_copy_text(
				c, text,
				snprintf(text, sizeof(text), "%" PRId64, numbers[i].value));
	}
	d_fail(c, position, "unknown macro %s", macro);
}

/* What is no number, quoted string or name becomes a token that only a description can take. */
void d_read_macro(struct compiler *c, struct token *token)
{
	const char *text;
	size_t length;
	char *end;

	if (c->lexer.in_library) {
		token->kind = TOKEN_PARAMETER;
		token->value = token->text[1] - '1';
		return;
	}
	text = macro_text(c, token->text, token->position);
	length = strlen(text);
	token->value = strtoull(text, &end, 0);
	if (token->text[1] == '$') {
		token->kind = TOKEN_STRING;
	} else if (length && !*end) {
		token->kind = TOKEN_NUMBER;
		token->type = (int64_t)token->value == (int32_t)token->value ? TYPE_INT : TYPE_LONG;
	} else if (length > 1 && *text == '"' && text[length - 1] == '"') {
		token->kind = TOKEN_STRING;
		text = d_copy_text(c, text + 1, length - 2);
	} else if (!strspn(text, LETTERS) || text[strspn(text, LETTERS DIGITS)]) {
		token->kind = '$';
	}
	token->text = text;
}

const char *d_substitute_macros(struct compiler *c, const char *text, struct d_position position)
{
	char result[SUBSTITUTED_MAX];
	size_t used = 0;

	while (*text) {
		size_t length = strcspn(text, "$"), part_length = length;
		const char *part = text;

		if (!length) {
			length = text[1] == '$' ? 2 : 1;
			length += strspn(text + length,
					 isdigit((unsigned char)text[length]) ? DIGITS : LETTERS);
			part = macro_text(c, d_copy_text(c, text, length), position);
			part_length = strlen(part);
		}
		if (part_length > sizeof(result) - used)
			d_fail(c, position, "the word is over %zu bytes", sizeof(result));
		memcpy(result + used, part, part_length);
		used += part_length;
		text += length;
	}
	return d_copy_text(c, used ? result : "", used);
}
