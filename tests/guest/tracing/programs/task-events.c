/* Does known things for a test to find in the trace, and prints the pids that took part. */
#define _GNU_SOURCE
#include "../../programs/task-check.h"

#include <sys/mman.h>
#include <sys/prctl.h>

static void do_nothing(int sig, siginfo_t *info, void *context)
{
	(void)sig, (void)info, (void)context;
}

static void child_life(void)
{
	prctl(PR_SET_NAME, "renamed");
	CHECK(nice(5) == 5);
	pin(0, 1);
	raise(SIGSTOP);
	execl("/bin/sleep", "sleep", "0.01", NULL);
}

static void life(void)
{
	pid_t child;

	pin(0, 0);
	child = spawn(child_life);
	CHECK(waitpid(child, NULL, WUNTRACED) == child);
	pin(0, 1); /* once we run there, the child has left that CPU */
	CHECK(kill(child, SIGCONT) == 0 && exited_with(child, 0));
	printf("%d %d\n", getpid(), child);
}

static void signals(void)
{
	handle(SIGUSR1, do_nothing, 0);
	mask(SIG_BLOCK, SIGUSR1);
	kill(getpid(), SIGURG);
	kill(getpid(), SIGUSR1);
	kill(getpid(), SIGUSR1);
	mask(SIG_UNBLOCK, SIGUSR1);
	syscall(SYS_tkill, getpid(), SIGUSR1);
	printf("%d %lx\n", getpid(), (unsigned long)do_nothing);
}

/* getppid takes a spinlock that all tasks share, and mmap a mutex that all threads do. */
static void *take_locks(void *unused)
{
	for (int i = 0; i < 2000; i++) {
		getppid();
		munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
	}
	return unused;
}

static void contend(void)
{
	pthread_t other = start_thread(take_locks, NULL);

	take_locks(NULL);
	pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "life", life },
		{ "signals", signals },
		{ "contend", contend },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
