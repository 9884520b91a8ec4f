#include <lib/cli.h>
#include <lib/io.h>
#include <lib/log.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char synopsis[] = "[-c | -C] [-r]";

int main(int argc, char **argv)
{
	enum log_action action = SYSLOG_READ_ALL;
	int option, level;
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
	rest = text = log_read(action);
	if (!text)
		die("the kernel's log: %m");
	while (rest && *rest) {
		char *line = strsep(&rest, "\n");

		puts(raw ? line : log_skip_priority(line, &level));
	}
	free(text);
	flush_output();
	return 0;
}
