/* For the cases on processes, signals and threads: children, and ways to wait that do not guess. */
#ifndef TASK_CHECK_H
#define TASK_CHECK_H

#include "check.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#define NOBODY 65534

/* Runs `body` in a child, which exits with 0 if it returns. */
static inline pid_t spawn(void (*body)(void))
{
	pid_t child = fork();

	CHECK(child >= 0);
	if (child == 0) {
		body();
		_exit(0);
	}
	return child;
}

static inline void become_nobody(void)
{
	CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument)
{
	pthread_t thread = { 0 };

	CHECK(pthread_create(&thread, NULL, body, argument) == 0);
	return thread;
}

static inline void sleep_forever(void)
{
	for (;;)
		pause();
}

static inline bool exited_with(pid_t child, int code)
{
	int status = status_of(child);

	return WIFEXITED(status) && WEXITSTATUS(status) == code;
}

static inline bool killed_by(pid_t child, int sig)
{
	int status = status_of(child);

	return WIFSIGNALED(status) && WTERMSIG(status) == sig;
}

static inline void kill_and_reap(pid_t child)
{
	CHECK(kill(child, SIGKILL) == 0 && killed_by(child, SIGKILL));
}

/* The letter that /proc shows. */
static inline char state_of(pid_t task)
{
	char path[32], text[256] = "";
	const char *name_end;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stat", task);
	fd = open(path, O_RDONLY);
	CHECK(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 && close(fd) == 0);
	name_end = strrchr(text, ')');
	CHECK(name_end);
	return name_end[2];
}

static inline void await_state(pid_t task, char state)
{
	while (state_of(task) != state)
		sched_yield();
}

/* Of the whole system, with zombies. */
static inline int count_tasks(void)
{
	struct sysinfo system;

	CHECK(sysinfo(&system) == 0);
	return system.procs;
}

static inline void await_task_count(int most)
{
	while (count_tasks() > most)
		sched_yield();
}

static inline void handle(int sig, void (*handler)(int, siginfo_t *, void *), int flags)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags };

	CHECK(sigaction(sig, &action, NULL) == 0);
}

static inline sigset_t set_of(int sig)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, sig);
	return set;
}

static inline void mask(int how, int sig)
{
	sigset_t set = set_of(sig);

	CHECK(sigprocmask(how, &set, NULL) == 0);
}

static inline void pin(pid_t task, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	CHECK(sched_setaffinity(task, sizeof(set), &set) == 0);
}

#endif
