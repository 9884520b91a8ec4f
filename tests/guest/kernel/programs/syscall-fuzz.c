/*
 * syscall-fuzz SEED CALLS [MODULE]: makes system calls with arguments drawn from awkward values,
 * and prints each call's number, how often it was made and how often it succeeded.
 * syscall-fuzz list: prints the numbers of the calls that it knows.
 *
 * It is meant for a throw-away guest. Several workers run rounds side by side. A round is a child
 * without privileges, in a scratch directory and without the console, which may well kill itself;
 * in every fourth, two threads race, and in every fourth, allocations fail. A seed repeats each
 * round's choices. Given the path of trace-events-sample.ko, the rounds stay root, and use bpf,
 * perf, modules and the tracing files.
 */
#define _GNU_SOURCE
#include "../../programs/task-check.h"
#include "fuzz-arguments.h"
#include "fuzz-calls.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/time.h>

#define WORKERS 4
#define CALLS_PER_ROUND 400
#define ROUNDS_PER_ARENA 64
#define CALL_LIMIT 512
#define FIRST_UID 60000 /* each worker has its own, so that kill(-1) reaches no other */
#define INTERRUPT_US 4000
#define STUCK_NS 50000000
#define MAX_ERRNO 4095
#define FAIL_NTH_FD 200
#define MODULE_FD 9 /* among those that are fuzzed, and above the first few */

#define ANY_OF(table) (&(table)[below(COUNT(table))])

/* Shared by all workers and rounds; atomic. */
static struct {
	long made[CALL_LIMIT], succeeded[CALL_LIMIT], by_worker[WORKERS];
} * counts;

static int worker, module_fd = -1;
static __thread bool allocations_fail;

static bool as_root(void)
{
	return module_fd >= 0;
}

static void ignore(int signal)
{
	(void)signal;
}

/* A timer interrupts whatever call would otherwise block for good. */
static void start_timer(void)
{
	const struct itimerval timer = { { 0, INTERRUPT_US }, { 0, INTERRUPT_US } };
	const sigset_t none = { 0 };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
}

static void open_one_of_each(void)
{
	int ends[2];

	for (int fd = 0; fd < DESCRIPTORS; fd++) {
		if (fd != module_fd)
			close(fd);
	}
	CHECK(pipe(ends) == 0 && open(".", O_RDONLY) == SCRATCH_FD);
	CHECK(epoll_create1(0) >= 0 && eventfd(1, 0) >= 0);
	for (int i = 0; i < (as_root() ? 1 : 3); i++) {
		scratch_file(i + 1);
		(void)!bind(socket(AF_INET, SOCK_DGRAM, 0), some_address(),
			    sizeof(struct sockaddr));
	}
}

static void seed_with(unsigned long number)
{
	state = (number + 1) * 0x9e3779b97f4a7c15;
}

/* What pointers point at. Rounds inherit it, since filling it costs more than their calls do. */
static void fill_arena(unsigned long number)
{
	seed_with(~number - 1);
	CHECK(mmap(ARENA, ARENA_PAGES * PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		   -1, 0) == ARENA);
	for (long i = 0; i < ARENA_WORDS; i++)
		((unsigned long *)ARENA)[i] = argument("blnsd0"[below(6)]);
}

static void isolate(void)
{
	CHECK(setsid() > 0 && chdir(SCRATCH) == 0);
	for (int number = 1; number < NSIG; number++) {
		if (number != SIGSEGV && number != SIGBUS && number != SIGILL && number != SIGFPE)
			sigaction(number, &(struct sigaction){ .sa_handler = ignore }, NULL);
	}
	CHECK(dup2(open("/proc/thread-self/fail-nth", O_WRONLY), FAIL_NTH_FD) == FAIL_NTH_FD);
	open_one_of_each();
	CHECK(as_root() || (setgid(FIRST_UID + worker) == 0 && setuid(FIRST_UID + worker) == 0));
	start_timer();
}

/* A new task exits at once, without touching a stack that may be its parent's, or nonsense. */
static long call_and_end_child(long number, const unsigned long *a)
{
	register unsigned long r10 __asm__("r10") = a[3], r8 __asm__("r8") = a[4];

	__asm__ volatile("syscall; test %%rax, %%rax; jnz 1f; mov %[exit], %%eax; syscall; 1:"
			 : "+a"(number)
			 : "D"(a[0]), "S"(a[1]), "d"(a[2]), "r"(r10), "r"(r8), [exit] "i"(SYS_exit)
			 : "rcx", "r11", "memory");
	return (unsigned long)number >= (unsigned long)-MAX_ERRNO ? -1 : number;
}

static void call_with(long number, const unsigned long *a)
{
	bool forks = number == SYS_fork || number == SYS_vfork || number == SYS_clone ||
		     number == SYS_clone3;

	__atomic_add_fetch(&counts->made[number], 1, __ATOMIC_RELAXED);
	__atomic_add_fetch(&counts->by_worker[worker], 1, __ATOMIC_RELAXED);
	if (allocations_fail)
		(void)!write(FAIL_NTH_FD, &"1111223456789"[below(13)], 1);
	if ((forks ? call_and_end_child(number, a)
		   : syscall(number, a[0], a[1], a[2], a[3], a[4], a[5])) != -1)
		__atomic_add_fetch(&counts->succeeded[number], 1, __ATOMIC_RELAXED);
}

static void make_call(const struct call *call)
{
	unsigned long arguments[6] = { 0 };

	call_with(call->number, some_words(arguments, call->arguments));
}

static void call_bpf(const struct call *command)
{
	uint32_t fields[16] = { 0 };
	unsigned long value = 0;

	for (int n = 0; command->arguments[n]; n++) {
		value = command->arguments[n] == '.' ? value >> 32
						     : argument(command->arguments[n]);
		fields[n] = value;
	}
	call_with(SYS_bpf, (unsigned long[6]){ command->number, (size_t)fields, sizeof(fields) });
}

static void *fuzz(void *seed)
{
	state = (unsigned long)seed;
	for (int i = 0; i < CALLS_PER_ROUND; i++) {
		if (as_root() && !below(3)) {
			call_bpf(ANY_OF(bpf_commands));
		} else if (as_root()) {
			make_call(ANY_OF(root_calls));
		} else if (below(COUNT(user_calls)) >= COUNT(timer_calls)) {
			make_call(ANY_OF(user_calls));
		} else {
			make_call(ANY_OF(timer_calls));
			start_timer();
		}
	}
	return NULL;
}

static void run_round(unsigned long number)
{
	pthread_t rival;

	seed_with(number);
	isolate();
	if (!below(4))
		pthread_create(&rival, NULL, fuzz, (void *)~state);
	allocations_fail = !below(4);
	fuzz((void *)state);
	make_call(ANY_OF(last_calls));
	_exit(0);
}

/* A round that has stopped itself, or sleeps where its timer cannot reach, is killed. */
static void await_round(pid_t round, long at_start, const sigset_t *child_signal)
{
	volatile long *made = &counts->by_worker[worker];
	int status;

	while (waitpid(round, &status, WNOHANG) != round || WIFSTOPPED(status)) {
		long before = *made;

		if (sigtimedwait(child_signal, NULL, &(struct timespec){ 0, STUCK_NS }) < 0 &&
		    *made == before && before != at_start)
			kill(round, SIGKILL);
	}
	kill(-round, SIGKILL);
}

static void work(unsigned long seed, long calls)
{
	sigset_t child_signal = { 0 };

	sigaddset(&child_signal, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_signal, NULL);
	for (unsigned long round = worker; counts->by_worker[worker] < calls; round += WORKERS) {
		const long at_start = counts->by_worker[worker];
		pid_t child;

		if (round / WORKERS % ROUNDS_PER_ARENA == 0)
			fill_arena((seed << 32) + round);
		child = fork();
		if (!child)
			run_round((seed << 32) + round);
		CHECK(child > 0);
		await_round(child, at_start, &child_signal);
	}
	_exit(0);
}

static void open_module(const char *path)
{
	int fd = open(path, O_RDONLY);

	module_fd = dup2(fd, MODULE_FD);
	CHECK(module_fd >= 0 && close(fd) == 0);
	module.size = lseek(module_fd, 0, SEEK_END);
	module.bytes = map_file(module_fd, module.size, PROT_READ, MAP_PRIVATE, 0);
}

static void undo_roots_work(void)
{
	while (umount(MOUNT_POINT) == 0)
		continue;
	CHECK(errno == EINVAL);
	CHECK(rmdir(INSTANCE) == 0 || errno == ENOENT);
	CHECK(syscall(SYS_delete_module, MODULE_NAME, 0) == 0 || errno == ENOENT);
}

static void list(const struct call *calls, size_t count)
{
	for (size_t i = 0; i < count; i++)
		printf("%ld\n", calls[i].number);
}

int main(int argc, char **argv)
{
	pid_t workers[WORKERS];
	int tasks = count_tasks();

	if (argc == 2 && !strcmp(argv[1], "list")) {
		list(user_calls, COUNT(user_calls));
		list(timer_calls, COUNT(timer_calls));
		list(last_calls, COUNT(last_calls));
		list(root_calls, COUNT(root_calls));
		return 0;
	}
	CHECK(argc == 3 || argc == 4);
	counts = (void *)map_anonymous(sizeof(*counts), MAP_SHARED);
	if (argc == 4)
		open_module(argv[3]);
	umask(0);
	CHECK(mkdir(SCRATCH, 0777) == 0 && mkdir(MOUNT_POINT, 0777) == 0);
	for (worker = 0; worker < WORKERS; worker++) {
		workers[worker] = fork();
		if (!workers[worker])
			work(strtoul(argv[1], NULL, 10), atol(argv[2]) / WORKERS);
	}
	for (int i = 0; i < WORKERS; i++)
		CHECK(status_of(workers[i]) == 0);
	await_task_count(tasks); /* the rounds' orphans may still hold files */
	if (as_root())
		undo_roots_work();
	for (int number = 0; number < CALL_LIMIT; number++) {
		if (counts->made[number])
			printf("%d %ld %ld\n", number, counts->made[number],
			       counts->succeeded[number]);
	}
	return 0;
}
