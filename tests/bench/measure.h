/* What the benchmark's guest programs share. They use only Linux's interfaces. */
#ifndef MEASURE_H
#define MEASURE_H

#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNAL_EVENT "events/signal/signal_generate/"
#define SYSCALL_EVENT "events/syscalls/sys_enter_getppid/"
#define SWITCH_EVENT "events/sched/sched_switch/"

enum {
	BATCH = 1000,
	ROUNDS = 21,
	TOTAL = BATCH * ROUNDS
};

static char text[1 << 16];
static int self, to_peer[2], from_peer[2];

static inline uint64_t ticks(void)
{
	return __builtin_ia32_rdtsc();
}

static inline int put(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY | O_TRUNC);
	int ok = fd >= 0 && write(fd, value, strlen(value)) >= 0;

	close(fd);
	return ok;
}

/* The number that follows `label` in a file, or -1. */
static inline long number_after(const char *path, const char *label)
{
	int fd = open(path, O_RDONLY);
	size_t length = 0;
	ssize_t got;

	while (length < 4096 && (got = read(fd, text + length, 4096)) > 0)
		length += got;
	close(fd);
	text[length] = 0;
	const char *found = strstr(text, label);
	return found && length ? atol(found + strlen(label)) : -1;
}

static inline long recorded(void)
{
	return number_after("trace", "entries-written: ");
}

/* Cost of one call, starting from an empty trace. Other work only adds, so the best round counts.
 */
static inline double cost(void (*operation)(void))
{
	uint64_t best = UINT64_MAX;

	put("trace", "");
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = ticks();

		for (int i = 0; i < BATCH; i++)
			operation();
		uint64_t spent = ticks() - start;
		if (spent < best)
			best = spent;
	}
	return (double)best / BATCH;
}

static inline void report(const char *name, double value, int done, const char *otherwise)
{
	if (done)
		printf("%s %.1f\n", name, value);
	else
		printf("%s - %s\n", name, otherwise);
}

/* SIGURG is ignored by default: the call fires signal_generate and little else. */
static inline void send_signal(void)
{
	kill(self, SIGURG);
}
static inline void null_syscall(void)
{
	syscall(SYS_getppid);
}

static inline void ping_pong(void)
{
	char byte = 0;

	write(to_peer[1], &byte, 1);
	read(from_peer[0], &byte, 1);
}

static inline pid_t start_peer(void)
{
	char byte;

	pipe(to_peer);
	pipe(from_peer);
	pid_t peer = fork();
	if (peer == 0) {
		while (read(to_peer[0], &byte, 1) == 1)
			write(from_peer[1], &byte, 1);
		_exit(0);
	}
	return peer;
}

#endif
