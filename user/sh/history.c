#include "history.h"
#include "builtins.h"
#include "shell.h"

#include <lib/cli.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LINES 500

static struct strings lines;
static size_t forgotten; /* so that a line keeps its number */

void history_add(const char *line)
{
	if (!line[strspn(line, " \t")] ||
	    (lines.count && strcmp(line, lines.items[lines.count - 1]) == 0))
		return;
	if (lines.count == MAX_LINES) {
		strings_remove_first(&lines, 1);
		forgotten++;
	}
	strings_add(&lines, xstrdup(line));
}

size_t history_count(void)
{
	return lines.count;
}

const char *history_get(size_t index)
{
	return lines.items[index];
}

int builtin_history(char **arguments)
{
	long wanted = MAX_LINES;

	if (*arguments && strcmp(*arguments, "-c") == 0) {
		strings_free(&lines);
		forgotten = 0;
	} else if (*arguments && (!parse_number(*arguments, 10, &wanted) || wanted < 0)) {
		shell_error("usage: history [COUNT | -c]");
		return STATUS_USAGE;
	}
	for (size_t i = 0; i < lines.count; i++) {
		if (lines.count - i <= (size_t)wanted)
			buffer_printf(&builtin_output, "%5zu  %s\n", forgotten + i + 1,
				      lines.items[i]);
	}
	return EXIT_SUCCESS;
}
