/* Writing programs as tables, and putting them through the verifier. */
#ifndef VERIFIER_CASES_H
#define VERIFIER_CASES_H

#include "../support.h"
#include "maps.h"
#include <bpf/code.h>
#include <uapi/errno.h>

/* clang-format off */
#define INSN(code, dst, src, offset, imm) { code, dst, src, offset, imm }
#define ALU(op, dst, imm) INSN(BPF_ALU64 | BPF_##op, dst, 0, 0, imm)
#define ALUX(op, dst, src) INSN(BPF_ALU64 | BPF_##op | BPF_X, dst, src, 0, 0)
#define ALU32X(op, dst, src) INSN(BPF_ALU | BPF_##op | BPF_X, dst, src, 0, 0)
#define SET(dst, imm) ALU(MOV, dst, imm)
#define COPY(dst, src) ALUX(MOV, dst, src)
#define IF(op, dst, imm, offset) INSN(BPF_JMP | BPF_##op, dst, 0, offset, imm)
#define IFX(op, dst, src, offset) INSN(BPF_JMP | BPF_##op | BPF_X, dst, src, offset, 0)
#define IF32(op, dst, imm, offset) INSN(BPF_JMP32 | BPF_##op, dst, 0, offset, imm)
#define GOTO(offset) IF(JA, 0, 0, offset)
#define LOAD(size, dst, src, offset) INSN(BPF_LDX | BPF_MEM | BPF_##size, dst, src, offset, 0)
#define STORE(size, dst, offset, src) INSN(BPF_STX | BPF_MEM | BPF_##size, dst, src, offset, 0)
#define PUT(size, dst, offset, imm) INSN(BPF_ST | BPF_MEM | BPF_##size, dst, 0, offset, imm)
#define ATOMIC(op, dst, offset, src) INSN(BPF_STX | BPF_ATOMIC | BPF_DW, dst, src, offset, op)
#define HELP(name) INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##name)
#define CALL(offset) INSN(BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, offset)
#define EXIT INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)

/* These take two slots. */
#define MAP(dst, map) INSN(BPF_LD_IMM64, dst, BPF_PSEUDO_MAP_IDX, 0, map), { 0 }
#define VALUE(dst, map) INSN(BPF_LD_IMM64, dst, BPF_PSEUDO_MAP_IDX_VALUE, 0, map), { 0 }
#define FUNCTION(dst, offset) INSN(BPF_LD_IMM64, dst, BPF_PSEUDO_FUNC, 0, offset), { 0 }
#define STACK(dst, offset) COPY(dst, 10), ALU(ADD, dst, offset)
#define DONE SET(0, 0), EXIT

#define PROGRAM(...) (const struct bpf_insn[]){ __VA_ARGS__ }, \
	sizeof((const struct bpf_insn[]){ __VA_ARGS__ }) / sizeof(struct bpf_insn)
/* clang-format on */

extern const struct bpf_types mock_types; /* see ../bpf/machine.h */

static char verifier_log[4096];
static struct bpf_fact facts[BPF_INSNS_MAX];
static uint64_t constants[VALUE_SIZE / 8] = { 5 };

static const struct bpf_map_shape shapes[] = {
	[HASH] = { BPF_MAP_TYPE_HASH, 8, VALUE_SIZE, .max_entries = 16 },
	[GLOBALS] = { BPF_MAP_TYPE_ARRAY, 4, VALUE_SIZE, .max_entries = 1 },
	[CONSTANTS] = { BPF_MAP_TYPE_ARRAY, 4, VALUE_SIZE, 1, BPF_F_RDONLY_PROG,
			.values = (char *)constants, .constant = true },
	[WRITE_ONLY] = { BPF_MAP_TYPE_ARRAY, 4, VALUE_SIZE, 1, .flags = BPF_F_WRONLY_PROG },
	[RING] = { .type = BPF_MAP_TYPE_RINGBUF },
};

static inline struct bpf_code code_of(const struct bpf_insn *insns, uint32_t count)
{
	struct bpf_code code = { BPF_PROG_TYPE_TRACEPOINT, true, .insns = insns, .count = count,
				 .facts = facts };

	code.types = &mock_types;
	for (; code.map_count < TRACE_COUNT(shapes); code.map_count++)
		code.maps[code.map_count] = &shapes[code.map_count];
	return code;
}

static inline int verify_logging(struct bpf_code *code, unsigned int level, bool (*abandoned)(void))
{
	struct bpf_log log = { trace_text_on(verifier_log, sizeof(verifier_log)), level,
			       abandoned };
	long allocations = port_live_allocations;
	int err;

	memset(facts, 0, code->count * sizeof(*facts));
	err = bpf_verify(code, &log);
	trace_text_string(&log.text);
	assert_int_equal(port_live_allocations, allocations);
	return err;
}

static inline int verify(struct bpf_code *code)
{
	return verify_logging(code, 1, NULL);
}

#endif
