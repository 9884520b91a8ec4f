/* Passes each kind of bad pointer to many system calls, and names any that does not say EFAULT. */
#define _GNU_SOURCE
#include "memory-check.h"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

static int failures;

static void expect_efault(const char *call, long result, const char *kind)
{
	if (result == -1 && errno == EFAULT)
		return;
	printf("%s with %s: result %ld, errno %d\n", call, kind, result, errno);
	failures++;
}

#define TRY(call, ...) expect_efault(#call, syscall(SYS_##call, __VA_ARGS__), kind)

static void as_input(const char *kind, char *bad)
{
	const char *self = "/proc/self/exe";
	char *arguments[] = { bad, NULL };
	struct iovec vector = { bad, 8 };
	int fd = scratch_file(1);
	char buffer[256];
	int ends[2];

	CHECK(pipe(ends) == 0);
	TRY(open, bad, O_RDONLY);
	TRY(openat, AT_FDCWD, bad, O_RDONLY);
	TRY(stat, bad, buffer);
	TRY(access, bad, F_OK);
	TRY(chdir, bad);
	TRY(mkdir, bad, 0777);
	TRY(unlink, bad);
	TRY(rename, "/tmp", bad);
	TRY(symlink, bad, "/tmp/link");
	TRY(write, fd, bad, 8L);
	TRY(write, ends[1], bad, 8L);
	TRY(writev, fd, bad, 1L);
	TRY(writev, fd, &vector, 1L);
	TRY(poll, bad, 1L, 0);
	TRY(nanosleep, bad, NULL);
	TRY(rt_sigaction, SIGUSR1, bad, NULL, 8L);
	TRY(rt_sigprocmask, SIG_BLOCK, bad, NULL, 8L);
	TRY(sigaltstack, bad, NULL);
	TRY(sched_setaffinity, 0, 8L, bad);
	TRY(prlimit64, 0, RLIMIT_CORE, bad, NULL);
	TRY(execve, bad, NULL, NULL);
	TRY(execve, self, bad, NULL);
	TRY(execve, self, arguments, NULL);
	TRY(execve, self, NULL, arguments);
}

static void as_output(const char *kind, char *bad)
{
	struct iovec vector = { bad, 8 };
	int fd = scratch_file(1);
	int ends[2];

	CHECK(pipe(ends) == 0 && write(ends[1], "12345678", 8) == 8 && lseek(fd, 0, SEEK_SET) == 0);
	TRY(read, fd, bad, 8L);
	TRY(read, ends[0], bad, 8L);
	TRY(read, open("/dev/zero", O_RDONLY), bad, 8L);
	TRY(read, open("/proc/self/stat", O_RDONLY), bad, 8L);
	TRY(readv, fd, &vector, 1L);
	TRY(ioctl, ends[0], FIONREAD, bad);
	TRY(getdents64, open("/", O_RDONLY), bad, PAGE);
	TRY(fstat, fd, bad);
	TRY(readlink, "/proc/self/exe", bad, 64L);
	TRY(getcwd, bad, 64L);
	TRY(pipe2, bad, 0);
	TRY(uname, bad);
	TRY(sysinfo, bad);
	TRY(getrandom, bad, 8L, 0);
	TRY(getrusage, RUSAGE_SELF, bad);
	TRY(clock_gettime, CLOCK_MONOTONIC, bad);
	TRY(gettimeofday, bad, NULL);
	TRY(rt_sigaction, SIGUSR1, NULL, bad, 8L);
	TRY(rt_sigprocmask, SIG_BLOCK, NULL, bad, 8L);
	TRY(sched_getaffinity, 0, 128L, bad);
	if (!fork())
		_exit(0);
	TRY(wait4, -1, bad, 0, NULL);
}

int main(void)
{
	char *pages = map_anonymous(3 * PAGE, MAP_PRIVATE);
	const struct {
		const char *kind;
		char *pointer;
	} unreadable[] = {
		{ "a low address", (char *)8 },
		{ "a protected page", pages + PAGE },
		{ "a page past a file's end",
		  map_file(scratch_file(0), PAGE, READ_WRITE, MAP_SHARED, 0) },
		{ "the end of user space", (char *)0x7ffffffff000 },
		{ "a non-canonical address", (char *)0x800000000000 },
		{ "the direct map", (char *)0xffff888000100000 },
		{ "the kernel's image", (char *)0xffffffff80110000 },
		{ "the last address", (char *)-1 },
	};

	memset(pages, 'x', 3 * PAGE);
	CHECK(mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
	CHECK(mprotect(pages + 2 * PAGE, PAGE, PROT_READ) == 0);
	for (size_t i = 0; i < COUNT(unreadable); i++) {
		as_input(unreadable[i].kind, unreadable[i].pointer);
		as_output(unreadable[i].kind, unreadable[i].pointer);
	}
	as_output("a read-only page", pages + 2 * PAGE);
	expect_efault("open", open(pages + PAGE - 3, O_RDONLY), "a string that runs off its page");
	expect_efault("uname", syscall(SYS_uname, pages + PAGE - 3),
		      "a buffer that runs off its page");
	return failures != 0;
}
