/* The guest's half of --fetch: sends files and folders to the host, each under its last name. */
#include <errno.h>
#include <fcntl.h>
#include <lib/cli.h>
#include <lib/host.h>
#include <lib/io.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char synopsis[] = "PATH...";

static char block[HOSTDATA_FRAME_MAX];

static void send_text(unsigned channel, char *owned)
{
	host_send(channel, owned, strlen(owned));
	free(owned);
}

static void send_entry(const char *name, mode_t mode)
{
	send_text(HOSTDATA_ENTRY, xasprintf("%o %s", mode, name));
}

/* A failure after the entry has gone starts with a NUL, and the host drops that file. */
static void send_failure(const char *path, const char *cause, bool midway)
{
	struct buffer text = { 0 };

	if (midway)
		buffer_add_char(&text, '\0');
	buffer_printf(&text, "%s: %s", path, cause);
	host_send(HOSTDATA_UNREADABLE, text.data, text.length);
	buffer_free(&text);
}

/* It reads to the end, since the kernel's files have no size, but waits for nothing. */
static void send_file(const char *path, const char *name, mode_t mode)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK);
	ssize_t length;

	if (fd < 0) {
		send_failure(path, strerror(errno), false);
		return;
	}
	send_entry(name, mode);
	while ((length = read(fd, block, sizeof(block))) > 0)
		host_send(HOSTDATA_CONTENTS, block, length);
	if (length < 0 && errno != EAGAIN)
		send_failure(path, strerror(errno), true);
	close(fd);
}

static void send_link(const char *path, const char *name, mode_t mode)
{
	ssize_t length = readlink(path, block, PATH_MAX);

	if (length < 0) {
		send_failure(path, strerror(errno), false);
		return;
	}
	send_entry(name, mode);
	host_send(HOSTDATA_CONTENTS, block, length);
}

static void send_tree(const char *path, const char *name, int flags);

static void send_folder(const char *path, const char *name, mode_t mode)
{
	struct strings entries = { 0 };

	if (list_directory(path, &entries))
		send_entry(name, mode);
	else
		send_failure(path, strerror(errno), false);
	for (size_t i = 0; i < entries.count; i++) {
		char *inner_path = path_join(path, entries.items[i]);
		char *inner_name = path_join(name, entries.items[i]);

		send_tree(inner_path, inner_name, AT_SYMLINK_NOFOLLOW);
		free(inner_name);
		free(inner_path);
	}
	strings_free(&entries);
}

static void send_tree(const char *path, const char *name, int flags)
{
	struct stat status;

	if (fstatat(AT_FDCWD, path, &status, flags) < 0)
		send_failure(path, strerror(errno), false);
	else if (S_ISDIR(status.st_mode))
		send_folder(path, name, status.st_mode);
	else if (S_ISREG(status.st_mode))
		send_file(path, name, status.st_mode);
	else if (S_ISLNK(status.st_mode))
		send_link(path, name, status.st_mode);
	else
		send_failure(path, "it is not a file, a folder or a link", false);
}

static bool send_operand(char *path)
{
	char *copy = xstrdup(path);

	send_tree(path, basename(copy), 0);
	free(copy);
	return true;
}

int main(int argc, char **argv)
{
	int status;

	refuse_options(argc, argv);
	status = for_each_operand(argv + optind, send_operand);
	host_send(HOSTDATA_SENT_ALL, "\n", 1);
	return status;
}
