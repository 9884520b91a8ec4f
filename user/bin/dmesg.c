#include <lib/cli.h>
#include <lib/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>

const char synopsis[] = "[-c | -C] [-r]";

enum {
	SYSLOG_READ_ALL = 3,
	SYSLOG_READ_CLEAR = 4,
	SYSLOG_CLEAR = 5,
	SYSLOG_BUFFER_SIZE = 10,
};

static int ask_log(int action, char *text, int size)
{
	int result = klogctl(action, text, size);

	if (result < 0)
		die("the kernel's log: %m");
	return result;
}

/* Each line starts with its level, as in "<6>". */
static const char *skip_level(const char *line)
{
	size_t digits = *line == '<' ? strspn(line + 1, "0123456789") : 0;

	return digits && line[1 + digits] == '>' ? line + digits + 2 : line;
}

int main(int argc, char **argv)
{
	int option, action = SYSLOG_READ_ALL, size;
	bool raw = false;
	char *text, *rest;

	while ((option = next_option(argc, argv, "Ccr")) != -1) {
		if (option == 'r')
			raw = true;
		else
			action = option == 'c' ? SYSLOG_READ_CLEAR : SYSLOG_CLEAR;
	}
	if (optind < argc)
		die_usage();
	/* Levels and times make the text longer than the log that holds it. */
	size = 2 * ask_log(SYSLOG_BUFFER_SIZE, NULL, 0);
	rest = text = xrealloc(NULL, size + 1);
	text[ask_log(action, text, size)] = '\0';
	while (rest && *rest) {
		const char *line = strsep(&rest, "\n");

		puts(raw ? line : skip_level(line));
	}
	free(text);
	flush_output();
	return 0;
}
