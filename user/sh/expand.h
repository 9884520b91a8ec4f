/* From parsed words to strings. After any of these, shell.unwind tells whether it failed. */
#ifndef SH_EXPAND_H
#define SH_EXPAND_H

#include "syntax.h"

#include <lib/memory.h>

#define DEFAULT_IFS " \t\n"

/* Every step: tilde, parameters, commands, arithmetic, field splitting and globbing. */
void expand_words(const struct word *words, struct strings *fields);
/* These neither split nor glob. The caller frees the result. */
char *expand_string(const struct part *parts);
char *expand_assignment(const struct part *parts);
/* For fnmatch(): what was quoted is escaped. */
char *expand_pattern(const struct part *parts);

/* Evaluates C's integer expressions in 64 bits, wrapping on overflow. */
long arithmetic_evaluate(const char *expression);

#endif
