#include <lib/cli.h>
#include <lib/io.h>
#include <lib/log.h>
#include <lib/refusal.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#define DEBUGFS_MAGIC 0x64626720
#define TRACEFS_MAGIC 0x74726163
#define MICROSECONDS_PER_SECOND 1000000

uint64_t refusal_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * MICROSECONDS_PER_SECOND + now.tv_nsec / 1000;
}

bool is_tracing_file(const char *path)
{
	struct statfs info;

	return statfs(path, &info) == 0 &&
	       (info.f_type == TRACEFS_MAGIC || info.f_type == DEBUGFS_MAGIC);
}

/* The nearest log above the file is that of its instance. */
static void read_error_log(const char *path, struct buffer *log)
{
	char directory[PATH_MAX], *slash;
	bool found = false;

	if (!is_tracing_file(path) || !realpath(path, directory))
		return;
	while (!found && (slash = strrchr(directory, '/'))) {
		char *candidate;

		*slash = '\0';
		candidate = path_join(directory, "error_log");
		found = is_tracing_file(candidate) && read_file(candidate, log);
		free(candidate);
	}
}

/* Returns what follows the "[SECONDS.MICROSECONDS] " that opens an entry, or NULL. */
static char *parse_stamp(char *line, uint64_t *stamp)
{
	if (*line != '[')
		return NULL;
	*stamp = strtoull(line + 1, &line, 10) * MICROSECONDS_PER_SECOND;
	if (*line != '.')
		return NULL;
	*stamp += strtoull(line + 1, &line, 10);
	return strncmp(line, "] ", 2) == 0 ? line + 2 : NULL;
}

void refusal_explain(const char *path, uint64_t since)
{
	struct buffer log = { 0 }, causes = { 0 };
	bool wanted = false;
	char *rest, *line;

	read_error_log(path, &log);
	for (rest = log.data; (line = strsep(&rest, "\n")) && rest;) {
		uint64_t stamp;
		const char *heading = parse_stamp(line, &stamp);

		if (heading)
			wanted = stamp >= since;
		if (wanted)
			buffer_printf(&causes, "%s\n", heading ? heading : line);
	}
	write_all(STDERR_FILENO, causes.data, causes.length);
	buffer_free(&causes);
	buffer_free(&log);
}

void refusal_explain_from_kernel_log(uint64_t since)
{
	char *log = log_read(SYSLOG_READ_ALL), *rest = log, *line;
	struct buffer causes = { 0 };

	while ((line = strsep(&rest, "\n"))) {
		uint64_t stamp;
		int level;
		const char *text = parse_stamp(log_skip_priority(line, &level), &stamp);

		if (text && stamp >= since && level <= LOG_WARNING)
			buffer_printf(&causes, "%s\n", text);
	}
	write_all(STDERR_FILENO, causes.data, causes.length);
	buffer_free(&causes);
	free(log);
}

bool write_or_explain(int fd, const char *path, const void *data, size_t length)
{
	uint64_t start = refusal_clock();

	if (write_all(fd, data, length))
		return true;
	report("%s: %m", path);
	refusal_explain(path, start);
	return false;
}
