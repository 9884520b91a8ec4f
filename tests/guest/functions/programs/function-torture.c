/*
 * function-torture ROUNDS SWITCHES SEED: in each round the first instance, with every function,
 * changes its tracer SWITCHES times, while four workers make known calls and spinners fill the
 * CPUs.
 *
 * Some of three witnesses watch each round, and must count those calls exactly. One alone is at
 * times the only client, and is then called directly.
 */
#define _GNU_SOURCE
#include "../../programs/check.h"
#include "graph-check.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define WHOLE "instances/whole" /* a graph of every function, in the workers and their children */
#define KNOWN "instances/known" /* a graph of the known functions, in every context */
#define SPARE "instances/spare" /* comes and goes */
#define FOR_EVER 1000000000	/* microseconds */

enum witness {
	BY_KNOWN = 1,
	BY_WHOLE = 2,
	BY_PROFILER = 4,
	BY_ALL = 7,
};

/* The first three are the module's, in the order of its counts. */
static const char *const names[] = { "known_in_task", "known_in_interrupt", "known_in_nmi",
				     "__x64_sys_getpgid" };
#define SYSTEM_CALLS 3

static uint64_t functions[COUNT(names)], exit_function;
static int module;
static char *self;

static struct {
	long system_calls, signals, executions, kills, unloads; /* atomic */
} * done;

static void note(long *counter)
{
	__atomic_add_fetch(counter, 1, __ATOMIC_RELAXED);
}

static void append(const char *path, const char *text)
{
	int fd = must_open(path, O_WRONLY | O_APPEND);

	CHECK(dprintf(fd, "%s\n", text) > 0 && close(fd) == 0);
}

static void call(long sleep_us)
{
	CHECK(ioctl(module, TORTURE_CALL, sleep_us) == 0);
}

static void system_call(void)
{
	CHECK(syscall(SYS_getpgid, 0) >= 0);
	note(&done->system_calls);
}

static void on_signal(int signal)
{
	(void)signal;
	call(0);
	note(&done->signals);
}

static void step_sleep(void)
{
	call(1 + rand() % 2000);
}

static void step_migrate(void)
{
	pin_to((sched_getcpu() + 1 + rand() % (TORTURE_CPUS - 1)) % TORTURE_CPUS);
}

static void step_execute(void)
{
	pid_t child = fork();

	if (!child) {
		execl(self, self, NULL);
		_exit(1);
	}
	CHECK(status_of(child) == 0);
	note(&done->system_calls);
	note(&done->executions);
}

/* A child that sleeps inside known calls handles a signal, and is then killed. */
static void step_signal(void)
{
	int ends[2];
	pid_t child;
	char byte;

	CHECK(pipe(ends) == 0);
	child = fork();
	if (!child) {
		CHECK(write(ends[1], "", 1) == 1);
		for (;;)
			call(FOR_EVER);
	}
	CHECK(read(ends[0], &byte, 1) == 1);
	step_sleep();
	CHECK(kill(child, SIGUSR1) == 0);
	step_sleep();
	CHECK(kill(child, SIGKILL) == 0 && WTERMSIG(status_of(child)) == SIGKILL);
	CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
	CHECK(raise(SIGUSR1) == 0);
	note(&done->kills);
}

/* The module leaves while its functions are in a set and in a command. */
static void step_visit(void)
{
	int fd = must_open("/root/visitor.ko", O_RDONLY);

	CHECK(syscall(SYS_finit_module, fd, "", 0) == 0 && close(fd) == 0);
	append("set_ftrace_filter", "visitor_nap:stacktrace");
	append("stack_trace_filter", "visitor_*");
	step_sleep();
	CHECK(syscall(SYS_delete_module, "visitor", 0) == 0);
	note(&done->unloads);
}

/* Takes a step for each byte, and sleeps inside traced calls in between. */
static void work(int number, int steps)
{
	static void (*const kinds[])(void) = { step_sleep, step_migrate, step_execute,
					       step_signal };
	char byte;

	for (int step = 0; read(steps, &byte, 1) == 1; step++) {
		for (int i = rand() % 8; i >= 0; i--) {
			call(0);
			system_call();
		}
		if (!number && step % 4 == 0)
			step_visit();
		else
			kinds[(step + number) % COUNT(kinds)]();
	}
}

struct worker {
	pid_t pid;
	int steps;
};

static struct worker start_worker(int number)
{
	unsigned seed = rand();
	int ends[2];
	pid_t child;

	CHECK(pipe2(ends, O_CLOEXEC) == 0 && (child = fork()) >= 0);
	if (!child) {
		srand(seed);
		CHECK(dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
		CHECK(syscall(SYS_close_range, module + 1, ~0U, 0) == 0);
		work(number, STDIN_FILENO);
		_exit(0);
	}
	close(ends[0]);
	return (struct worker){ child, ends[1] };
}

static pid_t start_spinner(int cpu)
{
	pid_t child = fork();

	if (child)
		return child;
	pin_to(cpu);
	for (;;)
		getppid();
}

static void switch_tracer(void)
{
	static const char *const tracers[] = { "function", "function_graph", "nop" };
	static size_t now = COUNT(tracers) - 1;

	now = (now + 1 + (rand() % 3 == 0)) % COUNT(tracers);
	put("current_tracer", tracers[now]);
}

/* The stack tracer, and an instance that is removed with its tracer on. */
static void set_bystanders(bool on)
{
	put("/proc/sys/kernel/stack_tracer_enabled", on ? "1" : "0");
	CHECK((on ? mkdir(SPARE, 0700) : rmdir(SPARE)) == 0);
	if (on)
		put(SPARE "/current_tracer", rand() % 2 ? "function" : "function_graph");
}

static void compare(const char *witness, int function, long counted, const long *made)
{
	if (counted != made[function])
		errx(1, "%s counted %ld calls of %s, not %ld", witness, counted, names[function],
		     made[function]);
}

static void check_instance(const char *instance, const long *made, bool every_task)
{
	long calls[COUNT(names)] = { 0 };

	check_graph(instance, exit_function, functions, calls, COUNT(names));
	for (size_t i = 0; i < COUNT(names); i++) {
		if (every_task || i == CALLS_IN_TASK || i == SYSTEM_CALLS)
			compare(instance, i, calls[i], made);
	}
}

static void check_profile(const long *made)
{
	long calls[COUNT(names)] = { 0 };
	char word[64];

	for (int cpu = 0; cpu < TORTURE_CPUS; cpu++) {
		const char *text, *row;

		sprintf(word, "trace_stat/function%d", cpu);
		text = read_text(word);
		for (size_t i = 0; i < COUNT(names); i++) {
			sprintf(word, " %s ", names[i]);
			if ((row = strstr(text, word)))
				calls[i] += atol(row + strlen(word));
		}
	}
	for (size_t i = 0; i < COUNT(names); i++)
		compare("the profiler", i, calls[i], made);
}

static void start_witnesses(enum witness witnesses, const struct worker *workers)
{
	char pids[64];

	sprintf(pids, "%d %d %d %d", workers[0].pid, workers[1].pid, workers[2].pid,
		workers[3].pid);
	put(WHOLE "/set_ftrace_pid", pids);
	put(WHOLE "/tracing_on", "1");
	put(WHOLE "/current_tracer", witnesses & BY_WHOLE ? "function_graph" : "nop");
	put(KNOWN "/current_tracer", witnesses & BY_KNOWN ? "function_graph" : "nop");
	put("function_profile_enabled", witnesses & BY_PROFILER ? "1" : "0");
}

static void check_witnesses(enum witness witnesses, const long *made)
{
	put(WHOLE "/trace_marker", "end");
	put(KNOWN "/trace_marker", "end");
	put(WHOLE "/tracing_on", "0");
	put("function_profile_enabled", "0");
	if (witnesses & BY_WHOLE)
		check_instance(WHOLE, made, false);
	if (witnesses & BY_KNOWN)
		check_instance(KNOWN, made, true);
	if (witnesses & BY_PROFILER)
		check_profile(made);
	put(WHOLE "/current_tracer", "nop");
	put(KNOWN "/current_tracer", "nop");
}

/* Gives the calls that were made of each known function. */
static void run_round(enum witness witnesses, int switches, long *made)
{
	static const char *const clocks[] = { "local", "global", "counter", "x86-tsc" };
	struct worker workers[TORTURE_CPUS];
	pid_t spinners[TORTURE_CPUS];

	put("trace_clock", clocks[rand() % COUNT(clocks)]);
	for (int i = 0; i < TORTURE_CPUS; i++)
		spinners[i] = start_spinner(i);
	for (int i = 0; i < TORTURE_CPUS; i++)
		workers[i] = start_worker(i);
	start_witnesses(witnesses, workers);
	CHECK(ioctl(module, TORTURE_INTERRUPTS, 1) == 0);
	for (int step = 0; step < switches; step++) {
		for (int i = 0; i < TORTURE_CPUS; i++)
			CHECK(write(workers[i].steps, "", 1) == 1);
		switch_tracer();
		if (step == 1 || step == 2)
			set_bystanders(step == 1);
	}
	for (int i = 0; i < TORTURE_CPUS; i++)
		CHECK(close(workers[i].steps) == 0);
	for (int i = 0; i < TORTURE_CPUS; i++)
		CHECK(status_of(workers[i].pid) == 0);
	CHECK(ioctl(module, TORTURE_INTERRUPTS, 0) == 0);
	for (int i = 0; i < TORTURE_CPUS; i++)
		CHECK(kill(spinners[i], SIGKILL) == 0 && status_of(spinners[i]));

	for (int i = 0; i < SYSTEM_CALLS; i++)
		made[i] = ioctl(module, TORTURE_COUNT, i);
	made[SYSTEM_CALLS] = __atomic_exchange_n(&done->system_calls, 0, __ATOMIC_RELAXED);
	CHECK(ioctl(module, TORTURE_COUNT, DAMAGE) == 0);
	check_witnesses(witnesses, made);
}

static uint64_t address_of(const char *listing, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = listing; (at = strstr(at + 1, name));) {
		if (at[-1] == ' ' && strchr(" \n", at[length]))
			return strtoull(at - sizeof("0123456789abcdef"), NULL, 16);
	}
	errx(1, "%s cannot be traced", name);
}

static void prepare(void)
{
	const struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
	const char *listing = read_text("available_filter_functions_addrs");

	for (size_t i = 0; i < COUNT(names); i++)
		functions[i] = address_of(listing, names[i]);
	exit_function = address_of(listing, "do_exit");
	module = must_open("/proc/" TORTURE_FILE, O_RDONLY);
	done = mmap(NULL, sizeof(*done), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(done != MAP_FAILED && sigaction(SIGUSR1, &action, NULL) == 0);
	CHECK(mkdir(WHOLE, 0700) == 0 && mkdir(KNOWN, 0700) == 0);
	put(WHOLE "/buffer_size_kb", "32768");
	put(WHOLE "/options/function-fork", "1");
	put(KNOWN "/buffer_size_kb", "16384");
	put(KNOWN "/set_ftrace_filter", "known_* __x64_sys_getpgid\n");
	put("stack_trace_filter", "known_*\n");
}

int main(int argc, char **argv)
{
	long totals[COUNT(names)] = { 0 }, made[COUNT(names)];
	int rounds, switches;

	if (argc == 1) /* as a worker's child */
		return syscall(SYS_getpgid, 0) < 0;
	CHECK(argc == 4 && (self = realpath("/proc/self/exe", NULL)));
	rounds = atoi(argv[1]);
	switches = atoi(argv[2]);
	srand(atoi(argv[3]));
	enter_tracefs();
	prepare();
	for (int round = 0; round < rounds; round++) {
		run_round((BY_ALL - 1 + round) % BY_ALL + 1, switches, made);
		for (size_t i = 0; i < COUNT(names); i++)
			totals[i] += made[i];
		dprintf(STDOUT_FILENO, "round %d\n", round);
	}
	printf("switches: %d\n", rounds * switches);
	for (size_t i = 0; i < COUNT(names); i++)
		printf("calls of %s: %ld\n", names[i], totals[i]);
	printf("entries matched by returns: %ld\nreturns on another CPU: %ld\n", seen.matched,
	       seen.migrated);
	printf("interrupts inside calls: %ld\nNMIs inside calls: %ld\n", seen.interrupts,
	       seen.nmis);
	printf("exits inside calls: %ld\nsignals handled: %ld\n", seen.exited, done->signals);
	printf("programs executed: %ld\nsleepers killed: %ld\nmodules unloaded: %ld\n",
	       done->executions, done->kills, done->unloads);
	return 0;
}
