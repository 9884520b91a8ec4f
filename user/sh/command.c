/* Simple commands: assignments, functions, builtins and programs. */
#include "builtins.h"
#include "execute.h"
#include "expand.h"
#include "functions.h"
#include "jobs.h"
#include "redirect.h"
#include "shell.h"
#include "traps.h"
#include "variables.h"

#include <errno.h>
#include <fcntl.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <lib/refusal.h>
#include <lib/script.h>
#include <stdlib.h>
#include <string.h>

#define SHELL_PATH "/bin/sh"

char *command_find(const char *name, int mode)
{
	if (strchr(name, '/'))
		return xstrdup(name);
	return path_list_find(variable_get_or("PATH", DEFAULT_PATH), name, mode);
}

static bool looks_like_text(const char *path)
{
	int fd = open(path, O_RDONLY);
	char start[128] = "";
	ssize_t length = read(fd, start, sizeof(start) - 1);

	close(fd);
	return length >= 0 && (!memchr(start, '\0', length) || script_is_utf16(start));
}

static void execute_as_script(const char *path, char **argv, char **environment)
{
	struct strings words = { 0 };

	strings_add(&words, xstrdup("sh"));
	strings_add(&words, xstrdup(path));
	for (argv++; *argv; argv++)
		strings_add(&words, xstrdup(*argv));
	execve(SHELL_PATH, words.items, environment);
	strings_free(&words);
}

static _Noreturn void execute_program(const char *path, char **argv)
{
	struct strings environment = { 0 };
	int error;

	variables_export(&environment);
	execve(path, argv, environment.items);
	error = errno;
	if (error == ENOEXEC && looks_like_text(path))
		execute_as_script(path, argv, environment.items);
	if (error == ENOENT && access(path, F_OK) == 0)
		shell_error("%s: its interpreter or dynamic loader is missing", path);
	else
		shell_error("%s: %s", path, strerror(is_directory(path) ? EISDIR : error));
	_exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

static const char *invisible_part(const char *name)
{
	if (strstr(name, BYTE_ORDER_MARK))
		return " (its name holds a byte order mark)";
	if (strstr(name, NO_BREAK_SPACE))
		return " (its name holds a no-break space)";
	return strchr(name, '\r') ? " (its name holds a carriage return)" : "";
}

static char *find_program(const char *name)
{
	char *path = command_find(name, X_OK);

	if (!path)
		shell_error("%s: command not found%s", name, invisible_part(name));
	return path;
}

void command_replace_shell(char **argv)
{
	char *path = find_program(argv[0]);

	if (!path)
		shell_exit(STATUS_NOT_FOUND);
	traps_reset();
	execute_program(path, argv);
}

/*
 * Somebody has to stay behind to explain a refused write. In the background nobody does, because
 * $! must be the program itself.
 */
static bool may_replace_shell(void)
{
	return !traps_exist() && (shell.in_background || !redirect_writes_tracing_file());
}

static int run_program(char **argv, const char *text, bool last)
{
	char *path = find_program(argv[0]);
	uint64_t start;
	struct job *job;
	int status;

	if (!path)
		return STATUS_NOT_FOUND;
	if (last && may_replace_shell())
		execute_program(path, argv);
	start = redirect_writes_file() ? refusal_clock() : 0;
	job = job_create(JOB_FOREGROUND, text);
	if (fork_subshell(job) == 0)
		execute_program(path, argv);
	free(path);
	status = job_wait(job);
	if (status > 0 && status < STATUS_CANNOT_RUN)
		redirect_explain_refusals(start);
	return status;
}

/* All of the output goes in one write, because one write is one command to a control file. */
static bool write_output(const struct buffer *out)
{
	uint64_t start = redirect_writes_file() ? refusal_clock() : 0;

	if (write_all(STDOUT_FILENO, out->data, out->length))
		return true;
	if (errno != EINTR) {
		shell_error("write error: %m");
		redirect_explain_refusals(start);
	}
	return false;
}

static int run_builtin(const struct builtin *builtin, char **argv)
{
	int status;

	shell.builtin = builtin->name;
	status = builtin->run(argv + 1);
	if (builtin_output.length && !write_output(&builtin_output))
		status = EXIT_FAILURE;
	shell.builtin = NULL;
	buffer_free(&builtin_output);
	return status;
}

int command_run(char **argv, const char *text, bool last)
{
	const struct builtin *builtin = builtin_find(argv[0]);

	return builtin ? run_builtin(builtin, argv) : run_program(argv, text, last);
}

/* Takes over `words`. The function may be redefined while it runs, hence the reference. */
static int run_function(const struct node *definition, struct strings *words)
{
	struct strings outer_arguments = shell.arguments;
	struct arena *arena = arena_get(definition->arena);
	size_t mark = variables_mark();

	strings_remove_first(words, 1);
	shell.arguments = *words;
	*words = (struct strings){ 0 };
	shell.calls++;
	execute(definition->body, false);
	shell.calls--;
	if (shell.unwind == UNWIND_RETURN)
		shell.unwind = UNWIND_NONE;
	strings_free(&shell.arguments);
	shell.arguments = outer_arguments;
	variables_restore(mark);
	arena_put(arena);
	return shell.status;
}

static void trace_word(struct buffer *trace, const char *word)
{
	if (!shell.xtrace)
		return;
	buffer_add_string(trace, trace->length ? " " : "+ ");
	quote_word(trace, word);
}

static void trace_flush(struct buffer *trace)
{
	if (trace->length) {
		buffer_add_char(trace, '\n');
		write_all(STDERR_FILENO, trace->data, trace->length);
	}
	buffer_free(trace);
}

/* Before a command, an assignment lasts only for that command, and is exported to it. */
static void assign_variables(const struct word *assignments, bool temporary)
{
	struct buffer trace = { 0 };

	for (; assignments && !shell.unwind; assignments = assignments->next) {
		char *assignment = expand_assignment(assignments->parts);

		if (!shell.unwind) {
			if (temporary)
				variable_save(assignment);
			variable_assign(assignment, temporary ? VARIABLE_EXPORTED : 0);
			trace_word(&trace, assignment);
		}
		free(assignment);
	}
	trace_flush(&trace);
}

static int run_words(const struct node *node, struct strings *words, bool last)
{
	size_t mark = variables_mark();
	const struct node *function;
	int status = EXIT_FAILURE;

	assign_variables(node->assignments, words->count > 0);
	if (!words->count)
		return substitution_status;
	function = function_find(words->items[0]);
	if (!shell.unwind)
		status = function ? run_function(function, words)
				  : command_run(words->items, node->text, last);
	if (node->assignments)
		variables_restore(mark);
	return status;
}

void command_execute(const struct node *node, bool last)
{
	struct strings words = { 0 };
	struct buffer trace = { 0 };
	struct redirect_frame frame;
	int status = EXIT_FAILURE;

	substitution_status = 0;
	expand_words(node->words, &words);
	if (!shell.unwind) {
		for (size_t i = 0; i < words.count; i++)
			trace_word(&trace, words.items[i]);
		trace_flush(&trace);
		if (redirect_push(&frame, node->redirections))
			status = run_words(node, &words, last);
		redirect_pop(&frame);
	}
	strings_free(&words);
	/* An error or an interrupt has set the status already. */
	if (shell.unwind != UNWIND_ERROR && shell.unwind != UNWIND_INTERRUPT)
		shell.status = status;
}
