/*
 * Running commands. Each leaves its status in shell.status.
 *
 * `last` says that this process has nothing to do afterwards, so a program may take its place
 * without a fork.
 */
#ifndef SH_EXECUTE_H
#define SH_EXECUTE_H

#include "parser.h"

/* execute.c */
void execute(const struct node *node, bool last);
/* Runs commands until the source ends or the shell unwinds. Frees its text. */
void execute_source(struct source *source, bool last);
void execute_text(const char *text, bool last);
/* $(...): the output, without NUL bytes and final newlines. The caller frees it. */
char *execute_captured(const struct node *node);
/* The status of the last substitution, which a command of only assignments takes. */
extern int substitution_status;

/* command.c */
void command_execute(const struct node *node, bool last);
/* Runs a builtin or a program, never a function. */
int command_run(char **argv, const char *text, bool last);
_Noreturn void command_replace_shell(char **argv);
/* The file on PATH that allows `mode` (X_OK, R_OK), or NULL. The caller frees it. */
char *command_find(const char *name, int mode);

#endif
