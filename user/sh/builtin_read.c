#include "builtins.h"
#include "expand.h"
#include "shell.h"
#include "traps.h"
#include "variables.h"

#include <ctype.h>
#include <errno.h>
#include <lib/cli.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

struct reader {
	bool raw;
	bool has_timeout;
	struct timespec timeout; /* for each byte */
	const char *separators;
	struct buffer text;
	struct buffer escaped; /* for each byte of text, whether a backslash protects it */
};

/* One byte at a time, since what follows the line belongs to the next reader. */
static int read_byte(const struct reader *reader, char *byte)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	ssize_t result = 1;

	if (signal_first_pending())
		return STATUS_SIGNALED + signal_first_pending();
	if (reader->has_timeout)
		result = ppoll(&input, 1, &reader->timeout, NULL);
	if (result == 0)
		return STATUS_SIGNALED + SIGALRM;
	if (result > 0)
		result = read(STDIN_FILENO, byte, 1);
	if (result >= 0)
		return result ? EXIT_SUCCESS : EXIT_FAILURE;
	if (errno == EINTR)
		return STATUS_SIGNALED + signal_first_pending();
	shell_error("%m");
	return STATUS_USAGE;
}

static int read_line(struct reader *reader)
{
	bool escaped = false;
	char byte = 0;
	int status;

	while ((status = read_byte(reader, &byte)) == EXIT_SUCCESS && (byte != '\n' || escaped)) {
		bool escapes = byte == '\\' && !escaped && !reader->raw;

		if (byte && byte != '\n' && !escapes) {
			buffer_add_char(&reader->text, byte);
			buffer_add_char(&reader->escaped, (char)escaped);
		}
		escaped = escapes;
	}
	return status;
}

static bool is_separator(const struct reader *reader, size_t at)
{
	return at < reader->text.length && !reader->escaped.data[at] &&
	       strchr(reader->separators, reader->text.data[at]);
}

static bool is_separating_space(const struct reader *reader, size_t at)
{
	return is_separator(reader, at) && isspace(reader->text.data[at]);
}

static size_t skip_spaces(const struct reader *reader, size_t at)
{
	while (is_separating_space(reader, at))
		at++;
	return at;
}

static void assign_fields(const struct reader *reader, char **names)
{
	size_t length = reader->text.length, start = skip_spaces(reader, 0);

	for (; *names; names++) {
		size_t end = start, next;
		char *field;

		while (end < length && !is_separator(reader, end))
			end++;
		next = skip_spaces(reader, end);
		if (is_separator(reader, next))
			next = skip_spaces(reader, next + 1);
		/* The last variable takes the rest of the line. */
		if (!names[1] && next < length) {
			for (end = length; is_separating_space(reader, end - 1);)
				end--;
		}
		field = xstrndup(buffer_string(&reader->text) + start, end - start);
		variable_set(*names, field, 0);
		free(field);
		start = next;
	}
}

static char **take_options(struct reader *reader, char **arguments)
{
	for (; *arguments && **arguments == '-'; arguments++) {
		if (strcmp(*arguments, "-r") == 0)
			reader->raw = true;
		else if (strcmp(*arguments, "-t") == 0 && arguments[1] &&
			 parse_duration(*++arguments, &reader->timeout))
			reader->has_timeout = true;
		else
			return NULL;
	}
	for (char **name = arguments; *name; name++) {
		if (!is_name(*name))
			return NULL;
	}
	return arguments;
}

int builtin_read(char **arguments)
{
	static char *default_names[] = { "REPLY", NULL };
	struct reader reader = { 0 };
	char **names = take_options(&reader, arguments), *separators;
	int status;

	if (!names) {
		shell_error("usage: read [-r] [-t SECONDS] [NAME...]");
		return STATUS_USAGE;
	}
	status = read_line(&reader);
	reader.separators = separators = xstrdup(variable_get_or("IFS", DEFAULT_IFS));
	assign_fields(&reader, *names ? names : default_names);
	free(separators);
	buffer_free(&reader.text);
	buffer_free(&reader.escaped);
	return status;
}
