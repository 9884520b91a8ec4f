/* Makes every system call once, so that each fires its events. The arguments are all invalid. */
#include "../../programs/check.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>

#define CALL_LIMIT 512

/* As a pointer it is the kernel's, and as an int it is no descriptor, process or flag. */
#define BAD 0xffff80007ffffff0UL

static void ignore(int signal)
{
	(void)signal;
}

static void call(long number)
{
	syscall(number, BAD, BAD + 1, BAD + 2, BAD + 3, BAD + 4, BAD + 5);
}

static void call_in_child(long number)
{
	pid_t child = fork();

	if (!child) {
		call(number);
		_exit(0);
	}
	status_of(child);
}

static void pause_briefly(void)
{
	struct timeval period = { .tv_usec = 10000 };

	CHECK(signal(SIGALRM, ignore) != SIG_ERR);
	CHECK(setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL) == 0);
	syscall(SYS_pause);
	CHECK(setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL) == 0);
}

int main(void)
{
	pid_t child = vfork();

	if (!child)
		_exit(0);
	status_of(child);
	pause_briefly();
	for (long number = 0; number < CALL_LIMIT; number++) {
		if (number == SYS_exit || number == SYS_exit_group)
			call_in_child(number);
		else if (number != SYS_fork && number != SYS_vfork && number != SYS_pause &&
			 number != SYS_rt_sigreturn)
			call(number);
	}
	return 0;
}
