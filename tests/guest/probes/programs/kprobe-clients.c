/* perf events and BPF programs on kprobes. */
#define _GNU_SOURCE
#include "../../programs/bpf-check.h"

#include <stddef.h>
#include <sys/user.h>

#define FUNCTION "__x64_sys_getpgid" /* that fire() calls */
#define KPROBE BPF_PROG_TYPE_KPROBE
#define RETPROBE 1
#define KERNEL_CS 0x10
#define AT(name) offsetof(struct user_regs_struct, name)
#define WORD(name) (AT(name) / sizeof(u64))
#define REGISTERS (WORD(ss) + 1)

static struct perf_event_attr kprobe(const char *function, u64 offset, u64 config)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .config = config, .config1 = (u64)function, .config2 = offset
	};
	char text[16] = "";
	int fd = open("/sys/bus/event_source/devices/kprobe/type", O_RDONLY);

	CHECK(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 && close(fd) == 0);
	attr.type = strtoul(text, NULL, 10);
	return attr;
}

static bool define(const char *line)
{
	int fd = open("/sys/kernel/tracing/kprobe_events", O_WRONLY | O_APPEND);
	bool done = write(fd, line, strlen(line)) > 0;

	CHECK(close(fd) == 0);
	return done;
}

/* A program that copies its whole context to the board. */
static int copier(struct board board)
{
	struct bpf_insn insns[2 * REGISTERS + 4] = { VALUE(R3, board.fd) }, *next = insns + 2;

	for (size_t i = 0; i < REGISTERS; i++) {
		*next++ = (struct bpf_insn)LOAD(DW, R2, R1, 8 * i);
		*next++ = (struct bpf_insn)STORE_X(DW, R3, 8 * i, R2);
	}
	memcpy(next, (struct bpf_insn[]){ RETURN(0) }, 2 * sizeof(*next));
	return loaded(try_load(KPROBE, insns, COUNT(insns)), __LINE__);
}

static void programs_see_arguments(void)
{
	struct board board = make_board();
	int program = copier(board), zero = open("/dev/zero", O_RDONLY);
	char buffer[77];

	attach(kprobe("vfs_read", 0, 0), ANY, 0, program);
	CHECK(read(zero, buffer, sizeof(buffer)) == sizeof(buffer));
	CHECK(board.words[WORD(rsi)] == (u64)buffer && board.words[WORD(rdx)] == sizeof(buffer));
}

static void return_programs_see_no_stale_word(void)
{
	struct board board = make_board();

	attach(kprobe(FUNCTION, 0, RETPROBE), ANY, 0, copier(board));
	fire(-1);
	CHECK(board.words[WORD(rax)] == (u64)-ESRCH && board.words[WORD(cs)] == KERNEL_CS);
	for (size_t i = WORD(r15); i <= WORD(r10); i++)
		CHECK(board.words[i] == 0);
	CHECK(board.words[WORD(eflags)] == 0 && board.words[WORD(orig_rax)] == ~0UL);
}

static void named_events_take_only_kprobe_programs(void)
{
	struct board board = make_board();
	int program = copier(board), event;

	CHECK(define("r:it/named " FUNCTION "\n"));
	event = OPEN(tracepoint("it/named"), ANY, 0, NO_GROUP);
	CHECK_FAILS(control(event, PERF_EVENT_IOC_SET_BPF,
			    PROGRAM(BPF_PROG_TYPE_TRACEPOINT, RETURN(0))),
		    EINVAL);
	CHECK_FAILS(
		control(OPEN(tracepoint(FIRED), ANY, 0, NO_GROUP), PERF_EVENT_IOC_SET_BPF, program),
		EINVAL);
	CHECK(control(event, PERF_EVENT_IOC_SET_BPF, program) == 0);
	fire(-1);
	CHECK(board.words[WORD(rax)] == (u64)-ESRCH);
	CHECK(!define("-:it/named\n") && close(event) == 0 && define("-:it/named\n"));
}

static void a_program_filters_only_its_own_event(void)
{
	int plain, passed, refused;

	CHECK(define("p:it/shared " FUNCTION "\n"));
	plain = OPEN(tracepoint("it/shared"), SELF, ANY, NO_GROUP);
	passed = attach(tracepoint("it/shared"), SELF, ANY, PROGRAM(KPROBE, RETURN(1)));
	refused = attach(tracepoint("it/shared"), SELF, ANY, PROGRAM(KPROBE, RETURN(0)));
	fire_times(3);
	CHECK(count_of(plain) == 3 && count_of(refused) == 0);
	CHECK(close(plain) == 0 && close(refused) == 0);
	fire_times(2);
	CHECK(count_of(passed) == 5 && close(passed) == 0 && define("-:it/shared\n"));
}

static void an_address_counts_until_it_is_closed(void)
{
	struct board board = make_board();
	int named = attach(kprobe(FUNCTION, 0, 0), ANY, 0, copier(board)), counter;

	fire(0);
	counter = OPEN(kprobe(NULL, board.words[WORD(rip)] - 1, 0), SELF, ANY, NO_GROUP);
	CHECK(close(named) == 0);
	board.words[WORD(rip)] = 0;
	fire_times(5);
	CHECK(count_of(counter) == 5 && board.words[WORD(rip)] == 0);
}

static void an_offset_fires_there(void)
{
	enum {
		ENTRY_NOP_SIZE = 5
	};
	struct board entry = make_board(), later = make_board();

	attach(kprobe(FUNCTION, 0, 0), ANY, 0, copier(entry));
	attach(kprobe(FUNCTION, ENTRY_NOP_SIZE, 0), ANY, 0, copier(later));
	fire(0);
	CHECK(later.words[WORD(rip)] == entry.words[WORD(rip)] + ENTRY_NOP_SIZE);
	CHECK(later.words[WORD(rdi)] == entry.words[WORD(rdi)]);
}

static void bad_requests_are_refused(void)
{
	struct perf_event_attr good = kprobe(FUNCTION, 0, 0);
	char name[200] = "";

	memset(name, 'x', sizeof(name) - 1);
	CHECK_FAILS(try_open(kprobe("no_such_function", 0, 0), ANY, 0, NO_GROUP), ENOENT);
	CHECK_FAILS(try_open(kprobe(NULL, 0, 0), ANY, 0, NO_GROUP), ENOENT);
	CHECK_FAILS(try_open(kprobe(FUNCTION, 5, RETPROBE), ANY, 0, NO_GROUP), EINVAL);
	CHECK_FAILS(try_open(kprobe(FUNCTION, 0, 2), ANY, 0, NO_GROUP), EINVAL);
	CHECK_FAILS(try_open(kprobe(BAD_POINTER, 0, 0), ANY, 0, NO_GROUP), EFAULT);
	CHECK_FAILS(try_open(kprobe(name, 0, 0), ANY, 0, NO_GROUP), E2BIG);
	CHECK_FAILS(try_load(KPROBE, CODE(LOAD(DW, R0, R1, 8 * REGISTERS), EXIT)), EACCES);
	CHECK_FAILS(try_load(KPROBE, CODE(STORE(DW, R1, AT(rip), 0), RETURN(0))), EACCES);
	CHECK(setuid(1000) == 0);
	CHECK_FAILS(try_open(good, SELF, ANY, NO_GROUP), EACCES);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "programs-see-arguments", programs_see_arguments },
		{ "return-programs-see-no-stale-word", return_programs_see_no_stale_word },
		{ "named-events-take-only-kprobe-programs",
		  named_events_take_only_kprobe_programs },
		{ "a-program-filters-only-its-own-event", a_program_filters_only_its_own_event },
		{ "an-address-counts-until-it-is-closed", an_address_counts_until_it_is_closed },
		{ "an-offset-fires-there", an_offset_fires_there },
		{ "bad-requests-are-refused", bad_requests_are_refused },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
