#include "functions.h"

#include <stdlib.h>
#include <string.h>

static struct function *functions;

static struct function **function_link(const char *name)
{
	struct function **link = &functions;

	while (*link && strcmp((*link)->definition->name, name) != 0)
		link = &(*link)->next;
	return link;
}

void function_define(const struct node *definition)
{
	struct function *function = xzalloc(sizeof(*function));

	arena_get(definition->arena);
	function_remove(definition->name);
	function->definition = definition;
	function->next = functions;
	functions = function;
}

void function_remove(const char *name)
{
	struct function **link = function_link(name), *function = *link;

	if (!function)
		return;
	*link = function->next;
	arena_put(function->definition->arena);
	free(function);
}

const struct node *function_find(const char *name)
{
	const struct function *function = *function_link(name);

	return function ? function->definition : NULL;
}

const struct function *functions_first(void)
{
	return functions;
}
