/*
 * killed-readers ROUNDS: kills readers of every kind of trace file, asleep and at work, and checks
 * that they leave nothing claimed or paused. The instance `doomed` must exist.
 */
#define _GNU_SOURCE
#include "../../programs/task-check.h"
#include "../../programs/tracefs.h"

#include <poll.h>
#include <sys/mman.h>

#define PAGE 4096
#define MARK "a mark that is long enough for a few dozen of them to fill a page of the ring"

static void read_pieces(int fd)
{
	char piece[100];

	CHECK(read(fd, piece, sizeof(piece)) >= 0);
}

static void read_again(int fd)
{
	static char text[16 * PAGE];

	CHECK(pread(fd, text, sizeof(text), 0) >= 0);
}

static void poll_and_read(int fd)
{
	CHECK(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, -1) == 1);
	read_pieces(fd);
}

/* Nobody empties the pipe, so in the end it sleeps on that. */
static void splice_pages(int fd)
{
	static int ends[2];

	CHECK(ends[1] || pipe(ends) == 0);
	CHECK(splice(fd, NULL, ends[1], NULL, PAGE, 0) >= 0);
}

static const struct reader {
	const char *path;
	void (*step)(int fd);
	bool sleeps; /* when there are no records */
} readers[] = {
	{ "trace", read_again, false },
	{ "snapshot", read_again, false },
	{ "events/ftrace/print/hist", read_again, false },
	{ "trace_pipe", read_pieces, true },
	{ "per_cpu/cpu0/trace_pipe", poll_and_read, true },
	{ "per_cpu/cpu0/trace_pipe_raw", read_pieces, true },
	{ "per_cpu/cpu0/trace_pipe_raw", splice_pages, true },
};

static volatile bool *has_opened;

static pid_t start_reader(const struct reader *reader)
{
	pid_t child;

	*has_opened = false;
	child = fork();
	if (child == 0) {
		int fd = must_open(reader->path, O_RDONLY);

		pin_to(1);
		*has_opened = true;
		for (;;)
			reader->step(fd);
	}
	while (!*has_opened)
		CHECK(waitpid(child, NULL, WNOHANG) == 0 && sched_yield() == 0);
	return child;
}

/* It may be refused while the reader has recording paused. */
static void write_marks(int marker, int count)
{
	while (count--)
		(void)!write(marker, MARK, strlen(MARK));
}

static void check_that_tracing_works(int marker)
{
	char text[PAGE] = "";
	int fd = must_open("trace_pipe", O_RDONLY | O_NONBLOCK);

	put("trace", "");
	CHECK(write(marker, "still here", 10) == 10);
	CHECK(read(fd, text, sizeof(text) - 1) > 0 && strstr(text, ": still here\n"));
	close(fd);
}

int main(int argc, char **argv)
{
	int marker;

	has_opened = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	enter_tracefs();
	CHECK(argc == 2 && has_opened != MAP_FAILED && chdir("instances/doomed") == 0);
	pin_to(0);
	put("options/pause-on-trace", "1");
	put("events/ftrace/print/trigger", "hist:keys=common_pid");
	marker = must_open("trace_marker", O_WRONLY);
	write_marks(marker, 200);
	put("snapshot", "1");
	for (int round = 0; round < atoi(argv[1]); round++) {
		for (const struct reader *reader = readers; reader < readers + COUNT(readers);
		     reader++) {
			pid_t child;

			write_marks(marker, round % 2 * 200);
			child = start_reader(reader);
			if (round % 2)
				write_marks(marker, rand() % 200);
			else if (reader->sleeps)
				await_state(child, 'S');
			kill_and_reap(child);
			check_that_tracing_works(marker);
		}
	}
	puts("ok");
	return 0;
}
