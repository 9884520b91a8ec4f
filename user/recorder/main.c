/*
 * The guest's half of `tracekern record`: runs a command, and has the kernel send its rings' pages
 * to the host meanwhile. The host takes the rest out of RAM, however the run ends.
 */
#include "setup.h"
#include <fcntl.h>
#include <lib/cli.h>
#include <lib/host.h>
#include <lib/io.h>
#include <lib/memory.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

const char synopsis[] = "[-kFc] [-b KIB] [-e PATTERN [-f FILTER] [-R TRIGGER]...]... [-p TRACER] "
			"[-l|-n|-g FUNCTION]... [-d DEPTH] [-O OPTION]... COMMAND...";

#define OPTIONS "+kFcb:e:f:R:p:l:n:g:d:O:"
#define HIGHEST_PRIORITY (-20)

/* Lists a task for events, and for functions if the kernel can trace them. */
static void list_task(const char *event_file, const char *function_file, pid_t task)
{
	char *pid = xasprintf("%d", task);

	set_control(event_file, pid);
	if (traces_functions())
		set_control(function_file, pid);
	free(pid);
}

static void follow_children(void)
{
	set_option("event-fork");
	if (traces_functions())
		set_option("function-fork");
}

static void apply(int option, pid_t child)
{
	if (option == 'b')
		set_buffer_size(optarg);
	else if (option == 'e')
		select_events(next_pattern(optarg));
	else if (option == 'f')
		set_filter(optarg);
	else if (option == 'R')
		add_trigger(optarg);
	else if (option == 'p')
		set_tracer(optarg);
	else if (option == 'l')
		add_functions_or_matches("set_ftrace_filter", optarg);
	else if (option == 'n')
		add_functions_or_matches("set_ftrace_notrace", optarg);
	else if (option == 'g')
		add_functions("set_graph_function", optarg);
	else if (option == 'd')
		set_control("max_graph_depth", optarg);
	else if (option == 'O')
		set_option(optarg);
	else if (option == 'F' || option == 'c')
		list_task("set_event_pid", "set_ftrace_pid", child);
	if (option == 'c')
		follow_children();
}

/* Before any is enabled, since an event that is in use cannot gain a place. */
static void define_events(int argc, char **argv)
{
	for (int option; (option = next_option(argc, argv, OPTIONS)) != -1;) {
		if (option == 'e')
			define_event(optarg);
	}
	optind = 1;
}

/* Recording pauses for the set-up, unless -k comes first and keeps a trace of the boot going. */
static int set_up(int argc, char **argv, pid_t child)
{
	/* Outside `tracekern record` this fails, before anything has been changed. */
	int recording = open(HOSTTRACE_PATH, O_RDONLY | O_CLOEXEC);
	int option;

	if (recording < 0)
		die(HOSTTRACE_PATH ": %m");
	/* Sending would otherwise make more to send. */
	list_task("set_event_notrace_pid", "set_ftrace_notrace_pid", getpid());
	define_events(argc, argv);
	option = next_option(argc, argv, OPTIONS);
	if (option != 'k')
		set_control("tracing_on", "0");
	for (; option != -1; option = next_option(argc, argv, OPTIONS))
		apply(option, child);
	return recording;
}

static char **find_command(int argc, char **argv)
{
	char **command;

	while (next_option(argc, argv, OPTIONS) != -1)
		continue;
	if (optind == argc)
		die_usage();
	command = argv + optind;
	optind = 1;
	return command;
}

/* Tracing starts last, and the file stays open, so that little but the command is recorded. */
static _Noreturn void run_command(char **command, int gate)
{
	int tracing_on;
	char byte;

	if (read(gate, &byte, 1) != 1)
		_exit(EXIT_FAILURE);
	host_send(HOSTDATA_STARTED, "\n", 1);
	tracing_on = open(TRACING "/tracing_on", O_WRONLY | O_CLOEXEC);
	if (tracing_on < 0 || write(tracing_on, "1", 1) < 0)
		give_up("tracing_on: %m");
	exec_or_die(command);
}

/*
 * The command's task is made before the set-up, so that it can be listed, and does not inherit our
 * being left out. It waits for a byte from `gate`.
 */
static pid_t prepare_command(char **command, int *gate)
{
	int ends[2];
	pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();

	if (child < 0)
		give_up("cannot start the command: %m");
	close(ends[child == 0]);
	if (child == 0)
		run_command(command, ends[0]);
	*gate = ends[1];
	return child;
}

static void interrupt_poll(int number)
{
	(void)number;
}

/* SIGCHLD is let in only by ppoll, so it cannot come between the check and the wait. */
static int stream_until_exit(int recording, pid_t child)
{
	struct pollfd pages = { recording, POLLIN, 0 };
	sigset_t blocked, usual;
	int status;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigprocmask(SIG_BLOCK, &blocked, &usual);
	signal(SIGCHLD, interrupt_poll);
	while (waitpid(child, &status, WNOHANG) != child) {
		if (ppoll(&pages, 1, NULL, &usual) > 0 && ioctl(recording, HOSTTRACE_SEND) < 0)
			host_die();
	}
	return status_from_wait(status);
}

int main(int argc, char **argv)
{
	int gate, status;
	pid_t child = prepare_command(find_command(argc, argv), &gate);
	int recording = set_up(argc, argv, child);

	setpriority(PRIO_PROCESS, 0, HIGHEST_PRIORITY);
	if (write(gate, "", 1) < 0)
		give_up("cannot start the command: %m");
	status = stream_until_exit(recording, child);
	close(recording);
	host_send(HOSTDATA_FINISHED, "\n", 1);
	return status;
}
