/* Redirections. They are made in the shell itself, before any fork, and undone afterwards. */
#ifndef SH_REDIRECT_H
#define SH_REDIRECT_H

#include "syntax.h"

#include <stdint.h>

/* How to undo one command's redirections. Frames nest. */
struct redirect_frame {
	struct redirect_frame *outer;
	struct {
		bool changed;
		int copy; /* -1 if the descriptor was closed */
		char *path;
	} saved[USER_FD_LIMIT];
};

/* Reports a failure itself. Either way, redirect_pop() must follow. */
bool redirect_push(struct redirect_frame *frame, const struct redirection *redirections);
void redirect_pop(struct redirect_frame *frame);
/* Makes the innermost frame's redirections permanent, for `exec`. */
void redirect_keep(void);
/* The same for all frames, in a child: a saved copy of a pipe would keep it open. */
void redirect_keep_all(void);

/* Whether a redirection has opened any file for writing, or a tracing file. */
bool redirect_writes_file(void);
bool redirect_writes_tracing_file(void);
/* Prints why writes to those files were refused; see <lib/refusal.h>. */
void redirect_explain_refusals(uint64_t since);

/* Renumbers a descriptor. */
void move_fd(int from, int to);

#endif
