#ifndef LIB_UTF8_H
#define LIB_UTF8_H

#include <stdbool.h>
#include <stddef.h>

static inline bool is_utf8_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static inline size_t utf8_length(const char *text)
{
	size_t characters = 0;

	for (; *text; text++)
		characters += !is_utf8_continuation(*text);
	return characters;
}

#endif
