/* Translating BPF's arithmetic. */
#include "jit.h"

enum x86_arithmetic jit_operation(unsigned int op)
{
	static const enum x86_arithmetic operations[] = {
		[BPF_ADD >> 4] = X86_ADD, [BPF_SUB >> 4] = X86_SUB, [BPF_OR >> 4] = X86_OR,
		[BPF_AND >> 4] = X86_AND, [BPF_XOR >> 4] = X86_XOR,
	};

	return operations[op >> 4];
}

static void move(struct jit *jit, const struct bpf_insn *insn, int size)
{
	const struct jit_value from = jit->values[insn->src];
	uint64_t mask = size == 8 ? UINT64_MAX : UINT32_MAX;

	if (BPF_SOURCE(insn->code) == BPF_K) {
		jit_note(jit, insn->dst, JIT_CONSTANT, (int64_t)insn->imm & mask);
	} else if (insn->offset) {
		unsigned int opcode = insn->offset == 8	   ? X86_MOVSX8
				      : insn->offset == 16 ? X86_MOVSX16
							   : X86_MOVSX32;
		enum x86_register src = jit_read(jit, insn->src);

		x86_op(&jit->out, size, opcode, jit_write(jit, insn->dst), x86_in(src));
	} else if (from.kind == JIT_CONSTANT || (from.kind == JIT_IN_FRAME && size == 8)) {
		jit_note(jit, insn->dst, from.kind, from.number & mask);
	} else {
		enum x86_register src = jit_read(jit, insn->src);

		x86_move(&jit->out, size, jit_write(jit, insn->dst), src);
	}
}

/* The machine is little-endian, so a conversion to that order only truncates. */
static void convert_order(struct x86_code *out, const struct bpf_insn *insn, enum x86_register dst)
{
	if (insn->code != (BPF_ALU | BPF_END | BPF_K)) {
		x86_swap_bytes(out, insn->imm == 64 ? 8 : 4, dst);
		if (insn->imm == 16)
			x86_shift_imm(out, 4, X86_SHR, dst, 16);
	} else if (insn->imm == 16) {
		x86_op(out, 4, X86_MOVZX16, dst, x86_in(dst));
	} else {
		x86_move(out, insn->imm / 8, dst, dst);
	}
}

/* x86 masks the count as BPF does, but takes it only from CL. */
static void shift(struct x86_code *out, int size, enum x86_shift op, enum x86_register dst,
		  struct jit_source count)
{
	if (count.is_imm) {
		x86_shift_imm(out, size, op, dst, count.imm & (8 * size - 1));
	} else if (count.reg == RCX) {
		x86_op(out, size, X86_SHIFT_BY_CL, op, x86_in(dst));
	} else {
		x86_move(out, 8, R11, RCX);
		x86_move(out, 4, RCX, count.reg);
		x86_op(out, size, X86_SHIFT_BY_CL, op, x86_in(dst == RCX ? R11 : dst));
		x86_move(out, 8, RCX, R11);
	}
}

struct division {
	int size;
	bool is_signed, remainder;
	enum x86_register dst;
};

static void divide_by_zero(struct x86_code *out, const struct division *division)
{
	if (division->remainder)
		x86_move(out, division->size, division->dst, division->dst);
	else
		x86_set(out, division->dst, 0);
}

/* IDIV would trap on the most negative number. */
static void divide_by_minus_one(struct x86_code *out, const struct division *division)
{
	if (division->remainder)
		x86_set(out, division->dst, 0);
	else
		x86_op(out, division->size, X86_UNARY, X86_NEG, x86_in(division->dst));
}

/* x86 divides RDX:RAX, and leaves the quotient in RAX and the remainder in RDX. */
static void divide_by_r11(struct x86_code *out, const struct division *division)
{
	enum x86_register dst = division->dst;

	if (dst != RAX)
		x86_move(out, 8, R10, RAX);
	if (dst != RDX)
		x86_move(out, 8, R9, RDX);
	x86_move(out, 8, RAX, dst);
	if (division->is_signed)
		x86_extend_sign_to_rdx(out, division->size);
	else
		x86_set(out, RDX, 0);
	x86_op(out, division->size, X86_UNARY, division->is_signed ? X86_IDIV : X86_DIV,
	       x86_in(R11));
	x86_move(out, 8, dst, division->remainder ? RDX : RAX);
	if (dst != RAX)
		x86_move(out, 8, RAX, R10);
	if (dst != RDX)
		x86_move(out, 8, RDX, R9);
}

static void divide_by_imm(struct x86_code *out, const struct division *division, int32_t imm)
{
	bool by_bits = !division->is_signed && imm > 0 && !(imm & (imm - 1));

	if (!imm) {
		divide_by_zero(out, division);
	} else if (division->is_signed && imm == -1) {
		divide_by_minus_one(out, division);
	} else if (by_bits && division->remainder) {
		x86_arithmetic_imm(out, 4, X86_AND, x86_in(division->dst), imm - 1);
	} else if (by_bits) {
		x86_shift_imm(out, division->size, X86_SHR, division->dst, __builtin_ctz(imm));
	} else {
		x86_set(out, R11, (int64_t)imm);
		divide_by_r11(out, division);
	}
}

static void divide_by_register(struct x86_code *out, const struct division *division,
			       enum x86_register divisor)
{
	size_t other, after_zero, after_minus_one = 0;

	x86_op(out, division->size, X86_TEST, divisor, x86_in(divisor));
	other = x86_skip(out, X86_NOT_EQUAL);
	divide_by_zero(out, division);
	after_zero = x86_skip(out, X86_ALWAYS);
	x86_land(out, other);
	if (division->is_signed) {
		x86_arithmetic_imm(out, division->size, X86_CMP, x86_in(divisor), -1);
		other = x86_skip(out, X86_NOT_EQUAL);
		divide_by_minus_one(out, division);
		after_minus_one = x86_skip(out, X86_ALWAYS);
		x86_land(out, other);
	}
	x86_move(out, 8, R11, divisor);
	divide_by_r11(out, division);
	x86_land(out, after_zero);
	if (division->is_signed)
		x86_land(out, after_minus_one);
}

static void combine(struct x86_code *out, const struct bpf_insn *insn, int size,
		    enum x86_register dst, struct jit_source src)
{
	unsigned int op = BPF_OP(insn->code);
	struct division division = { size, insn->offset, op == BPF_MOD, dst };

	switch (op) {
	case BPF_MUL:
		if (src.is_imm)
			x86_multiply_imm(out, size, dst, dst, src.imm);
		else
			x86_op(out, size, X86_IMUL, dst, x86_in(src.reg));
		break;
	case BPF_DIV:
	case BPF_MOD:
		if (src.is_imm)
			divide_by_imm(out, &division, src.imm);
		else
			divide_by_register(out, &division, src.reg);
		break;
	case BPF_LSH:
		shift(out, size, X86_SHL, dst, src);
		break;
	case BPF_RSH:
		shift(out, size, X86_SHR, dst, src);
		break;
	case BPF_ARSH:
		shift(out, size, X86_SAR, dst, src);
		break;
	case BPF_NEG:
		x86_op(out, size, X86_UNARY, X86_NEG, x86_in(dst));
		break;
	default:
		if (src.is_imm)
			x86_arithmetic_imm(out, size, jit_operation(op), x86_in(dst), src.imm);
		else
			x86_arithmetic(out, size, jit_operation(op), x86_in(dst), src.reg);
	}
}

/* BPF forms an address by a move and an addition, where the machine needs one step or none. */
static bool fold_addition(struct jit *jit, unsigned int reg, int32_t imm)
{
	const struct jit_value *value = &jit->values[reg];
	uint64_t sum = value->number + imm;

	if (value->kind == JIT_UNKNOWN ||
	    (value->kind == JIT_IN_FRAME && (int64_t)sum != (int16_t)sum))
		return false;
	jit_note(jit, reg, value->kind, sum);
	return true;
}

void jit_arithmetic(struct jit *jit, const struct bpf_insn *insn)
{
	int size = BPF_CLASS(insn->code) == BPF_ALU64 ? 8 : 4;
	unsigned int op = BPF_OP(insn->code);

	if (op == BPF_MOV) {
		move(jit, insn, size);
	} else if (op == BPF_END) {
		convert_order(&jit->out, insn, jit_modify(jit, insn->dst));
	} else {
		struct jit_source src = jit_source(jit, insn, BPF_SOURCE(insn->code), size);

		if (op == BPF_ADD && size == 8 && src.is_imm &&
		    fold_addition(jit, insn->dst, src.imm))
			return;
		combine(&jit->out, insn, size, jit_modify(jit, insn->dst), src);
	}
}
