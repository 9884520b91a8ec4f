/* sh: where commands come from. docs/shell.md describes the language. */
#include "builtins.h"
#include "editor.h"
#include "execute.h"
#include "expand.h"
#include "jobs.h"
#include "options.h"
#include "shell.h"
#include "traps.h"
#include "variables.h"

#include <errno.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <lib/script.h>
#include <locale.h>
#include <stdlib.h>

const char synopsis[] = "[-efiux] [-o OPTION] [FILE | -c COMMAND [NAME] | -s] [ARGUMENT...]";

static bool from_argument, from_stdin;

static bool take_start_option(char letter)
{
	from_argument |= letter == 'c';
	from_stdin |= letter == 's';
	shell.interactive |= letter == 'i';
	return letter == 'c' || letter == 's' || letter == 'i';
}

static enum read_result read_script_line(struct buffer *text, bool continued)
{
	size_t start = text->length;
	enum read_result result = read_plain_line(text);

	(void)continued;
	script_normalise(text, start);
	return result;
}

static char *make_prompt(bool continued)
{
	const char *custom = continued ? variable_get_or("PS2", "> ") : variable_get("PS1");

	if (custom)
		return xstrdup(custom);
	return xasprintf("tracekern:%s%c ", variable_get_or("PWD", "?"), geteuid() ? '$' : '#');
}

static enum read_result read_typed_line(struct buffer *text, bool continued)
{
	char *prompt = make_prompt(continued);
	enum read_result result = read_edited_line(text, prompt);

	free(prompt);
	return result;
}

static void interact(void)
{
	struct source source = { 0 };
	enum read_result result;

	job_control_start();
	do {
		struct arena *arena = arena_create();
		struct node *tree;

		traps_run_pending();
		shell.unwind = UNWIND_NONE;
		jobs_announce();
		/* Ctrl-D in the middle of a command ends only that command. */
		source.read_line = read_typed_line;
		result = parse_next(&source, arena, &tree);
		if (result == READ_OK)
			execute(tree, false);
		else if (result != READ_END)
			shell.status =
				result == READ_INVALID ? STATUS_USAGE : STATUS_SIGNALED + SIGINT;
		arena_put(arena);
	} while (result != READ_END);
	buffer_free(&source.text);
}

/* Returns the words that are left for $1 and on. */
static char **choose_source(char **words, struct source *source)
{
	if (from_argument) {
		if (!*words)
			die_usage();
		buffer_add_string(&source->text, *words++);
		if (*words)
			shell.name = *words++;
	} else if (*words && !from_stdin) {
		if (!read_file(*words, &source->text)) {
			shell_error("%s: %m", *words);
			exit(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
		}
		shell.name = shell.script = *words++;
	} else {
		source->read_line = read_script_line;
	}
	script_normalise(&source->text, 0);
	return words;
}

static void set_up_variables(void)
{
	char *parent = xasprintf("%d", getppid());

	variables_import(environ);
	variable_set("IFS", DEFAULT_IFS, 0);
	variable_set("PATH", variable_get_or("PATH", DEFAULT_PATH), 0);
	variable_set("PPID", parent, 0);
	directory_init();
	free(parent);
}

int main(int argc, char **argv)
{
	struct source source = { .line = 1 };
	char **words = options_parse(argv + (argc > 0), take_start_option);

	if (!words)
		die_usage();
	setlocale(LC_CTYPE, "C.UTF-8");
	signal(SIGCHLD, SIG_DFL);
	shell.name = argc ? argv[0] : "sh";
	shell.pid = getpid();
	set_up_variables();
	for (words = choose_source(words, &source); *words; words++)
		strings_add(&shell.arguments, xstrdup(*words));

	shell.interactive = source.read_line &&
			    (shell.interactive || (isatty(STDIN_FILENO) && isatty(STDERR_FILENO)));
	if (shell.interactive)
		interact();
	else
		execute_source(&source, true);
	shell_exit(shell.status);
}
