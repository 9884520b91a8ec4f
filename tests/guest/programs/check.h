/* For test programs that hold several cases, and run the one that their argument names. */
#ifndef CHECK_H
#define CHECK_H

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define CHECK(condition) check(condition, __LINE__, #condition)
#define CHECK_FAILS(call, error) CHECK((long)(call) == -1 && errno == (error))

struct test_case {
	const char *name;
	void (*run)(void);
};

static inline void check(bool holds, int line, const char *text)
{
	if (holds)
		return;
	fprintf(stderr, "line %d: %s (errno %d)\n", line, text, errno);
	_exit(1);
}

static inline int run_case(int argc, char **argv, const struct test_case *cases, size_t count)
{
	for (size_t i = 0; argc > 1 && i < count; i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			puts("ok");
			return 0;
		}
	}
	fputs("no such case\n", stderr);
	return 2;
}

static inline int status_of(pid_t child)
{
	int status = 0;

	CHECK(child > 0 && waitpid(child, &status, 0) == child);
	return status;
}

#endif
