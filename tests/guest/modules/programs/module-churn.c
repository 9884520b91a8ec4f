/*
 * module-churn FILE ROUNDS: loads and unloads tests/guest/modules/churn.c while every CPU is in its
 * probe, and a reader drains its event from trace_pipe. Every fourth round it forgets its probe.
 */
#define _GNU_SOURCE
#include "../../programs/tracefs.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>

static atomic_long lines;

static void *fire(void *cpu)
{
	pin_to((int)(long)cpu);
	for (;;)
		sched_yield();
	return NULL;
}

/* Whether the module is there or not, its records read the same. */
static void *drain(void *pipe)
{
	char line[256];

	while (fgets(line, sizeof(line), pipe)) {
		if (strstr(line, " churn_call: number=") && strstr(line, " word=intact\n"))
			lines++;
		else if (!strstr(line, "[LOST "))
			errx(1, "a damaged record: %s", line);
	}
	if (ferror(pipe))
		err(1, "trace_pipe");
	return NULL;
}

static void wait_for_all_cpus(int cpus)
{
	int fd = must_open("/sys/module/churn/parameters/callers", O_RDONLY);
	char text[16] = "";

	while (strtol(text, NULL, 10) != (1 << cpus) - 1) {
		sched_yield();
		if (pread(fd, text, sizeof(text) - 1, 0) <= 0)
			err(1, "callers");
	}
	close(fd);
}

int main(int argc, char **argv)
{
	int rounds = argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0;
	int file = must_open(argv[1], O_RDONLY), cpus = count_cpus();
	pthread_t reader, thread;

	enter_tracefs();
	if (pthread_create(&reader, NULL, drain, fdopen(must_open("trace_pipe", O_RDONLY), "r")))
		errx(1, "pthread_create");
	for (long cpu = 0; cpu < cpus; cpu++) {
		if (pthread_create(&thread, NULL, fire, (void *)cpu))
			errx(1, "pthread_create");
	}
	for (int round = 0; round < rounds; round++) {
		if (syscall(SYS_finit_module, file, round % 4 == 3 ? "forgetful=1" : "", 0))
			err(1, "loading");
		put("events/churn/churn_call/enable", "1");
		wait_for_all_cpus(cpus);
		if (syscall(SYS_delete_module, "churn", O_NONBLOCK))
			err(1, "unloading");
	}
	while (!lines)
		sched_yield();
	/* exit() locks every stream, and would wait for ever on a reader with nothing to read. */
	put("tracing_on", "0");
	pthread_join(reader, NULL);
	put("tracing_on", "1");
	printf("%d rounds on %d CPUs\n", rounds, cpus);
	return 0;
}
