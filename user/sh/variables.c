#include "variables.h"
#include "shell.h"

#include <stdlib.h>
#include <string.h>

static struct variable *variables;
static struct variable *saved; /* a stack of copies */
static size_t saved_count;

/* The link at which the variable is, or would be. */
static struct variable **variable_link(const char *name)
{
	struct variable **link = &variables;

	while (*link && strcmp((*link)->name, name) < 0)
		link = &(*link)->next;
	return link;
}

static struct variable *variable_find(const char *name)
{
	struct variable *variable = *variable_link(name);

	return variable && strcmp(variable->name, name) == 0 ? variable : NULL;
}

static void variable_insert(struct variable *variable)
{
	struct variable **link = variable_link(variable->name);

	variable->next = *link;
	*link = variable;
}

static void variable_free(struct variable *variable)
{
	free(variable->name);
	free(variable->value);
	free(variable);
}

static void variable_remove(const char *name)
{
	struct variable *variable = variable_find(name);

	if (!variable)
		return;
	*variable_link(name) = variable->next;
	variable_free(variable);
}

static bool may_change(const struct variable *variable)
{
	if (!variable || !(variable->flags & VARIABLE_READ_ONLY))
		return true;
	shell_abort("%s: is read-only", variable->name);
	return false;
}

const struct variable *variables_first(void)
{
	return variables;
}

const char *variable_get_or(const char *name, const char *fallback)
{
	const struct variable *variable = variable_find(name);

	return variable && variable->value ? variable->value : fallback;
}

const char *variable_get(const char *name)
{
	return variable_get_or(name, NULL);
}

bool variable_set(const char *name, const char *value, unsigned flags)
{
	struct variable *variable = variable_find(name);

	if (value && !may_change(variable))
		return false;
	if (!variable) {
		variable = xzalloc(sizeof(*variable));
		variable->name = xstrdup(name);
		variable_insert(variable);
	}
	if (value) {
		char *copy = xstrdup(value);

		free(variable->value);
		variable->value = copy;
	}
	variable->flags |= flags;
	return true;
}

bool variable_unset(const char *name)
{
	if (!may_change(variable_find(name)))
		return false;
	variable_remove(name);
	return true;
}

bool variable_assign(const char *assignment, unsigned flags)
{
	const char *end = strchrnul(assignment, '=');
	char *name = xstrndup(assignment, end - assignment);
	bool done = variable_set(name, *end ? end + 1 : NULL, flags);

	free(name);
	return done;
}

void variables_import(char **environment)
{
	for (; *environment; environment++)
		variable_assign(*environment, VARIABLE_EXPORTED);
}

void variables_export(struct strings *environment)
{
	for (const struct variable *variable = variables; variable; variable = variable->next) {
		if (variable->value && (variable->flags & VARIABLE_EXPORTED))
			strings_add(environment,
				    xasprintf("%s=%s", variable->name, variable->value));
	}
}

size_t variables_mark(void)
{
	return saved_count;
}

void variable_save(const char *assignment)
{
	struct variable *copy = xzalloc(sizeof(*copy));
	const struct variable *variable;

	copy->name = xstrndup(assignment, strcspn(assignment, "="));
	variable = variable_find(copy->name);
	if (variable) {
		copy->value = variable->value ? xstrdup(variable->value) : NULL;
		copy->flags = variable->flags;
	}
	copy->next = saved;
	saved = copy;
	saved_count++;
}

void variables_restore(size_t mark)
{
	for (; saved_count > mark; saved_count--) {
		struct variable *copy = saved;

		saved = copy->next;
		variable_remove(copy->name);
		if (copy->value || copy->flags)
			variable_insert(copy);
		else
			variable_free(copy);
	}
}
