/* Words, separators and numbers in a command's text. */
#include <trace/parse.h>
#include <trace/port.h>

bool trace_span_is(struct trace_span span, const char *string)
{
	return trace_take(&span, string) && trace_span_empty(span);
}

void trace_skip_space(struct trace_span *cursor)
{
	while (cursor->at < cursor->end && trace_is_space(*cursor->at))
		cursor->at++;
}

struct trace_span trace_trim(struct trace_span span)
{
	trace_skip_space(&span);
	while (span.at < span.end && trace_is_space(span.end[-1]))
		span.end--;
	return span;
}

bool trace_take(struct trace_span *cursor, const char *prefix)
{
	const char *at = cursor->at;

	for (; *prefix; prefix++, at++) {
		if (at == cursor->end || *at != *prefix)
			return false;
	}
	cursor->at = at;
	return true;
}

bool trace_take_word(struct trace_span *cursor, struct trace_span *word)
{
	trace_skip_space(cursor);
	word->at = cursor->at;
	while (cursor->at < cursor->end && !trace_is_space(*cursor->at))
		cursor->at++;
	word->end = cursor->at;
	return !trace_span_empty(*word);
}

bool trace_take_until(struct trace_span *cursor, char separator, struct trace_span *before)
{
	for (const char *at = cursor->at; at < cursor->end; at++) {
		if (*at == separator) {
			*before = (struct trace_span){ cursor->at, at };
			cursor->at = at + 1;
			return true;
		}
	}
	return false;
}

struct trace_span trace_take_item(struct trace_span *cursor, char separator)
{
	struct trace_span item = *cursor;

	if (!trace_take_until(cursor, separator, &item))
		cursor->at = cursor->end;
	return item;
}

/* Gives 16 or more for what is no digit. */
static unsigned digit_value(char character)
{
	char lower = (char)(character | ('a' - 'A'));

	if (trace_is_digit(character))
		return (unsigned)(character - '0');
	return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a' + 10) : 16;
}

int trace_parse_number(struct trace_span text, unsigned base, uint64_t *value,
		       struct trace_error *error)
{
	uint64_t number = 0;

	text = trace_trim(text);
	trace_take(&text, "+");
	if (!base && (trace_take(&text, "0x") || trace_take(&text, "0X")))
		base = 16;
	if (trace_span_empty(text))
		return trace_refuse(error, text.at, "Expected a number");
	if (!base)
		base = *text.at == '0' ? 8 : 10;
	for (const char *at = text.at; at < text.end; at++) {
		if (digit_value(*at) >= base)
			return trace_refuse(error, at, "Expected only digits");
		if (__builtin_mul_overflow(number, base, &number) ||
		    __builtin_add_overflow(number, digit_value(*at), &number))
			return trace_fail(error, TRACE_ERANGE, text.at, "Number is too large");
	}
	*value = number;
	return 0;
}

int trace_parse_switch(struct trace_span text, bool *on, struct trace_error *error)
{
	uint64_t value;

	if (trace_parse_number(text, 10, &value, error) || value > 1)
		return trace_refuse(error, trace_trim(text).at, "Expected 0 or 1");
	*on = value;
	return 0;
}

char *trace_span_copy(struct trace_span span)
{
	char *copy = trace_port_alloc(trace_span_length(span) + 1);

	if (copy)
		__builtin_memcpy(copy, span.at, trace_span_length(span));
	return copy;
}
