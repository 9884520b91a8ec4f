/* The causes of the last few refused commands, as `error_log` shows them. */
#ifndef TRACE_ERROR_LOG_H
#define TRACE_ERROR_LOG_H

#include <trace/parse.h>
#include <trace/text.h>
TRACE_BEGIN_C

#define TRACE_ERROR_LOG_ENTRIES 8

struct trace_error_log {
	char *entries[TRACE_ERROR_LOG_ENTRIES]; /* each one's text; entries[next] is the oldest */
	unsigned next;
};

/* `where` names what refused the command. */
void trace_error_log_add(struct trace_error_log *log, const char *where, struct trace_span command,
			 const struct trace_error *error);
void trace_error_log_show(struct trace_text *text, const struct trace_error_log *log);
void trace_error_log_clear(struct trace_error_log *log);

TRACE_END_C
#endif
