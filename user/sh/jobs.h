/* Child processes, the jobs that they form, and who has the terminal. */
#ifndef SH_JOBS_H
#define SH_JOBS_H

#include <lib/memory.h>
#include <stdbool.h>
#include <sys/types.h>
#include <termios.h>

enum job_state {
	JOB_RUNNING,
	JOB_STOPPED,
	JOB_DONE,
};

enum job_kind {
	JOB_FOREGROUND,
	JOB_BACKGROUND,
	JOB_SUBSTITUTION,
};

struct process {
	pid_t pid;
	enum job_state state;
	int wait_status;
};

struct job {
	struct job *next; /* from the most recent to the least */
	enum job_kind kind;
	long number; /* 0 until it first goes to the background */
	char *text;
	bool own_group; /* led by its first process */
	struct process *processes;
	size_t count;
	enum job_state announced;
	bool has_modes;
	struct termios modes; /* of the terminal, when it was stopped */
};

/* Takes the terminal, if standard input is the controlling one. */
void job_control_start(void);
void job_control_stop(void);
/* Speaks to the user, wherever standard error has been sent. */
__attribute__((format(printf, 1, 2))) void terminal_print(const char *format, ...);

struct job *job_create(enum job_kind kind, const char *text);
void job_free(struct job *job);
/* fork(), adding the child to `job` unless that is NULL. Aborts the command if it fails. */
pid_t fork_subshell(struct job *job);
/* Waits until the job ends, and frees it, or stops. Returns its status. */
int job_wait(struct job *job);
/* Leaves a new job to run in the background. */
void job_release(struct job *job);
void job_continue(struct job *job, enum job_kind kind);
bool job_signal(const struct job *job, int number);

enum job_state job_state(const struct job *job);
int job_status(const struct job *job);
/* Adds the job's line, as `jobs` shows it, and counts that as announcing its state. */
void job_describe(struct job *job, struct buffer *out);

struct job *jobs_first(void);
/* A subshell can list its parent's jobs, until this drops them. It cannot wait for them. */
void jobs_drop_inherited(void);
/* Collects what has happened to the children, without waiting. */
void jobs_update(void);
/* Tells the user of the jobs that have stopped or ended, and frees the latter. */
void jobs_announce(void);

#endif
