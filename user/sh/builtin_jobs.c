#include "builtins.h"
#include "jobs.h"
#include "shell.h"
#include "traps.h"

#include <lib/cli.h>
#include <lib/signals.h>
#include <stdlib.h>
#include <string.h>

/* %N, %PREFIX, %- for the previous job, and %%, %+ or nothing for the current one. */
static struct job *find_job(const char *name)
{
	const char *key = name ? name + (*name == '%') : "";
	bool previous = strcmp(key, "-") == 0;
	bool by_age = previous || !*key || strcmp(key, "%") == 0 || strcmp(key, "+") == 0;
	long number;
	bool by_number = parse_number(key, 10, &number);

	for (struct job *job = jobs_first(); job; job = job->next) {
		if (!job->number)
			continue;
		if (previous)
			previous = false;
		else if (by_age ||
			 (by_number ? job->number == number : starts_with(job->text, key)))
			return job;
	}
	shell_error("%s: no such job", name ? name : "%%");
	return NULL;
}

static struct job *next_by_number(long after)
{
	struct job *next = NULL;

	for (struct job *job = jobs_first(); job; job = job->next) {
		if (job->number > after && (!next || job->number < next->number))
			next = job;
	}
	return next;
}

int builtin_jobs(char **arguments)
{
	bool only_pids = *arguments && strcmp(*arguments, "-p") == 0;
	long number = 0;

	if (arguments[only_pids]) {
		shell_error("usage: jobs [-p]");
		return STATUS_USAGE;
	}
	jobs_update();
	for (struct job *job; (job = next_by_number(number));) {
		number = job->number;
		if (!only_pids)
			job_describe(job, &builtin_output);
		else if (job_state(job) != JOB_DONE)
			buffer_printf(&builtin_output, "%d\n", job->processes[0].pid);
		if (job->announced == JOB_DONE)
			job_free(job);
	}
	return EXIT_SUCCESS;
}

static struct job *resume_job(const char *name, enum job_kind kind)
{
	struct job *job = find_job(name);

	if (!job)
		return NULL;
	if (!job->own_group || !shell.interactive) {
		shell_error("no job control");
		return NULL;
	}
	jobs_update();
	job_continue(job, kind);
	return job;
}

int builtin_fg(char **arguments)
{
	struct job *job = resume_job(*arguments, JOB_FOREGROUND);

	return job ? job_wait(job) : EXIT_FAILURE;
}

int builtin_bg(char **arguments)
{
	const struct job *job = resume_job(*arguments, JOB_BACKGROUND);

	if (!job)
		return EXIT_FAILURE;
	buffer_printf(&builtin_output, "[%ld] %s &\n", job->number, job->text);
	return EXIT_SUCCESS;
}

static bool signal_job(const char *name, int number)
{
	struct job *job = find_job(name);

	if (!job)
		return false;
	if (!job_signal(job, number)) {
		shell_error("%s: %m", name);
		return false;
	}
	/* A stopped job would not act on it. */
	if (job_state(job) == JOB_STOPPED &&
	    (number == SIGTERM || number == SIGHUP || number == SIGINT || number == SIGKILL))
		job_continue(job, JOB_BACKGROUND);
	return true;
}

int builtin_kill(char **arguments)
{
	const struct kill_context context = { &builtin_output, shell_error, signal_job };

	return kill_command(&context, arguments);
}

static void wake_up(int number)
{
	(void)number;
}

/* Returns false if a signal for the shell came first. */
static bool await_job(const struct job *job)
{
	struct sigaction wake = { .sa_handler = wake_up }, previous;
	sigset_t mask, sleeping_mask;

	/* Signals get in only during sigsuspend(), so none falls between the test and the sleep. */
	signals_block_all(&mask);
	sleeping_mask = mask;
	sigdelset(&sleeping_mask, SIGCHLD);
	sigaction(SIGCHLD, &wake, &previous);
	for (jobs_update(); job_state(job) == JOB_RUNNING && !signal_first_pending(); jobs_update())
		sigsuspend(&sleeping_mask);
	sigaction(SIGCHLD, &previous, NULL);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	return job_state(job) != JOB_RUNNING;
}

static int wait_for_job(struct job *job)
{
	int status;

	if (!job)
		return STATUS_NOT_FOUND;
	if (!await_job(job))
		return STATUS_SIGNALED + signal_first_pending();
	status = job_status(job);
	if (job_state(job) == JOB_DONE)
		job_free(job);
	return status;
}

static struct job *find_job_of_process(const char *text)
{
	long pid;

	if (parse_number(text, 10, &pid)) {
		for (struct job *job = jobs_first(); job; job = job->next) {
			for (size_t i = 0; i < job->count; i++) {
				if (job->processes[i].pid == pid)
					return job;
			}
		}
	}
	shell_error("%s: not a child of this shell", text);
	return NULL;
}

static int wait_for_all(void)
{
	for (struct job *job = jobs_first(), *next; job; job = next) {
		next = job->next;
		if (!await_job(job))
			return STATUS_SIGNALED + signal_first_pending();
		if (job_state(job) == JOB_DONE)
			job_free(job);
	}
	return EXIT_SUCCESS;
}

int builtin_wait(char **arguments)
{
	int status = EXIT_SUCCESS;

	jobs_drop_inherited();
	if (!*arguments)
		return wait_for_all();
	for (; *arguments; arguments++)
		status = wait_for_job(**arguments == '%' ? find_job(*arguments)
							 : find_job_of_process(*arguments));
	return status;
}
