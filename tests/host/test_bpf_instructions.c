/*
 * Each instruction's edge cases, with results worked out from RFC 9669. The interpreter and the JIT
 * must both give them, in every pair of registers, and with operands known early or late.
 */
#include "bpf/machine.h"

#define FP BPF_FRAME_POINTER
#define ALL UINT64_MAX
#define MIN64 0x8000000000000000
#define MIN32 0x80000000
#define HIGH 0xabcd000000000000 /* for 32-bit operations to ignore */
#define BYTES 0x8182838485868788
#define SLOT (-88) /* the frame's word that memory operations use */

enum {
	KNOWN_DST = 1,
	KNOWN_SRC = 2,
	VARIANTS = 4
};

static struct program program;
static uint64_t before[FP];
static uint64_t *const after = world.values[MAP_GLOBALS]; /* the registers, and then the slot */

/* Sets every register to `before`: from the context, or as a constant if it is among `known`. */
static void begin(unsigned int known, uint64_t slot)
{
	program.count = 0;
	emit_imm64(&program, 0, 0, slot);
	emit(&program, BPF_STX | BPF_MEM | BPF_DW, FP, 0, SLOT, 0);
	for (int i = 2; i < FP + 2; i++) {
		int reg = i % FP; /* r1 comes last, as it holds the context */

		if (known & 1U << reg)
			emit_imm64(&program, reg, 0, before[reg]);
		else
			emit(&program, BPF_LDX | BPF_MEM | BPF_DW, reg, 1, 8 * reg, 0);
	}
}

static void finish_and_run(void)
{
	const struct bpf_code *code;
	struct outcome outcome;

	for (int reg = 0; reg < FP; reg++)
		emit(&program, BPF_STX | BPF_MEM | BPF_DW, FP, reg, -8 * (reg + 1), 0);
	emit_imm64(&program, 1, BPF_PSEUDO_MAP_IDX_VALUE, MAP_GLOBALS);
	for (int i = 0; i <= FP; i++) {
		emit(&program, BPF_LDX | BPF_MEM | BPF_DW, 0, FP, -8 * (i + 1), 0);
		emit(&program, BPF_STX | BPF_MEM | BPF_DW, 1, 0, 8 * i, 0);
	}
	emit(&program, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
	code = program_load(&program);
	memcpy(world.context, before, sizeof(before));
	outcome = code ? program_run(code) : (struct outcome){ .fault = shown() };
	if (outcome.fault) {
		program_print(&program);
		fail_msg("%s", outcome.fault);
	}
	assert_false(outcome.leaked);
}

static void for_each_pair(void (*check)(const void *row, int dst, int src), const void *row)
{
	for (int pair = 0; pair < FP * FP; pair++) {
		for (int reg = 0; reg < FP; reg++)
			before[reg] = BYTES + reg;
		if (pair / FP != pair % FP)
			check(row, pair / FP, pair % FP);
	}
}

#define CHECK_ALL(check, rows)                         \
	for (size_t i = 0; i < TRACE_COUNT(rows); i++) \
	for_each_pair(check, &(rows)[i])

struct operation {
	uint8_t code;
	int16_t offset;
	uint64_t dst, src, result;
};

/* The register form, and the immediate form where there is one that means the same. */
static void emit_operation(const struct operation *row, int dst, int src, int offset)
{
	unsigned int op = BPF_OP(row->code), class = BPF_CLASS(row->code);
	bool is_alu = class == BPF_ALU || class == BPF_ALU64;
	bool fits = row->src == sign_extend(row->src, 32) || class == BPF_ALU || class == BPF_JMP32;
	bool shifts = op == BPF_LSH || op == BPF_RSH || op == BPF_ARSH;
	bool refused = is_alu && ((shifts && row->src > 31) || (op == BPF_MOV && offset) ||
				  ((op == BPF_DIV || op == BPF_MOD) && !(uint32_t)row->src));
	unsigned int variant = (dst + src) % (VARIANTS + 1);

	before[dst] = row->dst;
	before[src] = row->src;
	begin((variant & KNOWN_DST ? 1U << dst : 0) | (variant & KNOWN_SRC ? 1U << src : 0), 0);
	if ((is_alu && (op == BPF_END || op == BPF_NEG)) ||
	    (variant == VARIANTS && fits && !refused))
		emit(&program, row->code, dst, 0, offset, (int32_t)row->src);
	else
		emit(&program, row->code | BPF_X, dst, src, offset, 0);
}

static void check_arithmetic(const void *data, int dst, int src)
{
	const struct operation *row = data;

	emit_operation(row, dst, src, row->offset);
	finish_and_run();
	before[dst] = row->result;
	assert_memory_equal(after, before, sizeof(before));
}

static void arithmetic_wraps_and_32_bits_clear_the_upper_half(void **state)
{
	static const struct operation rows[] = {
		{ BPF_ALU64 | BPF_ADD, 0, ALL, 2, 1 },
		{ BPF_ALU64 | BPF_ADD, 0, 0, -128, -128 },
		{ BPF_ALU | BPF_ADD, 0, HIGH | 0xffffffff, 128, 127 },
		{ BPF_ALU | BPF_ADD, 0, HIGH | 5, 0, 5 },
		{ BPF_ALU64 | BPF_SUB, 0, 0, MIN32, 0xffffffff80000000 },
		{ BPF_ALU | BPF_SUB, 0, HIGH, 1, 0xffffffff },
		{ BPF_ALU64 | BPF_MUL, 0, 0x100000001, -3, 0xfffffffcfffffffd },
		{ BPF_ALU | BPF_MUL, 0, HIGH | 0x10001, 0x10000, 0x10000 },
		{ BPF_ALU64 | BPF_OR, 0, 1, -256, 0xffffffffffffff01 },
		{ BPF_ALU | BPF_AND, 0, BYTES, -1, 0x85868788 },
		{ BPF_ALU64 | BPF_XOR, 0, BYTES, -1, 0x7e7d7c7b7a797877 },
		{ BPF_ALU64 | BPF_NEG, 0, MIN64, 0, MIN64 },
		{ BPF_ALU | BPF_NEG, 0, HIGH | 1, 0, 0xffffffff },
		{ BPF_ALU64 | BPF_MOV, 0, 0, -2, -2 },
		{ BPF_ALU | BPF_MOV, 0, ALL, -2, 0xfffffffe },
	};

	(void)state;
	CHECK_ALL(check_arithmetic, rows);
}

static void division_never_traps(void **state)
{
	static const struct operation rows[] = {
		{ BPF_ALU64 | BPF_DIV, 0, BYTES, 0, 0 },
		{ BPF_ALU64 | BPF_MOD, 0, BYTES, 0, BYTES },
		{ BPF_ALU | BPF_DIV, 0, BYTES, HIGH, 0 },
		{ BPF_ALU | BPF_MOD, 0, BYTES, HIGH, 0x85868788 },
		{ BPF_ALU64 | BPF_DIV, 1, BYTES, 0, 0 },
		{ BPF_ALU | BPF_MOD, 1, BYTES, 0, 0x85868788 },
		{ BPF_ALU64 | BPF_DIV, 1, MIN64, -1, MIN64 },
		{ BPF_ALU64 | BPF_MOD, 1, MIN64, -1, 0 },
		{ BPF_ALU | BPF_DIV, 1, HIGH | MIN32, 0xffffffff, MIN32 },
		{ BPF_ALU | BPF_MOD, 1, HIGH | MIN32, 0xffffffff, 0 },
		{ BPF_ALU64 | BPF_DIV, 1, 7, -1, -7 },
		{ BPF_ALU64 | BPF_DIV, 1, -13, 4, -3 },
		{ BPF_ALU64 | BPF_MOD, 1, -13, 3, -1 },
		{ BPF_ALU | BPF_MOD, 1, 13, -3, 1 },
		{ BPF_ALU | BPF_DIV, 1, -13, 3, 0xfffffffc },
		{ BPF_ALU64 | BPF_DIV, 0, ALL, -1, 1 },
		{ BPF_ALU64 | BPF_MOD, 0, ALL, 10, 5 },
		{ BPF_ALU | BPF_DIV, 0, ALL, -2, 1 },
		{ BPF_ALU64 | BPF_DIV, 0, BYTES, 256, 0x81828384858687 },
		{ BPF_ALU64 | BPF_MOD, 0, BYTES, 256, 0x88 },
		{ BPF_ALU | BPF_DIV, 0, BYTES, 1, 0x85868788 },
	};

	(void)state;
	CHECK_ALL(check_arithmetic, rows);
}

static void shifts_mask_their_count(void **state)
{
	static const struct operation rows[] = {
		{ BPF_ALU64 | BPF_LSH, 0, 1, 127, MIN64 },
		{ BPF_ALU | BPF_LSH, 0, 3, 31, MIN32 },
		{ BPF_ALU | BPF_LSH, 0, BYTES, 32, 0x85868788 },
		{ BPF_ALU | BPF_RSH, 0, BYTES, 0, 0x85868788 },
		{ BPF_ALU | BPF_RSH, 0, BYTES, 36, 0x08586878 },
		{ BPF_ALU64 | BPF_RSH, 0, BYTES, 64, BYTES },
		{ BPF_ALU64 | BPF_ARSH, 0, MIN64, 63, ALL },
		{ BPF_ALU | BPF_ARSH, 0, MIN32, 4, 0xf8000000 },
	};

	(void)state;
	CHECK_ALL(check_arithmetic, rows);
}

static void signs_extend_and_bytes_swap(void **state)
{
	static const struct operation rows[] = {
		{ BPF_ALU64 | BPF_MOV, 8, 0, 0x0180, -128 },
		{ BPF_ALU64 | BPF_MOV, 16, 0, 0x18000, -32768 },
		{ BPF_ALU64 | BPF_MOV, 32, 0, BYTES, 0xffffffff85868788 },
		{ BPF_ALU | BPF_MOV, 8, ALL, 0x0180, 0xffffff80 },
		{ BPF_ALU | BPF_MOV, 16, ALL, 0xf7fff, 0x7fff },
		{ BPF_ALU | BPF_END, 0, BYTES, 16, 0x8788 },
		{ BPF_ALU | BPF_END, 0, BYTES, 32, 0x85868788 },
		{ BPF_ALU | BPF_END, 0, BYTES, 64, BYTES },
		{ BPF_ALU | BPF_END | BPF_X, 0, BYTES, 16, 0x8887 },
		{ BPF_ALU | BPF_END | BPF_X, 0, BYTES, 64, 0x8887868584838281 },
		{ BPF_ALU64 | BPF_END, 0, BYTES, 16, 0x8887 },
		{ BPF_ALU64 | BPF_END, 0, BYTES, 32, 0x88878685 },
		{ BPF_ALU64 | BPF_END, 0, BYTES, 64, 0x8887868584838281 },
	};

	(void)state;
	CHECK_ALL(check_arithmetic, rows);
}

static void check_jump(const void *data, int dst, int src)
{
	const struct operation *row = data;

	emit_operation(row, dst, src, 1);
	emit(&program, BPF_JMP32 | BPF_JA, 0, 0, 0, 1);
	emit(&program, BPF_ST | BPF_MEM | BPF_DW, FP, 0, SLOT, 1);
	finish_and_run();
	assert_memory_equal(after, before, sizeof(before));
	assert_int_equal(after[FP], row->result);
}

static void jumps_compare_by_width_and_sign(void **state)
{
	static const struct operation rows[] = {
		{ BPF_JMP | BPF_JEQ, 0, 0xffffffff, -1, false },
		{ BPF_JMP32 | BPF_JEQ, 0, 0xffffffff, -1, true },
		{ BPF_JMP | BPF_JNE, 0, HIGH, 0, true },
		{ BPF_JMP32 | BPF_JNE, 0, HIGH, 0, false },
		{ BPF_JMP | BPF_JSET, 0, HIGH, -2, true },
		{ BPF_JMP32 | BPF_JSET, 0, HIGH | 1, -2, false },
		{ BPF_JMP | BPF_JGT, 0, ALL, 1, true },
		{ BPF_JMP | BPF_JSGT, 0, ALL, 1, false },
		{ BPF_JMP | BPF_JGE, 0, 5, 5, true },
		{ BPF_JMP32 | BPF_JSGE, 0, MIN32, 0, false },
		{ BPF_JMP | BPF_JLT, 0, 5, 5, false },
		{ BPF_JMP32 | BPF_JLE, 0, HIGH | 5, 5, true },
		{ BPF_JMP | BPF_JSLT, 0, MIN64, 1, true },
		{ BPF_JMP | BPF_JSLE, 0, MIN32, -1, false },
	};

	(void)state;
	CHECK_ALL(check_jump, rows);
}

/* The slot starts as BYTES. */
struct access {
	uint8_t code;
	int32_t imm;
	uint64_t operand, r0;
	uint64_t slot, result; /* afterwards. The result is in the operand's register, or in r0. */
};

static void check_access(const void *data, int base, int reg)
{
	const struct access *row = data;
	bool compares = BPF_MODE(row->code) == BPF_ATOMIC && row->imm == BPF_CMPXCHG;
	int offset = 128 * (reg % 3 - 1), result = compares ? 0 : reg;

	if (compares && (!base || !reg))
		return;
	before[0] = row->r0;
	before[reg] = row->operand;
	begin((base + reg) % 2 ? 1U << reg : 0, BYTES);
	emit(&program, BPF_ALU64 | BPF_MOV | BPF_X, base, FP, 0, 0);
	emit(&program, BPF_ALU64 | BPF_SUB, base, 0, 0, offset - SLOT);
	if (BPF_CLASS(row->code) == BPF_LDX)
		emit(&program, row->code, reg, base, offset, 0);
	else
		emit(&program, row->code, base, BPF_CLASS(row->code) == BPF_ST ? 0 : reg, offset,
		     row->imm);
	emit(&program, BPF_ALU64 | BPF_MOV, base, 0, 0, 0);
	finish_and_run();
	before[base] = 0;
	before[result] = row->result;
	assert_memory_equal(after, before, sizeof(before));
	assert_int_equal(after[FP], row->slot);
}

static void loads_and_stores_have_their_width(void **state)
{
	static const struct access rows[] = {
		{ BPF_LDX | BPF_MEM | BPF_B, 0, ALL, 0, BYTES, 0x88 },
		{ BPF_LDX | BPF_MEM | BPF_H, 0, ALL, 0, BYTES, 0x8788 },
		{ BPF_LDX | BPF_MEM | BPF_W, 0, ALL, 0, BYTES, 0x85868788 },
		{ BPF_LDX | BPF_MEMSX | BPF_B, 0, 0, 0, BYTES, 0xffffffffffffff88 },
		{ BPF_LDX | BPF_MEMSX | BPF_H, 0, 0, 0, BYTES, 0xffffffffffff8788 },
		{ BPF_LDX | BPF_MEMSX | BPF_W, 0, 0, 0, BYTES, 0xffffffff85868788 },
		{ BPF_STX | BPF_MEM | BPF_B, 0, 0x1234, 0, 0x8182838485868734, 0x1234 },
		{ BPF_STX | BPF_MEM | BPF_H, 0, ALL, 0, 0x818283848586ffff, ALL },
		{ BPF_STX | BPF_MEM | BPF_W, 0, HIGH, 0, 0x8182838400000000, HIGH },
		{ BPF_STX | BPF_MEM | BPF_DW, 0, MIN32, 0, MIN32, MIN32 },
		{ BPF_ST | BPF_MEM | BPF_H, 0x12345, 0, 0, 0x8182838485862345, 0 },
		{ BPF_ST | BPF_MEM | BPF_DW, -2, 0, 0, -2, 0 },
	};

	(void)state;
	CHECK_ALL(check_access, rows);
}

static void atomics_fetch_the_old_value_zero_extended(void **state)
{
	enum {
		W = BPF_STX | BPF_ATOMIC | BPF_W,
		DW = BPF_STX | BPF_ATOMIC | BPF_DW
	};
	static const struct access rows[] = {
		{ W, BPF_ADD, MIN32, 0, 0x8182838405868788, MIN32 },
		{ DW, BPF_OR, 0xff, 0, 0x81828384858687ff, 0xff },
		{ W, BPF_AND, 0xff, 0, 0x8182838400000088, 0xff },
		{ DW, BPF_XOR, BYTES, 0, 0, BYTES },
		{ DW, BPF_ADD | BPF_FETCH, MIN32, 0, 0x8182838505868788, BYTES },
		{ W, BPF_ADD | BPF_FETCH, HIGH | 1, 0, BYTES + 1, 0x85868788 },
		{ W, BPF_OR | BPF_FETCH, ALL, 7, 0x81828384ffffffff, 0x85868788 },
		{ DW, BPF_AND | BPF_FETCH, 0xff, 7, 0x88, BYTES },
		{ W, BPF_XOR | BPF_FETCH, BYTES, 7, 0x8182838400000000, 0x85868788 },
		{ W, BPF_XCHG, HIGH | 1, 0, 0x8182838400000001, 0x85868788 },
		{ DW, BPF_XCHG, 1, 0, 1, BYTES },
		{ DW, BPF_CMPXCHG, 1, BYTES, 1, BYTES },
		{ DW, BPF_CMPXCHG, 1, 0x85868788, BYTES, BYTES },
		{ W, BPF_CMPXCHG, 1, HIGH | 0x85868788, 0x8182838400000001, 0x85868788 },
		{ W, BPF_CMPXCHG, 1, HIGH, BYTES, 0x85868788 },
	};

	(void)state;
	CHECK_ALL(check_access, rows);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic_wraps_and_32_bits_clear_the_upper_half),
		cmocka_unit_test(division_never_traps),
		cmocka_unit_test(shifts_mask_their_count),
		cmocka_unit_test(signs_extend_and_bytes_swap),
		cmocka_unit_test(jumps_compare_by_width_and_sign),
		cmocka_unit_test(loads_and_stores_have_their_width),
		cmocka_unit_test(atomics_fetch_the_old_value_zero_extended),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
