/*
 * Makes each allocation of each system call in a scenario fail in turn, through /proc/PID/fail-nth.
 *
 * A scenario ends as it began, and is run in passes. The first has no failures, and notes what each
 * STEP() returns and leaves. In the others, a step is tried with its next allocation failing, until
 * it succeeds. An attempt that fails must leave the watched files and the kernel's memory as they
 * were; one that succeeds must do all that it did in the first pass. It may have got by without its
 * allocation, so passes go on until every step has run out of them.
 */
#ifndef SWEEP_H
#define SWEEP_H

#include "../../programs/bpf-check.h"

#include <dirent.h>
#include <sys/stat.h>

#define INSTANCE "instances/new" /* the one that a scenario may make */
#define STACK_USED (32 * 1024)
#define STEPS_MAX 256
#define ALWAYS_TRIED 12 /* of a step's allocations, whatever the stride */
#define SETTLE_LOOKS 100
#define TEXT_SIZE (1 << 15)

struct step {
	int next;  /* the allocation to fail */
	bool done; /* there are no more */
	long result;
	u64 state;
};

/* Shared, so that a child can take a step. */
static struct {
	struct step steps[STEPS_MAX];
	long refused, survived;
	bool executing; /* the child's status is another program's, not that of a check here */
} * sweep;

static int pass, step_count, stride, fail_nth;
static const char *const *watched; /* files and directories; ends with NULL */

struct holdings {
	long objects, pages;
};

static char *read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY);
	size_t length = 0;
	ssize_t count;

	while ((count = read(fd, text + length, size - 1 - length)) > 0)
		length += count;
	CHECK(length < size - 1);
	text[length] = '\0';
	if (count < 0)
		snprintf(text, size, "%s\n", fd < 0 ? "absent" : strerror(errno));
	close(fd);
	return text;
}

static long meminfo_pages(const char *text, const char *name)
{
	return atol(strstr(text, name) + strlen(name)) * 1024 / (long)PAGE;
}

/* The pages of slabs are left out, because they are shared by objects old and new. */
static struct holdings measure(void)
{
	static char text[TEXT_SIZE];
	struct holdings held = { 0 };
	char *line;

	read_text("/proc/meminfo", text, sizeof(text));
	held.pages = meminfo_pages(text, "MemTotal:") - meminfo_pages(text, "MemFree:") -
		     meminfo_pages(text, "Slab:");
	line = strstr(read_text("/proc/slabinfo", text, sizeof(text)), "<sharedavail>");
	while ((line = strchr(line, '\n')) && *++line)
		held.objects += atol(strchr(line, ' '));
	return held;
}

/* Dead tasks are freed a little later, and freed addresses when some code is. */
static void check_memory(struct holdings before, const char *what, int nth)
{
	struct holdings after = measure();

	for (int look = 0; after.objects > before.objects || after.pages > before.pages; look++) {
		if (look == SETTLE_LOOKS) {
			fprintf(stderr, "%s, allocation %d: leaked %ld objects and %ld pages\n",
				what, nth, after.objects - before.objects,
				after.pages - before.pages);
			_exit(1);
		}
		close(PROGRAM(RAW, RETURN(0)));
		usleep(look ? 1000 : 0);
		after = measure();
	}
}

static size_t list_directory(const char *path, char *text)
{
	static char entries[TEXT_SIZE] __attribute__((aligned(8)));
	int fd = open(path, O_RDONLY | O_DIRECTORY);
	long size = syscall(SYS_getdents64, fd, entries, sizeof(entries));
	size_t length = 0;

	for (long at = 0; at < size; at += ((struct dirent *)(entries + at))->d_reclen)
		length += sprintf(text + length, "%s ", ((struct dirent *)(entries + at))->d_name);
	close(fd);
	return length;
}

/* A name that ends with a slash is a directory. */
static u64 describe_state(char *text)
{
	size_t length = 0;
	u64 hash = 0;

	for (const char *const *path = watched; *path; path++) {
		length += sprintf(text + length, "\n%s: ", *path);
		if ((*path)[strlen(*path) - 1] == '/')
			length += list_directory(*path, text + length);
		else
			length += strlen(read_text(*path, text + length, TEXT_SIZE - length));
	}
	for (size_t i = 0; i < length; i++)
		hash = hash * 1000003 + text[i];
	return hash;
}

static struct {
	const char *what;
	struct step *step;
	int nth; /* or 0 */
	struct holdings memory;
	u64 state;
	char before[TEXT_SIZE], after[TEXT_SIZE];
} attempt;

static void expect(bool holds, const char *complaint)
{
	if (holds)
		return;
	fprintf(stderr, "%s, allocation %d: %s (errno %d)\nbefore:%s\nafter:%s\n", attempt.what,
		attempt.nth, complaint, errno, attempt.before, attempt.after);
	_exit(1);
}

static void begin_step(const char *what)
{
	CHECK(step_count < STEPS_MAX);
	attempt.what = what;
	attempt.step = &sweep->steps[step_count++];
	if (!pass || attempt.step->done)
		return;
	attempt.state = describe_state(attempt.before);
	attempt.memory = measure();
}

static void arm(void)
{
	struct step *step = attempt.step;
	char text[16];

	attempt.nth = step->done ? 0 : step->next;
	step->next += step->next < ALWAYS_TRIED ? 1 : 1 + rand() % stride;
	CHECK(write(fail_nth, text, sprintf(text, "%d", attempt.nth)) > 0);
}

/* Whether an allocation has failed. If none has, it may be the read's own that does. */
static bool disarm(void)
{
	char left = 0;
	bool struck = pread(fail_nth, &left, 1, 0) == 1 && left == '0';

	CHECK(write(fail_nth, "0", 1) == 1);
	return struck && attempt.nth;
}

static void note_success(struct step *step, bool struck)
{
	sweep->survived += struck;
	step->done = pass && !struck;
}

/* Returns whether to try again. */
static bool judge(long result)
{
	struct step *step = attempt.step;
	int error = errno;
	bool struck = disarm();
	u64 state;

	if (step->done && result >= 0)
		return false;
	state = describe_state(attempt.after);
	errno = error;
	if (result >= 0) {
		expect(!pass || (result == step->result && state == step->state), "done in part");
		step->result = result;
		step->state = state;
		note_success(step, struck);
		return false;
	}
	expect(struck, "failed by itself");
	expect(error == ENOMEM || error == ENOSPC || error == ENOBUFS, "blames something else");
	expect(state == attempt.state, "failed, but changed something");
	close(open("error_log", O_WRONLY | O_TRUNC));
	close(open(INSTANCE "/error_log", O_WRONLY | O_TRUNC));
	check_memory(attempt.memory, attempt.what, attempt.nth);
	sweep->refused++;
	return true;
}

/* `call` makes one system call, and is negative if that fails. Gives its value once it is not. */
#define NAMED_STEP(what, call)                  \
	({                                      \
		long result_;                   \
		begin_step(what);               \
		do {                            \
			arm();                  \
			result_ = (long)(call); \
		} while (judge(result_));       \
		result_;                        \
	})
#define STEP(call) NAMED_STEP(#call, call)

/* So that the first use of a page of this program is not taken for a leak. */
static void touch_own_pages(void)
{
	extern char __bss_start[], _end[];
	volatile char stack[STACK_USED];

	for (size_t i = 0; i < sizeof(stack); i += PAGE / 2)
		stack[i] = 0;
	for (volatile char *at = __bss_start - 1; at < _end + PAGE - 1; at += PAGE) {
		volatile char *byte = at < _end ? at : _end - 1;

		*byte = *byte;
	}
}

static void prepare_task(void)
{
	touch_own_pages();
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	CHECK(fail_nth >= 0);
	disarm(); /* an open file keeps the text of its last read */
}

static bool all_done(void)
{
	for (int i = 0; i < step_count; i++) {
		if (!sweep->steps[i].done)
			return false;
	}
	return true;
}

/* Beyond the first few, about two in `every` of a step's allocations are tried. */
static void run_sweep(void (*scenario)(void), int every)
{
	struct holdings start = { 0 };

	sweep = mmap(NULL, sizeof(*sweep), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	CHECK(sweep != MAP_FAILED);
	stride = every;
	prepare_task();
	for (pass = 0; !pass || !all_done(); pass++) {
		step_count = 0;
		scenario();
		if (pass)
			check_memory(start, "a whole pass", pass);
		else
			start = measure();
	}
	printf("%d steps, %ld refused, %ld survived\n", step_count, sweep->refused,
	       sweep->survived);
}

#endif
