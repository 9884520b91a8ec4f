/* The command of -c. Its process exists before the script is compiled, which needs its ID. */
#include <dtrace/dtrace.h>
#include <errno.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define BLANKS " \t\n"

static pid_t target, watched;

/* Blanks part the words, except between quotes. Nothing else is special. */
static void split_words(const char *command, struct strings *words)
{
	for (const char *at = command; *(at += strspn(at, BLANKS));) {
		struct buffer word = { 0 };
		char quote = 0;

		for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
			if (*at == quote)
				quote = 0;
			else if (!quote && strchr("'\"", *at))
				quote = *at;
			else
				buffer_add_char(&word, *at);
		}
		if (quote)
			die("the command lacks a closing quote");
		strings_add(words, buffer_take(&word));
	}
}

/* Searching here keeps failed calls of execve() out of the trace. */
static char *find_program(const char *name)
{
	const char *variable = getenv("PATH");
	char *path;

	if (strchr(name, '/')) {
		if (access(name, X_OK) < 0)
			die("cannot run %s: %m", name);
		return xstrdup(name);
	}
	path = path_list_find(variable ? variable : DEFAULT_PATH, name, X_OK);
	if (!path)
		die("cannot run %s: not found", name);
	return path;
}

static void end_target(void)
{
	if (target && kill(target, SIGKILL) == 0)
		waitpid(target, NULL, 0);
}

pid_t target_create(const char *command)
{
	struct strings words = { 0 };
	char *path;

	split_words(command, &words);
	if (!words.count)
		die("the command is empty");
	path = find_program(words.items[0]);
	target = fork();
	if (target < 0)
		die("cannot run %s: %m", path);
	if (!target) {
		kill(getpid(), SIGSTOP);
		execv(path, words.items);
		report("cannot run %s: %m", path);
		_exit(STATUS_CANNOT_RUN);
	}
	atexit(end_target);
	waitpid(target, NULL, WUNTRACED);
	free(path);
	strings_free(&words);
	return target;
}

pid_t target_watch(const char *text)
{
	long pid = count_argument(text);

	if (!pid || pid > INT_MAX || kill((pid_t)pid, 0) < 0)
		die("there is no process %s", text);
	return watched = (pid_t)pid;
}

void target_release(void)
{
	if (target)
		kill(target, SIGCONT);
}

bool target_has_ended(bool quiet)
{
	int status;

	if (watched && kill(watched, 0) < 0 && errno == ESRCH) {
		if (!quiet)
			report("pid %d has exited", watched);
		return true;
	}
	if (!target || waitpid(target, &status, WNOHANG) != target)
		return false;
	if (!quiet && WIFSIGNALED(status))
		report("pid %d terminated by signal %d", target, WTERMSIG(status));
	else if (!quiet)
		report("pid %d has exited", target);
	target = 0;
	return true;
}
