#include <ctype.h>
#include <lib/echo.h>
#include <string.h>

static const char *decode_digits(struct buffer *out, const char *text, int base, int most)
{
	static const char digits[] = "0123456789abcdef";
	const char *digit;
	int value = 0;

	for (; most && (digit = memchr(digits, tolower(*text), base)); most--, text++)
		value = value * base + (int)(digit - digits);
	buffer_add_char(out, (char)value);
	return text;
}

const char *escape_decode(struct buffer *out, const char *escape)
{
	static const char letters[] = "abefnrtv\\", meanings[] = "\a\b\033\f\n\r\t\v\\";
	const char *letter = *escape ? strchr(letters, *escape) : NULL;

	if (letter) {
		buffer_add_char(out, meanings[letter - letters]);
		return escape + 1;
	}
	if (*escape >= '0' && *escape <= '7')
		return decode_digits(out, escape, 8, 3);
	if (*escape == 'x' && isxdigit(escape[1]))
		return decode_digits(out, escape + 1, 16, 2);
	buffer_add_char(out, '\\');
	return escape;
}

bool escape_decode_all(struct buffer *out, const char *text)
{
	while (*text) {
		if (*text != '\\')
			buffer_add_char(out, *text++);
		else if (text[1] == 'c')
			return false;
		else if (text[1] == '0')
			text = decode_digits(out, text + 2, 8, 3);
		else
			text = escape_decode(out, text + 1);
	}
	return true;
}

static bool is_echo_option(const char *word)
{
	return word[0] == '-' && word[1] && !word[1 + strspn(word + 1, "neE")];
}

void echo_format(struct buffer *out, char **arguments)
{
	bool newline = true, escapes = false;

	for (; *arguments && is_echo_option(*arguments); arguments++) {
		for (const char *letter = *arguments + 1; *letter; letter++) {
			if (*letter == 'n')
				newline = false;
			else
				escapes = *letter == 'e';
		}
	}
	for (; *arguments; arguments++) {
		if (!escapes)
			buffer_add_string(out, *arguments);
		else if (!escape_decode_all(out, *arguments))
			return;
		if (arguments[1])
			buffer_add_char(out, ' ');
	}
	if (newline)
		buffer_add_char(out, '\n');
}
