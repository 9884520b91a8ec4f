#include "text.h"

GString *text_reset(GString **scratch)
{
	if (!*scratch)
		*scratch = g_string_new("");
	(*scratch)->len = 0;
	(*scratch)->str[0] = '\0';
	return *scratch;
}

void append_decoded(GString *to, const char *bytes, size_t size)
{
	const char *end = bytes + strnlen(bytes, size), *invalid;

	while (!g_utf8_validate_len(bytes, end - bytes, &invalid)) {
		append_bytes(to, bytes, invalid - bytes);
		g_string_append_printf(to, "\\x%02x", (unsigned char)*invalid);
		bytes = invalid + 1;
	}
	append_bytes(to, bytes, end - bytes);
}

const char *text_intern(const char *bytes)
{
	g_autoptr(GString) text = g_string_new("");

	if (bytes)
		append_decoded(text, bytes, strlen(bytes));
	return g_intern_string(text->str);
}

static inline void append_number(GString *to, uint64_t bits, bool is_signed, unsigned base)
{
	char digits[20], *end = digits + sizeof(digits), *at = end;

	if (is_signed && (int64_t)bits < 0) {
		append(to, "-");
		bits = -bits;
	}
	if (base == 16)
		append(to, "0x");
	do {
		*--at = "0123456789abcdef"[bits % base];
		bits /= base;
	} while (bits);
	append_bytes(to, at, end - at);
}

void append_decimal(GString *to, uint64_t bits, bool is_signed)
{
	append_number(to, bits, is_signed, 10);
}

void append_hex(GString *to, uint64_t bits, bool is_signed)
{
	append_number(to, bits, is_signed, 16);
}

static bool needs_escape(gunichar c)
{
	return c < ' ' || c == '"' || c == '\\' || (c >= 0x7f && c <= 0x9f) || c == 0x2028 ||
	       c == 0x2029;
}

/* Other characters stay as they are: Perfetto refuses the surrogate pairs that ASCII would need. */
void append_quoted(GString *to, const char *text)
{
	static const char special[] = "\"\\\n\r\t\b\f", letters[] = "\"\\nrtbf";
	const char *plain = text;

	append(to, "\"");
	while (*text) {
		bool is_ascii = (unsigned char)*text < 0x80;
		gunichar c = is_ascii ? (gunichar)*text : g_utf8_get_char(text);
		const char *next = is_ascii ? text + 1 : g_utf8_next_char(text);

		if (needs_escape(c)) {
			const char *known = strchr(special, *text);

			append_bytes(to, plain, text - plain);
			if (known)
				append_bytes(to, (char[]){ '\\', letters[known - special] }, 2);
			else
				g_string_append_printf(to, "\\u%04x", c);
			plain = next;
		}
		text = next;
	}
	append_bytes(to, plain, text - plain);
	append(to, "\"");
}
