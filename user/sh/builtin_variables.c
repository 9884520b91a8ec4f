#include "builtins.h"
#include "functions.h"
#include "options.h"
#include "shell.h"
#include "variables.h"

#include <lib/cli.h>
#include <stdlib.h>
#include <string.h>

static int list_variables(struct buffer *out, const char *prefix, unsigned flags)
{
	for (const struct variable *entry = variables_first(); entry; entry = entry->next) {
		if (flags ? !(entry->flags & flags) : !entry->value)
			continue;
		buffer_printf(out, "%s%s", prefix, entry->name);
		if (entry->value) {
			buffer_add_char(out, '=');
			quote_word(out, entry->value);
		}
		buffer_add_char(out, '\n');
	}
	return EXIT_SUCCESS;
}

static int declare(char **arguments, unsigned flags, bool local)
{
	for (; *arguments; arguments++) {
		size_t length = name_length(*arguments);

		if (!length || length != strcspn(*arguments, "=")) {
			shell_error("%s: not a variable's name", *arguments);
			return STATUS_USAGE;
		}
		if (local)
			variable_save(*arguments);
		if (!variable_assign(*arguments, flags))
			return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}

int builtin_export(char **arguments)
{
	if (!*arguments || strcmp(*arguments, "-p") == 0)
		return list_variables(&builtin_output, "export ", VARIABLE_EXPORTED);
	return declare(arguments, VARIABLE_EXPORTED, false);
}

int builtin_readonly(char **arguments)
{
	if (!*arguments || strcmp(*arguments, "-p") == 0)
		return list_variables(&builtin_output, "readonly ", VARIABLE_READ_ONLY);
	return declare(arguments, VARIABLE_READ_ONLY, false);
}

int builtin_local(char **arguments)
{
	if (!shell.calls) {
		shell_error("not in a function");
		return EXIT_FAILURE;
	}
	return declare(arguments, 0, true);
}

int builtin_unset(char **arguments)
{
	bool functions = *arguments && strcmp(*arguments, "-f") == 0;

	if (functions || (*arguments && strcmp(*arguments, "-v") == 0))
		arguments++;
	for (; *arguments; arguments++) {
		if (functions)
			function_remove(*arguments);
		else if (!variable_unset(*arguments))
			return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}

int builtin_set(char **arguments)
{
	char **operands;

	if (!*arguments)
		return list_variables(&builtin_output, "", 0);
	if (!arguments[1] && (strcmp(*arguments, "-o") == 0 || strcmp(*arguments, "+o") == 0)) {
		options_list(&builtin_output);
		return EXIT_SUCCESS;
	}
	operands = options_parse(arguments, NULL);
	if (!operands)
		return STATUS_USAGE;
	if (*operands || strcmp(operands[-1], "--") == 0)
		strings_free(&shell.arguments);
	for (; *operands; operands++)
		strings_add(&shell.arguments, xstrdup(*operands));
	return EXIT_SUCCESS;
}

int builtin_shift(char **arguments)
{
	long count = 1;

	if ((*arguments && !parse_number(*arguments, 10, &count)) ||
	    (size_t)count > shell.arguments.count) {
		shell_error("cannot shift by %s", *arguments ? *arguments : "1");
		return EXIT_FAILURE;
	}
	strings_remove_first(&shell.arguments, count);
	return EXIT_SUCCESS;
}
