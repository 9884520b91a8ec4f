/* Uses the tracing files in ways that a shell cannot, and prints what each attempt gives. */
#define _GNU_SOURCE
#include "../../programs/tracefs.h"
#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define NOBODY 65534

static void report(const char *what, long result)
{
	if (result < 0)
		printf("%s: %s\n", what, strerror(errno));
	else
		printf("%s: %ld\n", what, result);
}

static long is_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0);
}

/* Reads instances/ one entry at a time, removing each as it comes. Gives how many went. */
static long remove_while_listing(void)
{
	static const char *const names[] = { "d", "c", "b", "a" };
	const size_t one_entry = offsetof(struct dirent, d_name) + sizeof(long);
	int directory = must_open("instances", O_RDONLY);
	struct dirent entry;
	long removed = 0;

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		if (mkdirat(directory, names[i], 0700))
			err(1, "mkdir");
	}
	while (syscall(SYS_getdents64, directory, &entry, one_entry) > 0)
		removed += !unlinkat(directory, entry.d_name, AT_REMOVEDIR);
	return removed;
}

int main(void)
{
	void *volatile bad = (void *)16;
	static char page[4096];
	struct iovec pieces[] = { { "task_re", 7 }, { "name", 4 } };
	int marker, raw, pipe, set_event;

	enter_tracefs();
	pin_to(0);
	marker = must_open("trace_marker", O_WRONLY);
	raw = must_open("per_cpu/cpu0/trace_pipe_raw", O_RDONLY | O_NONBLOCK);
	pipe = must_open("trace_pipe", O_RDONLY | O_NONBLOCK);
	set_event = must_open("set_event", O_RDWR);

	report("bad marker", write(marker, bad, 5));
	report("bad command", write(set_event, bad, 5));
	report("bad setting", read(must_open("tracing_on", O_RDONLY), bad, 5));
	report("bad trace", read(must_open("trace", O_RDONLY), bad, 5));
	report("empty pipe", read(pipe, page, sizeof(page)));
	report("empty pages", read(raw, page, sizeof(page)));
	report("empty poll", is_readable(pipe) + is_readable(raw));
	report("marker", write(marker, "one", 3));
	report("poll", is_readable(pipe) + is_readable(raw));
	report("bad pages", read(raw, bad, sizeof(page)));
	report("pages", read(raw, page, sizeof(page)));
	report("marker", write(marker, "two", 3));
	report("bad pipe", read(pipe, bad, sizeof(page)));
	report("pipe keeps it", read(pipe, page, sizeof(page)) > 0 && strstr(page, ": two\n"));
	report("one command in pieces", writev(set_event, pieces, 2));
	report("removed while listed", remove_while_listing());

	if (setuid(NOBODY))
		err(1, "setuid");
	report("user, from inside", open("trace", O_RDONLY));
	report("user", open("/sys/kernel/tracing/trace_marker", O_WRONLY));
	report("user, debugfs", open("/sys/kernel/debug/tracing/trace", O_RDONLY));
	report("user, crash", open("/sys/kernel/debug/crash", O_WRONLY));
	return 0;
}
