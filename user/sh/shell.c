#include "shell.h"
#include "jobs.h"
#include "traps.h"

#include <ctype.h>
#include <errno.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <string.h>

struct shell shell;

static const struct shell_option {
	char letter;
	const char *name;
	bool *value;
} options[] = {
	{ 'e', "errexit", &shell.errexit },    { 'f', "noglob", &shell.noglob },
	{ 'u', "nounset", &shell.nounset },    { 'x', "xtrace", &shell.xtrace },
	{ '\0', "pipefail", &shell.pipefail },
};

static void print_error(const char *format, va_list arguments)
{
	struct buffer message = { 0 };
	int error = errno;

	if (shell.script)
		buffer_printf(&message, "%s:%u: ", shell.script, shell.line);
	else
		buffer_add_string(&message, "sh: ");
	if (shell.builtin)
		buffer_printf(&message, "%s: ", shell.builtin);
	errno = error;
	buffer_vprintf(&message, format, arguments);
	buffer_add_char(&message, '\n');
	write_all(STDERR_FILENO, message.data, message.length);
	buffer_free(&message);
	errno = error;
}

void shell_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_error(format, arguments);
	va_end(arguments);
}

void shell_abort(const char *format, ...)
{
	va_list arguments;

	if (shell.unwind)
		return;
	va_start(arguments, format);
	print_error(format, arguments);
	va_end(arguments);
	shell.status = STATUS_USAGE;
	shell.unwind = UNWIND_ERROR;
}

void shell_exit(int status)
{
	shell.status = status;
	shell.unwind = UNWIND_NONE;
	traps_run_exit();
	job_control_stop();
	_exit(status);
}

static bool set_option(char letter, const char *name, bool value)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (name ? strcmp(name, options[i].name) == 0 : letter == options[i].letter) {
			*options[i].value = value;
			return true;
		}
	}
	return false;
}

char **options_parse(char **words, bool (*other)(char letter))
{
	while (*words && (**words == '-' || **words == '+') && (*words)[1]) {
		const char *word = *words++;

		if (strcmp(word, "--") == 0)
			break;
		for (const char *letter = word + 1; *letter; letter++) {
			const char *name = *letter == 'o' && *words ? *words++ : NULL;

			if (set_option(*letter, name, *word == '-') || (other && other(*letter)))
				continue;
			shell_error("unknown option %c%c%s%s", *word, *letter, name ? " " : "",
				    name ? name : "");
			return NULL;
		}
	}
	return words;
}

void options_list(struct buffer *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		buffer_printf(out, "set %co %s\n", *options[i].value ? '-' : '+', options[i].name);
}

void options_letters(struct buffer *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (*options[i].value && options[i].letter)
			buffer_add_char(out, options[i].letter);
	}
	if (shell.interactive)
		buffer_add_char(out, 'i');
}

void quote_word(struct buffer *out, const char *text)
{
	bool plain = *text;

	for (const char *c = text; *c; c++)
		plain &= isalnum(*c) || strchr("%+,-./:=@_", *c);
	if (plain) {
		buffer_add_string(out, text);
		return;
	}
	buffer_add_char(out, '\'');
	for (; *text; text++) {
		if (*text == '\'')
			buffer_add_string(out, "'\\''");
		else
			buffer_add_char(out, *text);
	}
	buffer_add_char(out, '\'');
}
