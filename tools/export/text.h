/* Builds text. Every string that comes from a recording is made valid UTF-8 as it is read. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* This runs for each piece of each event, and GLib's own is not inlined before 2.76. */
static inline void append_bytes(GString *to, const char *bytes, size_t size)
{
	if (to->len + size >= to->allocated_len) {
		g_string_append_len(to, bytes, size);
		return;
	}
	memcpy(to->str + to->len, bytes, size);
	to->len += size;
	to->str[to->len] = '\0';
}

static inline void append(GString *to, const char *text)
{
	append_bytes(to, text, strlen(text));
}

static inline bool equal(const char *a, const char *b)
{
	return *a == *b && strcmp(a, b) == 0;
}

/* Empties a scratch buffer, which is made on its first use. */
GString *text_reset(GString **scratch);

/* Up to a NUL. A byte that is not UTF-8 becomes an escape such as \xff. */
void append_decoded(GString *to, const char *bytes, size_t size);

/* The same, as a string that is never freed and can be compared by its address. NULL gives "". */
const char *text_intern(const char *bytes);

void append_decimal(GString *to, uint64_t bits, bool is_signed);
void append_hex(GString *to, uint64_t bits, bool is_signed);

/* A JSON string, with no raw control character or line separator. */
void append_quoted(GString *to, const char *text);
