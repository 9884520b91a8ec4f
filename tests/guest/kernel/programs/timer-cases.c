/* timer_create and its relatives, and waits that follow the real time. */
#define _GNU_SOURCE
#include "../../programs/task-check.h"

#include <limits.h>
#include <sys/resource.h>
#include <time.h>

#define MILLISECOND 1000000L
#define HOUR 3600

static timer_t create(clockid_t clock, int notify, int sig, int value)
{
	struct sigevent event = { .sigev_notify = notify,
				  .sigev_signo = sig,
				  .sigev_value.sival_int = value,
				  .sigev_notify_thread_id = gettid() };
	timer_t timer = NULL;

	CHECK(timer_create(clock, &event, &timer) == 0);
	return timer;
}

static void start(timer_t timer, long value, long interval)
{
	CHECK(!timer_settime(timer, 0, &(struct itimerspec){ { 0, interval }, { 0, value } },
			     NULL));
}

static void start_at(timer_t timer, struct timespec time, long period)
{
	CHECK(!timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){ { period, 0 }, time }, 0));
}

static siginfo_t await(int sig)
{
	sigset_t set = set_of(sig);
	siginfo_t info;

	CHECK(sigwaitinfo(&set, &info) == sig && info.si_code == SI_TIMER);
	return info;
}

static bool is_pending(int sig)
{
	sigset_t set;

	CHECK(sigpending(&set) == 0);
	return sigismember(&set, sig);
}

static struct timespec from_now(long seconds)
{
	struct timespec time;

	CHECK(clock_gettime(CLOCK_REALTIME, &time) == 0);
	time.tv_sec += seconds;
	return time;
}

static bool is_armed(timer_t timer)
{
	struct itimerspec setting;

	CHECK(timer_gettime(timer, &setting) == 0);
	return setting.it_value.tv_sec || setting.it_value.tv_nsec;
}

static void each_timer_sends_its_value(void)
{
	timer_t one = create(CLOCK_MONOTONIC, SIGEV_SIGNAL, SIGALRM, 1);
	timer_t two = create(CLOCK_BOOTTIME, SIGEV_SIGNAL, SIGALRM, 2);
	timer_t silent = create(CLOCK_REALTIME, SIGEV_NONE, SIGALRM, 4);

	mask(SIG_BLOCK, SIGALRM);
	start(one, 1, 0);
	start(two, 1, 0);
	start(silent, 1, 0);
	while (is_armed(one) || is_armed(two) || is_armed(silent))
		sched_yield();
	CHECK(await(SIGALRM).si_value.sival_int + await(SIGALRM).si_value.sival_int == 3);
	CHECK(!is_pending(SIGALRM) && timer_delete(one) == 0);
	CHECK_FAILS(timer_getoverrun(one), EINVAL);
}

static void missed_periods_are_the_overrun(void)
{
	timer_t timer = create(CLOCK_REALTIME, SIGEV_THREAD_ID, SIGRTMIN, 0);

	mask(SIG_BLOCK, SIGRTMIN);
	start_at(timer, from_now(-5 * HOUR - 1), HOUR);
	CHECK(await(SIGRTMIN).si_overrun == 5 && timer_getoverrun(timer) == 5);
	CHECK(!is_pending(SIGRTMIN) && is_armed(timer));
	start(timer, 1, 1);
	for (int i = 0; i < 20; i++)
		CHECK(await(SIGRTMIN).si_overrun > 0);
}

static void period_outlasts_an_ignored_signal(void)
{
	timer_t timer = create(CLOCK_MONOTONIC, SIGEV_SIGNAL, SIGUSR1, 0);

	mask(SIG_BLOCK, SIGUSR1);
	start(timer, 1, MILLISECOND);
	while (!is_pending(SIGUSR1))
		sched_yield();
	signal(SIGUSR1, SIG_IGN);
	mask(SIG_UNBLOCK, SIGUSR1);
	usleep(5000);
	mask(SIG_BLOCK, SIGUSR1);
	await(SIGUSR1);
}

static void ignore(int sig, siginfo_t *info, void *context)
{
	(void)sig, (void)info, (void)context;
}

static void exec_with_a_timer_running(void)
{
	handle(SIGALRM, ignore, SA_RESTART);
	start(create(CLOCK_MONOTONIC, SIGEV_SIGNAL, SIGALRM, 0), MILLISECOND, MILLISECOND);
	execl("/bin/sleep", "sleep", "0.02", NULL);
	_exit(1);
}

static void exec_deletes_timers(void)
{
	CHECK(exited_with(spawn(exec_with_a_timer_running), 0));
}

static timer_t expired(int notify, int sig)
{
	timer_t timer;

	mask(SIG_BLOCK, sig);
	timer = create(CLOCK_MONOTONIC, notify, sig, 0);
	start(timer, 1, 0);
	while (!is_pending(sig))
		sched_yield();
	return timer;
}

static char *program;

static void exec_drops_only_timers_signals(void)
{
	CHECK(timer_delete(expired(SIGEV_SIGNAL, SIGUSR1)) == 0);
	expired(SIGEV_THREAD_ID, SIGUSR2);
	expired(SIGEV_SIGNAL, SIGRTMIN);
	CHECK(kill(getpid(), SIGRTMIN) == 0);
	CHECK(execlp(program, program, "after-exec", NULL) == 0);
}

static void after_exec(void)
{
	sigset_t set = set_of(SIGRTMIN);
	siginfo_t info;

	CHECK(!is_pending(SIGUSR1) && !is_pending(SIGUSR2));
	CHECK(sigtimedwait(&set, &info, &(struct timespec){ 0 }) == SIGRTMIN);
	CHECK(info.si_code == SI_USER && !is_pending(SIGRTMIN));
}

static timer_t parents_timer;

static void use_up_timers(void)
{
	timer_t timer;

	CHECK_FAILS(timer_getoverrun(parents_timer), EINVAL);
	become_nobody();
	CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){ 3, 3 }) == 0);
	for (int i = 0; i < 3; i++)
		create(CLOCK_MONOTONIC, SIGEV_NONE, 0, 0);
	CHECK_FAILS(timer_create(CLOCK_MONOTONIC, NULL, &timer), EAGAIN);
}

static void refusals(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGUSR1,
				  .sigev_notify_thread_id = getppid() };
	timer_t timer;

	parents_timer = create(CLOCK_MONOTONIC, SIGEV_NONE, 0, 0);
	CHECK_FAILS(timer_create(CLOCK_MONOTONIC, &event, &timer), EINVAL);
	CHECK_FAILS(timer_create(CLOCK_MONOTONIC_RAW, NULL, &timer), EOPNOTSUPP);
	CHECK_FAILS(syscall(SYS_timer_create, CLOCK_MONOTONIC, NULL, NULL), EFAULT);
	CHECK_FAILS(
		timer_settime(parents_timer, 0, &(struct itimerspec){ .it_value = { 0, -1 } }, 0),
		EINVAL);
	/* The second child finds room only if the first one's timers ended with it. */
	CHECK(exited_with(spawn(use_up_timers), 0) && exited_with(spawn(use_up_timers), 0));
}

static struct timespec in_an_hour;

static void sleep_for_the_hour(void)
{
	CHECK(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &in_an_hour, NULL) == 0);
}

static void wait_on_a_futex_for_the_hour(void)
{
	const int wait_bitset = 9, on_realtime = 256;
	int word = 0;

	CHECK_FAILS(syscall(SYS_futex, &word, wait_bitset | on_realtime, 0, &in_an_hour, NULL, ~0),
		    ETIMEDOUT);
}

static void shift_clock(long seconds)
{
	struct timespec time = from_now(seconds);

	CHECK(clock_settime(CLOCK_REALTIME, &time) == 0);
}

static void absolute_times_follow_the_clock(void)
{
	timer_t timer = create(CLOCK_REALTIME, SIGEV_SIGNAL, SIGUSR1, 0);
	pid_t sleeper, waiter;

	in_an_hour = from_now(HOUR);
	mask(SIG_BLOCK, SIGUSR1);
	start_at(timer, in_an_hour, 0);
	sleeper = spawn(sleep_for_the_hour);
	waiter = spawn(wait_on_a_futex_for_the_hour);
	await_state(sleeper, 'S');
	await_state(waiter, 'S');
	shift_clock(HOUR);
	await(SIGUSR1);
	CHECK(exited_with(sleeper, 0) && exited_with(waiter, 0));
	shift_clock(-HOUR);
}

/* The next expiry is then more than 2^63 ns away. */
static void distant_expiry_outlasts_a_clock_set_back(void)
{
	timer_t timer = create(CLOCK_REALTIME, SIGEV_SIGNAL, SIGUSR1, 0);
	struct timespec now = from_now(0);

	mask(SIG_BLOCK, SIGUSR1);
	start_at(timer, now, LONG_MAX);
	await(SIGUSR1);
	shift_clock(HOUR - now.tv_sec);
	usleep(30000); /* for a tick to move the timer */
	for (int cpu = sysconf(_SC_NPROCESSORS_ONLN); cpu--;)
		pin(0, cpu); /* none is stuck in that tick */
	shift_clock(now.tv_sec - HOUR);
	CHECK(is_armed(timer) && !is_pending(SIGUSR1));
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "each-timer-sends-its-value", each_timer_sends_its_value },
		{ "missed-periods-are-the-overrun", missed_periods_are_the_overrun },
		{ "period-outlasts-an-ignored-signal", period_outlasts_an_ignored_signal },
		{ "exec-deletes-timers", exec_deletes_timers },
		{ "exec-drops-only-timers-signals", exec_drops_only_timers_signals },
		{ "refusals", refusals },
		{ "absolute-times-follow-the-clock", absolute_times_follow_the_clock },
		{ "distant-expiry-outlasts-a-clock-set-back",
		  distant_expiry_outlasts_a_clock_set_back },
	};
	static const struct test_case sequel = { "after-exec", after_exec };

	program = argv[0];
	if (argc == 2 && !strcmp(argv[1], sequel.name))
		return run_case(argc, argv, &sequel, 1);
	return run_case(argc, argv, cases, COUNT(cases));
}
