/* Instructions as text, in the C-like syntax of LLVM's assembler. They need not be valid. */
#include "verifier.h"
#include <bpf/helper.h>

#define OPS 16

static const char *const assignments[OPS] = {
	[BPF_ADD >> 4] = "+=",	[BPF_SUB >> 4] = "-=",	[BPF_MUL >> 4] = "*=",
	[BPF_DIV >> 4] = "/=",	[BPF_OR >> 4] = "|=",	[BPF_AND >> 4] = "&=",
	[BPF_LSH >> 4] = "<<=", [BPF_RSH >> 4] = ">>=", [BPF_MOD >> 4] = "%=",
	[BPF_XOR >> 4] = "^=",	[BPF_MOV >> 4] = "=",	[BPF_ARSH >> 4] = "s>>=",
};

static const char *const conditions[OPS] = {
	[BPF_JEQ >> 4] = "==",	 [BPF_JGT >> 4] = ">",	  [BPF_JGE >> 4] = ">=",
	[BPF_JSET >> 4] = "&",	 [BPF_JNE >> 4] = "!=",	  [BPF_JSGT >> 4] = "s>",
	[BPF_JSGE >> 4] = "s>=", [BPF_JLT >> 4] = "<",	  [BPF_JLE >> 4] = "<=",
	[BPF_JSLT >> 4] = "s<",	 [BPF_JSLE >> 4] = "s<=",
};

static const char *const atomics[OPS] = {
	[BPF_ADD >> 4] = "add", [BPF_OR >> 4] = "or",	  [BPF_AND >> 4] = "and",
	[BPF_XOR >> 4] = "xor", [BPF_XCHG >> 4] = "xchg", [BPF_CMPXCHG >> 4] = "cmpxchg",
};

static const char *name_in(const char *const *names, uint8_t op)
{
	return names[op >> 4] ? names[op >> 4] : "?";
}

static void put_source(struct trace_text *text, const struct bpf_insn *insn, char prefix)
{
	if (BPF_SOURCE(insn->code) == BPF_X)
		trace_printf(text, "%c%u", prefix, insn->src);
	else
		trace_printf(text, "%d", insn->imm);
}

static void put_arithmetic(struct trace_text *text, const struct bpf_insn *insn, char prefix)
{
	const char *order = BPF_SOURCE(insn->code) ? "be" : "le";
	uint8_t op = BPF_OP(insn->code);

	if (op == BPF_END) {
		trace_printf(text, "r%u = %s%d r%u", insn->dst, prefix == 'r' ? "bswap" : order,
			     insn->imm, insn->dst);
	} else if (op == BPF_NEG) {
		trace_printf(text, "%c%u = -%c%u", prefix, insn->dst, prefix, insn->dst);
	} else {
		trace_printf(text, "%c%u %s%s ", prefix, insn->dst,
			     insn->offset && (op == BPF_DIV || op == BPF_MOD) ? "s" : "",
			     name_in(assignments, op));
		if (op == BPF_MOV && insn->offset)
			trace_printf(text, "(s%d)", insn->offset);
		put_source(text, insn, prefix);
	}
}

static void put_control(struct trace_text *text, const struct bpf_insn *insn, char prefix)
{
	const struct bpf_helper *helper = insn->src ? NULL : bpf_helper_of(insn->imm);
	uint8_t op = BPF_OP(insn->code);

	if (is_local_call(insn)) {
		trace_printf(text, "call pc%+d", insn->imm);
	} else if (op == BPF_CALL) {
		trace_printf(text, "call %s#%d", helper ? helper->name : "unknown", insn->imm);
	} else if (op == BPF_EXIT) {
		trace_puts(text, "exit");
	} else if (op == BPF_JA && prefix == 'w') {
		trace_printf(text, "gotol pc%+d", insn->imm);
	} else if (op == BPF_JA) {
		trace_printf(text, "goto pc%+d", insn->offset);
	} else {
		trace_printf(text, "if %c%u %s ", prefix, insn->dst, name_in(conditions, op));
		put_source(text, insn, prefix);
		trace_printf(text, " goto pc%+d", insn->offset);
	}
}

static void put_address(struct trace_text *text, const struct bpf_insn *insn, unsigned int reg)
{
	trace_printf(text, "(%c%u *)(r%u %+d)", BPF_MODE(insn->code) == BPF_MEMSX ? 's' : 'u',
		     bpf_access_size(insn->code) * 8, reg, insn->offset);
}

static void put_store(struct trace_text *text, const struct bpf_insn *insn)
{
	if (BPF_MODE(insn->code) == BPF_ATOMIC) {
		if (insn->imm & BPF_FETCH)
			trace_printf(text, "r%u = ", insn->imm == BPF_CMPXCHG ? 0 : insn->src);
		trace_printf(text, "atomic_%s(", name_in(atomics, insn->imm));
		put_address(text, insn, insn->dst);
		trace_printf(text, ", r%u)", insn->src);
		return;
	}
	trace_putc(text, '*');
	put_address(text, insn, insn->dst);
	if (BPF_CLASS(insn->code) == BPF_STX)
		trace_printf(text, " = r%u", insn->src);
	else
		trace_printf(text, " = %d", insn->imm);
}

static void put_immediate(struct trace_text *text, const struct bpf_insn *insn, uint32_t high)
{
	if (insn->code != BPF_LD_IMM64)
		trace_putc(text, '?');
	else if (insn->src == BPF_PSEUDO_FUNC)
		trace_printf(text, "r%u = function pc%+d", insn->dst, insn->imm);
	else if (insn->src == BPF_PSEUDO_MAP_IDX)
		trace_printf(text, "r%u = map(%d)", insn->dst, insn->imm);
	else if (insn->src == BPF_PSEUDO_MAP_IDX_VALUE)
		trace_printf(text, "r%u = value(%d)+%u", insn->dst, insn->imm, high);
	else
		trace_printf(text, "r%u = 0x%llx ll", insn->dst,
			     (unsigned long long)high << 32 | (uint32_t)insn->imm);
}

void verifier_disassemble(struct trace_text *text, const struct bpf_code *code, uint32_t at)
{
	const struct bpf_insn *insn = &code->insns[at];
	uint8_t class = BPF_CLASS(insn->code);

	if (class == BPF_ALU || class == BPF_ALU64) {
		put_arithmetic(text, insn, class == BPF_ALU ? 'w' : 'r');
	} else if (class == BPF_JMP || class == BPF_JMP32) {
		put_control(text, insn, class == BPF_JMP32 ? 'w' : 'r');
	} else if (class == BPF_LD) {
		put_immediate(text, insn, at + 1 < code->count ? insn[1].imm : 0);
	} else if (class == BPF_LDX) {
		trace_printf(text, "r%u = *", insn->dst);
		put_address(text, insn, insn->src);
	} else {
		put_store(text, insn);
	}
}
