/*
 * syscall-fuzz SEED ROUNDS: makes system calls with arguments drawn from awkward values.
 *
 * It is meant for a throw-away guest. Each round is a child without privileges, in a scratch
 * directory and without the console, which may well kill itself; a seed repeats the same calls.
 * Calls that signal other processes, make new ones or block signals are left out.
 */
#define _GNU_SOURCE
#include "memory-check.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>

#define CALLS_PER_ROUND 400
#define ARENA ((char *)0x20000000)
#define ARENA_PAGES 16
#define ARENA_WORDS (ARENA_PAGES * PAGE / (long)sizeof(long))
#define SCRATCH "/tmp/fuzz"
#define NOBODY 65534
#define DESCRIPTORS 16
#define INTERRUPT_US 2000

/* One letter an argument: descriptor, buffer, string, page address, length, number, flags, or 0. */
static const struct {
	long number;
	const char *arguments;
} calls[] = {
	{ SYS_mmap, "alnfda" },
	{ SYS_mmap, "alnfd0" },
	{ SYS_munmap, "al" },
	{ SYS_mprotect, "aln" },
	{ SYS_mremap, "allna" },
	{ SYS_madvise, "aln" },
	{ SYS_msync, "aln" },
	{ SYS_brk, "a" },
	{ SYS_execve, "sbb" },
	{ SYS_openat, "dsff" },
	{ SYS_open, "sff" },
	{ SYS_close, "d" },
	{ SYS_read, "dbl" },
	{ SYS_write, "dbl" },
	{ SYS_pread64, "dbll" },
	{ SYS_pwrite64, "dbll" },
	{ SYS_readv, "dbn" },
	{ SYS_writev, "dbn" },
	{ SYS_lseek, "dln" },
	{ SYS_ftruncate, "dl" },
	{ SYS_truncate, "sl" },
	{ SYS_sendfile, "ddbl" },
	{ SYS_splice, "dbdblf" },
	{ SYS_dup, "d" },
	{ SYS_dup3, "ddf" },
	{ SYS_fcntl, "dnl" },
	{ SYS_ioctl, "dfb" },
	{ SYS_pipe2, "bf" },
	{ SYS_eventfd2, "nn" },
	{ SYS_epoll_create1, "0" },
	{ SYS_epoll_ctl, "dndb" },
	{ SYS_epoll_wait, "dbnn" },
	{ SYS_flock, "dn" },
	{ SYS_statx, "dsffb" },
	{ SYS_getdents64, "dbl" },
	{ SYS_newfstatat, "dsbf" },
	{ SYS_statfs, "sb" },
	{ SYS_readlinkat, "dsbl" },
	{ SYS_faccessat, "dsn" },
	{ SYS_mkdirat, "dsf" },
	{ SYS_mknodat, "dsfn" },
	{ SYS_unlinkat, "dsf" },
	{ SYS_rmdir, "s" },
	{ SYS_renameat2, "dsdsn" },
	{ SYS_rename, "ss" },
	{ SYS_linkat, "dsdsf" },
	{ SYS_symlink, "ss" },
	{ SYS_fchmod, "df" },
	{ SYS_utimensat, "dsbf" },
	{ SYS_chdir, "s" },
	{ SYS_fchdir, "d" },
	{ SYS_getcwd, "bl" },
	{ SYS_poll, "bnn" },
	{ SYS_ppoll, "bnb0n" },
	{ SYS_select, "nbbbb" },
	{ SYS_pselect6, "nbbbb0" },
	{ SYS_futex, "bnnbbn" },
	{ SYS_nanosleep, "bb" },
	{ SYS_clock_nanosleep, "nnbb" },
	{ SYS_clock_gettime, "nb" },
	{ SYS_rt_sigaction, "n0bn" },
	{ SYS_rt_sigpending, "bn" },
	{ SYS_sigaltstack, "bb" },
	{ SYS_wait4, "nbfb" },
	{ SYS_waitid, "nnbfb" },
	{ SYS_prctl, "nblll" },
	{ SYS_prlimit64, "0nbb" },
	{ SYS_getrusage, "nb" },
	{ SYS_getgroups, "nb" },
	{ SYS_getrandom, "blf" },
	{ SYS_sched_setaffinity, "0lb" },
	{ SYS_sched_getaffinity, "nlb" },
	{ SYS_set_tid_address, "b" },
	{ SYS_syslog, "nbl" },
	{ SYS_mount, "sssfb" },
};

static const char *const strings[] = {
	"",
	".",
	"a",
	"b",
	"a/",
	"a/a",
	"a/b",
	"a/..",
	"b/../a/.",
	"/dev/zero",
	"/dev/null",
	"/proc/self/maps",
	"/proc/self/stat",
	"/proc/self/cmdline",
	"/proc/self/comm",
	"/proc/self/fd",
	"/proc/self/fd/3",
	"/proc/self/task",
	"/sys/kernel/tracing/trace",
};

static const unsigned long extremes[] = {
	0,
	1,
	-1UL,
	-PAGE,
	0x7fffffff,
	0x80000000,
	0xffffffff,
	1UL << 32,
	1UL << 47,
	0x7ffffffff000,
	(1UL << 63) - 1,
	1UL << 63,
	0xffff888000100000,
	0xffffffff80110000,
};

static unsigned long state;

/* Marsaglia's xorshift. */
static unsigned long below(unsigned long limit)
{
	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return (state >> 11) % limit;
}

static unsigned long argument(char kind)
{
	if (kind == '0')
		return 0;
	if (!below(12))
		return extremes[below(COUNT(extremes))];
	switch (kind) {
	case 'd':
		return below(4) ? below(DESCRIPTORS) : (unsigned long)AT_FDCWD;
	case 'b':
		return (size_t)ARENA + below(ARENA_WORDS + 1) * sizeof(long) - !below(8);
	case 's':
		return (size_t)strings[below(COUNT(strings))];
	case 'a':
		return (size_t)ARENA + below(ARENA_PAGES) * PAGE;
	case 'l':
		return below(2) ? below(300) : below(5) * PAGE;
	case 'f':
		return below(4) | (below(2) << below(24)) | (below(2) << below(10)) | below(2) << 4;
	default:
		return below(2) ? below(9) : below(40);
	}
}

static void ignore(int signal)
{
	(void)signal;
}

/* A timer interrupts whatever call would otherwise block for good. */
static void isolate(void)
{
	const struct itimerval timer = { { 0, INTERRUPT_US }, { 0, INTERRUPT_US } };
	const struct sigaction interrupt = { .sa_handler = ignore };
	int ends[2];

	CHECK(setsid() > 0 && chdir(SCRATCH) == 0);
	CHECK(mmap(ARENA, ARENA_PAGES * PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		   -1, 0) == ARENA);
	CHECK(sigaction(SIGALRM, &interrupt, NULL) == 0 && signal(SIGPIPE, SIG_IGN) != SIG_ERR);
	for (int fd = 0; fd < DESCRIPTORS; fd++)
		close(fd);
	CHECK(pipe(ends) == 0 && open(".", O_RDONLY) >= 0);
	for (int i = 0; i < 4; i++)
		scratch_file(i);
	CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
	CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static void fuzz(volatile long *succeeded)
{
	for (long i = 0; i < ARENA_WORDS; i++)
		((unsigned long *)ARENA)[i] = argument("blnsd0"[below(6)]);
	for (int i = 0; i < CALLS_PER_ROUND; i++) {
		size_t call = below(COUNT(calls));
		unsigned long a[6] = { 0 };

		for (int n = 0; calls[call].arguments[n]; n++)
			a[n] = argument(calls[call].arguments[n]);
		if (syscall(calls[call].number, a[0], a[1], a[2], a[3], a[4], a[5]) != -1)
			++*succeeded;
	}
}

int main(int argc, char **argv)
{
	long *succeeded = (long *)map_anonymous(PAGE, MAP_SHARED);

	CHECK(argc == 3);
	umask(0);
	CHECK(mkdir(SCRATCH, 0777) == 0 || errno == EEXIST);
	for (unsigned long round = 0; round < strtoul(argv[2], NULL, 10); round++) {
		pid_t child = fork();

		if (!child) {
			state = ((strtoul(argv[1], NULL, 10) << 20) + round + 1) *
				0x9e3779b97f4a7c15;
			isolate();
			fuzz(succeeded);
			_exit(0);
		}
		status_of(child);
	}
	printf("%ld calls succeeded\n", *succeeded);
	return 0;
}
