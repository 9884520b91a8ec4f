/*
 * The guest's half of `tracekern record`: runs a command, and sends each CPU's finished pages to
 * the host meanwhile. The host takes the rest out of RAM, however the run ends.
 */
#include "setup.h"
#include <errno.h>
#include <fcntl.h>
#include <lib/cli.h>
#include <lib/host.h>
#include <lib/memory.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/wait.h>

const char synopsis[] = "[-k] [-b KIB] [-e PATTERN [-f FILTER] [-R TRIGGER]...]... COMMAND...";

#define WAKE_PERCENT "10"
#define TURN_BYTES HOSTDATA_FRAME_MAX /* from one CPU, before the next has its turn */
#define HIGHEST_PRIORITY (-20)

static size_t cpu_count;
static struct pollfd *rings;
static int *channels;

static void open_rings(void)
{
	cpu_count = sysconf(_SC_NPROCESSORS_ONLN);
	rings = xzalloc(cpu_count * sizeof(*rings));
	channels = xzalloc(cpu_count * sizeof(*channels));
	for (size_t cpu = 0; cpu < cpu_count; cpu++) {
		char *file = xasprintf("per_cpu/cpu%zu/trace_pipe_raw", cpu);

		rings[cpu] = (struct pollfd){ open_control(file, O_RDONLY), POLLIN, 0 };
		channels[cpu] = host_open(HOSTDATA_FIRST_CPU + cpu);
		free(file);
	}
}

static void leave_self_out(void)
{
	char *pid = xasprintf("%d", getpid());

	set_control("set_event_notrace_pid", pid);
	free(pid);
}

/* Recording pauses for the set-up, unless -k comes first and keeps a trace of the boot going. */
static void apply_options(int argc, char **argv)
{
	int option = next_option(argc, argv, "+kb:e:f:R:");

	/* Outside `tracekern record` this fails, before anything has been changed. */
	close(host_open(HOSTDATA_STARTED));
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

static void send_ready_pages(void)
{
	for (size_t cpu = 0; cpu < cpu_count; cpu++) {
		if (rings[cpu].revents &&
		    sendfile(channels[cpu], rings[cpu].fd, NULL, TURN_BYTES) < 0 && errno != EAGAIN)
			host_die();
	}
}

/* SIGCHLD is let in only by ppoll, so it cannot come between the check and the wait. */
static int stream_until_exit(pid_t child)
{
	sigset_t blocked, usual;
	int status;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigprocmask(SIG_BLOCK, &blocked, &usual);
	signal(SIGCHLD, interrupt_poll);
	while (waitpid(child, &status, WNOHANG) != child) {
		if (ppoll(rings, cpu_count, NULL, &usual) > 0)
			send_ready_pages();
	}
	return status_from_wait(status);
}

int main(int argc, char **argv)
{
	pid_t child;
	int status;

	apply_options(argc, argv);
	set_control("buffer_percent", WAKE_PERCENT);
	open_rings();
	child = start_command(argv + optind);
	setpriority(PRIO_PROCESS, 0, HIGHEST_PRIORITY);
	status = stream_until_exit(child);
	set_control("tracing_on", "0");
	host_send(HOSTDATA_FINISHED, "\n", 1);
	return status;
}
