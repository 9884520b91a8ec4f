/* What a name means: a built-in variable, or something of the script's own. */
#include <dtrace/d_tree.h>
#include <stdio.h>
#include <string.h>

#define VARIABLES_MAX 512
#define COMM_SIZE 16
#define STRING(bytes)                             \
	{                                         \
		.kind = D_STRING, .size = (bytes) \
	}

/* A name that is not reserved is the script's own, if the script assigns or declares it. */
static const struct {
	const char *name;
	bool is_reserved;
	enum builtin builtin;
	struct d_type type;
	enum d_part part;
} builtins[] = {
	{ "pid", true, BUILTIN_PID, INTEGER(4, true), 0 },
	{ "tid", true, BUILTIN_TID, INTEGER(4, true), 0 },
	{ "uid", true, BUILTIN_UID, INTEGER(4, false), 0 },
	{ "cpu", true, BUILTIN_CPU, INTEGER(4, true), 0 },
	{ "timestamp", true, BUILTIN_TIMESTAMP, INTEGER(8, false), 0 },
	{ "execname", true, BUILTIN_EXECNAME, STRING(COMM_SIZE), 0 },
	{ "probeprov", true, BUILTIN_PROBE_PART, STRING(D_NAME_SIZE), D_PROVIDER },
	{ "probemod", true, BUILTIN_PROBE_PART, STRING(D_NAME_SIZE), D_MODULE },
	{ "probefunc", true, BUILTIN_PROBE_PART, STRING(D_NAME_SIZE), D_FUNCTION },
	{ "probename", true, BUILTIN_PROBE_PART, STRING(D_NAME_SIZE), D_NAME },
	{ "gid", false, BUILTIN_GID, INTEGER(4, false), 0 },
	{ "walltimestamp", false, BUILTIN_WALLTIMESTAMP, INTEGER(8, true), 0 },
	{ "errno", false, BUILTIN_ERRNO, INTEGER(4, true), 0 },
	{ "id", false, BUILTIN_ID, INTEGER(4, false), 0 },
	{ "caller", false, BUILTIN_CALLER, INTEGER(8, false), 0 },
	{ "ucaller", false, BUILTIN_UCALLER, INTEGER(8, false), 0 },
	{ "_task", false, BUILTIN_TASK, INTEGER(8, false), 0 },
	{ "_random", false, BUILTIN_RANDOM, INTEGER(4, false), 0 },
	{ "_too_many_ancestors", false, BUILTIN_TOO_MANY_ANCESTORS, INTEGER(4, true), 0 },
};

bool d_find_builtin(const char *name, bool is_reserved, struct node *node)
{
	if (*name == '_' && !node->in_library)
		return false;
	for (size_t i = 0; i < COUNT_OF(builtins); i++) {
		if (builtins[i].is_reserved != is_reserved || strcmp(name, builtins[i].name) != 0)
			continue;
		node->op = builtins[i].builtin;
		node->type = builtins[i].type;
		node->value = builtins[i].part;
		return true;
	}
	for (int i = 0; *name == 'a' && i < BPF_RAW_ARGUMENTS_MAX; i++) {
		char argument[16];

		snprintf(argument, sizeof(argument), "arg%d", i);
		if (strcmp(name, argument) != 0)
			continue;
		node->op = BUILTIN_ARGUMENT;
		node->type = TYPE_LONG;
		node->value = i;
		return true;
	}
	return false;
}

/* Here and below, the library sees none of the script's names. */
struct variable *d_known_variable(const struct compiler *c, enum scope scope, const char *name)
{
	for (struct variable *each = c->variables; each && !c->lexer.in_library;
	     each = each->next) {
		if (each->scope == scope && strcmp(each->name, name) == 0)
			return each;
	}
	return NULL;
}

struct variable *d_find_variable(struct compiler *c, enum scope scope, const struct token *name)
{
	struct variable *variable = d_known_variable(c, scope, name->text);

	if (variable)
		return variable;
	variable = d_allocate(c, sizeof(*variable));
	*variable = (struct variable){ .name = name->text,
				       .scope = scope,
				       .position = name->position,
				       .is_scalar = scope == SCOPE_CLAUSE };
	if (c->lexer.in_library)
		return variable;
	if (++c->variable_count > VARIABLES_MAX)
		d_fail(c, name->position, "more than %d variables", VARIABLES_MAX);
	variable->next = c->variables;
	c->variables = variable;
	return variable;
}

struct definition *d_find_definition(const struct compiler *c, enum definition_kind kind,
				     const char *name)
{
	for (struct definition *each = c->definitions; each && !c->lexer.in_library;
	     each = each->next) {
		if (each->kind == kind && strcmp(each->name, name) == 0)
			return each;
	}
	return NULL;
}

struct definition *d_define(struct compiler *c, enum definition_kind kind, const struct token *name)
{
	struct definition *definition = d_allocate(c, sizeof(*definition));

	if (d_find_definition(c, kind, name->text))
		d_fail(c, name->position, "%s is already defined", name->text);
	*definition =
		(struct definition){ .name = name->text, .kind = kind, .next = c->definitions };
	c->definitions = definition;
	return definition;
}
