#include <lib/cli.h>
#include <lib/signals.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define NAMED(name) [SIG##name] = #name

static const char *const names[] = {
	NAMED(HUP),  NAMED(INT),    NAMED(QUIT), NAMED(ILL),	NAMED(TRAP), NAMED(ABRT),
	NAMED(BUS),  NAMED(FPE),    NAMED(KILL), NAMED(USR1),	NAMED(SEGV), NAMED(USR2),
	NAMED(PIPE), NAMED(ALRM),   NAMED(TERM), NAMED(STKFLT), NAMED(CHLD), NAMED(CONT),
	NAMED(STOP), NAMED(TSTP),   NAMED(TTIN), NAMED(TTOU),	NAMED(URG),  NAMED(XCPU),
	NAMED(XFSZ), NAMED(VTALRM), NAMED(PROF), NAMED(WINCH),	NAMED(IO),   NAMED(PWR),
	NAMED(SYS),
};

const char *signal_name(int number)
{
	return number > 0 && number < (int)ARRAY_SIZE(names) ? names[number] : NULL;
}

int signal_parse(const char *text)
{
	long number;

	if (parse_number(text, 10, &number))
		return number >= 0 && number < NSIG ? (int)number : -1;
	if (strncasecmp(text, "SIG", 3) == 0)
		text += 3;
	for (int i = 1; signal_name(i); i++) {
		if (strcasecmp(text, names[i]) == 0)
			return i;
	}
	return -1;
}

static int list_signals(const struct kill_context *context, const char *status)
{
	const char *name = NULL;
	long number;

	if (!status) {
		for (int i = 1; signal_name(i); i++)
			buffer_printf(context->out, "%2d %s\n", i, names[i]);
		return EXIT_SUCCESS;
	}
	if (parse_number(status, 10, &number))
		name = signal_name((int)(number % STATUS_SIGNALED));
	if (!name) {
		context->report("%s: no such signal", status);
		return EXIT_FAILURE;
	}
	buffer_printf(context->out, "%s\n", name);
	return EXIT_SUCCESS;
}

static bool signal_target(const struct kill_context *context, const char *target, int number)
{
	long pid;

	if (*target == '%' && context->signal_job)
		return context->signal_job(target, number);
	if (!parse_number(target, 10, &pid) || pid != (pid_t)pid) {
		context->report("%s: not a process id", target);
		return false;
	}
	if (kill((pid_t)pid, number) < 0) {
		context->report("%s: %m", target);
		return false;
	}
	return true;
}

int kill_command(const struct kill_context *context, char **arguments)
{
	int number = SIGTERM, status = EXIT_SUCCESS;
	const char *option = *arguments ? *arguments : "";

	if (strcmp(option, "-l") == 0)
		return list_signals(context, arguments[1]);
	if (*option == '-' && strcmp(option, "--") != 0) {
		const char *name = option + 1;

		if (strcmp(option, "-s") == 0 && arguments[1])
			name = *++arguments;
		arguments++;
		number = signal_parse(name);
		if (number < 0)
			context->report("%s: no such signal", name);
	}
	if (*arguments && strcmp(*arguments, "--") == 0)
		arguments++;
	if (!*arguments || number < 0) {
		context->report("usage: kill [-SIGNAL | -s SIGNAL] PID... | kill -l [STATUS]");
		return STATUS_USAGE;
	}
	for (; *arguments; arguments++) {
		if (!signal_target(context, *arguments, number))
			status = EXIT_FAILURE;
	}
	return status;
}
