/* The state that all parts of the shell share, and how they report errors. */
#ifndef SH_SHELL_H
#define SH_SHELL_H

#include <lib/memory.h>
#include <stdbool.h>
#include <sys/types.h>

/* Why commands are being skipped. Whoever the reason is meant for resets it. */
enum unwind {
	UNWIND_NONE,
	UNWIND_BREAK,
	UNWIND_CONTINUE,
	UNWIND_RETURN,
	UNWIND_ERROR,	  /* ends a script; an interactive shell goes back to its prompt */
	UNWIND_INTERRUPT, /* Ctrl-C */
};

struct shell {
	const char *name;	  /* $0 */
	struct strings arguments; /* $1... */
	int status;		  /* $? */
	pid_t pid;		  /* $$ */
	pid_t last_background;	  /* $! */

	bool interactive;
	bool in_background; /* this process runs a part of a command that ended in & */
	bool errexit, noglob, nounset, xtrace, pipefail;

	enum unwind unwind;
	long unwind_loops;   /* how many loops a break or continue has yet to reach */
	unsigned loops;	     /* the loops being run */
	unsigned calls;	     /* the functions and dot scripts being run */
	unsigned conditions; /* the commands being tested, in which errexit rests */

	/* Where messages say that they come from. */
	const char *script;
	unsigned line;
	const char *builtin;
};

extern struct shell shell;

__attribute__((format(printf, 1, 2))) void shell_error(const char *format, ...);
/* Reports an error after which the command cannot go on, and starts to unwind. */
__attribute__((format(printf, 1, 2))) void shell_abort(const char *format, ...);
/* Runs the EXIT trap first. */
_Noreturn void shell_exit(int status);

#endif
