/* Strings. */
#ifndef LINUX_STRING_H
#define LINUX_STRING_H

#include <kernel/compiler.h>
#include <kernel/string.h>
#include <uapi/errno.h>

/* Gives the length, or -E2BIG if the string was cut. */
static inline ssize_t strscpy(char *to, const char *from, size_t size)
{
	size_t length = strnlen(from, size), kept = min(length, size - 1);

	if (size) {
		memcpy(to, from, kept);
		to[kept] = '\0';
	}
	return length < size ? (ssize_t)length : -E2BIG;
}

#endif
