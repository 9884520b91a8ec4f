/* The working directory, named by the way that led there, and the file creation mask. */
#include "builtins.h"
#include "shell.h"
#include "variables.h"

#include <lib/cli.h>
#include <lib/io.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool names_working_directory(const char *path)
{
	struct stat named, actual;

	return *path == '/' && stat(path, &named) == 0 && stat(".", &actual) == 0 &&
	       is_same_inode(&named, &actual);
}

static void set_physical_pwd(void)
{
	char path[PATH_MAX];

	if (getcwd(path, sizeof(path)))
		variable_set("PWD", path, VARIABLE_EXPORTED);
}

void directory_init(void)
{
	if (!names_working_directory(variable_get_or("PWD", "")))
		set_physical_pwd();
}

/* The absolute path without "." and "..", going by its text alone. */
static char *logical_path(const char *target)
{
	char *joined = path_join(*target == '/' ? "" : variable_get_or("PWD", ""), target);
	struct buffer path = { 0 };
	char *rest = joined;

	for (const char *name; (name = strsep(&rest, "/"));) {
		if (strcmp(name, "..") == 0) {
			if (path.length)
				buffer_truncate(&path, strrchr(path.data, '/') - path.data);
		} else if (*name && strcmp(name, ".") != 0) {
			buffer_printf(&path, "/%s", name);
		}
	}
	free(joined);
	if (!path.length)
		buffer_add_char(&path, '/');
	return buffer_take(&path);
}

static char **take_path_options(char **arguments, bool *physical)
{
	*physical = false;
	for (; *arguments && (strcmp(*arguments, "-P") == 0 || strcmp(*arguments, "-L") == 0);
	     arguments++)
		*physical = (*arguments)[1] == 'P';
	return *arguments && strcmp(*arguments, "--") == 0 ? arguments + 1 : arguments;
}

static bool change_directory(const char *target, bool physical)
{
	char *path = physical ? xstrdup(target) : logical_path(target);
	bool changed = chdir(path) == 0;

	if (changed) {
		variable_set("OLDPWD", variable_get("PWD"), 0);
		if (physical)
			set_physical_pwd();
		else
			variable_set("PWD", path, VARIABLE_EXPORTED);
	} else {
		shell_error("%s: %m", target);
	}
	free(path);
	return changed;
}

int builtin_cd(char **arguments)
{
	const char *target, *variable;
	bool physical, back;

	arguments = take_path_options(arguments, &physical);
	if (*arguments && arguments[1]) {
		shell_error("usage: cd [-P] [DIRECTORY | -]");
		return STATUS_USAGE;
	}
	back = *arguments && strcmp(*arguments, "-") == 0;
	variable = back ? "OLDPWD" : "HOME";
	target = *arguments && !back ? *arguments : variable_get(variable);
	if (!target) {
		shell_error("%s is not set", variable);
		return EXIT_FAILURE;
	}
	if (!change_directory(target, physical))
		return EXIT_FAILURE;
	if (back)
		buffer_printf(&builtin_output, "%s\n", variable_get_or("PWD", ""));
	return EXIT_SUCCESS;
}

int builtin_pwd(char **arguments)
{
	const char *path = variable_get_or("PWD", "");
	char resolved[PATH_MAX];
	bool physical;

	take_path_options(arguments, &physical);
	if (physical || !names_working_directory(path))
		path = getcwd(resolved, sizeof(resolved));
	if (!path) {
		shell_error("%m");
		return EXIT_FAILURE;
	}
	buffer_printf(&builtin_output, "%s\n", path);
	return EXIT_SUCCESS;
}

int builtin_umask(char **arguments)
{
	long mask;

	if (!*arguments) {
		mask = umask(0);
		buffer_printf(&builtin_output, "%04lo\n", mask);
	} else if (!parse_number(*arguments, 8, &mask) || (mask & ~PERMISSION_BITS)) {
		shell_error("%s: not an octal mask", *arguments);
		return STATUS_USAGE;
	}
	umask(mask);
	return EXIT_SUCCESS;
}
