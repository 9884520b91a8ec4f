/* The options of `set` and of the shell's command line. */
#ifndef SH_OPTIONS_H
#define SH_OPTIONS_H

#include <lib/memory.h>
#include <stdbool.h>

/* Applies -e, +x, -o NAME and the like. Returns the words after them, or NULL for a bad one. */
char **options_parse(char **words, bool (*other)(char letter));
void options_list(struct buffer *out);
/* The value of $-. */
void options_letters(struct buffer *out);

#endif
