#include <errno.h>
#include <fcntl.h>
#include <lib/cli.h>
#include <lib/input.h>
#include <lib/io.h>
#include <lib/refusal.h>
#include <lib/tree.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool is_same_entry(const char *a, const char *b)
{
	struct stat a_info, b_info;

	return lstat(a, &a_info) == 0 && lstat(b, &b_info) == 0 && is_same_inode(&a_info, &b_info);
}

static bool copy_contents(struct input *input, const char *destination, mode_t mode)
{
	int fd = open(destination, O_WRONLY | O_CREAT | O_TRUNC, mode & PERMISSION_BITS);
	char block[IO_BLOCK_SIZE];
	bool copied = true;
	size_t length;

	if (!check_call(fd, destination))
		return false;
	while (copied && (length = input_read(input, block, sizeof(block))))
		copied = write_or_explain(fd, destination, block, length);
	return check_call(close(fd), destination) && copied;
}

bool copy_file(const char *source, const char *destination)
{
	struct stat from, to;
	struct input input;
	bool copied;

	if (!check_call(stat(source, &from), source))
		return false;
	if (S_ISDIR(from.st_mode)) {
		report("%s: %s", source, strerror(EISDIR));
		return false;
	}
	if (stat(destination, &to) == 0 && is_same_inode(&from, &to)) {
		report("%s and %s are the same file", source, destination);
		return false;
	}
	if (!input_open(&input, source))
		return false;
	copied = copy_contents(&input, destination, from.st_mode);
	return input_close(&input) && copied;
}

static bool copy_link(const char *source, const char *destination)
{
	char target[PATH_MAX] = "";

	return check_call(readlink(source, target, sizeof(target) - 1), source) &&
	       check_call(symlink(target, destination), destination);
}

static bool lies_within(const char *path, const char *directory)
{
	char inner[PATH_MAX], outer[PATH_MAX];
	size_t length;

	if (!realpath(path, inner) || !realpath(directory, outer))
		return false;
	length = strlen(outer);
	return strncmp(inner, outer, length) == 0 &&
	       (length == 1 || !inner[length] || inner[length] == '/');
}

static bool copy_directory(const char *source, const char *destination, mode_t mode)
{
	bool existed = is_directory(destination), copied;
	struct strings names = { 0 };

	if (!existed &&
	    !check_call(mkdir(destination, (mode & PERMISSION_BITS) | S_IRWXU), destination))
		return false;
	if (lies_within(destination, source)) {
		report("%s: cannot be copied into itself", source);
		if (!existed)
			rmdir(destination);
		return false;
	}
	copied = list_directory(source, &names);
	if (!copied)
		report("%s: %m", source);
	for (size_t i = 0; i < names.count; i++) {
		char *from = path_join(source, names.items[i]);
		char *to = path_join(destination, names.items[i]);

		copied &= copy_tree(from, to);
		free(to);
		free(from);
	}
	strings_free(&names);
	return copied;
}

bool copy_tree(const char *source, const char *destination)
{
	struct stat info;

	if (!check_call(lstat(source, &info), source))
		return false;
	if (S_ISDIR(info.st_mode))
		return copy_directory(source, destination, info.st_mode);
	return S_ISLNK(info.st_mode) ? copy_link(source, destination)
				     : copy_file(source, destination);
}

bool remove_tree(const char *path)
{
	struct strings names = { 0 };
	struct stat info;
	bool emptied;

	if (!check_call(lstat(path, &info), path))
		return false;
	if (!S_ISDIR(info.st_mode))
		return check_call(unlink(path), path);
	emptied = list_directory(path, &names);
	if (!emptied)
		report("%s: %m", path);
	for (size_t i = 0; i < names.count; i++) {
		char *child = path_join(path, names.items[i]);

		emptied &= remove_tree(child);
		free(child);
	}
	strings_free(&names);
	return emptied && check_call(rmdir(path), path);
}

int for_each_source(int count, char **operands,
		    bool (*transfer)(const char *source, const char *destination))
{
	const char *destination;
	bool done = true;

	if (count < 2)
		die_usage();
	destination = operands[count - 1];
	if (!is_directory(destination)) {
		if (count > 2)
			die("%s: not a directory", destination);
		return transfer(operands[0], destination) ? EXIT_SUCCESS : EXIT_FAILURE;
	}
	for (int i = 0; i < count - 1; i++) {
		char *copy = xstrdup(operands[i]), *path = path_join(destination, basename(copy));

		done &= transfer(operands[i], path);
		free(path);
		free(copy);
	}
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
