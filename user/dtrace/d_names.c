/* What a name means: a built-in variable, one of the script's own, or a type. */
#include <dtrace/d_tree.h>
#include <stdio.h>
#include <string.h>

#define VARIABLES_MAX 256
#define COMM_SIZE 16

static const struct {
	const char *name;
	enum builtin builtin;
	struct d_type type;
	enum d_part part;
} builtins[] = {
	{ "pid", BUILTIN_PID, { D_INTEGER, 4, true }, 0 },
	{ "tid", BUILTIN_TID, { D_INTEGER, 4, true }, 0 },
	{ "uid", BUILTIN_UID, { D_INTEGER, 4, false }, 0 },
	{ "cpu", BUILTIN_CPU, { D_INTEGER, 4, true }, 0 },
	{ "timestamp", BUILTIN_TIMESTAMP, { D_INTEGER, 8, false }, 0 },
	{ "execname", BUILTIN_EXECNAME, { D_STRING, COMM_SIZE, false }, 0 },
	{ "probeprov", BUILTIN_PROBE_PART, { D_STRING, D_NAME_SIZE, false }, D_PROVIDER },
	{ "probemod", BUILTIN_PROBE_PART, { D_STRING, D_NAME_SIZE, false }, D_MODULE },
	{ "probefunc", BUILTIN_PROBE_PART, { D_STRING, D_NAME_SIZE, false }, D_FUNCTION },
	{ "probename", BUILTIN_PROBE_PART, { D_STRING, D_NAME_SIZE, false }, D_NAME },
};

/* A size of 0 leaves the size to the other words. */
static const struct type_word {
	const char *name;
	uint32_t size;
	bool is_unsigned;
} type_words[] = {
	{ "signed", 0, false },	  { "unsigned", 0, true }, { "int", 0, false },
	{ "char", 1, false },	  { "short", 2, false },   { "long", 8, false },
	{ "int8_t", 1, false },	  { "uint8_t", 1, true },  { "int16_t", 2, false },
	{ "uint16_t", 2, true },  { "int32_t", 4, false }, { "uint32_t", 4, true },
	{ "int64_t", 8, false },  { "uint64_t", 8, true }, { "intptr_t", 8, false },
	{ "uintptr_t", 8, true }, { "ssize_t", 8, false }, { "size_t", 8, true },
	{ "pid_t", 4, false },
};

bool d_find_builtin(const char *name, struct node *node)
{
	for (size_t i = 0; i < COUNT_OF(builtins); i++) {
		if (strcmp(name, builtins[i].name) != 0)
			continue;
		node->op = builtins[i].builtin;
		node->type = builtins[i].type;
		node->value = builtins[i].part;
		return true;
	}
	for (int i = 0; i < BPF_RAW_ARGUMENTS_MAX; i++) {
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

struct variable *d_find_variable(struct compiler *c, enum scope scope, const char *name)
{
	struct variable *variable;

	for (variable = c->variables; variable; variable = variable->next) {
		if (variable->scope == scope && strcmp(variable->name, name) == 0)
			return variable;
	}
	if (++c->variable_count > VARIABLES_MAX)
		d_fail(c, c->token.position, "more than %d variables", VARIABLES_MAX);
	variable = d_allocate(c, sizeof(*variable));
	*variable = (struct variable){ .name = name, .scope = scope, .next = c->variables };
	c->variables = variable;
	return variable;
}

static const struct type_word *current_type_word(const struct compiler *c)
{
	for (size_t i = 0; c->token.kind == TOKEN_NAME && i < COUNT_OF(type_words); i++) {
		if (strcmp(c->token.text, type_words[i].name) == 0)
			return &type_words[i];
	}
	return NULL;
}

bool d_at_type(const struct compiler *c)
{
	return current_type_word(c);
}

struct d_type d_parse_type(struct compiler *c)
{
	struct d_type type = { D_INTEGER, 0, true };

	for (const struct type_word *word; (word = current_type_word(c)); d_advance(c)) {
		if (word->size && type.size && word->size != type.size)
			d_fail(c, c->token.position, "%s conflicts with the word before",
			       word->name);
		type.size = word->size ? word->size : type.size;
		type.is_signed &= !word->is_unsigned;
	}
	if (c->token.kind == '*')
		d_fail(c, c->token.position,
		       "there are no pointer types: an address is an integer");
	type.size = type.size ? type.size : TYPE_INT.size;
	return type;
}
