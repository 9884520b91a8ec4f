/* What the test programs that use the tracing files share. */
#ifndef TRACEFS_H
#define TRACEFS_H

#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline void enter_tracefs(void)
{
	if (chdir("/sys/kernel/tracing"))
		err(1, "/sys/kernel/tracing");
}

static inline int must_open(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static inline void put(const char *path, const char *text)
{
	int fd = must_open(path, O_WRONLY | O_TRUNC);

	if (write(fd, text, strlen(text)) < 0)
		err(1, "writing %s to %s", text, path);
	close(fd);
}

/* A number from a CPU's `totals`, such as "written". */
static inline long cpu_total(int cpu, const char *name)
{
	char path[64], text[256] = "";
	int fd;

	snprintf(path, sizeof(path), "per_cpu/cpu%d/totals", cpu);
	fd = must_open(path, O_RDONLY);
	if (read(fd, text, sizeof(text) - 1) < 0 || !strstr(text, name))
		errx(1, "no %s in %s", name, path);
	close(fd);
	return strtol(strstr(text, name) + strlen(name) + 1, NULL, 10);
}

static inline int count_cpus(void)
{
	cpu_set_t set;

	if (sched_getaffinity(0, sizeof(set), &set))
		err(1, "sched_getaffinity");
	return CPU_COUNT(&set);
}

static inline void pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "sched_setaffinity");
}

#endif
