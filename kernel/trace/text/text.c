/* Appending to bounded text. */
#include <trace/text.h>

/* Counts `length` more bytes, and returns how many of them fit. */
static size_t extend(struct trace_text *text, size_t length)
{
	size_t room = text->length < text->size ? text->size - text->length : 0;

	text->length += length;
	return length < room ? length : room;
}

void trace_put(struct trace_text *text, const char *bytes, size_t length)
{
	size_t start = text->length, count = extend(text, length);

	if (count)
		__builtin_memcpy(text->data + start, bytes, count);
}

const char *trace_put_until(struct trace_text *text, const char *string, char stop)
{
	size_t count = 0;

	while (string[count] && string[count] != stop)
		count++;
	trace_put(text, string, count);
	return string + count;
}

const bool trace_ends_run[256] = { [0 ... ' ' - 1] = true, ['%'] = true, ['\x7f'] = true };

void trace_puts(struct trace_text *text, const char *string)
{
	trace_put(text, string, trace_strlen(string));
}

void trace_pad(struct trace_text *text, char filler, ptrdiff_t count)
{
	size_t start = text->length, fitting = count > 0 ? extend(text, (size_t)count) : 0;

	if (fitting)
		__builtin_memset(text->data + start, filler, fitting);
}

const char trace_digit_pairs[] = "00010203040506070809101112131415161718192021222324"
				 "25262728293031323334353637383940414243444546474849"
				 "50515253545556575859606162636465666768697071727374"
				 "75767778798081828384858687888990919293949596979899";

char *trace_write_decimal(char *out, uint64_t value, int width)
{
	int count = 1;
	char *end, *at;

	for (uint64_t power = 10; value >= power && ++count < TRACE_DECIMAL_MAX;)
		power *= 10;
	at = end = out + (width > count ? width : count);
	for (; value >= 10; value /= 100)
		trace_write_pair(at -= 2, value % 100);
	if (end - at < count)
		*--at = (char)('0' + value);
	while (at > out)
		*--at = ' ';
	return end;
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

		while (plain < limit && !trace_is_control(string[plain]))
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
