#include "syntax.h"

#include <ctype.h>
#include <string.h>

size_t name_length(const char *text)
{
	size_t length = 0;

	if (isdigit(*text))
		return 0;
	while (isalnum(text[length]) || text[length] == '_')
		length++;
	return length;
}

bool is_name(const char *text)
{
	return *text && !text[name_length(text)];
}

bool is_assignment(const struct part *parts)
{
	size_t length;

	if (!parts || parts->kind != PART_TEXT || parts->quoted)
		return false;
	length = name_length(parts->text);
	return length && parts->text[length] == '=';
}

bool is_reserved_word(const char *text)
{
	static const char *const words[] = { "!",    "{",     "}",     "case", "do",  "done",
					     "elif", "else",  "esac",  "fi",   "for", "if",
					     "then", "until", "while", "in" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strcmp(text, words[i]) == 0)
			return true;
	}
	return false;
}

void quote_word(struct buffer *out, const char *text)
{
	bool plain = *text;

	for (const char *c = text; *c; c++)
		plain &= isalnum(*c) || strchr("%+,-./:=@_", *c);
	if (plain) {
		buffer_add_string(out, text);
		return;
	}
	buffer_add_char(out, '\'');
	for (; *text; text++) {
		if (*text == '\'')
			buffer_add_string(out, "'\\''");
		else
			buffer_add_char(out, *text);
	}
	buffer_add_char(out, '\'');
}
