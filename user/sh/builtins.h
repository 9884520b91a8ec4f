/* The commands that run inside the shell. */
#ifndef SH_BUILTINS_H
#define SH_BUILTINS_H

#include <lib/memory.h>

/* Takes the words after the name, and returns a status. */
typedef int builtin_function(char **arguments);

/* What the running builtin prints. It is written out when the builtin returns. */
extern struct buffer builtin_output;

struct builtin {
	const char *name;
	builtin_function *run;
};

const struct builtin *builtin_find(const char *name);
void builtin_names(struct strings *names);

/* builtin_control.c */
builtin_function builtin_break, builtin_command, builtin_continue, builtin_dot, builtin_eval,
	builtin_exec, builtin_exit, builtin_return, builtin_type;
/* builtin_directory.c */
builtin_function builtin_cd, builtin_pwd, builtin_umask;
/* Sets PWD, unless the inherited value does name the working directory. */
void directory_init(void);
/* builtin_jobs.c */
builtin_function builtin_bg, builtin_fg, builtin_jobs, builtin_kill, builtin_wait;
/* builtin_variables.c */
builtin_function builtin_export, builtin_local, builtin_readonly, builtin_set, builtin_shift,
	builtin_unset;
/* In the files of their names. */
builtin_function builtin_bracket, builtin_history, builtin_printf, builtin_read, builtin_test,
	builtin_trap;

#endif
