#include "shell.h"
#include "jobs.h"
#include "traps.h"

#include <errno.h>
#include <lib/cli.h>
#include <lib/io.h>

struct shell shell;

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
