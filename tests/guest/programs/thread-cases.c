/* Threads, futexes, and what exit, exec and signals do to a group of threads. */
#define _GNU_SOURCE
#include "task-check.h"

#include <sys/mman.h>
#include <time.h>

enum {
	WAIT = 0,
	WAKE = 1,
	CMP_REQUEUE = 4,
	WAIT_BITSET = 9,
	WAKE_BITSET = 10
};

#define THREADS 4
#define ROUNDS (getenv("TRACEKERN_TORTURE") ? 2000 : 400)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static long turn;
static __thread long mine;
static volatile pid_t handled_by;
static int *shared_word;

static long futex(int *word, int op, int value, long fourth, int *other, int last)
{
	return syscall(SYS_futex, word, op, value, fourth, other, last);
}

static void *take_turns(void *number)
{
	mine = (long)number;
	for (int round = 0; round < ROUNDS / THREADS; round++) {
		pthread_mutex_lock(&lock);
		while (turn % THREADS != mine)
			pthread_cond_wait(&turn_changed, &lock);
		turn++;
		pthread_cond_broadcast(&turn_changed);
		pthread_mutex_unlock(&lock);
	}
	return (void *)mine;
}

static void threads_take_turns(void)
{
	pthread_t threads[THREADS];
	void *result = NULL;

	for (long i = 0; i < THREADS; i++)
		threads[i] = start_thread(take_turns, (void *)i);
	for (long i = 0; i < THREADS; i++)
		CHECK(pthread_join(threads[i], &result) == 0 && result == (void *)i);
	CHECK(turn == ROUNDS);
}

static void wait_on_bit_1(void)
{
	CHECK(futex(shared_word, WAIT_BITSET, 0, 0, NULL, 1) == 0);
}

static void futex_operations(void)
{
	const struct timespec instant = { 0, 1000 };
	int *word = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child;

	CHECK_FAILS(futex(word, WAIT, 1, 0, NULL, 0), EAGAIN);
	CHECK_FAILS(futex(word, WAIT, 0, (long)&instant, NULL, 0), ETIMEDOUT);
	CHECK_FAILS(futex((int *)((char *)word + 1), WAKE, 1, 0, NULL, 0), EINVAL);
	CHECK_FAILS(futex((int *)8, WAIT, 0, 0, NULL, 0), EFAULT);

	shared_word = word;
	child = spawn(wait_on_bit_1);
	await_state(child, 'S');
	CHECK(futex(word, WAKE_BITSET, 1, 0, NULL, 2) == 0);
	CHECK_FAILS(futex(word, CMP_REQUEUE, 0, 1, word + 1, 5), EAGAIN);
	CHECK(futex(word, CMP_REQUEUE, 0, 1, word + 1, 0) == 1);
	CHECK(futex(word, WAKE, 1, 0, NULL, 0) == 0 && futex(word + 1, WAKE, 1, 0, NULL, 0) == 1);
	CHECK(exited_with(child, 0));
}

static void die_holding_the_lock(void)
{
	CHECK(pthread_mutex_lock((pthread_mutex_t *)shared_word) == 0);
	raise(SIGKILL);
}

static void robust_lock_outlives_its_owner(void)
{
	pthread_mutex_t *mutex = mmap(NULL, sizeof(*mutex), PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	CHECK(pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST) == 0);
	pthread_mutex_init(mutex, &attributes);
	shared_word = (int *)mutex;
	CHECK(killed_by(spawn(die_holding_the_lock), SIGKILL));
	CHECK(pthread_mutex_lock(mutex) == EOWNERDEAD);
}

static void *spin(void *unused)
{
	for (;;)
		__asm__ volatile("");
	return unused;
}

static void *idle(void *unused)
{
	sleep_forever();
	return unused;
}

static void *exit_5(void *unused)
{
	(void)unused;
	_exit(5);
}

static void exit_from_a_thread(void)
{
	start_thread(spin, NULL);
	start_thread(idle, NULL);
	start_thread(exit_5, NULL);
	sleep_forever();
}

static void *outlive_the_leader(void *unused)
{
	await_state(getpid(), 'Z');
	return exit_5(unused);
}

static void leader_exits_first(void)
{
	start_thread(outlive_the_leader, NULL);
	syscall(SYS_exit, 0);
}

static void *exit_alone_and_last(void *unused)
{
	await_state(getpid(), 'Z');
	syscall(SYS_exit, 5);
	return unused;
}

static void last_thread_gives_the_status(void)
{
	start_thread(exit_alone_and_last, NULL);
	syscall(SYS_exit, 3);
}

static void exit_ends_every_thread(void)
{
	for (int round = 0; round < 20; round++)
		CHECK(exited_with(spawn(exit_from_a_thread), 5));
	CHECK(exited_with(spawn(leader_exits_first), 5));
	CHECK(exited_with(spawn(last_thread_gives_the_status), 5));
}

static void *exec_self(void *unused)
{
	execl("/usr/bin/thread-cases", "thread-cases", "is-a-lone-leader", NULL);
	return unused;
}

static void is_a_lone_leader(void)
{
	_exit(gettid() == getpid() ? 6 : 1);
}

static void exec_from_two_threads(void)
{
	start_thread(spin, NULL);
	start_thread(exec_self, NULL);
	start_thread(exec_self, NULL);
	sleep_forever();
}

static void exec_takes_over_the_process(void)
{
	for (int round = 0; round < 20; round++)
		CHECK(exited_with(spawn(exec_from_two_threads), 6));
}

static void note_thread(int sig, siginfo_t *info, void *context)
{
	(void)sig, (void)info, (void)context;
	handled_by = gettid();
}

static void signal_finds_a_willing_thread(void)
{
	handle(SIGUSR1, note_thread, 0);
	start_thread(spin, NULL);
	mask(SIG_BLOCK, SIGUSR1);
	CHECK(kill(getpid(), SIGUSR1) == 0);
	while (!handled_by)
		sched_yield();
	CHECK(handled_by != gettid());
	CHECK_FAILS(syscall(SYS_tgkill, getppid(), handled_by, 0), ESRCH);
}

static void *count(void *unused)
{
	for (;;)
		__atomic_add_fetch(shared_word, 1, __ATOMIC_RELAXED);
	return unused;
}

static void count_in_threads(void)
{
	start_thread(count, NULL);
	start_thread(count, NULL);
	sleep_forever();
}

static void stop_holds_every_thread(void)
{
	volatile int *counter = shared_word =
		mmap(NULL, 4, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = spawn(count_in_threads);

	for (int round = 0, seen = 0; round < 20; round++) {
		while (*counter == seen)
			sched_yield();
		CHECK(kill(child, SIGSTOP) == 0 && waitpid(child, NULL, WUNTRACED) == child);
		seen = *counter;
		CHECK(usleep(2000) == 0 && *counter == seen && kill(child, SIGCONT) == 0);
	}
	kill_and_reap(child);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "threads-take-turns", threads_take_turns },
		{ "futex-operations", futex_operations },
		{ "robust-lock-outlives-its-owner", robust_lock_outlives_its_owner },
		{ "exit-ends-every-thread", exit_ends_every_thread },
		{ "exec-takes-over-the-process", exec_takes_over_the_process },
		{ "is-a-lone-leader", is_a_lone_leader },
		{ "signal-finds-a-willing-thread", signal_finds_a_willing_thread },
		{ "stop-holds-every-thread", stop_holds_every_thread },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
