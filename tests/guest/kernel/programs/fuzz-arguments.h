/* The awkward values that syscall-fuzz passes. Every socket address is 127.0.0.1 or local. */
#ifndef FUZZ_ARGUMENTS_H
#define FUZZ_ARGUMENTS_H

#include "memory-check.h"

#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <uapi/bpf.h>
#include <uapi/perf_event.h>

#define ARENA ((char *)0x20000000)
#define ARENA_PAGES 16
#define ARENA_WORDS (ARENA_PAGES * PAGE / (long)sizeof(long))
#define DESCRIPTORS 16
#define FIRST_PORT 7000
#define SCRATCH "/tmp/fuzz"
#define SCRATCH_FD 2
#define MOUNT_POINT SCRATCH "/mounted"
#define INSTANCE "/sys/kernel/tracing/instances/fuzz"
#define MODULE_NAME "trace_events_sample"
#define ARCH_SET_GS 0x1001 /* the first of arch_prctl's four codes */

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

static const char *const tracing_files[] = {
	INSTANCE "/trace",
	INSTANCE "/trace_pipe",
	INSTANCE "/trace_marker",
	INSTANCE "/snapshot",
	INSTANCE "/set_event",
	INSTANCE "/buffer_size_kb",
	INSTANCE "/per_cpu/cpu0/trace_pipe_raw",
	INSTANCE "/events/kmem/kmalloc/filter",
	INSTANCE "/events/kmem/kmalloc/trigger",
	INSTANCE "/events/kmem/kmalloc/hist",
	INSTANCE "/events/sample",
	INSTANCE "/events/sample/enable",
	"/proc/trace-events-sample",
};

static const char *const commands[] = {
	"0",	    "1", "2", "64", "kmem:*", "common_pid > 1", "stacktrace:9", "hist:keys=ptr",
	"snapshot",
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

/* What root may load: whole, or cut short. Damaged code would crash any kernel. */
static struct {
	const char *bytes;
	size_t size;
} module;

static __thread unsigned long state;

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
	static __thread struct bpf_insn code[8];

	code[0] = (struct bpf_insn){ BPF_LD_IMM64, 0, below(3), 0, (int)below(DESCRIPTORS) };
	code[2] = (struct bpf_insn){ below(2) ? below(256) : BPF_ALU64 | BPF_MOV, 0, below(2), 0,
				     (int)below(9) };
	code[3] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };
	return code;
}

static void *some_event(void)
{
	static __thread struct perf_event_attr attr;

	attr = (struct perf_event_attr){ .size = sizeof(attr) };
	attr.type = ONE_OF(PERF_TYPE_SOFTWARE, PERF_TYPE_TRACEPOINT);
	attr.config = below(attr.type == PERF_TYPE_SOFTWARE ? 12 : 400);
	attr.sample_period = ONE_OF(0, 1000000, -1UL >> 1);
	attr.sample_type = below(2) << below(12) | below(2) << below(20);
	if (!below(4))
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = attr.sample_regs_intr = ONE_OF(0xff0fff, 1UL << below(26));
	attr.sample_stack_user = ONE_OF(0, 8, 512, 8192, 0xfff8, 0xffff);
	attr.context_switch = !below(4);
	attr.write_backward = !below(4);
	attr.inherit = !below(4);
	attr.disabled = !below(4);
	return &attr;
}

static unsigned long argument(char kind);

static void *some_address(void)
{
	static const struct sockaddr_un local[] = { { AF_UNIX, "a" }, { AF_UNIX, "\0a" } };
	static __thread struct sockaddr_in address;

	if (!below(3))
		return (void *)&local[below(COUNT(local))];
	address.sin_family = below(8) ? AF_INET : below(12);
	address.sin_port = htons(below(8) ? FIRST_PORT + below(4) : below(2));
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	return &address;
}

static void *some_lock(void)
{
	static __thread struct flock lock;

	lock = (struct flock){ .l_type = (short)below(3), .l_whence = (short)below(3) };
	lock.l_start = (off_t)argument('n');
	lock.l_len = (off_t)(argument('n') - below(9));
	return &lock;
}

static void *some_vectors(void)
{
	static __thread struct iovec vectors[40];

	for (int i = 0; i < 4; i++)
		vectors[below(8)] = (struct iovec){ (void *)argument('b'), argument('l') };
	return vectors;
}

static void *some_message(void)
{
	static __thread struct msghdr message;

	message = (struct msghdr){ .msg_name = some_address(), .msg_namelen = argument('L') };
	message.msg_iov = some_vectors();
	message.msg_iovlen = (int)below(4);
	message.msg_control = (void *)argument('o');
	message.msg_controllen = below(4) ? 0 : argument('l');
	return &message;
}

/* Up to eight words, of these kinds. */
static void *some_words(unsigned long *words, const char *kinds)
{
	for (int i = 0; kinds[i]; i++)
		words[i] = argument(kinds[i]);
	return words;
}

static unsigned long root_argument(char kind)
{
	static __thread const char *command = "";

	switch (kind) {
	case 'M':
		return below(BPF_MAP_TYPE_LRU_PERCPU_HASH + 1) ?: BPF_MAP_TYPE_RINGBUF;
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
			      PERF_EVENT_IOC_SET_BPF, PERF_EVENT_IOC_PAUSE_OUTPUT);
	case 'F':
		return (size_t)tracing_files[below(COUNT(tracing_files))];
	case 'w':
		return below(3) | ONE_OF(0, O_TRUNC, O_NONBLOCK, O_NONBLOCK);
	case 'K':
		return (size_t)(command = commands[below(COUNT(commands))]);
	case 'k':
		return strlen(command);
	case 'D':
		return (size_t)INSTANCE;
	case 'S':
		return (size_t)MOUNT_POINT;
	case 'E':
		return ONE_OF((size_t) "ramfs", (size_t) "proc", (size_t) "tracefs", (size_t) "a");
	case 'J':
		return (size_t)module.bytes;
	case 'j':
		return below(4) ? below(module.size) : module.size;
	case 'U':
		return (size_t)MODULE_NAME;
	case 'B': /* syslog's actions, but those that make the console talk */
		return ONE_OF(0, 1, 3, 4, 5, 6, 9, 10, 11);
	default:
		return -1UL;
	}
}

static unsigned long socket_argument(char kind)
{
	switch (kind) {
	case 'Y':
		return below(8) ? ONE_OF(AF_INET, AF_UNIX) : below(12);
	case 'y':
		return ONE_OF(SOCK_DGRAM, SOCK_DGRAM | SOCK_NONBLOCK, SOCK_RAW, SOCK_STREAM,
			      SOCK_SEQPACKET);
	case 'R':
		return ONE_OF(0, 0, IPPROTO_ICMP, IPPROTO_UDP);
	case 'A':
		return (size_t)some_address();
	case 'L':
		return below(4) ? sizeof(struct sockaddr_in) : below(sizeof(struct sockaddr_in));
	case 'H':
		return (size_t)some_message();
	case 'V':
		return ONE_OF(SOL_SOCKET, IPPROTO_IP);
	case 'O':
		return ONE_OF(IP_TOS, IP_TTL, SO_SNDBUF, SO_RCVBUF, SO_RCVTIMEO, SO_SNDTIMEO,
			      SO_BINDTODEVICE, IP_MULTICAST_TTL);
	default:
		return root_argument(kind);
	}
}

static unsigned long task_argument(char kind)
{
	static __thread unsigned long mask, time[2], request[40];

	switch (kind) {
	case 'p':
		return ONE_OF(0, getpid(), getpid() + 1, -getpid(), -1, 1);
	case 'u':
		return ONE_OF(0, getuid(), -1);
	case 'm':
		mask = below(-1UL) & ~(1UL << (SIGALRM - 1));
		return below(4) ? (size_t)&mask : 0;
	case 'z': /* the size of a signal mask, or of a robust list's head */
		return ONE_OF(8, 8, 8, 24);
	case 't':
		return (size_t)some_words(time, below(4) ? "0l" : "nl");
	case 'G':
		return ONE_OF(SIGCHLD, CLONE_VM | CLONE_SIGHAND | CLONE_THREAD, 0) |
		       below(2) << below(32) | below(2) << below(25);
	case 'Q':
		return (size_t)some_words(request, "G0oon00b");
	case 'X':
		return ARCH_SET_GS + below(5);
	default:
		return socket_argument(kind);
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
		return below(6) ? below(DESCRIPTORS) : (unsigned long)AT_FDCWD;
	case 'e': /* where a path starts */
		return below(2) ? argument('d') : ONE_OF(AT_FDCWD, SCRATCH_FD);
	case 'r':
		return below(4) ? 0777 : below(1 << 16);
	case 'c': /* a descriptor that the round can spare */
		return DESCRIPTORS - 2 + below(8);
	case 'b':
		return (size_t)ARENA + below(ARENA_WORDS + 1) * sizeof(long) - !below(8);
	case 'o': /* an optional buffer */
		return below(2) ? argument('b') : 0;
	case 'v':
		return below(2) ? argument('b') : (size_t)some_vectors();
	case 's':
		return (size_t)strings[below(COUNT(strings))];
	case 'a':
		return (size_t)ARENA + below(ARENA_PAGES) * PAGE;
	case 'l':
		return below(2) ? below(300) : below(5) * PAGE;
	case 'f':
		if (!below(4))
			return 0;
		return below(4) | (below(2) << below(24)) | (below(2) << below(10)) | below(2) << 4;
	case 'n':
		return below(2) ? below(9) : below(40);
	case 'g':
		return ONE_OF(F_GETLK, F_OFD_GETLK) + below(3);
	case 'h':
		return (size_t)some_lock();
	case 'i':
		return ONE_OF(TCGETS + below(48), FIONREAD, FIOCLEX, SIOCGIFNAME + below(52));
	default:
		return task_argument(kind);
	}
}

#endif
