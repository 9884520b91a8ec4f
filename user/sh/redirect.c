#include "redirect.h"
#include "expand.h"
#include "jobs.h"
#include "shell.h"
#include "variables.h"

#include <ctype.h>
#include <fcntl.h>
#include <lib/io.h>
#include <lib/refusal.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct redirect_frame *innermost;
/* For each descriptor that a redirection opened for writing, the file's absolute path. */
static char *written_paths[USER_FD_LIMIT];

void move_fd(int from, int to)
{
	if (from == to)
		return;
	dup2(from, to);
	close(from);
}

static bool save_fd(struct redirect_frame *frame, int fd)
{
	int copy;

	if (frame->saved[fd].changed)
		return true;
	copy = fcntl(fd, F_DUPFD_CLOEXEC, USER_FD_LIMIT);
	if (copy < 0 && fcntl(fd, F_GETFD) >= 0) {
		shell_error("cannot save descriptor %d: %m", fd);
		return false;
	}
	frame->saved[fd].changed = true;
	frame->saved[fd].copy = copy;
	frame->saved[fd].path = written_paths[fd] ? xstrdup(written_paths[fd]) : NULL;
	return true;
}

static void set_written_path(int fd, char *path)
{
	free(written_paths[fd]);
	written_paths[fd] = path;
}

static bool redirect_to_file(const struct redirection *redirection, const char *path)
{
	static const int flags[] = {
		[REDIRECT_READ] = O_RDONLY,
		[REDIRECT_WRITE] = O_WRONLY | O_CREAT | O_TRUNC,
		[REDIRECT_APPEND] = O_WRONLY | O_CREAT | O_APPEND,
		[REDIRECT_READ_WRITE] = O_RDWR | O_CREAT,
	};
	int fd = open(path, flags[redirection->kind], 0666);
	char *absolute = NULL;

	if (fd < 0) {
		shell_error("%s: %m", path);
		return false;
	}
	if (redirection->kind != REDIRECT_READ)
		absolute = path_join(*path == '/' ? "" : variable_get_or("PWD", ""), path);
	move_fd(fd, redirection->fd);
	set_written_path(redirection->fd, absolute);
	return true;
}

static bool redirect_to_fd(int fd, const char *target)
{
	int from = *target - '0';

	if (strcmp(target, "-") == 0) {
		close(fd);
		set_written_path(fd, NULL);
		return true;
	}
	if (!isdigit(*target) || target[1]) {
		shell_error("%s: not a descriptor from 0 to 9", target);
		return false;
	}
	if (dup2(from, fd) < 0) {
		shell_error("%s: %m", target);
		return false;
	}
	set_written_path(fd, written_paths[from] ? xstrdup(written_paths[from]) : NULL);
	return true;
}

/* A text that a pipe might not hold needs a process to feed it in. */
static bool redirect_to_text(int fd, const char *text)
{
	size_t length = strlen(text);
	pid_t writer = 0;
	int ends[2];

	if (pipe(ends) < 0) {
		shell_error("pipe: %m");
		return false;
	}
	if (length <= PIPE_BUF) {
		write_all(ends[1], text, length);
	} else if ((writer = fork_subshell(NULL)) == 0) {
		close(ends[0]);
		_exit(!write_all(ends[1], text, length));
	}
	close(ends[1]);
	move_fd(ends[0], fd);
	set_written_path(fd, NULL);
	return writer >= 0;
}

static bool redirect_one(struct redirect_frame *frame, const struct redirection *redirection)
{
	char *target = expand_string(redirection->target);
	bool done;

	if (shell.unwind || !save_fd(frame, redirection->fd))
		done = false;
	else if (redirection->kind == REDIRECT_DUPLICATE)
		done = redirect_to_fd(redirection->fd, target);
	else if (redirection->kind == REDIRECT_HERE_DOCUMENT)
		done = redirect_to_text(redirection->fd, target);
	else
		done = redirect_to_file(redirection, target);
	free(target);
	return done;
}

bool redirect_push(struct redirect_frame *frame, const struct redirection *redirections)
{
	*frame = (struct redirect_frame){ .outer = innermost };
	innermost = frame;
	for (; redirections; redirections = redirections->next) {
		if (!redirect_one(frame, redirections))
			return false;
	}
	return true;
}

void redirect_pop(struct redirect_frame *frame)
{
	for (int fd = 0; fd < USER_FD_LIMIT; fd++) {
		if (!frame->saved[fd].changed)
			continue;
		if (frame->saved[fd].copy >= 0)
			move_fd(frame->saved[fd].copy, fd);
		else
			close(fd);
		set_written_path(fd, frame->saved[fd].path);
	}
	innermost = frame->outer;
}

static void forget_saved(struct redirect_frame *frame)
{
	for (int fd = 0; fd < USER_FD_LIMIT; fd++) {
		if (!frame->saved[fd].changed)
			continue;
		if (frame->saved[fd].copy >= 0)
			close(frame->saved[fd].copy);
		free(frame->saved[fd].path);
		frame->saved[fd].changed = false;
	}
}

void redirect_keep(void)
{
	forget_saved(innermost);
}

void redirect_keep_all(void)
{
	for (struct redirect_frame *frame = innermost; frame; frame = frame->outer)
		forget_saved(frame);
}

bool redirect_writes_file(void)
{
	for (int fd = 0; fd < USER_FD_LIMIT; fd++) {
		if (written_paths[fd])
			return true;
	}
	return false;
}

/* Standard output is asked first, as the likeliest to have been written. */
static const char *written_tracing_file(void)
{
	for (int i = 0; i < USER_FD_LIMIT; i++) {
		const char *path = written_paths[(STDOUT_FILENO + i) % USER_FD_LIMIT];

		if (path && is_tracing_file(path))
			return path;
	}
	return NULL;
}

bool redirect_writes_tracing_file(void)
{
	return written_tracing_file() != NULL;
}

void redirect_explain_refusals(uint64_t since)
{
	const char *path = written_tracing_file();

	if (path)
		refusal_explain(path, since);
}
