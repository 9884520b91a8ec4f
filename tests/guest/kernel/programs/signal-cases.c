/* Handlers, masks, queues, restarts, stops and timers. */
#define _GNU_SOURCE
#include "../../programs/task-check.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>

static volatile int calls, values[4];
static siginfo_t last;
static int channel[2];

static void record(int sig, siginfo_t *info, void *context)
{
	(void)sig, (void)context;
	last = *info;
	values[calls % COUNT(values)] = info->si_value.sival_int;
	calls++;
}

static void handler_gets_the_sender(void)
{
	struct sigaction action;

	handle(SIGUSR1, record, SA_RESETHAND);
	CHECK(kill(getpid(), SIGUSR1) == 0 && calls == 1);
	CHECK(last.si_signo == SIGUSR1 && last.si_code == SI_USER && last.si_pid == getpid());
	CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
	CHECK_FAILS(sigaction(SIGKILL, &action, NULL), EINVAL);
	CHECK_FAILS(kill(getpid(), 65), EINVAL);
}

static void only_realtime_signals_queue(void)
{
	const struct rlimit three = { 3, 3 };
	sigset_t pending;

	handle(SIGUSR1, record, 0);
	handle(SIGRTMIN, record, 0);
	mask(SIG_BLOCK, SIGUSR1);
	CHECK(raise(SIGUSR1) == 0 && raise(SIGUSR1) == 0 && calls == 0);
	CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGUSR1));
	mask(SIG_UNBLOCK, SIGUSR1);
	CHECK(calls == 1);

	mask(SIG_BLOCK, SIGRTMIN);
	CHECK(setrlimit(RLIMIT_SIGPENDING, &three) == 0);
	for (int i = 1; i <= 3; i++)
		CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){ .sival_int = i }) == 0);
	CHECK_FAILS(sigqueue(getpid(), SIGRTMIN, (union sigval){ 0 }), EAGAIN);
	mask(SIG_UNBLOCK, SIGRTMIN);
	CHECK(calls == 4 && values[1] == 1 && values[2] == 2 && values[3] == 3);
}

static void suspend_and_timed_wait(void)
{
	const struct timespec instant = { 0, 1000 };
	sigset_t none, set = set_of(SIGUSR1), after;
	siginfo_t info;

	sigemptyset(&none);
	handle(SIGUSR1, record, 0);
	mask(SIG_BLOCK, SIGUSR1);
	CHECK(raise(SIGUSR1) == 0);
	CHECK_FAILS(sigsuspend(&none), EINTR);
	CHECK(calls == 1 && sigprocmask(0, NULL, &after) == 0 && sigismember(&after, SIGUSR1));
	CHECK_FAILS(sigtimedwait(&set, &info, &instant), EAGAIN);

	set = set_of(SIGALRM);
	mask(SIG_BLOCK, SIGALRM);
	ualarm(5000, 0);
	CHECK(sigwaitinfo(&set, &info) == SIGALRM && info.si_code == SI_KERNEL);
}

static void interrupt_parent(void)
{
	await_state(getppid(), 'S');
	CHECK(kill(getppid(), SIGUSR1) == 0);
}

static void fill_channel(int sig, siginfo_t *info, void *context)
{
	(void)info, (void)context;
	CHECK(write(channel[1], &sig, 1) == 1);
}

static void restart_follows_the_flag(void)
{
	struct timespec left = { 0 };
	char byte;

	CHECK(pipe(channel) == 0);
	handle(SIGUSR1, fill_channel, SA_RESTART);
	spawn(interrupt_parent);
	CHECK(read(channel[0], &byte, 1) == 1);

	handle(SIGUSR1, record, 0);
	spawn(interrupt_parent);
	CHECK_FAILS(read(channel[0], &byte, 1), EINTR);

	handle(SIGUSR1, record, SA_RESTART);
	spawn(interrupt_parent);
	CHECK_FAILS(nanosleep(&(struct timespec){ 1000, 0 }, &left), EINTR);
	CHECK(left.tv_sec > 0 && left.tv_sec <= 1000);
}

static void sleep_long(void)
{
	_exit(nanosleep(&(struct timespec){ 1000, 0 }, NULL) ? 1 : 2);
}

static void stop_and_continue(void)
{
	pid_t child = spawn(sleep_long);
	int status = 0;

	await_state(child, 'S');
	for (int round = 0; round < 50; round++) {
		CHECK(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child);
		CHECK(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP && state_of(child) == 'T');
		CHECK(kill(child, SIGCONT) == 0 && waitpid(child, &status, WCONTINUED) == child);
		CHECK(WIFCONTINUED(status));
	}
	await_state(child, 'S'); /* the sleep was resumed, not ended */

	CHECK(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child);
	CHECK(kill(child, SIGTERM) == 0 && state_of(child) == 'T');
	CHECK(kill(child, SIGCONT) == 0 && killed_by(child, SIGTERM));
}

static void child_signal_has_the_status(void)
{
	sigset_t set = set_of(SIGCHLD);
	pid_t child = spawn(sleep_forever);
	siginfo_t info;

	mask(SIG_BLOCK, SIGCHLD);
	CHECK(kill(child, SIGHUP) == 0 && sigwaitinfo(&set, &info) == SIGCHLD);
	CHECK(info.si_pid == child && info.si_code == CLD_KILLED && info.si_status == SIGHUP);
}

static char altstack[16384];

static void check_on_altstack(int sig, siginfo_t *info, void *context)
{
	stack_t stack;

	(void)sig, (void)info, (void)context;
	CHECK((unsigned long)&stack - (unsigned long)altstack < sizeof(altstack));
	CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_ONSTACK);
	stack.ss_flags = SS_DISABLE;
	CHECK_FAILS(sigaltstack(&stack, NULL), EPERM);
	_exit(9);
}

static void lose_the_stack(void)
{
	__asm__ volatile("xor %esp, %esp; push %rax");
}

static void alternate_stack_survives_a_lost_one(void)
{
	handle(SIGSEGV, check_on_altstack, SA_ONSTACK);
	CHECK(killed_by(spawn(lose_the_stack), SIGSEGV));
	CHECK(sigaltstack(&(stack_t){ .ss_sp = altstack, .ss_size = sizeof(altstack) }, NULL) == 0);
	CHECK(exited_with(spawn(lose_the_stack), 9));
}

static void interval_timer_repeats(void)
{
	struct itimerval timer = { { 0, 2000 }, { 0, 2000 } };

	handle(SIGALRM, record, 0);
	CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
	while (calls < 5)
		pause();
	CHECK(getitimer(ITIMER_REAL, &timer) == 0 && timer.it_interval.tv_usec == 2000);
	alarm(1000);
	CHECK(alarm(0) > 900);
	CHECK(alarm(0) == 0);
}

static long cpu_microseconds(void)
{
	return clock() * (1000000 / CLOCKS_PER_SEC);
}

static void has_no_cpu_timer(void)
{
	struct itimerval timer;

	CHECK(getitimer(ITIMER_PROF, &timer) == 0 && !timerisset(&timer.it_value));
}

static void cpu_timers_count_cpu_time(void)
{
	const struct itimerval often = { { 0, 10000 }, { 0, 10000 } }, off = { 0 };
	struct itimerval timer = { .it_value.tv_sec = 1000 };
	const long start = cpu_microseconds();

	handle(SIGPROF, record, 0);
	CHECK(setitimer(ITIMER_VIRTUAL, &timer, NULL) == 0);
	CHECK(setitimer(ITIMER_PROF, &often, NULL) == 0 && exited_with(spawn(has_no_cpu_timer), 0));
	usleep(50000); /* which must not count */
	while (calls < 5)
		continue;
	CHECK(setitimer(ITIMER_PROF, &off, &timer) == 0 && timer.it_interval.tv_usec == 10000);
	CHECK(cpu_microseconds() - start >= calls * 10000L);
	has_no_cpu_timer();
	CHECK(getitimer(ITIMER_VIRTUAL, &timer) == 0);
	CHECK(timer.it_value.tv_sec > 900 && timer.it_value.tv_sec < 1000);
	CHECK_FAILS(setitimer(ITIMER_PROF + 1, &often, NULL), EINVAL);
}

static void cpu_limit_warns_once_a_second(void)
{
	struct rlimit limit = { 0, 1000 };

	handle(SIGXCPU, record, 0);
	CHECK(setrlimit(RLIMIT_CPU, &limit) == 0);
	while (!calls)
		continue;
	mask(SIG_BLOCK, SIGXCPU);
	CHECK(getrlimit(RLIMIT_CPU, &limit) == 0 && limit.rlim_cur >= (rlim_t)calls);
	CHECK(limit.rlim_cur <= (rlim_t)cpu_microseconds() / 1000000 + 1);
}

static void drown_in_alarms(void)
{
	handle(SIGALRM, record, 0);
	CHECK(write(channel[1], "r", 1) == 1);
	ualarm(1, 1);
	sleep_forever();
}

static void tiny_interval_starves_nobody(void)
{
	pid_t child;
	char byte;

	pin(0, 0);
	CHECK(pipe(channel) == 0);
	child = spawn(drown_in_alarms);
	CHECK(read(channel[0], &byte, 1) == 1 && usleep(50000) == 0);
	kill_and_reap(child);
}

static void init_cannot_be_killed(void)
{
	CHECK(kill(1, SIGKILL) == 0 && kill(1, SIGSTOP) == 0);
	await_state(1, 'S');
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "handler-gets-the-sender", handler_gets_the_sender },
		{ "only-realtime-signals-queue", only_realtime_signals_queue },
		{ "suspend-and-timed-wait", suspend_and_timed_wait },
		{ "restart-follows-the-flag", restart_follows_the_flag },
		{ "stop-and-continue", stop_and_continue },
		{ "child-signal-has-the-status", child_signal_has_the_status },
		{ "alternate-stack-survives-a-lost-one", alternate_stack_survives_a_lost_one },
		{ "interval-timer-repeats", interval_timer_repeats },
		{ "cpu-timers-count-cpu-time", cpu_timers_count_cpu_time },
		{ "cpu-limit-warns-once-a-second", cpu_limit_warns_once_a_second },
		{ "tiny-interval-starves-nobody", tiny_interval_starves_nobody },
		{ "init-cannot-be-killed", init_cannot_be_killed },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
