#include <errno.h>
#include <fcntl.h>
#include <lib/cli.h>
#include <lib/host.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#define FETCH_SCRIPT "/etc/tracekern/fetch"

void host_die(void)
{
	if (errno == ENOSPC)
		exit(EXIT_FAILURE);
	die(HOSTDATA_PATH ": %m");
}

int host_open(unsigned channel)
{
	int fd = open(HOSTDATA_PATH, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || ioctl(fd, HOSTDATA_SET_CHANNEL, (unsigned long)channel) < 0)
		host_die();
	return fd;
}

void host_send(unsigned channel, const void *data, size_t length)
{
	int fd = host_open(channel);

	if (write(fd, data, length) < 0)
		host_die();
	close(fd);
}

void host_send_fetched(void)
{
	char *argv[] = { "/bin/sh", FETCH_SCRIPT, NULL };
	pid_t child;

	if (access(FETCH_SCRIPT, F_OK) < 0)
		return;
	child = fork();
	if (child == 0)
		exec_or_die(argv);
	if (check_call(child, "fork"))
		waitpid(child, NULL, 0);
}
