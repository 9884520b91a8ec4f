#ifndef TRACE_GLOB_H
#define TRACE_GLOB_H

#include <trace/parse.h>

/* Takes at most length(pattern) * length(string) steps. Context: any. */
bool trace_glob_match(struct trace_span pattern, struct trace_span string);

#endif
