/*
 * The guest's half of `tracekern record`: runs a command, and has the kernel send its rings' pages
 * to the host meanwhile. The host takes the rest out of RAM, however the run ends.
 */
#include "setup.h"
#include <fcntl.h>
#include <lib/cli.h>
#include <lib/host.h>
#include <lib/memory.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

const char synopsis[] = "[-k] [-b KIB] [-e PATTERN [-f FILTER] [-R TRIGGER]...]... COMMAND...";

#define HIGHEST_PRIORITY (-20)

static void leave_self_out(void)
{
	char *pid = xasprintf("%d", getpid());

	set_control("set_event_notrace_pid", pid);
	free(pid);
}

/* Recording pauses for the set-up, unless -k comes first and keeps a trace of the boot going. */
static int set_up(int argc, char **argv)
{
	int option = next_option(argc, argv, "+kb:e:f:R:");
	/* Outside `tracekern record` this fails, before anything has been changed. */
	int recording = open(HOSTTRACE_PATH, O_RDONLY | O_CLOEXEC);

	if (recording < 0)
		die(HOSTTRACE_PATH ": %m");
	leave_self_out();
	if (option != 'k')
		set_control("tracing_on", "0");
	for (; option != -1; option = next_option(argc, argv, "+kb:e:f:R:")) {
		if (option == 'b')
			set_buffer_size(optarg);
		else if (option == 'e')
			select_events(optarg);
		else if (option == 'f')
			set_filter(optarg);
		else if (option == 'R')
			add_trigger(optarg);
	}
	if (optind == argc)
		die_usage();
	return recording;
}

static void interrupt_poll(int number)
{
	(void)number;
}

static pid_t start_command(char **argv)
{
	pid_t child;

	host_send(HOSTDATA_STARTED, "\n", 1);
	set_control("tracing_on", "1");
	child = fork();
	if (child < 0)
		give_up("fork: %m");
	if (child == 0)
		exec_or_die(argv);
	return child;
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
	int recording = set_up(argc, argv);
	pid_t child = start_command(argv + optind);
	int status;

	setpriority(PRIO_PROCESS, 0, HIGHEST_PRIORITY);
	status = stream_until_exit(recording, child);
	close(recording);
	host_send(HOSTDATA_FINISHED, "\n", 1);
	return status;
}
