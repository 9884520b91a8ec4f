/* Ways of using up memory. The first four cases go on until they are killed. */
#define _GNU_SOURCE
#include "memory-check.h"

#include <sched.h>
#include <sys/reboot.h>

#define TABLE_SPAN (2 * MIB)

static void fill(int flags)
{
	for (;;)
		memset(map_anonymous(MIB, flags), 1, MIB);
}

static void private_pages(void)
{
	fill(MAP_PRIVATE);
}

static void shared_pages(void)
{
	fill(MAP_SHARED);
}

static void page_tables(void)
{
	volatile char *memory = map_anonymous(1L << 40, MAP_PRIVATE | MAP_NORESERVE);

	while (*memory == 0)
		memory += TABLE_SPAN;
}

static void inside_read(void)
{
	int zero = open("/dev/zero", O_RDONLY);

	for (;;)
		CHECK(read(zero, map_anonymous(MIB, MAP_PRIVATE), MIB) == MIB);
}

static pid_t start_sleeper(size_t size)
{
	int ready[2];
	char byte;

	CHECK(pipe(ready) == 0);

	pid_t child = fork();

	if (!child) {
		memset(map_anonymous(size, MAP_PRIVATE), 1, size);
		CHECK(write(ready[1], "", 1) == 1);
		pause();
	}
	CHECK(close(ready[1]) == 0 && read(ready[0], &byte, 1) == 1);
	return child;
}

/* The bigger process sleeps, and the one that runs out of memory must outlive it. */
static void biggest_dies(void)
{
	pid_t child = start_sleeper(36 * MIB);

	memset(map_anonymous(30 * MIB, MAP_PRIVATE), 1, 30 * MIB);
	CHECK(status_of(child) == SIGKILL);
}

static int grow(void *unused)
{
	(void)unused;
	memset(map_anonymous(42 * MIB, MAP_PRIVATE), 1, 42 * MIB);
	return 0;
}

/* For init to run. Its child looks the biggest, but to kill that would kill init as well. */
static void vfork_of_init(void)
{
	static char stack[16 * PAGE] __attribute__((aligned(16)));
	pid_t sleeper = start_sleeper(20 * MIB);
	pid_t child = clone(grow, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);

	CHECK(getpid() == 1 && status_of(child) == 0 && status_of(sleeper) == SIGKILL);
	reboot(RB_POWER_OFF);
}

/* Forks until that fails. The children wait until then. */
static void processes(void)
{
	int gate[2];
	pid_t child;
	char byte;

	CHECK(pipe(gate) == 0);
	while ((child = fork()) > 0)
		continue;
	CHECK(child == 0 || errno == ENOMEM || errno == EAGAIN);
	CHECK(close(gate[1]) == 0);
	if (child == 0)
		_exit((int)read(gate[0], &byte, 1));
	while (wait(NULL) > 0)
		continue;
}

/* Alternate protections keep the regions from merging, and each fork then copies them all. */
static void regions(void)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *next = (char *)(1L << 32);

	for (int prot = PROT_READ; mmap(next, PAGE, prot, flags, -1, 0) == next; prot ^= PROT_READ)
		next += PAGE;
	CHECK(errno == ENOMEM);
	processes();
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "private-pages", private_pages }, { "shared-pages", shared_pages },
		{ "page-tables", page_tables },	    { "inside-read", inside_read },
		{ "biggest-dies", biggest_dies },   { "vfork-of-init", vfork_of_init },
		{ "processes", processes },	    { "regions", regions },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
