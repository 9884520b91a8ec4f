#include <lib/script.h>
#include <string.h>

static bool has_plain_line_end(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'))
			return true;
	}
	return false;
}

void script_normalise(struct buffer *text, size_t start)
{
	size_t kept = start;
	bool only_returns;

	if (starts_with(buffer_string(text) + start, BYTE_ORDER_MARK))
		buffer_splice(text, start, strlen(BYTE_ORDER_MARK), "", 0);
	if (text->length == start || has_plain_line_end(text->data + start, text->length - start))
		return;
	only_returns = !strchr(text->data + start, '\n') && text->data[text->length - 1] == '\r';
	for (size_t i = start; i < text->length; i++) {
		char c = text->data[i];

		/* "$(cat FILE)" has lost its last LF, but not the CR. */
		if (c == '\r' && (only_returns || i + 1 == text->length))
			c = '\n';
		if (c != '\r' || text->data[i + 1] != '\n')
			text->data[kept++] = c;
	}
	buffer_truncate(text, kept);
}

bool script_is_utf16(const char *text)
{
	return starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff");
}
