/* Uprobes that this program sets on itself. */
#define _GNU_SOURCE
#include "../../programs/bpf-check.h"
#include "../../programs/tracefs.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

#define BASE 0x400000UL /* the address of the file's start */
#define PAGE 4096UL
#define OFFSET(function) ((unsigned long)(function)-BASE)
#define PROBED __attribute__((noipa))

extern char own_breakpoint[], load_from[], divide_by[], system_call[], ends_with_jump[];
extern char add_up[], after_cd[];

__asm__(".text\n"
	"own_breakpoint: int3; .byte 0xcd, 3; ret\n"
	"load_from: mov (%rdi), %rax; ret\n"
	"divide_by: div %rdi; ret\n"
	"suspend: mov $130, %eax\n" /* rt_sigsuspend */
	"system_call: syscall; ret\n"
	"ends_with_jump: jmp twice\n"
	"add_up: mov $0xcd000000, %eax\n"
	"after_cd: add (%rdi), %eax; ret\n"); /* the bytes where these meet are those of int $3 */
long suspend(const sigset_t *mask, size_t size);

PROBED long twice(long value)
{
	return 2 * value;
}

static __attribute__((format(printf, 1, 2))) void define(const char *format, ...)
{
	int fd = must_open("uprobe_events", O_WRONLY | O_APPEND);
	char line[512];
	va_list arguments;

	va_start(arguments, format);
	CHECK(write(fd, line, vsnprintf(line, sizeof(line), format, arguments)) > 0);
	va_end(arguments);
	close(fd);
}

static void probe(const char *head, const void *function, const char *rest)
{
	define("%s /proc/self/exe:%#lx%s\n", head, OFFSET(function), rest);
}

static void enable(bool on)
{
	put("events/uprobes/enable", on ? "1" : "0");
}

static const char *contents(const char *path)
{
	static char text[1 << 16];
	int fd = must_open(path, O_RDONLY);
	size_t length = 0;

	for (ssize_t part; (part = read(fd, text + length, sizeof(text) - 1 - length)) > 0;)
		length += part;
	text[length] = '\0';
	close(fd);
	return text;
}

static bool counted(const char *name, long hits, long missed)
{
	char word[32], *rest;

	snprintf(word, sizeof(word), " %s ", name);
	rest = strstr(contents("uprobe_profile"), word);
	return rest && strtol(rest + strlen(word), &rest, 10) == hits &&
	       strtol(rest, NULL, 10) == missed;
}

static void *call_often(void *count)
{
	for (long i = 0; i < (long)count; i++)
		CHECK(twice(i) == 2 * i);
	return NULL;
}

static volatile sig_atomic_t signals;

static void call_in_handler(int number)
{
	__atomic_add_fetch(&signals, twice(number) == 2L * number, __ATOMIC_RELAXED);
}

static void threads_signals_and_children_are_counted_exactly(void)
{
	const struct itimerval often = { { 0, 500 }, { 0, 500 } };
	pthread_t threads[3];
	pid_t child;

	probe("p:in", twice, "");
	probe("r:out", twice, "");
	enable(true);
	if (!(child = fork()))
		_exit(!!call_often((void *)1000));
	signal(SIGALRM, call_in_handler);
	CHECK(setitimer(ITIMER_REAL, &often, NULL) == 0);
	for (size_t i = 0; i < COUNT(threads); i++)
		CHECK(pthread_create(&threads[i], NULL, call_often, (void *)3000) == 0);
	for (size_t i = 0; i < COUNT(threads); i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	while (!signals)
		continue;
	signal(SIGALRM, SIG_IGN);
	CHECK(status_of(child) == 0);
	CHECK(counted("in", 10000 + signals, 0) && counted("out", 10000 + signals, 0));
}

static volatile bool stopping;

static void *call_until_stopped(void *unused)
{
	while (!stopping)
		call_often((void *)10);
	return unused;
}

static void probes_come_and_go_under_running_threads(void)
{
	pthread_t threads[2];

	probe("p:in", twice, "");
	probe("r:out", twice, "");
	for (size_t i = 0; i < COUNT(threads); i++)
		CHECK(pthread_create(&threads[i], NULL, call_until_stopped, NULL) == 0);
	for (int round = 0; round < 100; round++)
		enable(round % 2 == 0);
	stopping = true;
	for (size_t i = 0; i < COUNT(threads); i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	CHECK(*(const volatile unsigned char *)twice != 0xcc);
}

static void *add_until_stopped(void *unused)
{
	while (!stopping)
		CHECK(((unsigned (*)(const int *))add_up)(&(int){ 1 }) == 0xcd000001);
	return unused;
}

/* Its argument reads memory, so each hit waits for the lock that the removal holds. */
static void a_removed_breakpoint_is_not_taken_for_the_programs_own(void)
{
	pthread_t threads[4];

	probe("p:in", after_cd, " +0(%di):u32");
	for (size_t i = 0; i < COUNT(threads); i++)
		CHECK(pthread_create(&threads[i], NULL, add_until_stopped, NULL) == 0);
	for (int round = 0; round < 60; round++)
		enable(round % 2 == 0);
	stopping = true;
	for (size_t i = 0; i < COUNT(threads); i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
}

static int run_as_file(int fd, char result)
{
	const char code[] = { '\xb8', result, 0, 0, 0, '\xc3' }; /* mov $result, %eax; ret */
	int (*function)(void), returned;

	CHECK(ftruncate(fd, 0) == 0 && pwrite(fd, code, sizeof(code), 0) == sizeof(code));
	function = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	CHECK(function != MAP_FAILED);
	returned = function();
	CHECK(munmap(function, PAGE) == 0);
	return returned;
}

static void a_rewritten_file_runs_as_it_is_and_counts_as_missed(void)
{
	int fd = open("/tmp/rewritten", O_RDWR | O_CREAT, 0700);

	CHECK(run_as_file(fd, 1) == 1);
	define("p:in /tmp/rewritten:0\n");
	enable(true);
	CHECK(run_as_file(fd, 1) == 1 && counted("in", 1, 0));
	CHECK(run_as_file(fd, 2) == 2 && counted("in", 1, 1));
	enable(false);
	enable(true);
	CHECK(run_as_file(fd, 2) == 2 && counted("in", 2, 1));
}

static jmp_buf escape;

static PROBED long descend(long depth, bool leaps) /* NOLINT(misc-no-recursion) */
{
	volatile long below = 0;

	if (!depth && leaps)
		longjmp(escape, 1);
	if (depth)
		below = descend(depth - 1, leaps);
	return below + 1;
}

static void returns_survive_longjmp_recursion_and_tail_calls(void)
{
	probe("r:deep", descend, "");
	probe("r:mark", setjmp, "");
	probe("r:tail", ends_with_jump, "");
	probe("r:out", twice, "");
	enable(true);
	if (!setjmp(escape))
		descend(10, true);
	CHECK(descend(999, false) == 1000);
	CHECK(((long (*)(long))ends_with_jump)(4) == 8);
	CHECK(counted("deep", 1000, 0) && counted("mark", 2, 0));
	CHECK(counted("tail", 1, 0) && counted("out", 1, 0));
}

static volatile unsigned long seen_ip, seen_address;

static void note_and_leave(int number, siginfo_t *info, void *context)
{
	seen_ip = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
	seen_address = (unsigned long)info->si_addr;
	signals++;
	if (number != SIGALRM && number != SIGTRAP)
		siglongjmp(escape, 1);
}

static void handlers_see_the_programs_own_addresses(void)
{
	const struct sigaction action = { .sa_sigaction = note_and_leave, .sa_flags = SA_SIGINFO };
	const int numbers[] = { SIGSEGV, SIGFPE, SIGALRM, SIGTRAP };
	sigset_t alarm_only, none;

	CHECK(sigemptyset(&alarm_only) == 0 && sigaddset(&alarm_only, SIGALRM) == 0);
	for (size_t i = 0; i < COUNT(numbers); i++)
		CHECK(sigaction(numbers[i], &action, NULL) == 0);
	probe("p:load", load_from, "");
	probe("p:divide", divide_by, "");
	probe("p:call", system_call, "");
	enable(true);
	if (!sigsetjmp(escape, 1))
		((void (*)(long))load_from)(8);
	CHECK(seen_ip == (unsigned long)load_from && seen_address == 8);
	if (!sigsetjmp(escape, 1))
		((void (*)(long))divide_by)(0);
	CHECK(seen_ip == (unsigned long)divide_by && seen_address == seen_ip);
	((void (*)(void))own_breakpoint)();
	CHECK(signals == 4);
	CHECK(sigprocmask(SIG_BLOCK, &alarm_only, &none) == 0 && raise(SIGALRM) == 0);
	CHECK(suspend(&none, sizeof(long)) == -EINTR && seen_ip == (unsigned long)system_call + 2);
	CHECK(counted("load", 1, 0) && counted("divide", 1, 0) && counted("call", 1, 0));
}

static long (*mapped_twice(int prot, int flags))(long)
{
	char *copy = mmap(NULL, OFFSET(twice) + PAGE, prot, flags,
			  must_open("/proc/self/exe", O_RDONLY), 0);

	CHECK(copy != MAP_FAILED);
	return (long (*)(long))(copy + OFFSET(twice));
}

static void breakpoints_follow_the_mappings_and_never_reach_the_file(void)
{
	unsigned char first = *(const volatile unsigned char *)twice;
	long (*copy)(long);
	void *page;

	probe("p:in", twice, "");
	enable(true);
	copy = mapped_twice(PROT_READ, MAP_PRIVATE);
	page = (void *)((unsigned long)copy & -PAGE);
	CHECK(*(volatile unsigned char *)copy == first);
	CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0 && copy(1) == 2);
	CHECK(madvise(page, PAGE, MADV_DONTNEED) == 0 && copy(2) == 4);
	CHECK(counted("in", 2, 0));
	CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
	CHECK(*(volatile unsigned char *)copy == first);
	CHECK(*(unsigned char *)mapped_twice(PROT_READ | PROT_EXEC, MAP_SHARED) == first);
	CHECK(counted("in", 2, 1));
}

static void writable_code_counts_as_missed(void)
{
	probe("p:in", twice, "");
	enable(true);
	CHECK(mapped_twice(PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE)(1) == 2);
	CHECK(counted("in", 0, 1));
}

static const char untouched[2 * PAGE] __attribute__((aligned(PAGE))) = "never read";

static void arguments_are_read_from_pages_not_yet_touched(void)
{
	char arguments[128];

	snprintf(arguments, sizeof(arguments), " a=+0(%%di):string b=@+%#lx:char c=@%p:u8",
		 OFFSET(untouched) + 1, (void *)-(1L << 31));
	probe("p:in", twice, arguments);
	enable(true);
	CHECK(madvise((void *)untouched, sizeof(untouched), MADV_DONTNEED) == 0);
	twice((long)untouched);
	CHECK(strstr(contents("trace"), " a=\"never read\" b='e' c=0\n"));
}

static volatile unsigned short users = 5;

/* The data's addresses are not simply BASE past its offsets. */
static unsigned long offset_of_users(void)
{
	unsigned long address = (unsigned long)&users, start, end, offset;

	for (const char *line = contents("/proc/self/maps");; line = strchr(line, '\n') + 1) {
		/* NOLINTNEXTLINE(cert-err34-c) */
		CHECK(sscanf(line, "%lx-%lx %*s %lx", &start, &end, &offset) == 3);
		if (start <= address && address < end)
			return offset + address - start;
	}
}

static void a_counter_says_how_many_places_use_it(void)
{
	char counter[32];
	pid_t child;

	snprintf(counter, sizeof(counter), "(%#lx)", offset_of_users());
	probe("p:one", twice, counter);
	probe("p:other", descend, counter);
	CHECK(users == 5);
	enable(true);
	CHECK(users == 7);
	if (!(child = fork()))
		execl("/proc/self/exe", "uprobe-cases", "with-two-users", NULL);
	CHECK(status_of(child) == 0);
	put("events/uprobes/one/enable", "0");
	CHECK(users == 6);
	enable(false);
	CHECK(users == 5);
}

static void with_two_users(void)
{
	_exit(users != 7);
}

static void what_cannot_be_displaced_is_refused_when_it_is_enabled(void)
{
	probe("p:trap", own_breakpoint, "");
	define("p:past /proc/self/exe:0x7fffffff\n");
	CHECK_FAILS(write(must_open("events/uprobes/trap/enable", O_WRONLY), "1", 1), EOPNOTSUPP);
	CHECK_FAILS(write(must_open("events/uprobes/past/enable", O_WRONLY), "1", 1), EINVAL);
}

static struct perf_event_attr uprobe(const void *function, u64 config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = strtoul(contents("/sys/bus/event_source/devices/uprobe/type"), NULL, 10),
		.config = config,
		.config1 = (u64) "/proc/self/exe",
		.config2 = OFFSET(function),
	};
}

static void with_bpf_an_event_on_a_task_runs_only_in_its_process(void)
{
	struct board board = make_board();
	int program = loaded(
		try_load(BPF_PROG_TYPE_KPROBE, CODE(VALUE(R3, board.fd), LOAD(DW, R2, R1, 14 * 8),
						    STORE_X(DW, R3, 0, R2), RETURN(1))),
		__LINE__);
	int event = attach(uprobe(twice, offset_of_users() << 32), SELF, ANY, program);
	pid_t child;

	CHECK(twice(21) == 42 && board.words[0] == 21 && users == 6);
	if (!(child = fork()))
		_exit(twice(1) != 2);
	CHECK(status_of(child) == 0 && board.words[0] == 21 && count_of(event) == 1);
	CHECK(close(event) == 0 && users == 5);
}

static void with_bpf_a_program_learns_the_probed_address(void)
{
	struct board board = make_board();
	int program =
		loaded(try_load(BPF_PROG_TYPE_KPROBE, CODE(CALL(get_func_ip), VALUE(R1, board.fd),
							   STORE_X(DW, R1, 0, R0), RETURN(0))),
		       __LINE__);

	for (u64 at_return = 0; at_return < 2; at_return++) {
		int event = attach(uprobe(twice, at_return), SELF, ANY, program);

		board.words[0] = 0;
		CHECK(twice(21) == 42 && board.words[0] == (u64)twice && close(event) == 0);
	}
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "threads-signals-and-children-are-counted-exactly",
		  threads_signals_and_children_are_counted_exactly },
		{ "probes-come-and-go-under-running-threads",
		  probes_come_and_go_under_running_threads },
		{ "a-removed-breakpoint-is-not-taken-for-the-programs-own",
		  a_removed_breakpoint_is_not_taken_for_the_programs_own },
		{ "a-rewritten-file-runs-as-it-is-and-counts-as-missed",
		  a_rewritten_file_runs_as_it_is_and_counts_as_missed },
		{ "returns-survive-longjmp-recursion-and-tail-calls",
		  returns_survive_longjmp_recursion_and_tail_calls },
		{ "handlers-see-the-programs-own-addresses",
		  handlers_see_the_programs_own_addresses },
		{ "breakpoints-follow-the-mappings-and-never-reach-the-file",
		  breakpoints_follow_the_mappings_and_never_reach_the_file },
		{ "arguments-are-read-from-pages-not-yet-touched",
		  arguments_are_read_from_pages_not_yet_touched },
		{ "a-counter-says-how-many-places-use-it", a_counter_says_how_many_places_use_it },
		{ "writable-code-counts-as-missed", writable_code_counts_as_missed },
		{ "with-two-users", with_two_users },
		{ "what-cannot-be-displaced-is-refused-when-it-is-enabled",
		  what_cannot_be_displaced_is_refused_when_it_is_enabled },
		{ "with-bpf-a-program-learns-the-probed-address",
		  with_bpf_a_program_learns_the_probed_address },
		{ "with-bpf-an-event-on-a-task-runs-only-in-its-process",
		  with_bpf_an_event_on_a_task_runs_only_in_its_process },
	};

	enter_tracefs();
	return run_case(argc, argv, cases, COUNT(cases));
}
