/* BPF's links and their cookies, and programs that send signals. */
#define _GNU_SOURCE
#include "../../programs/bpf-check.h"

#include <sys/prctl.h>
#include <sys/stat.h>

#define ON_RECORD BPF_PROG_TYPE_TRACEPOINT
#define KPROBE_MULTI 42
#define UPROBE_MULTI 48

static int try_link(int program, int event, u32 type, u64 cookie)
{
	struct bpf_link_attr attr = { program, event, type, .other_kinds = { cookie } };

	return bpf(BPF_LINK_CREATE, &attr, sizeof(attr));
}

static int adder_of_cookies(u32 type, const struct board *board)
{
	return PROGRAM(type, CALL(get_attach_cookie), VALUE(R1, board->fd), ATOMIC_ADD(R1, 0, R0),
		       RETURN(0));
}

static void each_link_has_its_cookie_until_it_is_closed(void)
{
	struct board board = make_board();
	int program = adder_of_cookies(ON_RECORD, &board);
	int kept = OPEN(tracepoint(FIRED), SELF, ANY, NO_GROUP);
	int closed = OPEN(tracepoint(FIRED), SELF, ANY, NO_GROUP);
	int first = try_link(program, kept, BPF_PERF_EVENT, 1);
	int second = try_link(program, closed, BPF_PERF_EVENT, 1UL << 40);

	close(closed);
	fire(0);
	CHECK(board.words[0] == (1UL << 40) + 1);
	CHECK_FAILS(try_link(program, kept, BPF_PERF_EVENT, 0), EEXIST);
	CHECK(close(first) == 0 && close(second) == 0);
	fire(0);
	CHECK(control(kept, PERF_EVENT_IOC_SET_BPF, program) == 0);
	fire(0);
	CHECK(board.words[0] == (1UL << 40) + 1);
	CHECK(run(adder_of_cookies(RAW, &board), 0, 0) == 0 && board.words[0] == (1UL << 40) + 1);
}

static void attach_with_cookie(const char *name, int program, u64 cookie)
{
	CHECK(BPF(BPF_RAW_TRACEPOINT_OPEN, raw_tracepoint, (u64)name, program, 0, cookie) >= 0);
}

/* The printer's own event would run it again, and does run the other program. */
static void nested_runs_keep_their_cookies_and_do_not_recurse(void)
{
	struct board outer = make_board(), inner = make_board();
	struct bpf_prog_info info = { 0 };
	int printer = PROGRAM(RAW, ALU_X(MOV, R6, R1), STORE(DW, FP, KEY, 'x'), STACK(R1, KEY),
			      ALU(MOV, R2, 8), CALL(trace_printk), ALU_X(MOV, R1, R6),
			      CALL(get_attach_cookie), VALUE(R1, outer.fd), ATOMIC_ADD(R1, 0, R0),
			      RETURN(0));

	attach_with_cookie("bpf_trace_printk", adder_of_cookies(RAW, &inner), 20);
	attach_with_cookie("bpf_trace_printk", printer, 300);
	attach_with_cookie("task_rename", printer, 1);
	CHECK(prctl(PR_SET_NAME, "renamed") == 0);
	CHECK(outer.words[0] == 1 && inner.words[0] == 20);
	CHECK(describe(printer, &info, sizeof(info)) == 0 && info.recursion_misses == 1);
}

static void links_are_listed_and_described(void)
{
	int program = PROGRAM(RAW, RETURN(0)), link = attach_raw("sys_enter", program), again;
	char name[16];
	struct bpf_link_info info = { .raw_tracepoint = { (u64)name, sizeof(name) } };

	CHECK(describe(link, &info, sizeof(info)) == 0 && !strcmp(name, "sys_enter"));
	CHECK(info.type == BPF_LINK_TYPE_RAW_TRACEPOINT && info.prog_id == object_id(program));
	again = BPF(BPF_LINK_GET_FD_BY_ID, id, info.id);
	CHECK(close(link) == 0 && close(program) == 0);
	CHECK(next_id(BPF_LINK_GET_NEXT_ID, 0) == info.id);
	CHECK(close(again) == 0 && !next_id(BPF_LINK_GET_NEXT_ID, 0) && no_objects());
}

/* libbpf takes EBADF for a descriptor of -1 to mean that the kind of link exists. */
static void bad_links_are_refused(void)
{
	int program = PROGRAM(ON_RECORD, RETURN(0)), raw = PROGRAM(RAW, RETURN(0));
	int event = OPEN(tracepoint(FIRED), SELF, ANY, NO_GROUP);

	CHECK_FAILS(try_link(program, -1, BPF_PERF_EVENT, 0), EBADF);
	CHECK_FAILS(try_link(program, -1, KPROBE_MULTI, 0), EINVAL);
	CHECK_FAILS(try_link(program, -1, UPROBE_MULTI, 0), EINVAL);
	CHECK_FAILS(try_link(raw, event, BPF_PERF_EVENT, 0), EINVAL);
	CHECK_FAILS(try_link(event, event, BPF_PERF_EVENT, 0), EINVAL);
	CHECK(close(program) == 0 && close(raw) == 0 && no_objects());
}

/* The PMU's type is in sysfs, and the lowest bit of `config` asks for the return. */
static void kprobes_know_their_function(void)
{
	struct board board = make_board();
	int program = PROGRAM(BPF_PROG_TYPE_KPROBE, CALL(get_func_ip), VALUE(R1, board.fd),
			      STORE_X(DW, R1, 0, R0), RETURN(0));
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config1 = (u64) "__x64_sys_getpgid" };
	FILE *type = fopen("/sys/bus/event_source/devices/kprobe/type", "r");
	char text[16];

	CHECK(type && fgets(text, sizeof(text), type));
	attr.type = strtoul(text, NULL, 10);
	for (attr.config = 0; attr.config < 2; attr.config++) {
		int event = attach(attr, ANY, 0, program);

		board.words[0] = 0;
		fire(0);
		printf("%016lx\n", board.words[0]);
		close(event);
	}
}

static void the_pid_namespace_is_named_by_its_file(void)
{
	int program = PROGRAM(RAW, LOAD(DW, R2, R1, 8), LOAD(DW, R1, R1, 0), STACK(R3, KEY),
			      ALU(MOV, R4, 8), CALL(get_ns_current_pid_tgid), JUMP(JNE, R0, 0, 1),
			      LOAD(W, R0, FP, KEY + 4), EXIT);
	struct stat file;

	CHECK(stat("/proc/self/ns/pid", &file) == 0);
	CHECK(run(program, file.st_dev, file.st_ino) == getpid());
	CHECK(run(program, file.st_dev, file.st_ino + 1) == -EINVAL);
	CHECK(run(program, file.st_dev + 1, file.st_ino) == -EINVAL);
}

static volatile int signals;

static void count_signal(int sig, siginfo_t *info, void *context)
{
	(void)context;
	signals += sig == SIGUSR1 && info->si_code == SI_KERNEL;
}

static void a_signal_arrives_before_the_call_returns(void)
{
	int to_process = PROGRAM(RAW, LOAD(DW, R1, R1, 0), CALL(send_signal), EXIT);
	int to_thread = PROGRAM(RAW, LOAD(DW, R1, R1, 0), CALL(send_signal_thread), EXIT);

	handle(SIGUSR1, count_signal, 0);
	for (int i = 1; i <= 100; i++)
		CHECK(run(i % 2 ? to_process : to_thread, SIGUSR1, 0) == 0 && signals == i);
	CHECK(run(to_process, 65, 0) == -EINVAL && run(to_process, -1, 0) == -EINVAL);
	CHECK(run(to_process, 0, 0) == 0 && signals == 100);
}

/* Both fire with the scheduler's or the signals' lock held, and the second feeds itself. */
static void signals_come_from_any_context(void)
{
	static const char *const tracepoints[] = { "sched_switch", "signal_generate" };
	int program = PROGRAM(RAW, CALL(get_current_pid_tgid), ALU(RSH, R0, 32),
			      JUMP(JNE, R0, getpid(), 2), ALU(MOV, R1, SIGUSR1), CALL(send_signal),
			      RETURN(0));

	handle(SIGUSR1, count_signal, 0);
	for (size_t i = 0; i < COUNT(tracepoints); i++) {
		int link = attach_raw(tracepoints[i], program);

		signals = 0;
		raise(SIGURG);
		while (!signals)
			usleep(1000);
		close(link);
	}
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "each-link-has-its-cookie-until-it-is-closed",
		  each_link_has_its_cookie_until_it_is_closed },
		{ "nested-runs-keep-their-cookies-and-do-not-recurse",
		  nested_runs_keep_their_cookies_and_do_not_recurse },
		{ "links-are-listed-and-described", links_are_listed_and_described },
		{ "with-probes-kprobes-know-their-function", kprobes_know_their_function },
		{ "the-pid-namespace-is-named-by-its-file",
		  the_pid_namespace_is_named_by_its_file },
		{ "bad-links-are-refused", bad_links_are_refused },
		{ "a-signal-arrives-before-the-call-returns",
		  a_signal_arrives_before_the_call_returns },
		{ "signals-come-from-any-context", signals_come_from_any_context },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
