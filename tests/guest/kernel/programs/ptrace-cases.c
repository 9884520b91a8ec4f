/* A parent that holds its child with ptrace. */
#define _GNU_SOURCE
#include "../../programs/task-check.h"

#include <sys/ptrace.h>

static void be_traced(void)
{
	CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
	CHECK_FAILS(ptrace(PTRACE_TRACEME, 0, NULL, NULL), EPERM);
	kill(getpid(), SIGSTOP);
}

static void run_false(void)
{
	be_traced();
	execl("/bin/false", "false", NULL);
}

static void signal_itself(void)
{
	be_traced();
	kill(getpid(), SIGTERM);
	kill(getpid(), SIGWINCH);
}

static bool stops_with(pid_t child, int code)
{
	return status_of(child) == (code << 8 | 0x7f) && (await_state(child, 't'), true);
}

static bool resume(int request, pid_t child, long sig)
{
	return ptrace(request, child, NULL, (void *)sig) == 0;
}

static pid_t held(void (*body)(void))
{
	pid_t child = spawn(body);

	CHECK(stops_with(child, SIGSTOP));
	return child;
}

static void exec_stops_the_child(void)
{
	pid_t child = held(run_false);

	CHECK(resume(PTRACE_CONT, child, 0) && stops_with(child, SIGTRAP));
	CHECK(resume(PTRACE_CONT, child, 0) && exited_with(child, 1));

	child = held(run_false);
	CHECK(ptrace(PTRACE_SETOPTIONS, child, NULL, (void *)PTRACE_O_TRACEEXEC) == 0);
	CHECK(resume(PTRACE_CONT, child, 0) && stops_with(child, PTRACE_EVENT_EXEC << 8 | SIGTRAP));
	CHECK(resume(PTRACE_DETACH, child, 0) && exited_with(child, 1));
}

static void tracer_decides_on_each_signal(void)
{
	pid_t child = held(signal_itself);

	CHECK(resume(PTRACE_CONT, child, SIGSTOP) && stops_with(child, SIGSTOP));
	CHECK(resume(PTRACE_CONT, child, 0) && stops_with(child, SIGTERM));
	CHECK(resume(PTRACE_CONT, child, 0) && stops_with(child, SIGWINCH));
	CHECK(resume(PTRACE_CONT, child, SIGUSR1) && killed_by(child, SIGUSR1));
	kill_and_reap(held(signal_itself));
}

static int done[2];

static void report_after_a_signal(void)
{
	be_traced();
	kill(getpid(), SIGWINCH);
	CHECK(write(done[1], "x", 1) == 1);
}

static void abandon_a_tracee(void)
{
	pid_t child = held(report_after_a_signal);

	CHECK(resume(PTRACE_CONT, child, 0) && stops_with(child, SIGWINCH));
}

static void tracers_end_frees_the_child(void)
{
	char byte;

	CHECK(pipe(done) == 0 && exited_with(spawn(abandon_a_tracee), 0));
	CHECK(close(done[1]) == 0 && read(done[0], &byte, 1) == 1);
}

static pid_t sibling;

static void resume_the_sibling(void)
{
	CHECK_FAILS(ptrace(PTRACE_CONT, sibling, NULL, NULL), ESRCH);
}

static void refusals(void)
{
	pid_t untraced = spawn(sleep_forever);

	sibling = held(signal_itself);
	CHECK(exited_with(spawn(resume_the_sibling), 0));
	CHECK_FAILS(ptrace(PTRACE_CONT, untraced, NULL, NULL), ESRCH);
	CHECK_FAILS(ptrace(PTRACE_CONT, sibling, NULL, (void *)65), EIO);
	CHECK_FAILS(ptrace(PTRACE_SYSCALL, sibling, NULL, NULL), EIO);
	CHECK_FAILS(ptrace(PTRACE_SETOPTIONS, sibling, NULL, (void *)PTRACE_O_TRACEFORK), EINVAL);
	kill_and_reap(sibling);
	kill_and_reap(untraced);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "exec-stops-the-child", exec_stops_the_child },
		{ "tracer-decides-on-each-signal", tracer_decides_on_each_signal },
		{ "tracers-end-frees-the-child", tracers_end_frees_the_child },
		{ "refusals", refusals },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
