/* Strings and two containers that grow. Running out of memory ends the program. */
#ifndef LIB_MEMORY_H
#define LIB_MEMORY_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

__attribute__((returns_nonnull)) void *xzalloc(size_t size);
__attribute__((returns_nonnull)) void *xrealloc(void *old, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t length);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *xasprintf(const char *format, ...);

bool starts_with(const char *text, const char *prefix);

/* Bytes, followed by a NUL once any have been added. All zeros is an empty buffer. */
struct buffer {
	char *data;
	size_t length;
	size_t capacity;
};

/* Replaces the `removed` bytes at `offset`. `data` must not point into the buffer. */
void buffer_splice(struct buffer *buffer, size_t offset, size_t removed, const char *data,
		   size_t length);
void buffer_add(struct buffer *buffer, const char *data, size_t length);
void buffer_add_char(struct buffer *buffer, char c);
void buffer_add_string(struct buffer *buffer, const char *text);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments);
__attribute__((format(printf, 2, 3))) void buffer_printf(struct buffer *buffer, const char *format,
							 ...);
void buffer_truncate(struct buffer *buffer, size_t length);
const char *buffer_string(const struct buffer *buffer);
/* Gives the contents to the caller, who frees them, and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

/* Strings that the list owns, followed by NULL once any have been added, like an argv. */
struct strings {
	char **items;
	size_t count;
	size_t capacity;
};

void strings_add(struct strings *list, char *owned);
void strings_remove_first(struct strings *list, size_t count);
void strings_sort(struct strings *list);
void strings_free(struct strings *list);

#endif
