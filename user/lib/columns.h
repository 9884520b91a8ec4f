/* Names laid out for a terminal. */
#ifndef LIB_COLUMNS_H
#define LIB_COLUMNS_H

#include <lib/memory.h>

/* The columns of the terminal at `fd`, or a common width if it does not know. */
size_t terminal_columns(int fd);
/* Lays names out in columns, top to bottom. */
void format_columns(struct buffer *out, const struct strings *names, size_t width);

#endif
