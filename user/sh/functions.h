/* The functions that have been defined. */
#ifndef SH_FUNCTIONS_H
#define SH_FUNCTIONS_H

#include "syntax.h"

struct function {
	struct function *next;
	const struct node *definition;
};

void function_define(const struct node *definition);
void function_remove(const char *name);
const struct node *function_find(const char *name);
const struct function *functions_first(void);

#endif
