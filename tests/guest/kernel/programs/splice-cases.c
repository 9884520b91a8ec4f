/* splice and sendfile, between pipes, files and the tracing files. */
#define _GNU_SOURCE
#include "../../programs/tracefs.h"
#include "file-check.h"

#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/time.h>

#define PAGE 4096
#define LONG_SIZE (100 * PAGE + 123)
#define PAGE_HEADER 16
#define PAGE_LENGTH_MASK 0xfffff
#define RAW "per_cpu/cpu0/trace_pipe_raw"
#define MARKS 1000

static int ends[2];

static long move(int from, int to, size_t size, unsigned flags)
{
	return splice(from, NULL, to, NULL, size, flags);
}

static int held(int fd)
{
	int count = -1;

	CHECK(ioctl(fd, FIONREAD, &count) == 0);
	return count;
}

static void ignore(int signal)
{
	(void)signal;
}

/* Again and again, so that a call is interrupted however late it begins to wait. */
static void interrupt_often(bool on)
{
	struct timeval period = { .tv_usec = on ? 20000 : 0 };

	CHECK(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL) == 0);
	CHECK(setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL) == 0);
}

static void pump(int from, int to, size_t step)
{
	long count;

	while ((count = move(from, to, step, 0)) > 0)
		CHECK((size_t)count <= step);
	CHECK(count == 0);
}

static void long_chain_keeps_order(void)
{
	static unsigned char sent[LONG_SIZE], got[LONG_SIZE + 1];
	int source, target, second[2];
	pid_t reader, relay;

	enter_scratch_directory();
	for (size_t i = 0; i < sizeof(sent); i++)
		sent[i] = i % 251;
	source = open("source", O_RDWR | O_CREAT, 0644);
	target = open("target", O_RDWR | O_CREAT, 0644);
	CHECK(pwrite(source, sent, sizeof(sent), 0) == sizeof(sent) && pipe(ends) == 0);
	if (!(reader = fork())) {
		pump(source, ends[1], 5001);
		_exit(0);
	}
	CHECK(close(ends[1]) == 0 && pipe(second) == 0 &&
	      fcntl(second[0], F_SETPIPE_SZ, 1) == PAGE);
	if (!(relay = fork())) {
		pump(ends[0], second[1], 7777);
		_exit(0);
	}
	close(second[1]);
	pump(second[0], target, 3001);
	CHECK(status_of(reader) == 0 && status_of(relay) == 0);
	CHECK(pread(target, got, sizeof(got), 0) == sizeof(sent) &&
	      !memcmp(sent, got, sizeof(sent)));
}

static void offsets(void)
{
	off_t from = 2, to = 1;
	int source, target;

	enter_scratch_directory();
	put_file("source", "abcdef");
	put_file("target", "......");
	source = must_open("source", O_RDONLY);
	target = must_open("target", O_WRONLY);
	CHECK(pipe(ends) == 0 && splice(source, &from, ends[1], NULL, 3, 0) == 3 && from == 5);
	CHECK(splice(ends[0], NULL, target, &to, 9, 0) == 3 && to == 4 &&
	      holds("target", ".cde.."));
	CHECK(lseek(source, 0, SEEK_CUR) == 0 && lseek(target, 0, SEEK_CUR) == 0);
	CHECK(sendfile(target, source, &from, 9) == 1 && from == 6 && holds("target", "fcde.."));
	CHECK(sendfile(target, source, NULL, 2) == 2 && holds("target", "fabe.."));
	CHECK(sendfile(ends[1], source, NULL, 9) == 4);
	CHECK(sendfile(ends[1], source, NULL, 9) == 0);
}

static void refusals(void)
{
	off_t offset = 0;
	int file;

	enter_scratch_directory();
	put_file("file", "text");
	file = must_open("file", O_RDWR);
	CHECK(pipe(ends) == 0);
	CHECK_FAILS(move(ends[0], file, 1, SPLICE_F_NONBLOCK), EAGAIN);
	CHECK(write(ends[1], "kept", 4) == 4);
	CHECK_FAILS(move(file, file, 1, 0), EINVAL);
	CHECK_FAILS(move(ends[0], ends[1], 1, 0), EINVAL);
	CHECK_FAILS(move(ends[0], file, 1, 0x100), EINVAL);
	CHECK_FAILS(move(ends[1], file, 1, 0), EBADF);
	CHECK_FAILS(move(ends[0], -1, 1, 0), EBADF);
	CHECK_FAILS(move(ends[0], must_open("file", O_WRONLY | O_APPEND), 1, 0), EINVAL);
	CHECK_FAILS(move(ends[0], must_open("/sys/kernel/tracing/set_event", O_WRONLY), 1, 0),
		    EINVAL);
	CHECK_FAILS(splice(ends[0], &offset, file, NULL, 1, 0), ESPIPE);
	CHECK_FAILS(splice(ends[0], NULL, file, (off_t *)8, 1, 0), EFAULT);
	CHECK_FAILS(sendfile(file, ends[0], NULL, 1), EINVAL);
	CHECK(held(ends[0]) == 4 && close(ends[0]) == 0 && signal(SIGPIPE, SIG_IGN) != SIG_ERR);
	CHECK_FAILS(move(file, ends[1], 1, 0), EPIPE);
	CHECK(lseek(file, 0, SEEK_CUR) == 0);
}

static void full_target_loses_nothing(void)
{
	int full = must_open("/dev/full", O_WRONLY), file;

	enter_scratch_directory();
	put_file("file", "text");
	file = must_open("file", O_RDONLY);
	CHECK(pipe(ends) == 0 && write(ends[1], "kept", 4) == 4);
	CHECK_FAILS(move(ends[0], full, 4, 0), ENOSPC);
	CHECK_FAILS(sendfile(full, file, NULL, 4), ENOSPC);
	CHECK(held(ends[0]) == 4 && lseek(file, 0, SEEK_CUR) == 0);
}

static int open_trace(const char *name)
{
	enter_tracefs();
	pin_to(0);
	put("tracing_on", "1");
	put("buffer_size_kb", "1408");
	put("buffer_percent", "50");
	put("trace", "");
	CHECK(pipe(ends) == 0);
	return must_open(name, O_RDONLY);
}

static void mark(int count)
{
	int marker = must_open("trace_marker", O_WRONLY);

	while (count--)
		CHECK(write(marker, "a mark", 6) == 6);
	close(marker);
}

/* Reads one raw page, and counts the marks in it. */
static int marks_in_page(int fd)
{
	uint64_t page[PAGE / sizeof(uint64_t)];
	char *at = (char *)page + PAGE_HEADER, *end;
	int count = 0;

	CHECK(read(fd, page, PAGE) == PAGE);
	end = at + (page[1] & PAGE_LENGTH_MASK);
	for (; (at = memmem(at, end - at, "a mark", 6)); at++)
		count++;
	return count;
}

static void raw_pages_go_whole(void)
{
	int raw = open_trace(RAW), found = 0;

	mark(1);
	CHECK_FAILS(move(raw, ends[1], PAGE, SPLICE_F_NONBLOCK), EAGAIN);
	mark(MARKS - 1);
	CHECK_FAILS(move(raw, ends[1], PAGE - 1, 0), EINVAL);
	CHECK(move(raw, ends[1], 2 * PAGE - 1, 0) == PAGE);
	CHECK(move(raw, ends[1], 16 * PAGE, 0) % PAGE == 0);
	CHECK(fcntl(raw, F_SETFL, O_NONBLOCK) == 0);
	CHECK_FAILS(move(raw, ends[1], PAGE, 0), EAGAIN);
	while (held(ends[0]))
		found += marks_in_page(ends[0]);
	CHECK(found < MARKS && found + marks_in_page(raw) == MARKS);
}

static void full_pipe_loses_no_record(void)
{
	int raw = open_trace(RAW), found = 0;

	mark(MARKS);
	CHECK(fcntl(ends[1], F_SETPIPE_SZ, PAGE) == PAGE);
	while (move(raw, ends[1], 4 * PAGE, SPLICE_F_NONBLOCK) == PAGE) {
		CHECK_FAILS(move(raw, ends[1], PAGE, SPLICE_F_NONBLOCK), EAGAIN);
		interrupt_often(true);
		CHECK_FAILS(move(raw, ends[1], PAGE, 0), EINTR);
		interrupt_often(false);
		found += marks_in_page(ends[0]);
	}
	CHECK(found > 0 && found + marks_in_page(raw) == MARKS);
}

/* Returns a child that is waiting in splice, and will exit with the number of pages moved. */
static pid_t start_waiter(int raw)
{
	pid_t child = fork();

	if (!child)
		_exit((int)(move(raw, ends[1], 16 * PAGE, 0) / PAGE));
	await_state(child, 'S');
	return child;
}

static void raw_waits_for_buffer_percent(void)
{
	int raw = open_trace(RAW);
	pid_t child = start_waiter(raw);

	mark(MARKS);
	CHECK(poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, 50) == 0);
	mark(30 * MARKS);
	CHECK(WEXITSTATUS(status_of(child)) == 16);
}

static void text_pipe(void)
{
	int lines = open_trace("trace_pipe");
	char text[256] = "";

	interrupt_often(true);
	CHECK_FAILS(move(lines, ends[1], PAGE, 0), EINTR);
	interrupt_often(false);
	mark(1);
	CHECK(move(lines, ends[1], 10, 0) == 10 && move(lines, ends[1], PAGE, 0) > 0);
	CHECK(read(ends[0], text, sizeof(text) - 1) > 0 && strstr(text, " splice-cases-"));
	CHECK(strstr(text, "tracing_mark_write: a mark\n") &&
	      fcntl(lines, F_SETFL, O_NONBLOCK) == 0);
	CHECK_FAILS(move(lines, ends[1], PAGE, 0), EAGAIN);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "long-chain-keeps-order", long_chain_keeps_order },
		{ "offsets", offsets },
		{ "refusals", refusals },
		{ "full-target-loses-nothing", full_target_loses_nothing },
		{ "raw-pages-go-whole", raw_pages_go_whole },
		{ "full-pipe-loses-no-record", full_pipe_loses_no_record },
		{ "raw-waits-for-buffer-percent", raw_waits_for_buffer_percent },
		{ "text-pipe", text_pipe },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
