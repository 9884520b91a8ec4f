/* The terminal. A case that needs keys prints "ready", and the host types them. */
#define _GNU_SOURCE
#include "file-check.h"

#include <sys/ioctl.h>
#include <termios.h>

#define PASTE_SIZE 30000
#define INPUT_CAPACITY 4095

static struct termios saved;
static char buffer[2 * PASTE_SIZE];

static void ask_for_keys(void)
{
	CHECK(write(1, "ready\n", 6) == 6);
}

static void set_raw(cc_t least, cc_t time)
{
	struct termios mode = saved;

	mode.c_iflag = 0;
	mode.c_lflag = 0;
	mode.c_cc[VMIN] = least;
	mode.c_cc[VTIME] = time;
	CHECK(tcsetattr(0, TCSANOW, &mode) == 0);
}

static void wait_for_input(int size)
{
	for (int held = 0; held < size; sched_yield())
		CHECK(ioctl(0, FIONREAD, &held) == 0);
}

static bool reads(const char *text)
{
	ssize_t size = read(0, buffer, sizeof(buffer));

	return size == (ssize_t)strlen(text) && !memcmp(buffer, text, size);
}

/* Shows what each read returns, once the echo has ended with the end of the file. */
static void lines(void)
{
	char *end = buffer;
	ssize_t size;

	ask_for_keys();
	while ((size = read(0, end, PASTE_SIZE)) > 0) {
		end += size;
		*end++ = '|';
	}
	printf("read:%s", buffer);
}

static void raw_minimum(void)
{
	set_raw(5, 0);
	ask_for_keys();
	CHECK(reads("\3\r\177\4z"));
}

static void raw_timers(void)
{
	set_raw(0, 0);
	CHECK(reads(""));
	set_raw(0, 1);
	CHECK(reads(""));
	CHECK(fcntl(0, F_SETFL, O_NONBLOCK) == 0);
	CHECK_FAILS(read(0, buffer, 1), EAGAIN);
	CHECK(fcntl(0, F_SETFL, 0) == 0);
	set_raw(200, 1);
	ask_for_keys();
	CHECK(reads("a"));
}

static void paste(void)
{
	ssize_t done = 0, size;

	set_raw(1, 0);
	ask_for_keys();
	wait_for_input(INPUT_CAPACITY);
	for (; done < PASTE_SIZE; done += size) {
		size = read(0, buffer + done, PASTE_SIZE - done);
		CHECK(size > 0);
	}
	for (int i = 0; i < PASTE_SIZE; i++)
		CHECK(buffer[i] == (char)(i % 251));
}

static void typed_ahead(void)
{
	set_raw(1, 0);
	ask_for_keys();
	wait_for_input(sizeof("one\rtwo\r\4") - 1);
	CHECK(tcsetattr(0, TCSANOW, &saved) == 0);
	CHECK(reads("one\n") && reads("two\n") && reads(""));
}

static void flush(void)
{
	set_raw(1, 0);
	ask_for_keys();
	wait_for_input(1);
	CHECK(poll_now(0, POLLIN) == POLLIN && tcflush(0, TCIFLUSH) == 0 && !poll_now(0, POLLIN));
}

static void signal_keys(void)
{
	static const int signals[] = { SIGINT, SIGQUIT, SIGTSTP };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT(signals); i++)
		sigaddset(&set, signals[i]);
	CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
	for (size_t i = 0; i < COUNT(signals); i++) {
		ask_for_keys();
		CHECK(sigwaitinfo(&set, NULL) == signals[i]);
	}
	ask_for_keys();
	CHECK(reads("kept\n"));
}

static void stopped_output(void)
{
	ask_for_keys();
	while (poll_now(1, POLLOUT))
		sched_yield();
	CHECK(fcntl(1, F_SETFL, O_NONBLOCK) == 0);
	CHECK_FAILS(write(1, "x", 1), EAGAIN);
	CHECK(fcntl(1, F_SETFL, 0) == 0 && tcflow(1, TCOON) == 0);
}

static void read_in_background(void)
{
	CHECK(setpgid(0, 0) == 0);
	signal(SIGTTIN, SIG_IGN);
	CHECK_FAILS(read(0, buffer, 1), EIO);
	signal(SIGTTIN, SIG_DFL);
	CHECK(read(0, buffer, 1) < 0);
}

static void write_in_background(void)
{
	CHECK(setpgid(0, 0) == 0 && write(1, "x", 1) < 0);
}

static void configure_in_background(void)
{
	CHECK(setpgid(0, 0) == 0 && tcsetattr(0, TCSANOW, &saved) < 0);
}

static bool is_stopped_by(void (*body)(void), int signal)
{
	pid_t child = spawn(body);
	int status;

	CHECK(waitpid(child, &status, WUNTRACED) == child);
	CHECK(kill(child, SIGKILL) == 0 && WIFSIGNALED(status_of(child)));
	return WIFSTOPPED(status) && WSTOPSIG(status) == signal;
}

static void background(void)
{
	struct termios mode = saved;

	CHECK(tcgetpgrp(0) == getpgrp() && tcgetsid(0) == getsid(0));
	CHECK(is_stopped_by(read_in_background, SIGTTIN));
	CHECK(is_stopped_by(configure_in_background, SIGTTOU));
	mode.c_lflag |= TOSTOP;
	CHECK(tcsetattr(0, TCSANOW, &mode) == 0 && is_stopped_by(write_in_background, SIGTTOU));
}

static void leave_session(void)
{
	CHECK(open("/dev/tty", O_RDWR) >= 0 && setsid() > 0);
	CHECK_FAILS(open("/dev/tty", O_RDWR), ENXIO);
	CHECK_FAILS(tcgetpgrp(0), ENOTTY);
	CHECK_FAILS(ioctl(0, TIOCSCTTY, 0), EPERM);
	become_nobody();
	CHECK_FAILS(ioctl(0, TIOCSCTTY, 1), EPERM);
}

static void other_session(void)
{
	CHECK(status_of(spawn(leave_session)) == 0);
}

static void window_size(void)
{
	struct winsize old, size = { .ws_row = 50, .ws_col = 132 };
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGWINCH);
	CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0 && ioctl(0, TIOCGWINSZ, &old) == 0);
	CHECK(ioctl(0, TIOCSWINSZ, &size) == 0 && sigwaitinfo(&set, NULL) == SIGWINCH);
	size.ws_col = 0;
	CHECK(ioctl(0, TIOCGWINSZ, &size) == 0 && size.ws_col == 132);
	CHECK(ioctl(0, TIOCSWINSZ, &old) == 0);
}

static sigset_t hang_up_only;
static int verdict[2];

static void await_hang_up(void)
{
	CHECK(sigwaitinfo(&hang_up_only, NULL) == SIGHUP && write(verdict[1], "y", 1) == 1);
}

static void lead_and_exit(void)
{
	CHECK(setsid() > 0 && ioctl(0, TIOCSCTTY, 1) == 0);
	spawn(await_hang_up);
}

/* Takes the terminal from the shell's session for good. */
static void hang_up(void)
{
	sigemptyset(&hang_up_only);
	sigaddset(&hang_up_only, SIGHUP);
	CHECK(sigprocmask(SIG_BLOCK, &hang_up_only, NULL) == 0 && pipe(verdict) == 0);
	CHECK(status_of(spawn(lead_and_exit)) == 0 && read(verdict[0], buffer, 1) == 1);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "lines", lines },
		{ "raw-minimum", raw_minimum },
		{ "raw-timers", raw_timers },
		{ "paste", paste },
		{ "typed-ahead", typed_ahead },
		{ "flush", flush },
		{ "signal-keys", signal_keys },
		{ "stopped-output", stopped_output },
		{ "background", background },
		{ "other-session", other_session },
		{ "window-size", window_size },
		{ "hang-up", hang_up },
	};
	int status;

	CHECK(tcgetattr(0, &saved) == 0);
	status = run_case(argc, argv, cases, COUNT(cases));
	CHECK(tcsetattr(0, TCSANOW, &saved) == 0);
	return status;
}
