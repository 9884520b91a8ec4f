#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/*
 * musl's open() makes the `open` system call, but tracing guides watch sys_enter_openat. This
 * definition takes its place in every program, inside opendir() and glob() too. fopen() does not
 * come through here, so nothing uses it.
 */
int open(const char *path, int flags, ...)
{
	va_list arguments;
	mode_t mode = 0;

	va_start(arguments, flags);
	if (flags & O_CREAT)
		mode = va_arg(arguments, mode_t);
	va_end(arguments);
	return openat(AT_FDCWD, path, flags, mode);
}

bool write_all(int fd, const void *data, size_t length)
{
	const char *next = data;

	while (length) {
		ssize_t written = write(fd, next, length);

		if (written == 0)
			errno = ENOSPC;
		if (written <= 0)
			return false;
		next += written;
		length -= written;
	}
	return true;
}

bool read_all(int fd, struct buffer *contents)
{
	char block[IO_BLOCK_SIZE];
	ssize_t length;

	while ((length = read(fd, block, sizeof(block))) != 0) {
		if (length > 0)
			buffer_add(contents, block, length);
		else if (errno != EINTR)
			return false;
	}
	return true;
}

bool read_file(const char *path, struct buffer *contents)
{
	int fd = open(path, O_RDONLY);
	bool complete;

	if (fd < 0)
		return false;
	complete = read_all(fd, contents);
	close(fd);
	return complete;
}

bool is_dot_or_dot_dot(const char *name)
{
	return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

bool list_directory(const char *path, struct strings *names)
{
	DIR *directory = opendir(path);
	const struct dirent *entry;
	int error;

	if (!directory)
		return false;
	for (errno = 0; (entry = readdir(directory)); errno = 0) {
		if (!is_dot_or_dot_dot(entry->d_name))
			strings_add(names, xstrdup(entry->d_name));
	}
	error = errno;
	closedir(directory);
	strings_sort(names);
	errno = error;
	return !error;
}

bool is_directory(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool is_same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

char *path_join(const char *directory, const char *name)
{
	size_t length = strlen(directory);

	return xasprintf("%s%s%s", directory, length && directory[length - 1] != '/' ? "/" : "",
			 name);
}

void path_list_split(const char *list, struct strings *directories)
{
	char *copy = xstrdup(list), *rest = copy;

	for (const char *directory; (directory = strsep(&rest, ":"));)
		strings_add(directories, xstrdup(*directory ? directory : "."));
	free(copy);
}

char *path_list_find(const char *list, const char *name, int mode)
{
	struct strings directories = { 0 };
	char *found = NULL;

	path_list_split(list, &directories);
	for (size_t i = 0; i < directories.count && !found; i++) {
		char *path = path_join(directories.items[i], name);

		if (access(path, mode) == 0 && !is_directory(path))
			found = path;
		else
			free(path);
	}
	strings_free(&directories);
	return found;
}

void write_stdout(const void *data, size_t length)
{
	if (!write_all(STDOUT_FILENO, data, length))
		die("write error: %m");
}

void flush_output(void)
{
	if (fflush(stdout) != 0 || ferror(stdout))
		die("write error: %m");
}
