#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define OPTION_HELP (UCHAR_MAX + 1)
#define NANOSECONDS_PER_SECOND 1000000000L

/* Allocates nothing, since it also reports that memory has run out. */
static void vreport(const char *format, va_list arguments)
{
	char line[PATH_MAX + 256];
	int error = errno;
	size_t length = snprintf(line, sizeof(line), "%.64s: ", program_invocation_short_name);

	vsnprintf(line + length, sizeof(line) - length, format, arguments);
	length = strlen(line);
	line[length++] = '\n';
	write_all(STDERR_FILENO, line, length);
	errno = error;
}

void report(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vreport(format, arguments);
	va_end(arguments);
}

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vreport(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

static _Noreturn void exit_with_usage(int fd, int status)
{
	dprintf(fd, "usage: %s%s%s\n", program_invocation_short_name, *synopsis ? " " : "",
		synopsis);
	exit(status);
}

void die_usage(void)
{
	exit_with_usage(STDERR_FILENO, STATUS_USAGE);
}

bool check_call(long result, const char *name)
{
	if (result < 0)
		report("%s: %m", name);
	return result >= 0;
}

int next_option(int argc, char **argv, const char *letters)
{
	static const struct option words[] = { { "help", no_argument, NULL, OPTION_HELP }, { 0 } };
	int option;

	opterr = 0;
	option = getopt_long(argc, argv, letters, words, NULL);
	if (option == OPTION_HELP)
		exit_with_usage(STDOUT_FILENO, EXIT_SUCCESS);
	if (option != '?')
		return option;
	if (!optopt || optopt == OPTION_HELP)
		report("unknown option %s", argv[optind - 1]);
	else if (isalnum(optopt) && strchr(letters, optopt))
		report("option -%c needs a value", optopt);
	else
		report("unknown option -%c", optopt);
	die_usage();
}

void refuse_options(int argc, char **argv)
{
	next_option(argc, argv, "");
}

void spell_out_line_count(int argc, char **argv)
{
	if (argc > 1 && argv[1][0] == '-' && isdigit(argv[1][1]))
		argv[1] = xasprintf("-n%s", argv[1] + 1);
}

int for_each_operand(char **operands, bool (*act)(char *operand))
{
	bool done = true;

	if (!*operands)
		die_usage();
	for (; *operands; operands++)
		done &= act(*operands);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool parse_number(const char *text, int base, long *value)
{
	char *end;

	errno = 0;
	*value = strtol(text, &end, base);
	return end != text && !*end && !errno;
}

static long seconds_in_unit(const char *unit)
{
	static const char names[] = "smhd";
	static const long seconds[] = { 1, 60, 3600, 86400 };
	const char *name = strchr(names, *unit ? *unit : 's');

	return name && strlen(unit) <= 1 ? seconds[name - names] : 0;
}

bool parse_duration(const char *text, struct timespec *duration)
{
	long seconds = 0, nanoseconds = 0, unit;

	if (!isdigit(text[*text == '.']))
		return false;
	for (; isdigit(*text); text++) {
		seconds = seconds * 10 + (*text - '0');
		if (seconds > INT_MAX)
			return false;
	}
	if (*text == '.') {
		text++;
		for (long weight = NANOSECONDS_PER_SECOND / 10; isdigit(*text); weight /= 10)
			nanoseconds += weight * (*text++ - '0');
	}
	unit = seconds_in_unit(text);
	duration->tv_sec = seconds * unit + nanoseconds * unit / NANOSECONDS_PER_SECOND;
	duration->tv_nsec = nanoseconds * unit % NANOSECONDS_PER_SECOND;
	return unit != 0;
}

long count_argument(const char *text)
{
	long count;

	if (!parse_number(text, 10, &count) || count < 0) {
		report("%s: not a count", text);
		exit(STATUS_USAGE);
	}
	return count;
}

int status_from_wait(int wait_status)
{
	if (WIFEXITED(wait_status))
		return WEXITSTATUS(wait_status);
	if (WIFSTOPPED(wait_status))
		return STATUS_SIGNALED + WSTOPSIG(wait_status);
	return STATUS_SIGNALED + WTERMSIG(wait_status);
}

void exec_or_die(char **argv)
{
	execvp(argv[0], argv);
	report("%s: %m", argv[0]);
	exit(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}
