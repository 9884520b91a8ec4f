/* Pipes, FIFOs, poll and select. Linux passes every case too. */
#define _GNU_SOURCE
#include "file-check.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/uio.h>

#define CAPACITY 65536
#define WRITERS 3
#define RECORDS 300
#define RECORD_SIZE 3001
#define STREAM_SIZE (1 << 21)

static int ends[2];
static char buffer[STREAM_SIZE];

static void on_signal(int signal)
{
	(void)signal;
}

static void catch_signal(int signal, int flags)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = flags };

	CHECK(sigaction(signal, &action, NULL) == 0);
}

static void write_one_byte(void)
{
	CHECK(write(ends[1], "x", 1) == 1);
}

static void closed_ends(void)
{
	int status;

	CHECK(pipe(ends) == 0 && write(ends[1], "ab", 2) == 2 && close(ends[1]) == 0);
	CHECK(poll_now(ends[0], POLLIN) == (POLLIN | POLLHUP));
	CHECK(read(ends[0], buffer, 9) == 2);
	CHECK(read(ends[0], buffer, 9) == 0);
	CHECK_FAILS(lseek(ends[0], 0, SEEK_SET), ESPIPE);

	CHECK(pipe(ends) == 0 && close(ends[0]) == 0 && poll_now(ends[1], POLLOUT) & POLLERR);
	status = status_of(spawn(write_one_byte));
	CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE);
	signal(SIGPIPE, SIG_IGN);
	CHECK_FAILS(write(ends[1], "x", 1), EPIPE);
}

static void nonblocking(void)
{
	int held;

	CHECK(pipe2(ends, O_NONBLOCK) == 0 && fcntl(ends[0], F_GETPIPE_SZ) == CAPACITY);
	CHECK_FAILS(read(ends[0], buffer, 1), EAGAIN);
	CHECK(write(ends[1], buffer, CAPACITY - 10) == CAPACITY - 10);
	CHECK_FAILS(write(ends[1], buffer, 11), EAGAIN);
	CHECK(poll_now(ends[1], POLLOUT) == 0);
	CHECK(ioctl(ends[0], FIONREAD, &held) == 0 && held == CAPACITY - 10);
	CHECK_FAILS(fcntl(ends[1], F_SETPIPE_SZ, PIPE_BUF), EBUSY);
	CHECK(read(ends[0], buffer, CAPACITY) == CAPACITY - 10);
	CHECK(fcntl(ends[1], F_SETPIPE_SZ, 5000) == 8192 && write(ends[1], buffer, 9000) == 8192);
}

static void write_stream(void)
{
	for (int i = 0; i < STREAM_SIZE; i++)
		buffer[i] = (char)(i % 251);
	CHECK(write(ends[1], buffer, STREAM_SIZE) == STREAM_SIZE);
}

static void long_write_keeps_order(void)
{
	ssize_t done = 0, size;
	pid_t child;

	CHECK(pipe(ends) == 0);
	child = spawn(write_stream);
	close(ends[1]);
	while ((size = read(ends[0], buffer, 1 + done % 9973)) > 0) {
		for (ssize_t i = 0; i < size; i++)
			CHECK(buffer[i] == (char)(done++ % 251));
	}
	CHECK(done == STREAM_SIZE && status_of(child) == 0);
}

static void write_records(void)
{
	struct iovec halves[] = { { buffer, 1000 }, { buffer, RECORD_SIZE - 1000 } };

	memset(buffer, getpid(), RECORD_SIZE);
	for (int i = 0; i < RECORDS; i++)
		CHECK(writev(ends[1], halves, COUNT(halves)) == RECORD_SIZE);
}

static void small_writes_are_atomic(void)
{
	int count = 0;
	FILE *input;

	CHECK(pipe(ends) == 0);
	for (int i = 0; i < WRITERS; i++)
		spawn(write_records);
	close(ends[1]);
	input = fdopen(ends[0], "r");
	for (; fread(buffer, RECORD_SIZE, 1, input); count++)
		CHECK(!memcmp(buffer, buffer + 1, RECORD_SIZE - 1));
	CHECK(count == WRITERS * RECORDS);
}

static void write_to_fifo(void)
{
	await_state(getppid(), 'S');
	put_file("fifo", "hello");
}

static void fifo(void)
{
	pid_t child;
	int fd;

	CHECK(mkfifo("fifo", 0644) == 0);
	CHECK_FAILS(open("fifo", O_WRONLY | O_NONBLOCK), ENXIO);
	fd = open("fifo", O_RDONLY | O_NONBLOCK);
	CHECK(poll_now(fd, POLLIN) == 0 && read(fd, buffer, 1) == 0);
	put_file("fifo", "unread");
	CHECK(poll_now(fd, POLLIN) == (POLLIN | POLLHUP) && close(fd) == 0);

	child = spawn(write_to_fifo);
	CHECK(holds("fifo", "hello") && status_of(child) == 0);
}

static void reopened_through_proc(void)
{
	CHECK(pipe(ends) == 0 && write(ends[1], "text", 4) == 4 && close(ends[1]) == 0);
	CHECK(dup2(ends[0], 0) == 0 && holds("/proc/self/fd/0", "text"));
}

static void interrupt_parent(void)
{
	await_state(getppid(), 'S');
	CHECK(kill(getppid(), SIGUSR1) == 0);
}

static void signals_interrupt(void)
{
	struct pollfd entry = { .events = POLLIN };

	CHECK(pipe(ends) == 0);
	catch_signal(SIGUSR1, 0);
	spawn(interrupt_parent);
	CHECK_FAILS(read(ends[0], buffer, 1), EINTR);

	catch_signal(SIGUSR1, SA_RESTART);
	entry.fd = ends[0];
	spawn(interrupt_parent);
	CHECK_FAILS(poll(&entry, 1, -1), EINTR);
	spawn(interrupt_parent);
	CHECK(write(ends[1], buffer, CAPACITY * 2L) == CAPACITY);
}

static void wake_parent(void)
{
	await_state(getppid(), 'S');
	write_one_byte();
}

static void poll_wakes(void)
{
	struct pollfd entries[] = { { -1, POLLIN, 1 }, { 0, POLLIN, 0 }, { 0, POLLIN, 0 } };

	CHECK(pipe(ends) == 0);
	entries[1].fd = ends[0];
	CHECK(pipe(ends) == 0);
	entries[2].fd = ends[0];
	CHECK(poll(entries, COUNT(entries), 1) == 0);
	spawn(wake_parent);
	CHECK(poll(entries, COUNT(entries), -1) == 1);
	CHECK(!entries[0].revents && !entries[1].revents && entries[2].revents == POLLIN);
	CHECK(poll_now(99, POLLIN) == POLLNVAL);
}

static void select_sets(void)
{
	struct timeval limit = { 0, 1000 };
	fd_set readable, writable;

	CHECK(pipe(ends) == 0 && dup2(ends[0], 200) == 200);
	FD_ZERO(&readable);
	FD_SET(200, &readable);
	CHECK(select(201, &readable, NULL, NULL, &limit) == 0 && !FD_ISSET(200, &readable));
	FD_SET(200, &readable);
	spawn(wake_parent);
	CHECK(select(201, &readable, NULL, NULL, NULL) == 1);
	FD_SET(ends[1], &readable);
	writable = readable;
	CHECK(select(201, &readable, &writable, NULL, NULL) == 2);
	CHECK(FD_ISSET(200, &readable) && FD_ISSET(ends[1], &writable));
	FD_SET(99, &readable);
	CHECK_FAILS(select(201, &readable, NULL, NULL, NULL), EBADF);
}

static void temporary_masks(void)
{
	sigset_t blocked, none;

	sigemptyset(&none);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR1);
	catch_signal(SIGUSR1, 0);
	CHECK(sigprocmask(SIG_SETMASK, &blocked, NULL) == 0 && raise(SIGUSR1) == 0);
	CHECK_FAILS(ppoll(NULL, 0, NULL, &none), EINTR);
	CHECK(raise(SIGUSR1) == 0);
	CHECK_FAILS(pselect(0, NULL, NULL, NULL, NULL, &none), EINTR);
	CHECK(ppoll(NULL, 0, &(struct timespec){ 0, 1 }, &none) == 0);
	CHECK(sigprocmask(SIG_SETMASK, NULL, &blocked) == 0 && sigismember(&blocked, SIGUSR1));
}

/* A lost wake-up leaves both sides asleep. */
static void ping_pong(void)
{
	int back[2];
	pid_t child;

	CHECK(pipe(ends) == 0 && pipe(back) == 0);
	child = fork();
	if (child)
		write_one_byte();
	for (int i = 0; i < 1000; i++) {
		struct pollfd entry = { child ? back[0] : ends[0], POLLIN, 0 };

		CHECK(i % 2 || poll(&entry, 1, -1) == 1);
		CHECK(read(entry.fd, buffer, 1) == 1);
		CHECK(write(child ? ends[1] : back[1], buffer, 1) == 1);
	}
	if (!child)
		_exit(0);
	CHECK(status_of(child) == 0);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "closed-ends", closed_ends },
		{ "nonblocking", nonblocking },
		{ "long-write-keeps-order", long_write_keeps_order },
		{ "small-writes-are-atomic", small_writes_are_atomic },
		{ "fifo", fifo },
		{ "reopened-through-proc", reopened_through_proc },
		{ "signals-interrupt", signals_interrupt },
		{ "poll-wakes", poll_wakes },
		{ "select-sets", select_sets },
		{ "temporary-masks", temporary_masks },
		{ "ping-pong", ping_pong },
	};

	enter_scratch_directory();
	return run_case(argc, argv, cases, COUNT(cases));
}
