/* The builtins that steer which command runs next. */
#include "builtins.h"
#include "execute.h"
#include "functions.h"
#include "redirect.h"
#include "shell.h"
#include "variables.h"

#include <lib/cli.h>
#include <lib/io.h>
#include <lib/script.h>
#include <stdlib.h>
#include <string.h>

static int status_argument(const char *text)
{
	long status = shell.status;

	if (text && !parse_number(text, 10, &status)) {
		shell_error("%s: not a number", text);
		return STATUS_USAGE;
	}
	return (unsigned char)status;
}

int builtin_exit(char **arguments)
{
	int status = status_argument(*arguments);

	shell.builtin = NULL;
	shell_exit(status);
}

int builtin_return(char **arguments)
{
	if (!shell.calls) {
		shell_error("not in a function or a dot script");
		return EXIT_FAILURE;
	}
	shell.unwind = UNWIND_RETURN;
	return status_argument(*arguments);
}

static int leave_loops(const char *count, enum unwind reason)
{
	long loops = 1;

	if (count && (!parse_number(count, 10, &loops) || loops < 1)) {
		shell_abort("%s: not a count of loops", count);
	} else if (shell.loops) {
		shell.unwind = reason;
		shell.unwind_loops = loops < shell.loops ? loops : shell.loops;
	}
	return EXIT_SUCCESS;
}

int builtin_break(char **arguments)
{
	return leave_loops(*arguments, UNWIND_BREAK);
}

int builtin_continue(char **arguments)
{
	return leave_loops(*arguments, UNWIND_CONTINUE);
}

int builtin_eval(char **arguments)
{
	struct buffer text = { 0 };

	if (!*arguments || (!**arguments && !arguments[1]))
		return EXIT_SUCCESS;
	for (; *arguments; arguments++)
		buffer_printf(&text, "%s%s", *arguments, arguments[1] ? " " : "");
	shell.builtin = NULL;
	execute_text(buffer_string(&text), false);
	buffer_free(&text);
	return shell.status;
}

static void run_dot_script(struct source *source, char **arguments)
{
	struct strings outer_arguments = shell.arguments;
	const char *outer_script = shell.script;

	if (arguments[1])
		shell.arguments = (struct strings){ 0 };
	for (char **argument = arguments + 1; *argument; argument++)
		strings_add(&shell.arguments, xstrdup(*argument));
	shell.builtin = NULL;
	shell.script = arguments[0];
	shell.status = EXIT_SUCCESS;
	shell.calls++;
	execute_source(source, false);
	shell.calls--;
	shell.script = outer_script;
	if (arguments[1]) {
		strings_free(&shell.arguments);
		shell.arguments = outer_arguments;
	}
}

int builtin_dot(char **arguments)
{
	struct source source = { .line = 1 };
	bool readable;
	char *path;

	if (!*arguments) {
		shell_error("usage: . FILE [ARGUMENT...]");
		return STATUS_USAGE;
	}
	path = command_find(*arguments, R_OK);
	readable = read_file(path ? path : *arguments, &source.text);
	if (!readable)
		shell_error("%s: %m", *arguments);
	free(path);
	if (!readable) {
		buffer_free(&source.text);
		return EXIT_FAILURE;
	}
	script_normalise(&source.text, 0);
	run_dot_script(&source, arguments);
	/* At the prompt, an error ends the script but not the rest of the line. */
	if (shell.unwind == UNWIND_RETURN ||
	    (shell.unwind == UNWIND_ERROR && shell.interactive && !shell.calls))
		shell.unwind = UNWIND_NONE;
	return shell.status;
}

int builtin_exec(char **arguments)
{
	char *path;

	redirect_keep();
	if (!*arguments)
		return EXIT_SUCCESS;
	/* A slip of the finger must not end the console's shell, and the machine with it. */
	path = command_find(*arguments, X_OK);
	if (shell.interactive && (!path || access(path, X_OK) < 0 || is_directory(path))) {
		shell_error("%s: not a program", *arguments);
		free(path);
		return STATUS_NOT_FOUND;
	}
	free(path);
	command_replace_shell(arguments);
}

static const char *describe_internal(const char *name)
{
	if (is_reserved_word(name))
		return "a reserved word";
	if (function_find(name))
		return "a function";
	return builtin_find(name) ? "a builtin" : NULL;
}

static int describe_commands(char **names, struct buffer *out, bool verbose)
{
	int status = EXIT_SUCCESS;

	for (; *names; names++) {
		const char *internal = describe_internal(*names);
		char *path = internal ? NULL : command_find(*names, X_OK);

		if (!internal && (!path || access(path, X_OK) < 0)) {
			if (verbose)
				shell_error("%s: not found", *names);
			status = EXIT_FAILURE;
		} else if (verbose) {
			buffer_printf(out, "%s is %s\n", *names, internal ? internal : path);
		} else {
			buffer_printf(out, "%s\n", internal ? *names : path);
		}
		free(path);
	}
	return status;
}

int builtin_type(char **arguments)
{
	return describe_commands(arguments, &builtin_output, true);
}

int builtin_command(char **arguments)
{
	while (*arguments && strcmp(*arguments, "command") == 0)
		arguments++;
	if (!*arguments)
		return EXIT_SUCCESS;
	if (strcmp(*arguments, "-v") == 0 || strcmp(*arguments, "-V") == 0)
		return describe_commands(arguments + 1, &builtin_output, (*arguments)[1] == 'V');
	shell.builtin = NULL;
	return command_run(arguments, *arguments, false);
}
