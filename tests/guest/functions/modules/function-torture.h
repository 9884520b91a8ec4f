/* What function-torture.c, the module, and the program of that name agree on. */
#ifndef FUNCTION_TORTURE_H
#define FUNCTION_TORTURE_H

#define TORTURE_CPUS 4
#define TORTURE_FILE "function-torture" /* in /proc */
#define TORTURE_NESTING 4		/* the calls of known_in_task() in one request */

enum torture_request {
	TORTURE_INTERRUPTS =
		0x7f00, /* whether they call their functions; waits for those that do */
	TORTURE_CALL,	/* sleeps for so many microseconds in the innermost call */
	TORTURE_COUNT,	/* gives one of the counts, and clears it */
};

enum torture_count {
	CALLS_IN_TASK,
	CALLS_IN_INTERRUPT,
	CALLS_IN_NMI,
	DAMAGE, /* to an argument, a result or a return address */
	TORTURE_COUNTS,
};

#endif
