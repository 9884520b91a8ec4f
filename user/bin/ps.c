#include <ctype.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char synopsis[] = "[-Aef]";

/* The fields of /proc/PID/stat, counted from 1. */
enum {
	STAT_STATE = 3,
	STAT_PARENT = 4,
	STAT_USER_TICKS = 14,
	STAT_SYSTEM_TICKS = 15,
	STAT_RESIDENT_PAGES = 24,
	STAT_PROCESSOR = 39,
	STAT_FIELDS,
};

#define TICKS_PER_SECOND 100
#define KIB_PER_PAGE 4

static bool read_process_file(const char *pid, const char *name, struct buffer *contents)
{
	char *path = xasprintf("/proc/%s/%s", pid, name);
	bool complete = read_file(path, contents);

	free(path);
	return complete && contents->length;
}

/* A task without arguments, such as a kernel thread, shows its name in brackets. */
static void print_command(const char *pid, const char *name)
{
	struct buffer command = { 0 };

	if (read_process_file(pid, "cmdline", &command))
		buffer_truncate(&command, command.length - !command.data[command.length - 1]);
	else
		buffer_printf(&command, "[%s]", name);
	for (size_t i = 0; i < command.length; i++)
		putchar(iscntrl(command.data[i]) ? ' ' : command.data[i]);
	putchar('\n');
	buffer_free(&command);
}

/* The name may hold anything, so the other fields start after the last parenthesis. */
static void print_process(const char *pid, char *stat)
{
	char *name = strchr(stat, '('), *next = strrchr(stat, ')'), state;
	long fields[STAT_FIELDS] = { 0 }, seconds;

	if (!name || !next || strlen(next) < strlen(") S"))
		return;
	*next = '\0';
	state = next[2];
	next += strlen(") S");
	for (int i = STAT_STATE + 1; i < STAT_FIELDS; i++)
		fields[i] = (long)strtoul(next, &next, 10);
	seconds = (fields[STAT_USER_TICKS] + fields[STAT_SYSTEM_TICKS]) / TICKS_PER_SECOND;
	printf("%5s %5ld %3ld %c %7ld %3ld:%02ld ", pid, fields[STAT_PARENT],
	       fields[STAT_PROCESSOR], state, fields[STAT_RESIDENT_PAGES] * KIB_PER_PAGE,
	       seconds / 60, seconds % 60);
	print_command(pid, name + 1);
}

static int compare_pids(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

int main(int argc, char **argv)
{
	struct strings names = { 0 };

	/* These ask for every process and for its arguments, which are always shown. */
	while (next_option(argc, argv, "Aef") != -1)
		continue;
	if (optind < argc && strcmp(argv[optind], "aux") != 0)
		die_usage();
	if (!list_directory("/proc", &names))
		die("/proc: %m");
	qsort(names.items, names.count, sizeof(*names.items), compare_pids);
	puts("  PID  PPID CPU S     RSS   TIME COMMAND");
	for (size_t i = 0; i < names.count; i++) {
		struct buffer stat = { 0 };

		/* A process may end before its turn. */
		if (isdigit(*names.items[i]) && read_process_file(names.items[i], "stat", &stat))
			print_process(names.items[i], stat.data);
		buffer_free(&stat);
	}
	strings_free(&names);
	flush_output();
	return 0;
}
