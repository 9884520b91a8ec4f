#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#define STALL_SECONDS 10 /* of processor time, for the headers or between two checks */
#define OUTPUT_PIECE (64 << 10)

GString *output;
static int output_fd, report_fd = STDERR_FILENO;

void fail(enum failure status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vdprintf(report_fd, format, arguments);
	va_end(arguments);
	_exit(status);
}

/* Returns a descriptor for what `fd` was before. */
static int divert(int fd, int to)
{
	int before = to < 0 ? -1 : dup(fd);

	if (before < 0 || dup2(to, fd) < 0)
		fail(FAILED, "cannot set up the reader of recordings: %s", strerror(errno));
	close(to);
	return before;
}

void process_start(void)
{
	output = g_string_new("");
	output_fd = divert(STDOUT_FILENO, open("/dev/null", O_WRONLY));
	report_fd = divert(STDERR_FILENO, memfd_create("warnings", 0));
	signal(SIGPROF, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN);
}

static _Noreturn void fail_with_warning(char *warning)
{
	char **lines = g_strsplit(warning, "\n", 0), **line = lines;

	/* The first line may give only an errno that is left over from some other call. */
	while (line[1] && g_str_has_prefix(*line, "libtracecmd:"))
		line++;
	fail(DAMAGED, "libtracecmd says '%s'", g_strstrip(*line));
}

void process_check_progress(void)
{
	const struct itimerval stall = { .it_value.tv_sec = STALL_SECONDS };
	char warning[200] = "";

	if (pread(STDERR_FILENO, warning, sizeof(warning) - 1, 0) > 0 && *g_strstrip(warning))
		fail_with_warning(warning);
	setitimer(ITIMER_PROF, &stall, NULL);
}

void output_drain(void)
{
	if (output->len >= OUTPUT_PIECE)
		output_flush();
}

void output_flush(void)
{
	process_check_progress();
	for (size_t done = 0; done < output->len;) {
		ssize_t written = write(output_fd, output->str + done, output->len - done);

		if (written < 0)
			fail(UNWRITABLE, "%d", errno);
		done += written;
	}
	text_reset(&output);
}
