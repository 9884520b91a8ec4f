/* BPF's arithmetic and conditions. With 128 bits to work in, nothing overflows before it is cut. */
#include "machine.h"

static uint64_t cut(uint64_t value, unsigned int bits)
{
	return value << (64 - bits) >> (64 - bits);
}

uint64_t sign_extend(uint64_t value, unsigned int bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static __int128 widen(uint64_t value, unsigned int bits, bool is_signed)
{
	return is_signed ? (__int128)(int64_t)sign_extend(value, bits) : cut(value, bits);
}

static uint64_t operate(const struct bpf_insn *insn, unsigned int bits, uint64_t dst, uint64_t src)
{
	__int128 dividend = widen(dst, bits, insn->offset);
	__int128 divisor = widen(src, bits, insn->offset);

	switch (BPF_OP(insn->code)) {
	case BPF_ADD:
		return dst + src;
	case BPF_SUB:
		return dst - src;
	case BPF_MUL:
		return dst * src;
	case BPF_DIV:
		return divisor ? dividend / divisor : 0;
	case BPF_MOD:
		return divisor ? dividend % divisor : dividend;
	case BPF_OR:
		return dst | src;
	case BPF_AND:
		return dst & src;
	case BPF_XOR:
		return dst ^ src;
	case BPF_LSH:
		return dst << src % bits;
	case BPF_RSH:
		return cut(dst, bits) >> src % bits;
	case BPF_ARSH:
		return widen(dst, bits, true) >> src % bits;
	case BPF_NEG:
		return -dst;
	case BPF_MOV:
		return insn->offset ? sign_extend(src, insn->offset) : src;
	}
	abort();
}

uint64_t compute(const struct bpf_insn *insn, uint64_t dst, uint64_t src)
{
	unsigned int bits = BPF_CLASS(insn->code) == BPF_ALU64 ? 64 : 32;

	if (insn->code == (BPF_ALU | BPF_END | BPF_K))
		return cut(dst, insn->imm);
	if (BPF_OP(insn->code) == BPF_END)
		return __builtin_bswap64(dst) >> (64 - insn->imm);
	return cut(operate(insn, bits, dst, src), bits);
}

bool condition_holds(const struct bpf_insn *insn, uint64_t dst, uint64_t src)
{
	unsigned int bits = BPF_CLASS(insn->code) == BPF_JMP ? 64 : 32, op = BPF_OP(insn->code);
	bool is_signed = op == BPF_JSGT || op == BPF_JSGE || op == BPF_JSLT || op == BPF_JSLE;
	__int128 a = widen(dst, bits, is_signed), b = widen(src, bits, is_signed);

	switch (op) {
	case BPF_JEQ:
		return a == b;
	case BPF_JNE:
		return a != b;
	case BPF_JSET:
		return a & b;
	case BPF_JGT:
	case BPF_JSGT:
		return a > b;
	case BPF_JGE:
	case BPF_JSGE:
		return a >= b;
	case BPF_JLT:
	case BPF_JSLT:
		return a < b;
	case BPF_JLE:
	case BPF_JSLE:
		return a <= b;
	}
	abort();
}
