#include "builtins.h"

#include <lib/columns.h>
#include <lib/echo.h>
#include <lib/io.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct buffer builtin_output;

static const char first_trace[] =
	"Take a first trace:\n"
	"\n"
	"  cd /sys/kernel/debug/tracing\n"
	"  ls events\n"
	"  cat events/sched/sched_switch/format\n"
	"  echo 1 > events/syscalls/sys_enter_openat/enable\n"
	"  cat trace            # keeps the records\n"
	"  cat trace_pipe       # consumes them, then blocks; Ctrl-C returns to the prompt\n"
	"  echo > trace         # clears them\n"
	"\n"
	"The README in that directory describes its other files.\n"
	"Tab completes, Up recalls, and `poweroff` or Ctrl-D ends the machine.\n";

static void add_section(struct buffer *out, const char *title, struct strings *names)
{
	size_t width = terminal_columns(STDOUT_FILENO), column = width;

	buffer_printf(out, "\n%s:", title);
	for (size_t i = 0; i < names->count; i++) {
		size_t length = strlen(names->items[i]) + 1;

		if (column + length >= width) {
			buffer_add_string(out, "\n ");
			column = 1;
		}
		buffer_printf(out, " %s", names->items[i]);
		column += length;
	}
	strings_free(names);
}

static int builtin_help(char **arguments)
{
	struct strings names = { 0 };

	(void)arguments;
	buffer_add_string(&builtin_output, first_trace);
	builtin_names(&names);
	add_section(&builtin_output, "Builtins", &names);
	list_directory("/bin", &names);
	add_section(&builtin_output, "Programs (most take --help)", &names);
	buffer_add_char(&builtin_output, '\n');
	return EXIT_SUCCESS;
}

static int builtin_echo(char **arguments)
{
	echo_format(&builtin_output, arguments);
	return EXIT_SUCCESS;
}

static int builtin_true(char **arguments)
{
	(void)arguments;
	return EXIT_SUCCESS;
}

static int builtin_false(char **arguments)
{
	return !builtin_true(arguments);
}

static const struct builtin builtins[] = {
	{ ".", builtin_dot },		{ ":", builtin_true },
	{ "[", builtin_bracket },	{ "bg", builtin_bg },
	{ "break", builtin_break },	{ "cd", builtin_cd },
	{ "command", builtin_command }, { "continue", builtin_continue },
	{ "echo", builtin_echo },	{ "eval", builtin_eval },
	{ "exec", builtin_exec },	{ "exit", builtin_exit },
	{ "export", builtin_export },	{ "false", builtin_false },
	{ "fg", builtin_fg },		{ "help", builtin_help },
	{ "history", builtin_history }, { "jobs", builtin_jobs },
	{ "kill", builtin_kill },	{ "local", builtin_local },
	{ "printf", builtin_printf },	{ "pwd", builtin_pwd },
	{ "read", builtin_read },	{ "readonly", builtin_readonly },
	{ "return", builtin_return },	{ "set", builtin_set },
	{ "shift", builtin_shift },	{ "source", builtin_dot },
	{ "test", builtin_test },	{ "trap", builtin_trap },
	{ "true", builtin_true },	{ "type", builtin_type },
	{ "umask", builtin_umask },	{ "unset", builtin_unset },
	{ "wait", builtin_wait },
};

const struct builtin *builtin_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++) {
		if (strcmp(name, builtins[i].name) == 0)
			return &builtins[i];
	}
	return NULL;
}

void builtin_names(struct strings *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		strings_add(names, xstrdup(builtins[i].name));
}
