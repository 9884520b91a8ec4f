/*
 * Commands as editors and web pages leave them. What means nothing becomes spaces, so a parser
 * never meets it, and a caret still lines up. Quoted strings and paths stay as they are.
 */
#include <kernel/debugfs.h>
#include <kernel/init.h>
#include <kernel/string.h>

/* Several prefixes are tried at every byte, and most fail at their first. */
static __always_inline bool take(struct trace_span *text, const char *prefix)
{
	return !trace_span_empty(*text) && *text->at == *prefix && trace_take(text, prefix);
}

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

static bool is_in_line(char character)
{
	return character != '\n' && character != '\r';
}

static bool is_in_path(char character)
{
	return character != ':' && !trace_is_space(character);
}

/* Takes a string in quotes, or a path, if the text starts with one. */
static bool take_literal(struct trace_span *rest, bool starts_word)
{
	char first = *rest->at;

	if (first == '"' || first == '\'') {
		rest->at++;
		trace_take_item(rest, first);
		return true;
	}
	return starts_word && (first == '/' || first == '.') &&
	       !trace_span_empty(trace_take_while(rest, is_in_path));
}

static bool take_blank(struct trace_span *rest, bool starts_word)
{
	if (starts_word && *rest->at == '#')
		return !trace_span_empty(trace_take_while(rest, is_in_line));
	return take(rest, BYTE_ORDER_MARK) || take(rest, NO_BREAK_SPACE);
}

static bool starts_with_curly_quote(struct trace_span text)
{
	return take(&text, "\u2018") || take(&text, "\u2019") || take(&text, "\u201c") ||
	       take(&text, "\u201d") || take(&text, "\u201e");
}

static int tidy(char *text, size_t size, struct trace_error *error)
{
	struct trace_span rest = { text, text + size };

	if (take(&rest, "\xff\xfe") || take(&rest, "\xfe\xff"))
		return trace_refuse(error, NULL, "The text is UTF-16; save it as UTF-8");
	while (!trace_span_empty(rest)) {
		char *at = text + (rest.at - text);
		bool starts_word = at == text || trace_is_space(at[-1]);

		if (starts_with_curly_quote(rest))
			return trace_refuse(error, at, "A typographic quote; write \" or '");
		if (*at == '\r' && rest.end - at > 1 && at[1] != '\n')
			*at = '\n';
		if (take_blank(&rest, starts_word))
			memset(at, ' ', (size_t)(rest.at - at));
		else if (!take_literal(&rest, starts_word))
			rest.at++;
	}
	return 0;
}

static int saved_text_init(void)
{
	debugfs_tidy = tidy;
	return 0;
}
initcall(saved_text_init);
