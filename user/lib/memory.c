#include <lib/cli.h>
#include <lib/memory.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory)
{
	if (!memory)
		die("out of memory");
	return memory;
}

void *xzalloc(size_t size)
{
	return checked(calloc(1, size));
}

void *xrealloc(void *old, size_t size)
{
	return checked(realloc(old, size));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xasprintf(const char *format, ...)
{
	struct buffer text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	return buffer_take(&text);
}

bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void buffer_reserve(struct buffer *buffer, size_t extra)
{
	size_t needed = buffer->length + extra + 1;

	if (buffer->data && needed <= buffer->capacity)
		return;
	buffer->capacity = needed + needed / 2 + 32;
	buffer->data = xrealloc(buffer->data, buffer->capacity);
}

void buffer_splice(struct buffer *buffer, size_t offset, size_t removed, const char *data,
		   size_t length)
{
	buffer_reserve(buffer, length);
	memmove(buffer->data + offset + length, buffer->data + offset + removed,
		buffer->length - offset - removed);
	memcpy(buffer->data + offset, data, length);
	buffer_truncate(buffer, buffer->length - removed + length);
}

void buffer_add(struct buffer *buffer, const char *data, size_t length)
{
	buffer_splice(buffer, buffer->length, 0, data, length);
}

void buffer_add_char(struct buffer *buffer, char c)
{
	buffer_reserve(buffer, 1);
	buffer->data[buffer->length] = c;
	buffer_truncate(buffer, buffer->length + 1);
}

void buffer_add_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	char *text;
	int length = vasprintf(&text, format, arguments);

	if (length < 0)
		die("out of memory");
	buffer_add(buffer, text, length);
	free(text);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
	buffer->length = length;
	if (buffer->data)
		buffer->data[length] = '\0';
}

const char *buffer_string(const struct buffer *buffer)
{
	return buffer->data ? buffer->data : "";
}

char *buffer_take(struct buffer *buffer)
{
	char *text = buffer->data ? buffer->data : xstrdup("");

	*buffer = (struct buffer){ 0 };
	return text;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

void strings_add(struct strings *list, char *owned)
{
	if (list->count + 2 > list->capacity) {
		list->capacity = 2 * list->capacity + 8;
		list->items = xrealloc(list->items, list->capacity * sizeof(*list->items));
	}
	list->items[list->count++] = owned;
	list->items[list->count] = NULL;
}

void strings_remove_first(struct strings *list, size_t count)
{
	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		free(list->items[i]);
	list->count -= count;
	memmove(list->items, list->items + count, (list->count + 1) * sizeof(*list->items));
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare_strings);
}

void strings_free(struct strings *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strings){ 0 };
}
