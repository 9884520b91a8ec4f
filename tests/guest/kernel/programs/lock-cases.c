/* Record locks on files, and locked memory. Every case passes on Linux too. */
#define _GNU_SOURCE
#include "../../programs/task-check.h"
#include "memory-check.h"

#include <sys/resource.h>

#define PATH "/var/tmp/locked"
#define BYTES 24

static int fd;

static int open_file(void)
{
	int opened = open(PATH, O_RDWR | O_CREAT, 0666);

	CHECK(opened >= 0);
	return opened;
}

static int lock(int file, int command, short type, off_t start, off_t length)
{
	return fcntl(file, command,
		     &(struct flock){ .l_type = type, .l_start = start, .l_len = length });
}

/* An open file is another owner than its process, so it sees the process's locks. */
static struct flock lock_at(off_t offset)
{
	struct flock found = { .l_type = F_WRLCK, .l_start = offset, .l_len = 1 };

	CHECK(fcntl(fd, F_OFD_GETLK, &found) == 0);
	return found;
}

static void ranges_split_and_merge(void)
{
	short model[BYTES];

	fd = open_file();
	for (int i = 0; i < BYTES; i++)
		model[i] = F_UNLCK;
	for (int round = 0; round < 300; round++) {
		int start = rand() % BYTES, length = 1 + rand() % (BYTES - start);
		short type = (short)(rand() % 3);

		CHECK(!(round % 2 ? lock(fd, F_SETLK, type, start, length)
				  : lock(fd, F_SETLK, type, start + length, -length)));
		while (length--)
			model[start + length] = type;
		for (int first = 0, end = 0; first < BYTES; first = end) {
			struct flock found = lock_at(first);

			while (end < BYTES && model[end] == model[first])
				end++;
			CHECK(found.l_type == model[first] &&
			      lock_at(end - 1).l_type == model[first]);
			CHECK(found.l_type == F_UNLCK ||
			      (found.l_start == first && found.l_len == end - first));
		}
	}
}

static void owners(void)
{
	int other = open_file(), copy;

	fd = open_file();
	CHECK(lock(fd, F_SETLK, F_RDLCK, 5, 0) == 0 && lock_at(1L << 40).l_pid == getpid());
	CHECK_FAILS(lock(other, F_OFD_SETLK, F_WRLCK, 0, 6), EAGAIN);
	CHECK(close(open_file()) == 0 && lock_at(5).l_type == F_UNLCK);
	CHECK(lock(fd, F_SETLK, F_WRLCK, 0, 0) == 0 && dup2(fd, open_file()) > 0);
	CHECK(lock(other, F_OFD_SETLK, F_WRLCK, 0, 6) == 0 && lock_at(5).l_pid == -1);
	copy = dup(other);
	CHECK(close(other) == 0 && lock_at(5).l_type == F_WRLCK);
	CHECK(close(copy) == 0 && lock_at(5).l_type == F_UNLCK);
	CHECK_FAILS(lock(open(PATH, O_RDONLY), F_SETLK, F_WRLCK, 0, 1), EBADF);
	CHECK_FAILS(lock(fd, F_SETLK, F_WRLCK, 1, -2), EINVAL);
	CHECK_FAILS(lock(fd, F_SETLK, F_WRLCK, 3, __LONG_MAX__), EOVERFLOW);
	CHECK_FAILS(lock(fd, F_SETLK, 3, 0, 1), EINVAL);
}

static void take_both(void)
{
	CHECK(lock(fd, F_SETLK, F_WRLCK, 1, 1) == 0 && lock(fd, F_SETLKW, F_WRLCK, 0, 1) == 0);
}

static void waiting_and_deadlock(void)
{
	pid_t child;

	fd = open_file();
	CHECK(lock(fd, F_SETLK, F_WRLCK, 0, 1) == 0);
	child = spawn(take_both);
	await_state(child, 'S');
	CHECK_FAILS(lock(fd, F_SETLKW, F_RDLCK, 1, 1), EDEADLK);
	kill_and_reap(child);
	CHECK(lock_at(1).l_type == F_UNLCK);
	child = spawn(take_both);
	await_state(child, 'S');
	CHECK(lock(fd, F_SETLK, F_UNLCK, 0, 0) == 0 && exited_with(child, 0));
}

static long faults(void)
{
	struct rusage usage;

	CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
	return usage.ru_minflt;
}

/* Whether writing to a MiB takes faults. */
static bool is_lazy(char *memory)
{
	long before = faults();

	for (long at = 0; at < MIB; at += PAGE)
		((volatile char *)memory)[at] = 1;
	return faults() - before > MIB / PAGE / 2;
}

static void locked_memory_takes_no_faults(void)
{
	char *memory = map_anonymous(3 * MIB, MAP_PRIVATE);

	CHECK(mlock(memory + 1, MIB - 1) == 0 && !is_lazy(memory) && is_lazy(memory + MIB));
	CHECK(mlockall(MCL_CURRENT) == 0 && !is_lazy(memory + 2 * MIB));
	CHECK(is_lazy(map_anonymous(MIB, MAP_PRIVATE)));
	CHECK(mlockall(MCL_FUTURE) == 0 && !is_lazy(map_anonymous(MIB, MAP_PRIVATE)));
	memory = map_file(-1, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, 0);
	CHECK(mprotect(memory, MIB, READ_WRITE) == 0 && !is_lazy(memory));
	CHECK(!is_lazy((char *)mremap(memory, MIB, 2 * MIB, MREMAP_MAYMOVE) + MIB));
	memory = (char *)syscall(SYS_brk, 0);
	CHECK(syscall(SYS_brk, memory + MIB) == (long)memory + MIB && !is_lazy(memory));
	CHECK(munlockall() == 0 && is_lazy(map_anonymous(MIB, MAP_PRIVATE)));
}

static void locked_memory_is_limited(void)
{
	char *memory = map_anonymous(4 * PAGE, MAP_PRIVATE);

	CHECK(munmap(memory + 3 * PAGE, PAGE) == 0);
	CHECK_FAILS(mlock(memory + 3 * PAGE, PAGE), ENOMEM);
	CHECK_FAILS(mlockall(0), EINVAL);
	CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 2 * PAGE, 2 * PAGE }) == 0);
	become_nobody();
	CHECK(mlock(memory, 2 * PAGE) == 0 && mlock(memory, PAGE) == 0);
	CHECK_FAILS(mlock(memory + 2 * PAGE, 1), ENOMEM);
	CHECK_FAILS(mlockall(MCL_CURRENT), ENOMEM);
	CHECK(munlock(memory, 1) == 0 && mlock(memory + 2 * PAGE, 1) == 0);
	CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 0, 0 }) == 0);
	CHECK_FAILS(mlock(memory, 1), EPERM);
}

static const struct test_case cases[] = {
	{ "ranges-split-and-merge", ranges_split_and_merge },
	{ "owners", owners },
	{ "waiting-and-deadlock", waiting_and_deadlock },
	{ "locked-memory-takes-no-faults", locked_memory_takes_no_faults },
	{ "locked-memory-is-limited", locked_memory_is_limited },
};

int main(int argc, char **argv)
{
	return run_case(argc, argv, cases, COUNT(cases));
}
