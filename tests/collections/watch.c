/*
 * usage: watch-tool TOOL WORKLOAD
 * Does what a person does with two terminals: starts the tool, runs the workload once the machine
 * has gone quiet, and then presses Ctrl-C. Both are shell commands.
 */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP_US 330000 /* out of step with tools that poll every 100 ms */
#define STEPS_MAX 400
#define QUIET_STEPS 2
#define PATIENCE_STEPS 45 /* before another Ctrl-C */

/* Seconds of CPU time that were not idle. */
static double busy_time(void)
{
	FILE *file = fopen("/proc/uptime", "r");
	char line[64] = "", *idle;
	double up;

	if (!file || !fgets(line, sizeof(line), file))
		exit(2);
	fclose(file);
	up = strtod(line, &idle);
	return up * (double)sysconf(_SC_NPROCESSORS_ONLN) - strtod(idle, NULL);
}

/* For several steps in a row, since a tool may sleep while the kernel attaches it. */
static void wait_for_quiet(void)
{
	for (int step = 0, quiet = 0; step < STEPS_MAX && quiet < QUIET_STEPS; step++) {
		double before = busy_time();

		usleep(STEP_US);
		quiet = busy_time() - before < STEP_US / 2e6 ? quiet + 1 : 0;
	}
}

static pid_t start(const char *command, bool heard)
{
	pid_t child = fork();

	if (child)
		return child;
	setpgid(0, 0);
	signal(SIGINT, SIG_DFL);
	if (!heard && (!freopen("/dev/null", "w", stdout) || dup2(1, 2) < 0))
		_exit(2);
	execl("/bin/sh", "sh", "-c", command, NULL);
	_exit(127);
}

int main(int argc, char **argv)
{
	pid_t tool;

	if (argc != 3)
		return 2;
	tool = start(argv[1], true);
	wait_for_quiet();
	if (waitpid(tool, NULL, WNOHANG))
		return 0;
	waitpid(start(argv[2], false), NULL, 0);
	wait_for_quiet();
	for (int step = 0; step < 3 * PATIENCE_STEPS; step++) {
		if (waitpid(tool, NULL, WNOHANG))
			return 0;
		if (step % PATIENCE_STEPS == 0)
			kill(-tool, SIGINT);
		usleep(STEP_US);
	}
	kill(-tool, SIGKILL);
	return 1;
}
