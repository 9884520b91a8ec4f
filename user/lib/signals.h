/* Signals by name, and kill, which is both a program and a builtin of the shell. */
#ifndef LIB_SIGNALS_H
#define LIB_SIGNALS_H

#include <lib/memory.h>
#include <stdbool.h>

/* "INT" for SIGINT, or NULL if the signal has only a number. */
const char *signal_name(int number);
/* Accepts "2", "INT", "sigint" and the like. Returns -1 if it names no signal. */
int signal_parse(const char *text);

/* How the two kinds of kill differ. */
struct kill_context {
	struct buffer *out;
	void (*report)(const char *format, ...);
	bool (*signal_job)(const char *name, int number); /* optional: for a target like %1 */
};

int kill_command(const struct kill_context *context, char **arguments);

#endif
