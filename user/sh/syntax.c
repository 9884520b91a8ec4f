#include "syntax.h"

#include <ctype.h>
#include <lib/memory.h>
#include <stdlib.h>
#include <string.h>

struct allocation {
	struct allocation *next;
	max_align_t data[];
};

struct arena {
	unsigned references;
	struct allocation *allocations;
};

struct arena *arena_create(void)
{
	return arena_get(xzalloc(sizeof(struct arena)));
}

void *arena_alloc(struct arena *arena, size_t size)
{
	struct allocation *allocation = xzalloc(sizeof(*allocation) + size);

	allocation->next = arena->allocations;
	arena->allocations = allocation;
	return allocation->data;
}

char *arena_copy(struct arena *arena, const char *text, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1), text, length);
}

struct arena *arena_get(struct arena *arena)
{
	arena->references++;
	return arena;
}

void arena_put(struct arena *arena)
{
	if (--arena->references)
		return;
	while (arena->allocations) {
		struct allocation *allocation = arena->allocations;

		arena->allocations = allocation->next;
		free(allocation);
	}
	free(arena);
}

size_t name_length(const char *text)
{
	size_t length = 0;

	if (isdigit(*text))
		return 0;
	while (isalnum(text[length]) || text[length] == '_')
		length++;
	return length;
}

bool is_name(const char *text)
{
	return *text && !text[name_length(text)];
}

bool is_assignment(const struct part *parts)
{
	size_t length;

	if (!parts || parts->kind != PART_TEXT || parts->quoted)
		return false;
	length = name_length(parts->text);
	return length && parts->text[length] == '=';
}

bool is_reserved_word(const char *text)
{
	static const char *const words[] = { "!",    "{",     "}",     "case", "do",  "done",
					     "elif", "else",  "esac",  "fi",   "for", "if",
					     "then", "until", "while", "in" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strcmp(text, words[i]) == 0)
			return true;
	}
	return false;
}
