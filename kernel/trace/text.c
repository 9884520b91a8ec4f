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

/* Through locals: a store of a char may alias `text`, which would be reloaded after each. */
const char *trace_put_until(struct trace_text *text, const char *string, char stop)
{
	size_t room = fitting(text, SIZE_MAX), count = 0;
	char *out = room ? text->data + text->length : NULL;

	for (; count < room && string[count] != stop && string[count]; count++)
		out[count] = string[count];
	while (count >= room && string[count] != stop && string[count])
		count++;
	text->length += count;
	return string + count;
}

void trace_puts(struct trace_text *text, const char *string)
{
	trace_put_until(text, string, '\0');
}

void trace_pad(struct trace_text *text, char filler, ptrdiff_t count)
{
	if (count <= 0)
		return;
	if (fitting(text, (size_t)count))
		__builtin_memset(text->data + text->length, filler, fitting(text, (size_t)count));
	text->length += (size_t)count;
}

void trace_put_decimal(struct trace_text *text, uint64_t value, int width, char filler)
{
	char digits[DECIMAL_DIGITS_MAX];
	size_t count = 1;

	for (uint64_t power = 10; count < DECIMAL_DIGITS_MAX && value >= power; power *= 10)
		count++;
	if (width > (int)count)
		trace_pad(text, filler, width - (int)count);

	bool fits = text->length + count <= text->size;
	char *first = fits ? text->data + text->length : digits;

	for (char *at = first + count; at > first; value /= 10)
		*--at = (char)('0' + value % 10);
	if (fits)
		text->length += count;
	else
		trace_put(text, digits, count);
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
	for (;;) {
		size_t plain = 0;

		while (plain < limit && !is_control(string[plain]))
			plain++;
		trace_put(text, string, plain);
		if (plain == limit || !string[plain])
			return;
		put_escape(text, string[plain]);
		string += plain + 1;
		limit -= plain + 1;
	}
}

const char *trace_text_string(struct trace_text *text)
{
	text->data[text->length < text->size ? text->length : text->size - 1] = '\0';
	return text->data;
}
