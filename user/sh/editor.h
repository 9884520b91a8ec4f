#ifndef SH_EDITOR_H
#define SH_EDITOR_H

#include "parser.h"

/* Adds a line from standard input, with its newline. The second edits it if on a terminal. */
enum read_result read_plain_line(struct buffer *text);
enum read_result read_edited_line(struct buffer *text, const char *prompt);

#endif
