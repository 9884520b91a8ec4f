/*
 * fail-each SCENARIO STRIDE [PROGRAM]: the control paths, with each allocation failing in turn.
 * See sweep.h. The sample modules must be in /root.
 */
#define _GNU_SOURCE
#include "sweep.h"

#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>

#define TRACING "/sys/kernel/tracing"
#define ENTER "events/" FIRED "/"
#define LEAVE "events/syscalls/sys_exit_getpgid/"
#define SYNTHETIC "events/synthetic/delay/"
#define FIRST_TABLE_SIZE 16 /* descriptors */
#define READ_WRITE (PROT_READ | PROT_WRITE)

#define WATCH(...)                                                        \
	do {                                                              \
		static const char *const paths[] = { __VA_ARGS__, NULL }; \
		watched = paths;                                          \
	} while (0)

static char buffer[1 << 16], **program;

static int open_step(const char *path, int flags)
{
	return (int)NAMED_STEP(path, open(path, flags, 0700));
}

static void write_with(int flags, const char *path, const char *command)
{
	int fd = open_step(path, O_WRONLY | flags);

	NAMED_STEP(command, write(fd, command, strlen(command)));
	close(fd);
}

static void append(const char *path, const char *command)
{
	write_with(O_APPEND, path, command);
}

static void replace(const char *path, const char *command)
{
	write_with(O_TRUNC, path, command);
}

static void empty(const char *path)
{
	close(open_step(path, O_WRONLY | O_TRUNC));
}

static void read_part(const char *path, size_t size)
{
	int fd = open_step(path, O_RDONLY | O_NONBLOCK);

	CHECK(NAMED_STEP(path, read(fd, buffer, size)) > 0);
	close(fd);
}

static void show(const char *path)
{
	read_part(path, sizeof(buffer));
}

static void enabling(void)
{
	WATCH("set_event", "set_event_pid", "set_event_notrace_pid", "options/stacktrace",
	      "trace_clock", "tracing_cpumask");
	append(ENTER "enable", "1");
	append("events/signal/enable", "1");
	append("set_event", "sched:sched_switch task:* !signal_deliver");
	append("set_event_pid", "1 2");
	append("set_event_pid", "3");
	append("set_event_notrace_pid", "4");
	append("options/stacktrace", "1");
	append("trace_clock", "global");
	append("tracing_cpumask", "1");
	replace("set_event", "kmalloc");
	empty("set_event_pid");
	empty("set_event_notrace_pid");
	append("trace_options", "nostacktrace");
	append("trace_clock", "local");
	append("tracing_cpumask", "ffff");
	append("events/enable", "0");
}

static void all_events(void)
{
	WATCH("events/enable", "/sys/kernel/debug/probes");
	append("events/enable", "1");
	append("events/enable", "0");
}

static void filters(void)
{
	WATCH("events/signal/filter", "events/signal/signal_generate/filter",
	      "events/signal/signal_deliver/filter");
	append("events/signal/signal_generate/filter", "sig == 9 && (comm ~ \"s*\" || pid < 3)");
	append("events/signal/signal_generate/filter", "common_cpu & CPUS{0-1}");
	append("events/signal/filter", "sig > 2");
	append("events/signal/filter", "comm != \"sh\"");
	append("events/signal/signal_deliver/filter", "0");
	append("events/signal/filter", "0");
}

static void triggers(void)
{
	static const char *const commands[] = {
		"!traceoff:3 if pid == 7",
		"!stacktrace",
		"!snapshot:1",
		"!enable_event:signal:signal_deliver:2 if pid > 1",
		"!disable_hist:syscalls:sys_exit_getpgid",
	};

	WATCH(ENTER "trigger", "set_event", "per_cpu/cpu1/snapshot");
	for (size_t i = 0; i < COUNT(commands); i++)
		append(ENTER "trigger", commands[i] + 1);
	for (size_t i = 0; i < COUNT(commands); i++)
		append(ENTER "trigger", commands[i]);
	append("snapshot", "0");
}

static void histograms(void)
{
	WATCH(ENTER "trigger", LEAVE "trigger", ENTER "hist", "set_event");
	append(ENTER "trigger", "hist:keys=pid.hex:vals=pid:sort=pid:size=128 if pid < 9");
	append(ENTER "trigger", "hist:name=both:keys=common_pid.execname:size=128");
	append(LEAVE "trigger", "hist:name=both:keys=common_pid.execname:size=128");
	append(LEAVE "trigger", "hist:keys=common_stacktrace:size=128");
	fire_times(3);
	show(ENTER "hist");
	show(LEAVE "hist");
	append(ENTER "trigger", "hist:keys=pid.hex:vals=pid:sort=pid:pause if pid < 9");
	append(ENTER "trigger", "hist:keys=pid.hex:vals=pid:sort=pid:clear if pid < 9");
	append(ENTER "trigger", "!hist:name=both:keys=common_pid.execname");
	empty(ENTER "trigger");
	empty(LEAVE "trigger");
}

static void synthetic_events(void)
{
	WATCH("synthetic_events", "events/synthetic/", ENTER "trigger", LEAVE "trigger",
	      SYNTHETIC "trigger", "set_event", "per_cpu/cpu1/snapshot");
	append("synthetic_events", "delay u64 time; u64 asked");
	append("dynamic_events", "s:other char name[]; long stack[]");
	append(ENTER "trigger", "hist:keys=common_pid:start=common_timestamp:size=128");
	append(LEAVE "trigger", "hist:keys=common_pid:time=common_timestamp-$start:size=128"
				":onmatch(syscalls.sys_enter_getpgid).trace(delay,$time,pid)"
				":onmax($time).save(ret):onchange($time).snapshot()");
	append(SYNTHETIC "trigger", "hist:keys=asked:size=128");
	append("events/synthetic/enable", "1"); /* the first use of `other`, which needs memory */
	append("events/synthetic/enable", "0");
	empty(SYNTHETIC "trigger");
	empty(LEAVE "trigger");
	empty(ENTER "trigger");
	append("dynamic_events", "s:third u8 x\n-:other\ns:fourth u8 x");
	empty("synthetic_events");
	append("snapshot", "0");
}

/* A breakpoint's site is kept for good, so it is made by the first pass, which has no failures. */
static void probes(void)
{
	WATCH("dynamic_events", "events/it/", "set_event", "enabled_functions");
	append("kprobe_events", "p:it/entry __x64_sys_getpgid who=$comm");
	append("kprobe_events", "p:it/entry __x64_sys_kill who=$comm");
	append("kprobe_events", "r:it/return __x64_sys_getpgid $retval\n"
				"p:it/inside __x64_sys_getpgid+5 %di\n"
				"p:it/entry __x64_sys_getsid who=$comm\n"
				"-:it/entry __x64_sys_kill");
	append("dynamic_events", "f:it/exit __x64_sys_kill%return\nt:it/tap signal_generate $arg1");
	append("dynamic_events", "e:it/event it.entry who=$who:string if who == \"sh\"");
	append("events/it/entry/enable", "1");
	append("events/it/return/enable", "1");
	append("events/it/inside/enable", "1");
	append("events/it/enable", "0");
	append("events/it/enable", "1");
	append("events/it/enable", "0");
	append("dynamic_events", "-:it/event");
	append("kprobe_events", "-:it/entry __x64_sys_getsid");
	empty("kprobe_events");
	empty("dynamic_events");
}

static void instances(void)
{
	WATCH("instances/", INSTANCE "/set_event");
	STEP(mkdir(INSTANCE, 0700));
	append(INSTANCE "/set_event", "signal:*");
	append(INSTANCE "/" ENTER "trigger", "hist:keys=pid:size=128");
	STEP(rmdir(INSTANCE));
}

static void buffers(void)
{
	WATCH("per_cpu/cpu0/buffer_size_kb", "per_cpu/cpu1/buffer_size_kb", "buffer_subbuf_size_kb",
	      "per_cpu/cpu0/totals", "per_cpu/cpu1/snapshot");
	append("buffer_size_kb", "40");
	append("snapshot", "1");
	append("per_cpu/cpu1/buffer_size_kb", "16");
	append("buffer_subbuf_size_kb", "8");
	append("per_cpu/cpu0/snapshot", "1");
	append("snapshot", "2");
	append("buffer_subbuf_size_kb", "4");
	append("snapshot", "0");
	append("buffer_size_kb", "8");
}

/* A reader that is refused must not have consumed anything. */
static void readers(void)
{
	int raw, ends[2];

	WATCH("tracing_on");
	empty("trace");
	append("trace_marker", "for the text readers");
	show("trace");
	show("snapshot");
	show("trace_pipe");
	append("trace_marker", "for the reader of pages");
	read_part("per_cpu/cpu0/trace_pipe_raw", 100);

	memset(buffer, 'x', 3000);
	buffer[3000] = '\0';
	append("trace_marker", buffer);
	append("trace_marker", buffer);
	append("trace_marker", buffer);
	raw = open_step("per_cpu/cpu0/trace_pipe_raw", O_RDONLY | O_NONBLOCK);
	CHECK(pipe(ends) == 0);
	STEP(splice(raw, NULL, ends[1], NULL, PAGE, SPLICE_F_NONBLOCK));
	STEP(poll(&(struct pollfd){ raw, POLLIN, 0 }, 1, 0));
	CHECK(close(raw) == 0 && close(ends[0]) == 0 && close(ends[1]) == 0);

	show("available_events");
	show(ENTER "format");
	show("/sys/kernel/debug/tracepoints");
	show("/proc/kallsyms");
	show("/proc/self/maps");
	read_part("/dev/kmsg", PAGE);
	raw = open_step("events", O_RDONLY);
	STEP(syscall(SYS_getdents64, raw, buffer, sizeof(buffer)));
	close(raw);
}

static void load_module(const char *path, const char *parameters)
{
	int fd = open(path, O_RDONLY);

	NAMED_STEP(path, syscall(SYS_finit_module, fd, parameters, 0));
	close(fd);
}

static void modules(void)
{
	int fd = open("/root/trace-events-sample.ko", O_RDONLY);
	size_t size = lseek(fd, 0, SEEK_END);
	void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);

	WATCH("/sys/module/", "/sys/kernel/debug/probes", "events/sample/", "set_event",
	      "/proc/trace-events-sample");
	STEP(syscall(SYS_init_module, image, size, ""));
	CHECK(munmap(image, size) == 0 && close(fd) == 0);
	append("events/sample/enable", "1");
	load_module("/root/tracepoint-probe-sample.ko", "");
	load_module("/root/tracepoint-sample.ko", "");
	load_module("/root/sched-switch-sample.ko", "pid=30000");
	show("/sys/module/sched_switch_sample/parameters/pid");
	STEP(syscall(SYS_delete_module, "sched_switch_sample", 0));
	STEP(syscall(SYS_delete_module, "tracepoint_sample", 0));
	STEP(syscall(SYS_delete_module, "tracepoint_probe_sample", 0));
	STEP(syscall(SYS_delete_module, "trace_events_sample", 0));
}

static void close_from(int first)
{
	CHECK(syscall(SYS_close_range, first, ~0U, 0) == 0);
}

/* Gives 0 for a child that has come and gone. */
static long fork_and_reap(long (*start)(void))
{
	long child = start();

	if (child == 0)
		_exit(0);
	return child < 0 ? -1 : status_of((pid_t)child);
}

static long start_process(void)
{
	return syscall(SYS_fork);
}

static void function_sets(void)
{
	WATCH("set_ftrace_filter", "set_ftrace_notrace", "set_graph_function", "set_graph_notrace",
	      "stack_trace_filter", "set_ftrace_pid", "enabled_functions", "set_event",
	      "per_cpu/cpu1/snapshot", "/sys/kernel/debug/probes");
	append("set_ftrace_filter", "__x64_sys_getpgid\n");
	append("set_ftrace_filter", "__x64_sys_getsid __x64_sys_setsid:traceoff:2 "
				    "__x64_sys_setsid:enable_event:signal:signal_deliver\n");
	append("set_ftrace_filter", "__x64_sys_setsid:snapshot __x64_sys_setpgid\n");
	show("set_ftrace_filter");
	append("set_ftrace_filter", "!__x64_sys_setsid:traceoff !__x64_sys_setsid:snapshot "
				    "!__x64_sys_setsid:enable_event:signal:signal_deliver\n");
	replace("set_ftrace_filter", "__x64_sys_get*\n");
	append("set_ftrace_notrace", "__x64_sys_getpid\n");
	append("set_graph_function", "__x64_sys_getpid\n");
	append("set_graph_notrace", "__x64_sys_getpid\n");
	append("stack_trace_filter", "__x64_sys_getpid\n");
	append("set_ftrace_pid", "1");
	for (const char *const *path = watched; strcmp(*path, "enabled_functions") != 0; path++)
		empty(*path);
	append("snapshot", "0");
}

static void function_tracers(void)
{
	WATCH("current_tracer", "function_profile_enabled", "enabled_functions", "instances/",
	      (INSTANCE "/current_tracer"), "/proc/sys/kernel/stack_tracer_enabled",
	      "/sys/module/");
	append("set_ftrace_filter", "__x64_sys_getpgid\n");
	append("stack_trace_filter", "__x64_sys_getpgid\n");
	append("current_tracer", "function");
	append("current_tracer", "function_graph");
	append("function_profile_enabled", "1");
	append("/proc/sys/kernel/stack_tracer_enabled", "1");
	STEP(mkdir(INSTANCE, 0700));
	append(INSTANCE "/set_ftrace_filter", "__x64_sys_getsid __x64_sys_setsid:stacktrace\n");
	append(INSTANCE "/current_tracer", "function_graph");
	STEP(fork_and_reap(start_process));
	load_module("/root/tracepoint-sample.ko", "");
	STEP(syscall(SYS_delete_module, "tracepoint_sample", 0));
	fire_times(3);
	STEP(rmdir(INSTANCE));
	append("/proc/sys/kernel/stack_tracer_enabled", "0");
	append("function_profile_enabled", "0");
	append("current_tracer", "nop");
	empty("set_ftrace_filter");
	empty("stack_trace_filter");
}

static void perf(void)
{
	struct perf_event_attr attr = sampling(PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN);
	struct perf_event_attr clock = software(PERF_COUNT_SW_CPU_CLOCK), inherited;
	int leader, member;
	void *ring;

	WATCH("/proc/self/fd/");
	attr.mmap = attr.comm = attr.task = 1;
	clock.sample_period = 1000 * MILLISECOND;
	inherited = tracepoint(FIRED);
	inherited.inherit = 1;
	leader = (int)STEP(try_open(attr, SELF, 0, NO_GROUP));
	member = (int)STEP(try_open(clock, SELF, 0, leader));
	STEP(try_open(attr, ANY, 1, NO_GROUP));
	STEP(try_open(inherited, SELF, ANY, NO_GROUP));
	STEP(try_open(inherited, SELF, 1, NO_GROUP));
	ring = (void *)STEP(try_map(leader, 3));
	STEP(control(member, PERF_EVENT_IOC_SET_OUTPUT, leader));
	STEP(set_filter(leader, "pid < 2"));
	fire_times(5);
	STEP(read(leader, buffer, PAGE));
	CHECK(*(u64 *)buffer == 2);
	STEP(fork_and_reap(start_process));
	STEP(munmap(ring, 3 * PAGE));
	close_from(leader);
}

static void maps_and_programs(void)
{
	struct perf_event_attr attr = tracepoint(FIRED);
	int hash, board, events, raw, typed, event;
	volatile u64 *words;

	WATCH("/proc/self/fd/");
	hash = (int)STEP(try_create(BPF_MAP_TYPE_HASH, 8, 8, 16, 0));
	board = (int)STEP(try_create(BPF_MAP_TYPE_ARRAY, 4, PAGE, 1, BPF_F_MMAPABLE));
	events = (int)STEP(try_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, 4, 2, 0));
	STEP(try_create(BPF_MAP_TYPE_PERCPU_HASH, 8, 8, 16, 0));
	STEP(try_create(BPF_MAP_TYPE_LRU_HASH, 8, 8, 16, 0));
	STEP(try_create(BPF_MAP_TYPE_PERCPU_ARRAY, 4, 8, 16, 0));
	STEP(try_create(BPF_MAP_TYPE_STACK_TRACE, 4, 64, 16, 0));
	STEP(try_create(BPF_MAP_TYPE_RINGBUF, 0, 0, PAGE, 0));
	STEP(update(hash, 1, 2, 0));
	STEP(lookup(hash, 1, buffer));
	STEP(next_key(hash, NULL, buffer));
	STEP(erase(hash, 1));
	words = (void *)STEP(try_map(board, 1));

	raw = (int)STEP(try_load(RAW, CODE(ONLY_IF(8, SYS_getpgid), TALLY(board, 0), RETURN(0))));
	typed = (int)STEP(try_load(BPF_PROG_TYPE_TRACEPOINT,
				   CODE(STORE(DW, FP, KEY, 1), LOOKUP(hash), JUMP(JNE, R0, 0, 4),
					TALLY(board, 1), RETURN(1))));
	STEP(try_attach_raw("sys_enter", raw));
	event = (int)STEP(try_open(attr, ANY, 0, NO_GROUP));
	STEP(control(event, PERF_EVENT_IOC_SET_BPF, typed));
	attr = software(PERF_COUNT_SW_BPF_OUTPUT);
	attr.sample_type = PERF_SAMPLE_RAW;
	event = OPEN(attr, ANY, 0, NO_GROUP);
	STEP(update(events, 0, event, 0));
	STEP(describe(raw, memset(buffer, 0, PAGE), 64));
	STEP(BPF(BPF_PROG_TEST_RUN, test, .prog_fd = raw, .ctx_in = (u64)buffer + 64,
		 .ctx_size_in = 16));
	STEP(BPF(BPF_MAP_GET_FD_BY_ID, id, .id = object_id(hash)));
	fire(0);
	CHECK(words[0] == 1 && words[1] == 1); /* each is attached, and only once */
	CHECK(munmap((void *)words, PAGE) == 0);
	close_from(hash);
	CHECK(no_objects());
}

static long move_break(char *to)
{
	errno = ENOMEM;
	return syscall(SYS_brk, to) == (long)to ? 0 : -1;
}

static void mappings(void)
{
	const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS, fixed = anonymous | MAP_FIXED;
	int fd = open("/bin/sh", O_RDONLY);
	char *at = (char *)(1UL << 40), *heap = (char *)syscall(SYS_brk, 0);

	WATCH("/proc/self/maps");
	STEP(mmap(at, 16 * PAGE, READ_WRITE, fixed, -1, 0));
	memset(at, 1, 16 * PAGE);
	STEP(mprotect(at + PAGE, PAGE, PROT_READ));
	STEP(munmap(at + 3 * PAGE, PAGE));
	STEP(mmap(at + 5 * PAGE, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0));
	STEP(mmap(at + 7 * PAGE, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	STEP(mremap(at + 9 * PAGE, PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, at + 32 * PAGE));
	STEP(mremap(at + 11 * PAGE, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, at + 14 * PAGE));
	CHECK(at[32 * PAGE] == 1 && at[14 * PAGE] == 1);
	STEP(move_break(heap + PAGE));
	STEP(move_break(heap));
	STEP(munmap(at, 64 * PAGE));
	close(fd);
}

static void forking(void)
{
	WATCH("/proc/self/fd/", "/proc/self/maps");
	STEP(fork_and_reap(start_process));
}

static long execute(void)
{
	sweep->executing = true;
	execv(program[0], program);
	sweep->executing = false;
	return -1;
}

/* A child takes the step. If execve succeeds, what is left of the count shows in the zombie. */
static void executing(void)
{
	struct step *step = &sweep->steps[0];
	pid_t child = fork();
	char path[32];
	int status;

	WATCH("/proc/self/fd/", "/proc/self/maps", "/proc/self/comm");
	if (child == 0) {
		sweep->executing = false;
		prepare_task();
		STEP(execute());
	}
	step_count++;
	CHECK(waitid(P_PID, child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT) == 0);
	sprintf(path, "/proc/%d/fail-nth", child);
	note_success(step, pass && !strcmp(read_text(path, buffer, PAGE), "0\n"));
	/* The failure may have met the new program's own calls, and then it may give up. */
	status = status_of(child);
	CHECK(WIFEXITED(status) && (status == 0 || (pass && !step->done && sweep->executing)));
}

static void descriptors(void)
{
	struct sockaddr_in self = { AF_INET, htons(7000), { htonl(INADDR_LOOPBACK) }, { 0 } };
	struct iovec pieces[20];
	int ends[2], set, udp;

	WATCH("/proc/self/fd/");
	for (size_t i = 0; i < COUNT(pieces); i++)
		pieces[i] = (struct iovec){ buffer, 1 };
	STEP(pipe(ends));
	STEP(writev(ends[1], pieces, COUNT(pieces)));
	STEP(dup2(ends[0], 500));
	STEP(eventfd(0, 0));
	set = (int)STEP(epoll_create1(0));
	STEP(epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){ EPOLLIN, { 0 } }));
	STEP(epoll_wait(set, (void *)buffer, 4, 0));
	STEP(poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, 1000));
	udp = (int)STEP(socket(AF_INET, SOCK_DGRAM, 0));
	STEP(bind(udp, (void *)&self, sizeof(self)));
	STEP(sendto(udp, "x", 1, 0, (void *)&self, sizeof(self)));
	STEP(recv(udp, buffer, 1, 0));
	close_from(ends[0]);
}

/* This can be no step: a table never shrinks, and to watch a file would make it grow first. */
static void create_with_a_full_table(void)
{
	int countdown = open("/proc/self/fail-nth", O_WRONLY), nth = 0;

	while (dup(0) < FIRST_TABLE_SIZE - 1)
		continue;
	do
		CHECK(access("/tmp/a/new", F_OK) < 0 && dprintf(countdown, "%d", ++nth) > 0);
	while (creat("/tmp/a/new", 0600) < 0);
	CHECK(nth > 1 && dprintf(countdown, "0") > 0 && unlink("/tmp/a/new") == 0);
}

static void files(void)
{
	int fd;

	WATCH("/tmp/", "/tmp/a/", "/tmp/a/file", "/proc/mounts", "/proc/self/fd/");
	STEP(mkdir("/tmp/a", 0700));
	STEP(mount("none", "/tmp/a", "ramfs", 0, NULL));
	fd = open_step("/tmp/a/file", O_RDWR | O_CREAT | O_EXCL);
	STEP(write(fd, "text", 4));
	STEP(flock(fd, LOCK_EX));
	close(fd);
	STEP(link("/tmp/a/file", "/tmp/a/link"));
	STEP(symlink("file", "/tmp/a/symlink"));
	STEP(mkfifo("/tmp/a/fifo", 0600));
	/* A file keeps a copy of its name from its first lookup on. */
	CHECK(access("/tmp/a/fifo", F_OK) == 0 && access("/tmp/a/symlink", F_OK) == 0);
	close(open_step("/tmp/a/fifo", O_RDWR));
	STEP(rename("/tmp/a/link", "/tmp/a/fifo"));
	replace("/tmp/a/symlink", "other");
	STEP(unlink("/tmp/a/fifo"));
	CHECK(exited_with(spawn(create_with_a_full_table), 0));
	STEP(umount("/tmp/a"));
	STEP(rmdir("/tmp/a"));
}

int main(int argc, char **argv)
{
	static const struct test_case scenarios[] = {
		{ "enabling", enabling },
		{ "all-events", all_events },
		{ "filters", filters },
		{ "triggers", triggers },
		{ "histograms", histograms },
		{ "synthetic-events", synthetic_events },
		{ "instances", instances },
		{ "buffers", buffers },
		{ "readers", readers },
		{ "modules", modules },
		{ "function-sets", function_sets },
		{ "function-tracers", function_tracers },
		{ "probes", probes },
		{ "perf", perf },
		{ "bpf", maps_and_programs },
		{ "mmap", mappings },
		{ "fork", forking },
		{ "exec", executing },
		{ "descriptors", descriptors },
		{ "files", files },
	};

	CHECK(argc >= 3 && chdir(TRACING) == 0);
	program = argv + 3;
	pin(0, 0);
	for (size_t i = 0; i < COUNT(scenarios); i++) {
		if (!strcmp(argv[1], scenarios[i].name)) {
			run_sweep(scenarios[i].run, atoi(argv[2]));
			return 0;
		}
	}
	fputs("no such scenario\n", stderr);
	return 2;
}
