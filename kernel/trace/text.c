/* Appending to bounded text. */
#include <trace/format.h>

#define DECIMAL_DIGITS_MAX 20

/* How many of `length` more bytes fit. */
static size_t fitting(const struct trace_text *text, size_t length)
{
	size_t room = text->length < text->size ? text->size - text->length : 0;

	return length < room ? length : room;
}

void trace_put(struct trace_text *text, const char *bytes, size_t length)
{
	size_t count = fitting(text, length);

	if (count)
		__builtin_memcpy(text->data + text->length, bytes, count);
	text->length += length;
}

void trace_puts(struct trace_text *text, const char *string)
{
	trace_put(text, string, trace_strlen(string));
}

void trace_pad(struct trace_text *text, char filler, ptrdiff_t count)
{
	for (; count > 0; count--)
		trace_putc(text, filler);
}

void trace_put_decimal(struct trace_text *text, uint64_t value, int width, char filler)
{
	char digits[DECIMAL_DIGITS_MAX];
	char *end = digits + sizeof(digits), *first = end;

	do
		*--first = (char)('0' + value % 10);
	while (value /= 10);
	trace_pad(text, filler, width - (end - first));
	while (first < end)
		trace_putc(text, *first++);
}

static bool is_control(char character)
{
	return (unsigned char)character < ' ' || character == '\x7f';
}

static void put_escape(struct trace_text *text, char character)
{
	if (character == '\n')
		trace_puts(text, "\\n");
	else if (character == '\t')
		trace_puts(text, "\\t");
	else if (character == '\r')
		trace_puts(text, "\\r");
	else
		trace_printf(text, "\\x%02x", (unsigned)character);
}

void trace_put_escaped(struct trace_text *text, const char *string, size_t limit)
{
	for (size_t i = 0; i < limit && string[i]; i++) {
		if (trace_unlikely(is_control(string[i])))
			put_escape(text, string[i]);
		else
			trace_putc(text, string[i]);
	}
}

const char *trace_text_string(struct trace_text *text)
{
	text->data[text->length < text->size ? text->length : text->size - 1] = '\0';
	return text->data;
}
