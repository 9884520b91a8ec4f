/* Each instruction by itself. The checks give the reason for a refusal, or NULL. */
#include "verifier.h"

static const char unknown[] = "unknown opcode";
static const char reserved[] = "a reserved field is not 0";

static bool has_unused_source(const struct bpf_insn *insn)
{
	return BPF_SOURCE(insn->code) == BPF_X ? insn->imm : insn->src;
}

static const char *check_arithmetic(const struct bpf_insn *insn)
{
	int bits = BPF_CLASS(insn->code) == BPF_ALU64 ? 64 : 32;
	bool immediate = BPF_SOURCE(insn->code) == BPF_K, offset_allowed = false;

	switch (BPF_OP(insn->code)) {
	case BPF_END:
		if (bits == 64 && !immediate)
			return unknown;
		if (insn->imm != 16 && insn->imm != 32 && insn->imm != 64)
			return "a byte swap is of 16, 32 or 64 bits";
		return insn->src || insn->offset ? reserved : NULL;
	case BPF_NEG:
		if (!immediate)
			return unknown;
		if (insn->imm)
			return reserved;
		break;
	case BPF_MOV:
		offset_allowed = !immediate && insn->offset < bits &&
				 (insn->offset == 8 || insn->offset == 16 || insn->offset == 32);
		break;
	case BPF_DIV:
	case BPF_MOD:
		if (immediate && !insn->imm)
			return "division by 0";
		offset_allowed = insn->offset == 1;
		break;
	case BPF_LSH:
	case BPF_RSH:
	case BPF_ARSH:
		if (immediate && (insn->imm < 0 || insn->imm >= bits))
			return "the count of the shift is out of range";
		break;
	default:
		if (BPF_OP(insn->code) > BPF_END)
			return unknown;
	}
	return has_unused_source(insn) || (insn->offset && !offset_allowed) ? reserved : NULL;
}

static const char *check_control(const struct bpf_insn *insn)
{
	switch (insn->code) {
	case BPF_JMP | BPF_JA:
		return insn->dst || insn->src || insn->imm ? reserved : NULL;
	case BPF_JMP32 | BPF_JA:
		return insn->dst || insn->src || insn->offset ? reserved : NULL;
	case BPF_JMP | BPF_CALL:
		if (insn->src > BPF_PSEUDO_CALL)
			return "only helpers and the program's own functions can be called";
		return insn->dst || insn->offset ? reserved : NULL;
	case BPF_JMP | BPF_EXIT:
		return insn->dst || insn->src || insn->offset || insn->imm ? reserved : NULL;
	default:
		if (!is_jump(insn) || BPF_OP(insn->code) == BPF_JA || BPF_OP(insn->code) > BPF_JSLE)
			return unknown;
		return has_unused_source(insn) ? reserved : NULL;
	}
}

static const char *check_immediate(const struct bpf_code *code, uint32_t at)
{
	const struct bpf_insn *insn = &code->insns[at], *second = insn + 1;

	if (insn->code != BPF_LD_IMM64)
		return unknown;
	if (at + 1 == code->count)
		return "the second half of the instruction is missing";
	if (insn->offset || second->code || second->dst || second->src || second->offset)
		return reserved;
	if (!insn->src)
		return NULL;
	if (insn->src == BPF_PSEUDO_FUNC)
		return second->imm ? reserved : NULL;
	if (insn->src != BPF_PSEUDO_MAP_IDX && insn->src != BPF_PSEUDO_MAP_IDX_VALUE)
		return "only numbers, functions, maps and their values can be loaded";
	if ((uint32_t)insn->imm >= code->map_count)
		return "no such map";
	return insn->src == BPF_PSEUDO_MAP_IDX && second->imm ? reserved : NULL;
}

static const char *check_atomic(const struct bpf_insn *insn)
{
	int32_t op = insn->imm & ~BPF_FETCH;

	if (BPF_CLASS(insn->code) != BPF_STX || bpf_access_size(insn->code) < 4)
		return unknown;
	if (op == BPF_ADD || op == BPF_OR || op == BPF_AND || op == BPF_XOR ||
	    insn->imm == BPF_XCHG || insn->imm == BPF_CMPXCHG)
		return NULL;
	return "unknown atomic operation";
}

static const char *check_memory(const struct bpf_insn *insn)
{
	bool extends = BPF_MODE(insn->code) == BPF_MEMSX && BPF_CLASS(insn->code) == BPF_LDX &&
		       BPF_SIZE(insn->code) != BPF_DW;

	if (BPF_MODE(insn->code) == BPF_ATOMIC)
		return check_atomic(insn);
	if (BPF_MODE(insn->code) != BPF_MEM && !extends)
		return unknown;
	return (BPF_CLASS(insn->code) == BPF_ST ? insn->src : insn->imm) ? reserved : NULL;
}

static const char *check(const struct bpf_code *code, uint32_t at)
{
	const struct bpf_insn *insn = &code->insns[at];
	unsigned int written = 0;
	const char *reason;

	switch (BPF_CLASS(insn->code)) {
	case BPF_ALU:
	case BPF_ALU64:
		reason = check_arithmetic(insn);
		written = insn->dst;
		break;
	case BPF_JMP:
	case BPF_JMP32:
		reason = check_control(insn);
		break;
	case BPF_LD:
		reason = check_immediate(code, at);
		written = insn->dst;
		break;
	default:
		reason = check_memory(insn);
		if (BPF_CLASS(insn->code) == BPF_LDX)
			written = insn->dst;
		else if (BPF_MODE(insn->code) == BPF_ATOMIC && (insn->imm & BPF_FETCH) &&
			 insn->imm != BPF_CMPXCHG)
			written = insn->src;
	}
	if (reason)
		return reason;
	if (insn->dst >= BPF_REGISTERS || insn->src >= BPF_REGISTERS)
		return "no such register";
	return written == BPF_FRAME_POINTER ? "r10 is read-only" : NULL;
}

int verifier_check_encoding(struct verifier *v)
{
	for (v->at = 0; v->at < v->code->count; v->at++) {
		const char *reason = check(v->code, v->at);

		if (reason)
			return refuse(v, EINVAL, "%s", reason);
		if (v->code->insns[v->at].code == BPF_LD_IMM64)
			v->sites[++v->at].second_half = true;
	}
	return 0;
}
