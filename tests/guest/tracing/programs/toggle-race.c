/*
 * toggle-race ROUNDS: switches an event on and off while every CPU fires it without pause.
 * After each enable, every CPU must record every call that it makes; after each disable, none.
 */
#define _GNU_SOURCE
#include "../../programs/tracefs.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#define CPUS_MAX 16

static atomic_long calls[CPUS_MAX];

static void *fire(void *argument)
{
	atomic_long *count = argument;

	pin_to((int)(count - calls));
	for (;;) {
		syscall(SYS_getppid);
		++*count;
		sched_yield();
	}
	return NULL;
}

static void check_cpus(int cpus, int round, int on)
{
	long written[CPUS_MAX], before[CPUS_MAX];

	for (int cpu = 0; cpu < cpus; cpu++) {
		written[cpu] = cpu_total(cpu, "written");
		before[cpu] = calls[cpu];
	}
	for (int cpu = 0; cpu < cpus; cpu++) {
		/* The first to be counted may have been under way already. */
		long made, recorded;

		while ((made = calls[cpu] - before[cpu] - 1) < 1)
			sched_yield();
		recorded = cpu_total(cpu, "written") - written[cpu];
		if (on ? recorded < made : recorded != 0)
			errx(1, "round %d, %s: CPU %d made %ld calls and recorded %ld", round,
			     on ? "enabled" : "disabled", cpu, made, recorded);
	}
}

int main(int argc, char **argv)
{
	int rounds = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
	int cpus = count_cpus();
	pthread_t thread;

	enter_tracefs();
	for (int cpu = 0; cpu < cpus; cpu++) {
		if (pthread_create(&thread, NULL, fire, &calls[cpu]))
			errx(1, "pthread_create");
	}
	for (int round = 0; round < rounds; round++) {
		put("events/syscalls/sys_enter_getppid/enable", "1");
		check_cpus(cpus, round, 1);
		put("events/syscalls/sys_enter_getppid/enable", "0");
		check_cpus(cpus, round, 0);
	}
	printf("%d rounds on %d CPUs\n", rounds, cpus);
	return 0;
}
