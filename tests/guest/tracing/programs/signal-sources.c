/*
 * Has the kernel raise each signal that it can, in a child, and prints what signal_generate and
 * signal_deliver recorded for that child. It takes the terminal over for a while.
 */
#define _GNU_SOURCE
#include "../../kernel/programs/memory-check.h"
#include "../../programs/task-check.h"

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/time.h>

#define TRACING "/sys/kernel/tracing/"
#define NAME "target"

static void put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_TRUNC);

	CHECK(fd >= 0 && write(fd, text, strlen(text)) >= 0 && close(fd) == 0);
}

static void note(int sig, siginfo_t *info, void *context)
{
	(void)context;
	dprintf(1, "  handled %d: code %d, from %s\n", sig, info->si_code,
		info->si_pid == getpid() ? "itself" : "elsewhere");
}

static void spin(void)
{
	for (;;)
		__asm__ volatile("");
}

static void limit(int resource, rlim_t soft, rlim_t hard)
{
	CHECK(setrlimit(resource, &(struct rlimit){ soft, hard }) == 0);
}

static int broken_pipe(void)
{
	int ends[2];

	handle(SIGPIPE, note, 0);
	CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
	return ends[1];
}

static void write_to_nobody(void)
{
	CHECK_FAILS(write(broken_pipe(), "", 1), EPIPE);
}

static void splice_to_nobody(void)
{
	CHECK_FAILS(splice(scratch_file(1), &(off_t){ 0 }, broken_pipe(), NULL, 1, 0), EPIPE);
}

static void write_too_much(void)
{
	int fd = scratch_file(0);

	limit(RLIMIT_FSIZE, 3, 3);
	CHECK(write(fd, "12345", 5) == 3 && write(fd, "", 0) == 0);
	CHECK(pwrite(fd, "12345", 5, 1) == 2);
	CHECK(write(fd, "45", 2) == 0);
}

static void send_too_much(void)
{
	int from = scratch_file(1), to = scratch_file(1);

	limit(RLIMIT_FSIZE, PAGE, PAGE);
	CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
	CHECK_FAILS(sendfile(to, from, &(off_t){ 0 }, 1), EFBIG);
}

static void extend_too_far(void)
{
	int fd = scratch_file(3);

	limit(RLIMIT_FSIZE, PAGE, PAGE);
	CHECK(ftruncate(fd, 2 * PAGE) == 0 && ftruncate(fd, 0) == 0 && ftruncate(fd, PAGE) == 0);
	CHECK(ftruncate(fd, PAGE + 1) == 0);
}

static void await_timer(int which)
{
	CHECK(setitimer(which, &(struct itimerval){ .it_value.tv_usec = 1 }, NULL) == 0);
	spin();
}

static void real_timer(void)
{
	await_timer(ITIMER_REAL);
}

static void virtual_timer(void)
{
	await_timer(ITIMER_VIRTUAL);
}

static void profiling_timer(void)
{
	await_timer(ITIMER_PROF);
}

static void soft_cpu_limit(void)
{
	limit(RLIMIT_CPU, 0, 100);
	spin();
}

static void hard_cpu_limit(void)
{
	limit(RLIMIT_CPU, 0, 0);
	spin();
}

static void unmapped(void)
{
	__asm__ volatile("movb $0, 8");
}

static void read_only(void)
{
	*(volatile char *)read_only = 0;
}

static void kernel_address(void)
{
	__asm__ volatile("movb $0, -4096");
}

static void past_the_end(void)
{
	*(volatile char *)map_file(scratch_file(0), PAGE, READ_WRITE, MAP_SHARED, 0) = 0;
}

#define INSTRUCTIONS(name, text)        \
	static void name(void)          \
	{                               \
		__asm__ volatile(text); \
	}

INSTRUCTIONS(division, "xor %ecx, %ecx; div %ecx")
INSTRUCTIONS(bad_opcode, "ud2")
INSTRUCTIONS(privileged, "hlt")
INSTRUCTIONS(breakpoint, "int3")
INSTRUCTIONS(single_step, "pushf; orl $0x100, (%rsp); popf; nop")
INSTRUCTIONS(bad_sigreturn, "xor %esp, %esp; mov $15, %eax; syscall")

static void no_room_for_a_frame(void)
{
	handle(SIGILL, note, 0);
	__asm__ volatile("xor %esp, %esp; ud2");
}

static void nothing(void)
{
}

static void await(int sig)
{
	const sigset_t set = set_of(sig);

	CHECK(sigwaitinfo(&set, NULL) == sig);
}

static void child_exits(void)
{
	mask(SIG_BLOCK, SIGCHLD);
	CHECK(exited_with(spawn(nothing), 0));
}

static void stop(void)
{
	CHECK(prctl(PR_SET_NAME, "other") == 0 && raise(SIGSTOP) == 0);
}

static void child_stops_and_is_killed(void)
{
	pid_t child;

	mask(SIG_BLOCK, SIGCHLD);
	child = spawn(stop);
	await(SIGCHLD);
	kill_and_reap(child);
}

/* Leaves a child that has stopped in `body`, under the traced name. */
static void abandon(void (*body)(void))
{
	pid_t child;

	CHECK(prctl(PR_SET_NAME, "other") == 0);
	child = spawn(body);
	CHECK(waitpid(child, NULL, WUNTRACED) == child);
}

static void sleep_until_orphaned(void)
{
	CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && prctl(PR_SET_NAME, NAME) == 0);
	CHECK(raise(SIGSTOP) == 0);
}

static void parent_dies(void)
{
	abandon(sleep_until_orphaned);
}

static int take_terminal(void)
{
	int fd = open("/dev/ttyS0", O_RDWR | O_NOCTTY);

	CHECK(fd >= 0 && setsid() > 0 && ioctl(fd, TIOCSCTTY, 1) == 0);
	return fd;
}

static void terminal_is_given_up(void)
{
	CHECK(signal(SIGHUP, SIG_IGN) != SIG_ERR && ioctl(take_terminal(), TIOCNOTTY) == 0);
}

static void window_changes(void)
{
	int fd = take_terminal();
	struct winsize size;

	CHECK(ioctl(fd, TIOCGWINSZ, &size) == 0);
	size.ws_row ^= 1;
	CHECK(ioctl(fd, TIOCSWINSZ, &size) == 0);
	CHECK(signal(SIGHUP, SIG_IGN) != SIG_ERR && ioctl(fd, TIOCNOTTY) == 0);
}

static void read_terminal(void)
{
	char byte;

	CHECK(setpgid(0, 0) == 0 && prctl(PR_SET_NAME, NAME) == 0);
	CHECK(read(open("/dev/tty", O_RDONLY), &byte, 1) < 0);
}

static void background_reader_is_orphaned(void)
{
	take_terminal();
	abandon(read_terminal);
}

static void await_hangup(void)
{
	CHECK(prctl(PR_SET_NAME, NAME) == 0 && kill(getppid(), SIGKILL) == 0);
	await(SIGHUP);
}

static void session_leader_dies(void)
{
	take_terminal();
	mask(SIG_BLOCK, SIGHUP);
	CHECK(prctl(PR_SET_NAME, "other") == 0);
	spawn(await_hangup);
	sleep_forever();
}

/* Of the lines about the target, the fields that are the same on every run. */
static void show_trace(void)
{
	FILE *trace = fopen(TRACING "trace", "r");
	int sig, code, group, result;
	char line[256];

	CHECK(trace);
	while (fgets(line, sizeof(line), trace)) {
		const char *fields = strstr(line, "sig=") ?: "";

		if (sscanf(fields, "sig=%d errno=0 code=%d comm=" NAME " pid=%*d grp=%d res=%d",
			   &sig, &code, &group, &result) == 4)
			dprintf(1, "  generate sig=%d code=%d grp=%d res=%d\n", sig, code, group,
				result);
		else if (strstr(line, NAME "-") && strstr(fields, "sa_handler") &&
			 sscanf(fields, "sig=%d errno=0 code=%d", &sig, &code) == 2)
			dprintf(1, "  deliver sig=%d code=%d\n", sig, code);
	}
	fclose(trace);
}

int main(void)
{
#define SOURCE(name)        \
	{                   \
#name, name \
	}
	static const struct test_case sources[] = {
		SOURCE(write_to_nobody),
		SOURCE(splice_to_nobody),
		SOURCE(write_too_much),
		SOURCE(send_too_much),
		SOURCE(extend_too_far),
		SOURCE(real_timer),
		SOURCE(virtual_timer),
		SOURCE(profiling_timer),
		SOURCE(soft_cpu_limit),
		SOURCE(hard_cpu_limit),
		SOURCE(unmapped),
		SOURCE(read_only),
		SOURCE(kernel_address),
		SOURCE(past_the_end),
		SOURCE(division),
		SOURCE(bad_opcode),
		SOURCE(privileged),
		SOURCE(breakpoint),
		SOURCE(single_step),
		SOURCE(bad_sigreturn),
		SOURCE(no_room_for_a_frame),
		SOURCE(child_exits),
		SOURCE(child_stops_and_is_killed),
		SOURCE(parent_dies),
		SOURCE(terminal_is_given_up),
		SOURCE(window_changes),
		SOURCE(session_leader_dies),
		SOURCE(background_reader_is_orphaned),
	};

	put(TRACING "events/signal/enable", "1");
	for (size_t i = 0; i < COUNT(sources); i++) {
		int running[2];
		pid_t child;
		char byte;

		put(TRACING "trace", "");
		dprintf(1, "%s\n", sources[i].name);
		CHECK(pipe(running) == 0);
		child = fork();
		if (!child) {
			CHECK(prctl(PR_SET_NAME, NAME) == 0);
			sources[i].run();
			_exit(0);
		}
		dprintf(1, "  status %d\n", status_of(child));
		CHECK(close(running[1]) == 0 && read(running[0], &byte, 1) == 0);
		close(running[0]);
		show_trace();
	}
	return 0;
}
