/*
 * Under job control a job has its own process group, and the terminal while in the foreground.
 * Parent and child both arrange that, since either may run first.
 *
 * The commands of a loop, and substitutions, stay in the shell's group. Otherwise a Ctrl-C that
 * met a command just as it ended would reach nobody, and the loop would go on. They cannot be
 * suspended, since the shell cannot.
 */
#include "jobs.h"
#include "redirect.h"
#include "shell.h"
#include "traps.h"

#include <errno.h>
#include <fcntl.h>
#include <lib/cli.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

/* How many ended jobs keep their status for a later `wait`. */
#define MAX_ENDED_JOBS 1024

static struct job *jobs;
static bool jobs_inherited;
static int terminal = -1; /* -1 without job control */
static pid_t original_group;
static struct termios shell_modes; /* as they were before the foreground job */

void job_control_start(void)
{
	pid_t owner;

	while ((owner = tcgetpgrp(STDIN_FILENO)) > 0 && owner != getpgrp())
		kill(0, SIGTTIN);
	traps_start_interactive();
	if (owner <= 0)
		return;
	original_group = owner;
	terminal = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, USER_FD_LIMIT);
	setpgid(0, 0);
	tcsetpgrp(terminal, shell.pid);
}

void job_control_stop(void)
{
	if (terminal >= 0)
		tcsetpgrp(terminal, original_group);
}

void terminal_print(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vdprintf(terminal >= 0 ? terminal : STDERR_FILENO, format, arguments);
	va_end(arguments);
}

struct job *jobs_first(void)
{
	return jobs;
}

static void job_unlink(const struct job *job)
{
	struct job **link = &jobs;

	while (*link != job)
		link = &(*link)->next;
	*link = job->next;
}

void job_free(struct job *job)
{
	job_unlink(job);
	free(job->processes);
	free(job->text);
	free(job);
}

void jobs_drop_inherited(void)
{
	while (jobs_inherited && jobs)
		job_free(jobs);
	jobs_inherited = false;
}

struct job *job_create(enum job_kind kind, const char *text)
{
	struct job *job = xzalloc(sizeof(*job));

	jobs_drop_inherited();
	job->kind = kind;
	job->text = xstrdup(text);
	job->own_group = terminal >= 0 &&
			 (kind == JOB_BACKGROUND || (kind == JOB_FOREGROUND && !shell.loops));
	if (terminal >= 0 && kind != JOB_BACKGROUND)
		tcgetattr(terminal, &shell_modes);
	job->next = jobs;
	jobs = job;
	return job;
}

static void job_add_process(struct job *job, pid_t pid)
{
	job->processes = xrealloc(job->processes, (job->count + 1) * sizeof(*job->processes));
	job->processes[job->count++] = (struct process){ .pid = pid };
	if (!job->own_group)
		return;
	setpgid(pid, job->processes[0].pid);
	if (job->kind == JOB_FOREGROUND && job->count == 1)
		tcsetpgrp(terminal, pid);
}

/* Without job control, this is all that keeps a background job away from the keyboard. */
static void detach_from_keyboard(const struct job *job)
{
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	if (job->count == 0)
		move_fd(open("/dev/null", O_RDONLY), STDIN_FILENO);
}

static void become_subshell(struct job *job)
{
	traps_reset();
	if (job && job->own_group)
		job_add_process(job, getpid());
	else if (terminal >= 0)
		signal(SIGTSTP, SIG_IGN);
	if (job && job->kind == JOB_BACKGROUND) {
		shell.in_background = true;
		if (!job->own_group)
			detach_from_keyboard(job);
	}
	if (terminal >= 0)
		close(terminal);
	terminal = -1;
	jobs_inherited = true;
	shell.interactive = false;
	redirect_keep_all();
}

/* A Ctrl-C from before the child was there to get it: still blocked, or already noted. */
static bool interrupt_came_early(void)
{
	sigset_t waiting;

	if (shell.interactive && signal_is_pending(SIGINT))
		return true;
	return sigpending(&waiting) == 0 && sigismember(&waiting, SIGINT);
}

pid_t fork_subshell(struct job *job)
{
	sigset_t mask;
	pid_t pid;

	/* The child must meet no signal while it still has the shell's handlers. */
	signals_block_all(&mask);
	pid = fork();
	if (pid < 0)
		shell_abort("fork: %m");
	else if (pid == 0)
		become_subshell(job);
	else if (job)
		job_add_process(job, pid);
	if (pid > 0 && job && job->kind != JOB_BACKGROUND && interrupt_came_early())
		kill(pid, SIGINT);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	return pid;
}

enum job_state job_state(const struct job *job)
{
	enum job_state state = JOB_DONE;

	for (size_t i = 0; i < job->count; i++) {
		if (job->processes[i].state < state)
			state = job->processes[i].state;
	}
	return state;
}

/* What wait() gave for the process that speaks for the job. */
static int job_wait_status(const struct job *job)
{
	enum job_state state = job_state(job);

	for (size_t i = job->count; i-- > 0;) {
		const struct process *process = &job->processes[i];

		if (process->state == state && (process->wait_status || !shell.pipefail))
			return process->wait_status;
	}
	return 0;
}

int job_status(const struct job *job)
{
	return status_from_wait(job_wait_status(job));
}

static bool job_was_killed_by(const struct job *job, int number)
{
	for (size_t i = 0; i < job->count; i++) {
		int status = job->processes[i].wait_status;

		if (WIFSIGNALED(status) && WTERMSIG(status) == number)
			return true;
	}
	return false;
}

static void record_change(pid_t pid, int wait_status)
{
	for (struct job *job = jobs; job; job = job->next) {
		for (size_t i = 0; i < job->count; i++) {
			struct process *process = &job->processes[i];

			if (process->pid != pid || process->state == JOB_DONE)
				continue;
			process->wait_status = wait_status;
			if (WIFCONTINUED(wait_status))
				process->state = JOB_RUNNING;
			else
				process->state = WIFSTOPPED(wait_status) ? JOB_STOPPED : JOB_DONE;
			return;
		}
	}
}

static pid_t collect_child(int flags)
{
	int wait_status;
	pid_t pid =
		waitpid(-1, &wait_status, terminal >= 0 ? flags | WUNTRACED | WCONTINUED : flags);

	if (pid > 0)
		record_change(pid, wait_status);
	return pid;
}

void jobs_update(void)
{
	while (jobs && collect_child(WNOHANG) > 0)
		continue;
}

/* Makes it the current job, the one that `fg` takes. */
static void job_enlist(struct job *job)
{
	long highest = 0;

	job_unlink(job);
	for (const struct job *other = jobs; other; other = other->next) {
		if (other->number > highest)
			highest = other->number;
	}
	if (!job->number)
		job->number = highest + 1;
	job->next = jobs;
	jobs = job;
}

void job_describe(struct job *job, struct buffer *out)
{
	enum job_state state = job_state(job);
	int wait_status = job_wait_status(job);
	char words[32] = "Done";

	if (state != JOB_DONE)
		snprintf(words, sizeof(words), "%s", state == JOB_RUNNING ? "Running" : "Stopped");
	else if (WIFSIGNALED(wait_status))
		snprintf(words, sizeof(words), "%s", strsignal(WTERMSIG(wait_status)));
	else if (wait_status)
		snprintf(words, sizeof(words), "Exit %d", WEXITSTATUS(wait_status));
	buffer_printf(out, "[%ld]%c %-12s %s\n", job->number, job == jobs ? '+' : ' ', words,
		      job->text);
	job->announced = state;
}

void jobs_announce(void)
{
	struct buffer lines = { 0 };

	jobs_update();
	for (struct job *job = jobs, *next; job; job = next) {
		next = job->next;
		if (job_state(job) != job->announced)
			job_describe(job, &lines);
		if (job->announced == JOB_DONE)
			job_free(job);
	}
	if (lines.length)
		terminal_print("%s", lines.data);
	buffer_free(&lines);
}

/* A job that exits may leave the terminal's modes changed, as stty does. No other may. */
static void reclaim_terminal(struct job *job)
{
	tcsetpgrp(terminal, shell.pid);
	if (job_state(job) == JOB_STOPPED)
		job->has_modes = tcgetattr(terminal, &job->modes) == 0;
	if (!WIFEXITED(job_wait_status(job)))
		tcsetattr(terminal, TCSADRAIN, &shell_modes);
}

int job_wait(struct job *job)
{
	int wait_status;

	while (job_state(job) == JOB_RUNNING ||
	       (job_state(job) == JOB_STOPPED && !job->own_group)) {
		if (collect_child(0) < 0 && errno != EINTR)
			break;
	}
	wait_status = job_wait_status(job);
	if (terminal >= 0)
		reclaim_terminal(job);
	if (job_state(job) == JOB_STOPPED) {
		terminal_print("\n");
		job_enlist(job);
		return status_from_wait(wait_status);
	}
	if (job->own_group && job_was_killed_by(job, SIGINT))
		signal_note(SIGINT);
	else if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) != SIGINT &&
		 WTERMSIG(wait_status) != SIGPIPE)
		terminal_print("%s\n", strsignal(WTERMSIG(wait_status)));
	job_free(job);
	return status_from_wait(wait_status);
}

static void drop_oldest_ended_jobs(void)
{
	size_t ended = 0;

	jobs_update();
	for (struct job *job = jobs, *next; job; job = next) {
		next = job->next;
		if (job_state(job) == JOB_DONE && ++ended > MAX_ENDED_JOBS)
			job_free(job);
	}
}

void job_release(struct job *job)
{
	if (!job->count) {
		job_free(job);
		return;
	}
	job_enlist(job);
	shell.last_background = job->processes[job->count - 1].pid;
	if (shell.interactive && !shell.calls)
		terminal_print("[%ld] %d\n", job->number, shell.last_background);
	drop_oldest_ended_jobs();
}

bool job_signal(const struct job *job, int number)
{
	bool sent = false;

	if (job->own_group)
		return kill(-job->processes[0].pid, number) == 0;
	errno = ESRCH;
	for (size_t i = 0; i < job->count; i++) {
		if (job->processes[i].state != JOB_DONE)
			sent |= kill(job->processes[i].pid, number) == 0;
	}
	return sent;
}

void job_continue(struct job *job, enum job_kind kind)
{
	job->kind = kind;
	job->announced = JOB_RUNNING;
	if (kind == JOB_FOREGROUND) {
		tcgetattr(terminal, &shell_modes);
		if (job->has_modes)
			tcsetattr(terminal, TCSADRAIN, &job->modes);
		tcsetpgrp(terminal, job->processes[0].pid);
		terminal_print("%s\n", job->text);
	}
	for (size_t i = 0; i < job->count; i++) {
		if (job->processes[i].state == JOB_STOPPED)
			job->processes[i].state = JOB_RUNNING;
	}
	job_signal(job, SIGCONT);
}
