/* Loading BPF programs, asking about them, and running them on request. */
#define _GNU_SOURCE
#include "../../programs/bpf-check.h"

#define INSNS_MAX 65536
#define OBJ_PIN 6 /* a command that is not supported */

static void only_root_calls_bpf(void)
{
	int map = create(BPF_MAP_TYPE_ARRAY, 4, 8, 1, 0);

	CHECK(setuid(NOBODY) == 0);
	CHECK_FAILS(try_create(BPF_MAP_TYPE_ARRAY, 4, 8, 1, 0), EPERM);
	CHECK_FAILS(try_load(BPF_PROG_TYPE_SOCKET_FILTER, CODE(RETURN(0))), EPERM);
	CHECK_FAILS(update(map, 0, 1, BPF_ANY), EPERM);
}

static void attributes_of_any_age_are_read(void)
{
	static u32 attr[2 * PAGE / sizeof(u32)] = { BPF_MAP_TYPE_ARRAY, 4, 8, 1 };

	CHECK(bpf(BPF_MAP_CREATE, attr, 4 * sizeof(u32)) >= 0 &&
	      bpf(BPF_MAP_CREATE, attr, PAGE) >= 0);
	CHECK_FAILS(bpf(BPF_MAP_CREATE, attr, 0), EINVAL);
	CHECK_FAILS(bpf(BPF_MAP_CREATE, attr, PAGE + 1), E2BIG);
	CHECK_FAILS(bpf(BPF_MAP_CREATE, BAD_POINTER, 16), EFAULT);
	CHECK_FAILS(bpf(-1, attr, 16), EINVAL);
	CHECK_FAILS(bpf(OBJ_PIN, attr, 16), EINVAL);
	attr[30] = 1;
	CHECK_FAILS(bpf(BPF_MAP_CREATE, attr, PAGE), EINVAL);
}

#define LOAD_FAILS_WITH(field, value, error)                                    \
	do {                                                                    \
		struct bpf_load_attr attr = load_request(RAW, CODE(RETURN(0))); \
		attr.field = value;                                             \
		CHECK_FAILS(bpf(BPF_PROG_LOAD, &attr, sizeof(attr)), error);    \
	} while (0)

static void bad_loads_are_refused(void)
{
	LOAD_FAILS_WITH(prog_type, 0, EINVAL);
	LOAD_FAILS_WITH(prog_flags, 1 << 30, EINVAL);
	LOAD_FAILS_WITH(prog_name[0], '-', EINVAL);
	LOAD_FAILS_WITH(insn_cnt, 0, E2BIG);
	LOAD_FAILS_WITH(insn_cnt, -1U, E2BIG);
	LOAD_FAILS_WITH(insns, (u64)BAD_POINTER, EFAULT);
	LOAD_FAILS_WITH(license, (u64)BAD_POINTER, EFAULT);
	LOAD_FAILS_WITH(log_buf, (u64)BAD_POINTER, EFAULT);
	LOAD_FAILS_WITH(log_buf, 0, EINVAL);
	LOAD_FAILS_WITH(log_level, 0, EINVAL);
	LOAD_FAILS_WITH(log_size, 2, ENOSPC);
	CHECK_FAILS(try_load(RAW, CODE(MAP(R1, 99), RETURN(0))), EBADF);
	CHECK_FAILS(try_load(RAW, CODE(MAP(R1, STDIN_FILENO), RETURN(0))), EINVAL);
	CHECK(no_objects());
}

static void a_log_tells_its_true_size(void)
{
	struct bpf_load_attr attr = load_request(RAW, CODE(EXIT));
	size_t size;

	CHECK_FAILS(bpf(BPF_PROG_LOAD, &attr, offsetof(struct bpf_load_attr, log_true_size)),
		    EACCES);
	CHECK(!attr.log_true_size);
	size = strlen(verifier_log) + 1;
	attr.log_size = 2;
	CHECK_FAILS(bpf(BPF_PROG_LOAD, &attr, sizeof(attr)), ENOSPC);
	CHECK(attr.log_true_size == size);
}

static void programs_have_a_largest_size(void)
{
	static struct bpf_insn insns[INSNS_MAX + 1] = { ALU(MOV, R0, 0) };

	for (size_t i = 1; i < INSNS_MAX; i++)
		insns[i] = (struct bpf_insn)ALU(ADD, R0, 1);
	insns[INSNS_MAX] = (struct bpf_insn)EXIT;
	CHECK_FAILS(try_load(RAW, insns, INSNS_MAX + 1), E2BIG);
	insns[1] = insns[0];
	CHECK(run(loaded(try_load(RAW, insns + 1, INSNS_MAX), __LINE__), 0, 0) == INSNS_MAX - 2);
}

/* The log must have a line that starts with the instruction's number, and the reason. */
static void refused(int result, int error, int insn, const char *reason, int line)
{
	char start[16];

	check(result == -1 && errno == error, line, verifier_log);
	snprintf(start, sizeof(start), "\n%d: ", insn);
	check(strstr(verifier_log, start) || strstr(verifier_log, start + 1) == verifier_log, line,
	      verifier_log);
	check(strstr(verifier_log, reason), line, verifier_log);
}

#define REFUSED(error, insn, reason, ...) \
	refused(try_load(RAW, CODE(__VA_ARGS__)), error, insn, reason, __LINE__)
#define FIND(map) STORE(DW, FP, KEY, 0), LOOKUP(map) /* 6 slots */

static void unsafe_accesses_are_refused(void)
{
	int map = create(BPF_MAP_TYPE_HASH, 8, 8, 1, 0);

	REFUSED(EACCES, 0, "out of bounds", STORE(DW, FP, 0, 0), RETURN(0));
	REFUSED(EACCES, 0, "out of bounds", STORE(DW, FP, -520, 0), RETURN(0));
	REFUSED(EACCES, 7, "out of bounds", FIND(map), JUMP(JEQ, R0, 0, 1), LOAD(DW, R0, R0, 8),
		RETURN(0));
	REFUSED(EACCES, 6, "NULL", FIND(map), LOAD(DW, R0, R0, 0), EXIT);
	REFUSED(EACCES, 1, "not a pointer", ALU(MOV, R1, 0), LOAD(DW, R0, R1, 0), EXIT);
	REFUSED(EACCES, 0, "context that is read-only", STORE(DW, R1, 0, 0), RETURN(0));
	REFUSED(EACCES, 0, "initialised", ALU_X(MOV, R0, R5), EXIT);
}

static void unwritten_stack_reads_as_zero(void)
{
	int writer = PROGRAM(RAW, STORE(DW, FP, -8, 7), RETURN(0));
	int reader = PROGRAM(RAW, LOAD(DW, R0, FP, -8), EXIT);

	CHECK(run(writer, 0, 0) == 0 && run(reader, 0, 0) == 0);
}

static void unsafe_paths_are_refused(void)
{
	int ring = create(BPF_MAP_TYPE_RINGBUF, 0, 0, PAGE, 0);

	REFUSED(EACCES, 1, "endless loop", ALU(MOV, R0, 0), JUMP(JEQ, R0, 0, -1), EXIT);
	REFUSED(EINVAL, 0, "outside", JUMP(JA, 0, 0, 2), RETURN(0));
	REFUSED(EINVAL, 0, "outside", JUMP(JA, 0, 0, -2), RETURN(0));
	REFUSED(EINVAL, 0, "middle", JUMP(JEQ, R1, 0, 1), MAP(R1, ring), RETURN(0));
	REFUSED(EINVAL, 0, "off the end", ALU(MOV, R0, 0));
	REFUSED(EINVAL, 0, "unknown", INSN(BPF_JMP | BPF_CALL, 0, 0, 0, 9999), EXIT);
	REFUSED(EACCES, 6, "reserv", MAP(R1, ring), ALU(MOV, R2, 8), ALU(MOV, R3, 0),
		CALL(ringbuf_reserve), RETURN(0));
}

static void test_run_passes_arguments(void)
{
	int program =
		PROGRAM(RAW, LOAD(DW, R0, R1, 0), LOAD(DW, R2, R1, 8), ALU_X(SUB, R0, R2), EXIT);
	u64 arguments[BPF_RAW_ARGUMENTS_MAX + 1] = { 0 };

#define TEST_RUN(fd, context, size) \
	BPF(BPF_PROG_TEST_RUN, test, fd, .ctx_in = (u64)(context), .ctx_size_in = (size))
	CHECK(run(program, 50, 8) == 42 && TEST_RUN(PROGRAM(RAW, RETURN(0)), NULL, 0) == 0);
	CHECK_FAILS(TEST_RUN(program, arguments, 15), EINVAL);
	CHECK_FAILS(TEST_RUN(program, arguments, sizeof(arguments)), EINVAL);
	CHECK_FAILS(TEST_RUN(program, BAD_POINTER, 16), EFAULT);
	CHECK_FAILS(TEST_RUN(99, arguments, 16), EBADF);
	CHECK_FAILS(TEST_RUN(make_board().fd, arguments, 16), EINVAL);
	CHECK_FAILS(BPF(BPF_PROG_TEST_RUN, test, PROGRAM(RAW, RETURN(0)), .repeat = 2), EINVAL);
}

static void objects_are_found_and_described(void)
{
	int map = BPF(BPF_MAP_CREATE, map, BPF_MAP_TYPE_ARRAY, 4, 8, 3, .map_name = "my.map");
	int program = PROGRAM(RAW, MAP(R1, map), RETURN(7));
	u32 id = object_id(program), map_id = 0;
	struct bpf_prog_info info = { .nr_map_ids = 1, .map_ids = (u64)&map_id };
	struct bpf_map_info shape = { 0 };

	CHECK(describe(program, &info, sizeof(info)) == 0 && map_id == object_id(map));
	CHECK(info.type == RAW && info.gpl_compatible && info.xlated_prog_len == 32 &&
	      info.jited_prog_len);
	CHECK(describe(map, &shape, sizeof(shape)) == 0 && !strcmp(shape.name, "my.map"));
	CHECK(shape.type == BPF_MAP_TYPE_ARRAY && shape.key_size == 4 && shape.value_size == 8 &&
	      shape.max_entries == 3);
	CHECK(next_id(BPF_MAP_GET_NEXT_ID, 0) == map_id && !next_id(BPF_MAP_GET_NEXT_ID, map_id));
	CHECK(next_id(BPF_PROG_GET_NEXT_ID, 0) == id && !next_id(BPF_PROG_GET_NEXT_ID, id));
	CHECK(run(BPF(BPF_PROG_GET_FD_BY_ID, id, .id = id), 0, 0) == 7);
	CHECK_FAILS(BPF(BPF_PROG_GET_FD_BY_ID, id, .id = id + 1), ENOENT);
	CHECK_FAILS(BPF(BPF_MAP_GET_FD_BY_ID, id, .id = 0), ENOENT);
	CHECK_FAILS(BPF(BPF_MAP_GET_FD_BY_ID, id, .id = map_id, .open_flags = 1), EINVAL);
	CHECK_FAILS(describe(map, BAD_POINTER, sizeof(shape)), EFAULT);
	CHECK_FAILS(describe(STDIN_FILENO, &shape, sizeof(shape)), EINVAL);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "only-root-calls-bpf", only_root_calls_bpf },
		{ "attributes-of-any-age-are-read", attributes_of_any_age_are_read },
		{ "bad-loads-are-refused", bad_loads_are_refused },
		{ "a-log-tells-its-true-size", a_log_tells_its_true_size },
		{ "programs-have-a-largest-size", programs_have_a_largest_size },
		{ "unsafe-accesses-are-refused", unsafe_accesses_are_refused },
		{ "unwritten-stack-reads-as-zero", unwritten_stack_reads_as_zero },
		{ "unsafe-paths-are-refused", unsafe_paths_are_refused },
		{ "test-run-passes-arguments", test_run_passes_arguments },
		{ "objects-are-found-and-described", objects_are_found_and_described },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
