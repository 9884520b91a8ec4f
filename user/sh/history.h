/* The lines typed so far, oldest first. */
#ifndef SH_HISTORY_H
#define SH_HISTORY_H

#include <stddef.h>

/* Leaves out a blank line, and one that repeats the last. */
void history_add(const char *line);
size_t history_count(void);
const char *history_get(size_t index);

#endif
