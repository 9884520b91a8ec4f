/* The text of echo, and the backslash escapes that it shares with printf. */
#ifndef LIB_ECHO_H
#define LIB_ECHO_H

#include <lib/memory.h>
#include <stdbool.h>

/* Adds what the escape after a backslash stands for, and returns the text after it. */
const char *escape_decode(struct buffer *out, const char *escape);
/* Adds `text` as `echo -e` would. Returns false at "\c", which ends all output. */
bool escape_decode_all(struct buffer *out, const char *text);
/* Adds what echo prints for its arguments, options included. */
void echo_format(struct buffer *out, char **arguments);

#endif
