/* What the test programs for files, pipes and the terminal share. */
#ifndef FILE_CHECK_H
#define FILE_CHECK_H

#include "../../programs/task-check.h"

#include <poll.h>
#include <sys/stat.h>

static inline void enter_scratch_directory(void)
{
	char name[] = "/tmp/files-XXXXXX";

	umask(022);
	CHECK(mkdtemp(name) && chmod(name, 0755) == 0 && chdir(name) == 0);
}

static inline void put_file(const char *name, const char *text)
{
	int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);

	CHECK(fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text) && close(fd) == 0);
}

/* The start of a file, in a buffer that the next call overwrites. */
static inline const char *contents(const char *name)
{
	static __thread char text[4096];
	int fd = open(name, O_RDONLY);
	ssize_t length = read(fd, text, sizeof(text) - 1);

	CHECK(length >= 0 && close(fd) == 0);
	text[length] = '\0';
	return text;
}

static inline bool holds(const char *name, const char *text)
{
	return !strcmp(contents(name), text);
}

static inline bool links_to(const char *name, const char *target)
{
	char text[4096];
	ssize_t length = readlink(name, text, sizeof(text));

	return length == (ssize_t)strlen(target) && !memcmp(text, target, length);
}

static inline struct stat stat_of(const char *name)
{
	struct stat status;

	CHECK(lstat(name, &status) == 0);
	return status;
}

static inline int poll_now(int fd, short events)
{
	struct pollfd entry = { fd, events, 0 };

	CHECK(poll(&entry, 1, 0) >= 0);
	return entry.revents;
}

#endif
