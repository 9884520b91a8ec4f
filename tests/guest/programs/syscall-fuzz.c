/*
 * syscall-fuzz SEED ROUNDS [root]: makes system calls with arguments drawn from awkward values.
 *
 * It is meant for a throw-away guest. Each round is a child without privileges, in a scratch
 * directory and without the console, which may well kill itself; a seed repeats the same calls.
 * Calls that signal other processes, make new ones or block signals are left out. With `root`, the
 * child keeps its privileges, and calls only bpf, perf_event_open and what uses their descriptors.
 */
#define _GNU_SOURCE
#include "memory-check.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <uapi/bpf.h>
#include <uapi/perf_event.h>

#define CALLS_PER_ROUND 400
#define ARENA ((char *)0x20000000)
#define ARENA_PAGES 16
#define ARENA_WORDS (ARENA_PAGES * PAGE / (long)sizeof(long))
#define SCRATCH "/tmp/fuzz"
#define NOBODY 65534
#define DESCRIPTORS 16
#define INTERRUPT_US 2000

/*
 * One letter an argument: descriptor, buffer, string, page address, length, number, flags, or 0.
 * For root also: a map's type, a word's size, a program's type, code, a tracepoint's name, a perf
 * event's attributes, a perf ioctl, or -1.
 */
struct call {
	long number;
	const char *arguments;
};

static const struct call calls[] = {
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

static const struct call root_calls[] = {
	{ SYS_bpf, "nbl" },
	{ SYS_perf_event_open, "P0--0" },
	{ SYS_perf_event_open, "P-0-0" },
	{ SYS_perf_event_open, "P0ndn" },
	{ SYS_perf_event_open, "b0ndf" },
	{ SYS_ioctl, "dId" },
	{ SYS_ioctl, "dIb" },
	{ SYS_mmap, "0lnnd0" },
	{ SYS_read, "dbl" },
	{ SYS_close, "d" },
	{ SYS_close, "d" },
	{ SYS_dup3, "dd0" },
};

/* The letters are the attributes' 32-bit fields. After a pointer, a '.' stands for its upper half.
 */
static const struct call bpf_commands[] = {
	{ BPF_MAP_CREATE, "MWWn" },
	{ BPF_MAP_CREATE, "Mnllf" },
	{ BPF_MAP_CREATE, "M00l" },
	{ BPF_MAP_LOOKUP_ELEM, "d0b.b." },
	{ BPF_MAP_UPDATE_ELEM, "d0b.b." },
	{ BPF_MAP_UPDATE_ELEM, "d0b.b.n" },
	{ BPF_MAP_DELETE_ELEM, "d0b." },
	{ BPF_MAP_GET_NEXT_KEY, "d0b.b." },
	{ BPF_MAP_LOOKUP_AND_DELETE_ELEM, "d0b.b." },
	{ BPF_MAP_FREEZE, "d" },
	{ BPF_PROG_LOAD, "TWC.s." },
	{ BPF_PROG_LOAD, "Tnb.s.nlb." },
	{ BPF_PROG_TEST_RUN, "d000000000l0b." },
	{ BPF_RAW_TRACEPOINT_OPEN, "N.d" },
	{ BPF_MAP_GET_NEXT_ID, "l" },
	{ BPF_PROG_GET_FD_BY_ID, "l" },
	{ BPF_MAP_GET_FD_BY_ID, "l0f" },
	{ BPF_OBJ_GET_INFO_BY_FD, "dlb." },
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

#define ONE_OF(...) \
	((const unsigned long[]){ __VA_ARGS__ })[below(COUNT(((unsigned long[]){ __VA_ARGS__ })))]

/* Four instructions: a map or a number, something at random, and an exit. */
static void *some_code(void)
{
	static struct bpf_insn code[8];

	code[0] = (struct bpf_insn){ BPF_LD_IMM64, 0, below(3), 0, (int)below(DESCRIPTORS) };
	code[2] = (struct bpf_insn){ below(2) ? below(256) : BPF_ALU64 | BPF_MOV, 0, below(2), 0,
				     (int)below(9) };
	code[3] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };
	return code;
}

static void *some_event(void)
{
	static struct perf_event_attr attr;

	attr = (struct perf_event_attr){ .size = sizeof(attr) };
	attr.type = ONE_OF(PERF_TYPE_SOFTWARE, PERF_TYPE_TRACEPOINT);
	attr.config = below(attr.type == PERF_TYPE_SOFTWARE ? 12 : 400);
	attr.sample_period = ONE_OF(0, 1000000, -1UL >> 1);
	attr.sample_type = below(2) << below(12) | below(2) << below(20);
	attr.inherit = !below(4);
	attr.disabled = !below(4);
	return &attr;
}

static unsigned long root_argument(char kind)
{
	switch (kind) {
	case 'M':
		return below(8) ?: BPF_MAP_TYPE_RINGBUF;
	case 'W':
		return ONE_OF(4, 4, 8);
	case 'T':
		return ONE_OF(BPF_PROG_TYPE_TRACEPOINT, BPF_PROG_TYPE_PERF_EVENT,
			      BPF_PROG_TYPE_RAW_TRACEPOINT);
	case 'C':
		return (size_t)some_code();
	case 'N':
		return ONE_OF((size_t) "sys_enter", (size_t) "sched_switch", (size_t) "kmalloc");
	case 'P':
		return (size_t)some_event();
	case 'I':
		return ONE_OF(PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET,
			      PERF_EVENT_IOC_SET_OUTPUT, PERF_EVENT_IOC_SET_FILTER,
			      PERF_EVENT_IOC_SET_BPF);
	default:
		return -1UL;
	}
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
	case 'n':
		return below(2) ? below(9) : below(40);
	default:
		return root_argument(kind);
	}
}

static void ignore(int signal)
{
	(void)signal;
}

/* A timer interrupts whatever call would otherwise block for good. */
static void isolate(bool as_root)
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
	CHECK(as_root || (setgid(NOBODY) == 0 && setuid(NOBODY) == 0));
	CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static long make_call(const struct call *call)
{
	unsigned long a[6] = { 0 };

	for (int n = 0; call->arguments[n]; n++)
		a[n] = argument(call->arguments[n]);
	return syscall(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static long call_bpf(const struct call *command)
{
	uint32_t fields[16] = { 0 };
	unsigned long value = 0;

	for (int n = 0; command->arguments[n]; n++) {
		value = command->arguments[n] == '.' ? value >> 32
						     : argument(command->arguments[n]);
		fields[n] = value;
	}
	return syscall(SYS_bpf, command->number, fields, sizeof(fields));
}

static long call_as_root(void)
{
	if (below(2))
		return call_bpf(&bpf_commands[below(COUNT(bpf_commands))]);
	return make_call(&root_calls[below(COUNT(root_calls))]);
}

static void fuzz(volatile long *succeeded, bool as_root)
{
	for (long i = 0; i < ARENA_WORDS; i++)
		((unsigned long *)ARENA)[i] = argument("blnsd0"[below(6)]);
	for (int i = 0; i < CALLS_PER_ROUND; i++) {
		if ((as_root ? call_as_root() : make_call(&calls[below(COUNT(calls))])) != -1)
			++*succeeded;
	}
}

int main(int argc, char **argv)
{
	long *succeeded = (long *)map_anonymous(PAGE, MAP_SHARED);
	bool as_root = argc == 4;

	CHECK(argc == 3 || (as_root && !strcmp(argv[3], "root")));
	umask(0);
	CHECK(mkdir(SCRATCH, 0777) == 0 || errno == EEXIST);
	for (unsigned long round = 0; round < strtoul(argv[2], NULL, 10); round++) {
		pid_t child = fork();

		if (!child) {
			state = ((strtoul(argv[1], NULL, 10) << 20) + round + 1) *
				0x9e3779b97f4a7c15;
			isolate(as_root);
			fuzz(succeeded, as_root);
			_exit(0);
		}
		status_of(child);
	}
	printf("%ld calls succeeded\n", *succeeded);
	return 0;
}
