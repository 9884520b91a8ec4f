/* For the cases on bpf(2): its commands, and an assembler. */
#ifndef BPF_CHECK_H
#define BPF_CHECK_H

#include "perf-check.h"

#include <uapi/bpf.h>

#define ENOTSUPP 524
#define BAD_POINTER ((void *)8)
#define RAW BPF_PROG_TYPE_RAW_TRACEPOINT

/* clang-format off */
enum { R0, R1, R2, R3, R4, R5, R6, R7, R8, R9, FP };

#define INSN(code, dst, src, offset, imm) { code, dst, src, offset, imm }
#define ALU(op, dst, imm)		INSN(BPF_ALU64 | BPF_##op | BPF_K, dst, 0, 0, imm)
#define ALU_X(op, dst, src)		INSN(BPF_ALU64 | BPF_##op | BPF_X, dst, src, 0, 0)
#define LOAD(size, dst, src, at)	INSN(BPF_LDX | BPF_MEM | BPF_##size, dst, src, at, 0)
#define STORE(size, dst, at, imm)	INSN(BPF_ST | BPF_MEM | BPF_##size, dst, 0, at, imm)
#define STORE_X(size, dst, at, src)	INSN(BPF_STX | BPF_MEM | BPF_##size, dst, src, at, 0)
#define ATOMIC_ADD(dst, at, src)	INSN(BPF_STX | BPF_ATOMIC | BPF_DW, dst, src, at, BPF_ADD)
#define JUMP(op, dst, imm, by)		INSN(BPF_JMP | BPF_##op | BPF_K, dst, 0, by, imm)
#define CALL(helper)			INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper)
#define EXIT				INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)

/* Two slots each. */
#define MAP(dst, fd)	INSN(BPF_LD_IMM64, dst, BPF_PSEUDO_MAP_FD, 0, fd), INSN(0, 0, 0, 0, 0)
#define VALUE(dst, fd)	INSN(BPF_LD_IMM64, dst, BPF_PSEUDO_MAP_VALUE, 0, fd), INSN(0, 0, 0, 0, 0)
#define STACK(dst, at)	ALU_X(MOV, dst, FP), ALU(ADD, dst, at)
#define RETURN(value)	ALU(MOV, R0, value), EXIT

/* These take their key and value from the stack, in 5, 5 and 8 slots. */
#define KEY (-8)
#define DATA (-24)
#define LOOKUP(fd)	MAP(R1, fd), STACK(R2, KEY), CALL(map_lookup_elem)
#define DELETE(fd)	MAP(R1, fd), STACK(R2, KEY), CALL(map_delete_elem)
#define UPDATE(fd, flags) \
	MAP(R1, fd), STACK(R2, KEY), STACK(R3, DATA), ALU(MOV, R4, flags), CALL(map_update_elem)

/* Adds one to a word of an array's first value, in 4 slots. */
#define TALLY(fd, word)	VALUE(R1, fd), ALU(MOV, R2, 1), ATOMIC_ADD(R1, 8 * (word), R2)

/* Returns, unless the word at that offset of the context has the value. */
#define ONLY_IF(at, value) LOAD(DW, R0, R1, at), JUMP(JEQ, R0, value, 2), RETURN(1)
/* clang-format on */

#define CODE(...) (struct bpf_insn[]){ __VA_ARGS__ }, COUNT(((struct bpf_insn[]){ __VA_ARGS__ }))
#define PROGRAM(type, ...) loaded(try_load(type, CODE(__VA_ARGS__)), __LINE__)

#define BPF(command, member, ...)                                    \
	bpf(command, &(union bpf_attr){ .member = { __VA_ARGS__ } }, \
	    sizeof(((union bpf_attr *)0)->member))

static char verifier_log[1 << 16];

static inline int bpf(int command, void *attr, size_t size)
{
	return (int)syscall(SYS_bpf, command, attr, size);
}

static inline int try_create(u32 type, u32 key_size, u32 value_size, u32 entries, u32 flags)
{
	return BPF(BPF_MAP_CREATE, map, type, key_size, value_size, entries, .map_flags = flags);
}

static inline int create(u32 type, u32 key_size, u32 value_size, u32 entries, u32 flags)
{
	int fd = try_create(type, key_size, value_size, entries, flags);

	CHECK(fd >= 0);
	return fd;
}

static inline int element(int command, int map, const void *key, const void *value, u64 flags)
{
	u64 attr[] = { (u32)map, (u64)key, (u64)value, flags }; /* no padding is left unset */

	return bpf(command, attr, sizeof(attr));
}

/* These take keys of up to 8 bytes. */
static inline int lookup(int map, u64 key, void *value)
{
	return element(BPF_MAP_LOOKUP_ELEM, map, &key, value, 0);
}

static inline int update(int map, u64 key, u64 value, u64 flags)
{
	return element(BPF_MAP_UPDATE_ELEM, map, &key, &value, flags);
}

static inline int erase(int map, u64 key)
{
	return element(BPF_MAP_DELETE_ELEM, map, &key, NULL, 0);
}

static inline u64 value_of(int map, u64 key)
{
	u64 value = 0;

	CHECK(lookup(map, key, &value) == 0);
	return value;
}

static inline int next_key(int map, const void *key, void *next)
{
	return element(BPF_MAP_GET_NEXT_KEY, map, key, next, 0);
}

static inline int freeze(int map)
{
	return element(BPF_MAP_FREEZE, map, NULL, NULL, 0);
}

/* An array whose one value is a page of words, which programs and the test both reach directly. */
struct board {
	int fd;
	volatile u64 *words;
};

static inline struct board make_board(void)
{
	struct board board = { .fd = create(BPF_MAP_TYPE_ARRAY, 4, PAGE, 1, BPF_F_MMAPABLE) };

	board.words = try_map(board.fd, 1);
	CHECK(board.words != MAP_FAILED);
	return board;
}

static inline struct bpf_load_attr load_request(u32 type, const struct bpf_insn *insns, u32 count)
{
	return (struct bpf_load_attr){ type,
				       count,
				       (u64)insns,
				       (u64) "GPL",
				       1,
				       sizeof(verifier_log),
				       .log_buf = (u64)verifier_log };
}

static inline int try_load(u32 type, const struct bpf_insn *insns, u32 count)
{
	struct bpf_load_attr attr = load_request(type, insns, count);

	verifier_log[0] = '\0';
	return bpf(BPF_PROG_LOAD, &attr, sizeof(attr));
}

static inline int loaded(int fd, int line)
{
	check(fd >= 0, line, verifier_log);
	return fd;
}

/* Runs a RAW_TRACEPOINT program on two arguments. */
static inline int run(int program, u64 first, u64 second)
{
	u64 arguments[] = { first, second };
	struct bpf_test_run_attr attr = { .prog_fd = program,
					  .ctx_in = (u64)arguments,
					  .ctx_size_in = sizeof(arguments) };

	CHECK(bpf(BPF_PROG_TEST_RUN, &attr, sizeof(attr)) == 0);
	return (int)attr.retval;
}

static inline int try_attach_raw(const char *name, int program)
{
	struct bpf_raw_tracepoint_attr attr;

	memset(&attr, 0, sizeof(attr)); /* the padding too */
	attr.name = (u64)name;
	attr.prog_fd = program;
	return bpf(BPF_RAW_TRACEPOINT_OPEN, &attr, sizeof(attr));
}

static inline int attach_raw(const char *name, int program)
{
	int link = try_attach_raw(name, program);

	CHECK(link >= 0);
	return link;
}

static inline int attach(struct perf_event_attr attr, pid_t task, int cpu, int program)
{
	int event = OPEN(attr, task, cpu, NO_GROUP);

	CHECK(control(event, PERF_EVENT_IOC_SET_BPF, program) == 0);
	return event;
}

static inline int describe(int fd, void *info, u32 size)
{
	return BPF(BPF_OBJ_GET_INFO_BY_FD, info, fd, size, (u64)info);
}

/* Of a map or a program. */
static inline u32 object_id(int fd)
{
	u32 type_and_id[2] = { 0 };

	CHECK(describe(fd, type_and_id, sizeof(type_and_id)) == 0);
	return type_and_id[1];
}

/* Gives 0 after the last. */
static inline u32 next_id(int command, u32 id)
{
	struct bpf_id_attr attr = { .id = id };

	if (bpf(command, &attr, sizeof(attr)) == 0)
		return attr.next_id;
	CHECK(errno == ENOENT);
	return 0;
}

static inline bool no_objects(void)
{
	return !next_id(BPF_MAP_GET_NEXT_ID, 0) && !next_id(BPF_PROG_GET_NEXT_ID, 0);
}

#define CPUS 4 /* of the guest */

#endif
