/* BPF programs on tracepoints and clocks: their contexts, their races and their end. */
#define _GNU_SOURCE
#include "../../programs/bpf-check.h"

#define ON_RECORD BPF_PROG_TYPE_TRACEPOINT
#define ON_SAMPLE BPF_PROG_TYPE_PERF_EVENT
#define SYS_ENTER_ID 8 /* the offset of that argument of sys_enter */

/* Copies a word of the context to the board. */
#define KEEP(board, word, at) \
	LOAD(DW, R2, R1, at), VALUE(R3, (board).fd), STORE_X(DW, R3, 8 * (word), R2)

static struct perf_event_attr cpu_clock(u64 period)
{
	struct perf_event_attr attr = software(PERF_COUNT_SW_CPU_CLOCK);

	attr.sample_period = period;
	return attr;
}

static void raw_programs_see_the_arguments(void)
{
	struct board board = make_board();

	attach_raw("sys_enter",
		   PROGRAM(RAW, ONLY_IF(SYS_ENTER_ID, SYS_getpgid), TALLY(board.fd, 0), RETURN(0)));
	attach_raw("sys_exit", PROGRAM(RAW, ONLY_IF(8, -ESRCH), KEEP(board, 1, 8), RETURN(0)));
	fire(-1);
	CHECK(board.words[0] == 1 && board.words[1] == (u64)-ESRCH);
}

static void tracepoint_programs_see_the_record(void)
{
	struct board board = make_board();
	int program = PROGRAM(ON_RECORD, KEEP(board, 0, FIRED_VALUE_OFFSET), RETURN(0));

	attach(tracepoint(FIRED), ANY, 0, program);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		pin(SELF, cpu);
		fire(1000 + cpu);
		CHECK(board.words[0] == 1000UL + cpu);
	}
}

static void clock_programs_see_the_registers(void)
{
	enum {
		R15 = 0,
		RIP = 16 * 8,
		CS = 17 * 8,
		USER_CS = 0x33,
		MARK = 0x1234567
	};
	struct board board = make_board();
	int program = PROGRAM(ON_SAMPLE, ONLY_IF(CS, USER_CS), ONLY_IF(R15, MARK),
			      KEEP(board, 1, RIP), KEEP(board, 0, BPF_REGS_SIZE), RETURN(0));
	u64 start, end;

	attach(cpu_clock(MILLISECOND), SELF, ANY, program);
	__asm__ volatile("lea 1f(%%rip), %0; lea 2f(%%rip), %1; mov %3, %%r15\n"
			 "1: cmpq $0, (%2); je 1b\n"
			 "2: xor %%r15, %%r15"
			 : "=&r"(start), "=&r"(end)
			 : "r"(board.words), "i"(MARK)
			 : "r15", "cc", "memory");
	CHECK(board.words[0] % MILLISECOND == 0); /* a late sample stands for several periods */
	CHECK(board.words[1] >= start && board.words[1] <= end);
}

static void bad_attachments_are_refused(void)
{
	int raw = PROGRAM(RAW, RETURN(0)), on_record = PROGRAM(ON_RECORD, RETURN(0));
	int event = OPEN(tracepoint(FIRED), SELF, ANY, NO_GROUP);
	int clock = OPEN(cpu_clock(MILLISECOND), SELF, ANY, NO_GROUP);
	int greedy = PROGRAM(ON_RECORD, LOAD(B, R0, R1, FIRED_VALUE_OFFSET + 8), RETURN(0));

	CHECK_FAILS(try_attach_raw("nothing", raw), ENOENT);
	CHECK_FAILS(try_attach_raw(BAD_POINTER, raw), EFAULT);
	CHECK_FAILS(try_attach_raw("sys_enter", 99), EBADF);
	CHECK_FAILS(try_attach_raw("sys_enter", on_record), EINVAL);
	CHECK_FAILS(try_attach_raw("sys_enter", PROGRAM(RAW, LOAD(DW, R0, R1, 16), EXIT)), EINVAL);
	CHECK_FAILS(control(event, PERF_EVENT_IOC_SET_BPF, greedy), EACCES);
	CHECK_FAILS(control(event, PERF_EVENT_IOC_SET_BPF, raw), EINVAL);
	CHECK_FAILS(control(event, PERF_EVENT_IOC_SET_BPF, 99), EBADF);
	CHECK_FAILS(control(clock, PERF_EVENT_IOC_SET_BPF, on_record), EINVAL);
	CHECK(control(event, PERF_EVENT_IOC_SET_BPF, on_record) == 0);
	CHECK_FAILS(control(event, PERF_EVENT_IOC_SET_BPF, on_record), EEXIST);
}

static void fire_on_every_cpu(long times)
{
	pid_t children[CPUS];

	for (int cpu = 0; cpu < CPUS; cpu++) {
		children[cpu] = fork();
		if (!children[cpu]) {
			pin(SELF, cpu);
			fire_times(times);
			_exit(0);
		}
	}
	for (int cpu = 0; cpu < CPUS; cpu++)
		CHECK(exited_with(children[cpu], 0));
}

enum {
	FIRINGS = 20000,
	KEYS = 1024
};
enum {
	RUNS,
	FAULTS,
	TICKS,
	BUSY
}; /* words of the board */

/* Adds one to the value of r6, modulo KEYS, which it creates if need be. */
#define COUNT_IN(map)                                                                        \
	ALU(AND, R6, KEYS - 1), STORE_X(DW, FP, KEY, R6), STORE(DW, FP, DATA, 0),            \
		UPDATE(map, BPF_NOEXIST), LOOKUP(map), JUMP(JEQ, R0, 0, 2), ALU(MOV, R1, 1), \
		ATOMIC_ADD(R0, 0, R1)

static u64 sum_of(int map)
{
	u64 sum = 0;

	for (u64 key = 0; key < KEYS; key++) {
		u64 values[CPUS] = { 0 };

		CHECK(lookup(map, key, values) == 0);
		for (int cpu = 0; cpu < CPUS; cpu++)
			sum += values[cpu];
	}
	return sum;
}

static void counts_are_exact_from_tasks_and_interrupts(void)
{
	static const u32 types[] = { BPF_MAP_TYPE_ARRAY, BPF_MAP_TYPE_PERCPU_ARRAY,
				     BPF_MAP_TYPE_HASH, BPF_MAP_TYPE_PERCPU_HASH };

	for (size_t i = 0; i < COUNT(types); i++) {
		struct board board = make_board();
		int map = create(types[i], 4, 8, KEYS, 0), clocks[CPUS];
		int on_tick = PROGRAM(ON_SAMPLE, CALL(get_prandom_u32), ALU_X(MOV, R6, R0),
				      COUNT_IN(map), TALLY(board.fd, TICKS), RETURN(0));
		int event = attach(tracepoint(FIRED), ANY, 0,
				   PROGRAM(ON_RECORD, LOAD(DW, R6, R1, FIRED_VALUE_OFFSET),
					   COUNT_IN(map), TALLY(board.fd, RUNS), RETURN(0)));

		for (int cpu = 0; cpu < CPUS; cpu++)
			clocks[cpu] = attach(cpu_clock(MILLISECOND), ANY, cpu, on_tick);
		fire_on_every_cpu(FIRINGS);
		for (int cpu = 0; cpu < CPUS; cpu++)
			CHECK(close(clocks[cpu]) == 0);
		CHECK(close(event) == 0 && board.words[RUNS] == CPUS * FIRINGS &&
		      board.words[TICKS]);
		CHECK(sum_of(map) == board.words[RUNS] + board.words[TICKS]);
	}
}

enum {
	STAYING = 4
}; /* keys, from 0 up */

#define EXPECT(op) JUMP(op, R0, 0, 4), TALLY(board, FAULTS)
#define FIND_THE_STAYING                                                                          \
	ALU(MOV, R6, 0), ALU_X(MOV, R0, R6), ALU(AND, R0, STAYING - 1), STORE_X(DW, FP, KEY, R0), \
		LOOKUP(map), EXPECT(JNE), ALU(ADD, R6, 1), JUMP(JLT, R6, 8 * STAYING, -15)

/*
 * At each fire(), a CPU adds and deletes a key of its own, replaces a value that stays, and looks
 * for all that stay. So in the small map that this gives, elements keep moving between chains.
 */
static int start_churn(int board)
{
	int map = create(BPF_MAP_TYPE_HASH, 8, 4, STAYING + CPUS, 0);

	/* clang-format off */
	int program = PROGRAM(ON_RECORD,
		LOAD(DW, R6, R1, FIRED_VALUE_OFFSET), STORE(DW, FP, DATA, 0),
		CALL(get_smp_processor_id), ALU(ADD, R0, STAYING),
		ALU_X(MOV, R7, R6), ALU(MUL, R7, CPUS), ALU_X(ADD, R7, R0),
		STORE_X(DW, FP, KEY, R7), UPDATE(map, BPF_NOEXIST), EXPECT(JEQ),
		ALU(AND, R6, STAYING - 1),
		STORE_X(DW, FP, KEY, R6), UPDATE(map, BPF_EXIST), EXPECT(JEQ),
		STORE_X(DW, FP, KEY, R7), DELETE(map), EXPECT(JEQ),
		FIND_THE_STAYING,
		TALLY(board, RUNS), RETURN(0));
	/* clang-format on */

	for (u64 key = 0; key < STAYING; key++)
		CHECK(update(map, key, 0, BPF_ANY) == 0);
	attach(tracepoint(FIRED), ANY, 0, program);
	return map;
}

static void churn_hides_no_key(void)
{
	struct board board = make_board();

	start_churn(board.fd);
	fire_on_every_cpu(FIRINGS);
	CHECK(board.words[RUNS] == CPUS * FIRINGS && board.words[FAULTS] == 0);
}

static void the_last_descriptor_detaches(void)
{
	struct board board = make_board();
	int raw = PROGRAM(RAW, ONLY_IF(SYS_ENTER_ID, SYS_getpgid), TALLY(board.fd, 0), RETURN(0));
	int on_record = PROGRAM(ON_RECORD, TALLY(board.fd, 1), RETURN(0));
	int link = attach_raw("sys_enter", raw), copy = dup(link);
	int event = attach(tracepoint(FIRED), SELF, ANY, on_record);

	CHECK(close(raw) == 0 && close(on_record) == 0 && close(board.fd) == 0 && close(link) == 0);
	fire(0);
	CHECK(close(copy) == 0);
	fire(0);
	CHECK(close(event) == 0);
	fire(0);
	CHECK(board.words[0] == 1 && board.words[1] == 2);
	CHECK(munmap((void *)board.words, PAGE) == 0 && no_objects());
}

static void trace_until_killed(void)
{
	struct board board = make_board();
	int map = create(BPF_MAP_TYPE_PERCPU_HASH, 4, 8, KEYS, 0);

	attach_raw("sched_switch", PROGRAM(RAW, TALLY(board.fd, 0), RETURN(0)));
	attach(tracepoint(FIRED), ANY, 0,
	       PROGRAM(ON_RECORD, ALU(MOV, R6, 0), COUNT_IN(map), RETURN(0)));
	attach(cpu_clock(MILLISECOND), ANY, 1, PROGRAM(ON_SAMPLE, TALLY(board.fd, 1), RETURN(0)));
	create(BPF_MAP_TYPE_ARRAY, 4, 8, 16 * KEYS, 0);
	fire(0);
	raise(SIGKILL);
}

static void a_killed_tracer_leaves_nothing(void)
{
	for (int i = 0; i < 10; i++) {
		pid_t tracer = spawn_stopped(trace_until_killed);

		CHECK(kill(tracer, SIGCONT) == 0 && status_of(tracer) == SIGKILL && no_objects());
	}
}

/* The rest need the modules, or the watcher, that test_bpf.py supplies. */

static int shell(const char *command)
{
	return system(command); /* NOLINT(cert-env33-c) */
}

static void ring(void)
{
	CHECK(close(open("/proc/bell", O_RDONLY)) == 0);
}

static void with_module_arguments_are_zero_extended(void)
{
	struct board board = make_board();

	attach_raw("bell", PROGRAM(RAW, KEEP(board, 0, 0), KEEP(board, 1, 8), KEEP(board, 2, 16),
				   RETURN(0)));
	ring();
	CHECK(board.words[0] == 0xffffffff && board.words[1] == 0xfe && board.words[2] == -3UL);
}

static void with_module_every_consumer_hears(void)
{
	struct board board = make_board();
	int counter = OPEN(tracepoint("tower/bell"), SELF, ANY, NO_GROUP);
	int link = attach_raw("bell", PROGRAM(RAW, TALLY(board.fd, 0), RETURN(0)));
	int event = attach(tracepoint("tower/bell"), SELF, ANY,
			   PROGRAM(ON_RECORD, TALLY(board.fd, 1), RETURN(1)));

	ring();
	CHECK(close(link) == 0);
	ring();
	CHECK(close(event) == 0);
	ring();
	CHECK(board.words[0] == 1 && board.words[1] == 2 && count_of(counter) == 3);
}

static void with_module_a_program_holds_it(void)
{
	int fd = attach_raw("bell", PROGRAM(RAW, RETURN(0)));

	CHECK(shell("rmmod tower 2>/dev/null") != 0 && close(fd) == 0);
	fd = attach(tracepoint("tower/bell"), SELF, ANY, PROGRAM(ON_RECORD, RETURN(0)));
	CHECK(shell("rmmod tower 2>/dev/null") != 0 && close(fd) == 0);
	CHECK(shell("rmmod tower") == 0);
}

static void with_watcher_code_is_shown(void)
{
	u64 address = 0;
	struct bpf_prog_info info = { .nr_jited_ksyms = 1, .jited_ksyms = (u64)&address };

	CHECK(describe(PROGRAM(RAW, RETURN(0)), &info, sizeof(info)) == 0);
	printf("code at %lx.\n", address);
	CHECK(fflush(stdout) == 0 && getchar() == '\n');
}

/* The kernel logs each NMI. This goes on until one has come while its CPU was changing the map. */
static void with_watcher_nmis_meet_a_locked_map(void)
{
	struct board shared = make_board();
	int board = shared.fd, map = start_churn(board);

	attach_raw("console", PROGRAM(RAW, FIND_THE_STAYING, STORE(DW, FP, DATA, 0),
				      UPDATE(map, BPF_EXIST), JUMP(JEQ, R0, -EBUSY, 7), EXPECT(JEQ),
				      RETURN(0), TALLY(board, BUSY), RETURN(0)));
	CHECK(puts("started") >= 0 && fflush(stdout) == 0);
	while (!shared.words[BUSY])
		fire_on_every_cpu(FIRINGS / 10);
	CHECK(shared.words[FAULTS] == 0);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "raw-programs-see-the-arguments", raw_programs_see_the_arguments },
		{ "tracepoint-programs-see-the-record", tracepoint_programs_see_the_record },
		{ "clock-programs-see-the-registers", clock_programs_see_the_registers },
		{ "bad-attachments-are-refused", bad_attachments_are_refused },
		{ "counts-are-exact-from-tasks-and-interrupts",
		  counts_are_exact_from_tasks_and_interrupts },
		{ "churn-hides-no-key", churn_hides_no_key },
		{ "the-last-descriptor-detaches", the_last_descriptor_detaches },
		{ "a-killed-tracer-leaves-nothing", a_killed_tracer_leaves_nothing },
		{ "with-module-arguments-are-zero-extended",
		  with_module_arguments_are_zero_extended },
		{ "with-module-every-consumer-hears", with_module_every_consumer_hears },
		{ "with-module-a-program-holds-it", with_module_a_program_holds_it },
		{ "with-watcher-code-is-shown", with_watcher_code_is_shown },
		{ "with-watcher-nmis-meet-a-locked-map", with_watcher_nmis_meet_a_locked_map },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
