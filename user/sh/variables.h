/* Variables, and the values that they get back when a function or a command ends. */
#ifndef SH_VARIABLES_H
#define SH_VARIABLES_H

#include "syntax.h"

#include <lib/memory.h>

enum {
	VARIABLE_EXPORTED = 1 << 0,
	VARIABLE_READ_ONLY = 1 << 1,
};

struct variable {
	struct variable *next;
	char *name;
	char *value; /* NULL while unset */
	unsigned flags;
};

void variables_import(char **environment);
void variables_export(struct strings *environment);
/* All variables, sorted by name. */
const struct variable *variables_first(void);

/* NULL if unset. */
const char *variable_get(const char *name);
const char *variable_get_or(const char *name, const char *fallback);
/* Adds `flags`; a NULL value leaves the old one. These abort the command if it is read-only. */
bool variable_set(const char *name, const char *value, unsigned flags);
bool variable_unset(const char *name);
/* Takes "NAME=VALUE", or just "NAME". */
bool variable_assign(const char *assignment, unsigned flags);

/* For `local` and `NAME=VALUE command`: restoring a mark undoes what was saved after it. */
size_t variables_mark(void);
void variable_save(const char *assignment);
void variables_restore(size_t mark);

#endif
