/* What the BPF JIT knows of the registers within a straight run of instructions. */
#include "jit.h"

const enum x86_register jit_registers[BPF_REGISTERS] = {
	RAX, RDI, RSI, RDX, RCX, R8, RBX, R13, R14, R15, RBP,
};

void jit_forget(struct jit *jit)
{
	for (unsigned int reg = 0; reg < BPF_FRAME_POINTER; reg++)
		jit_write(jit, reg);
	jit->values[BPF_FRAME_POINTER] = (struct jit_value){ .kind = JIT_IN_FRAME };
	jit->word.known = false;
}

void jit_note(struct jit *jit, unsigned int reg, enum jit_kind kind, uint64_t number)
{
	jit->values[reg] = (struct jit_value){ kind, true, number };
}

void jit_settle(struct jit *jit, unsigned int first, unsigned int last)
{
	for (unsigned int reg = first; reg <= last; reg++)
		jit_read(jit, reg);
}

enum x86_register jit_read(struct jit *jit, unsigned int reg)
{
	struct jit_value *value = &jit->values[reg];
	enum x86_register home = jit_registers[reg];

	if (value->pending && value->kind == JIT_CONSTANT)
		x86_set(&jit->out, home, value->number);
	else if (value->pending)
		x86_op(&jit->out, 8, X86_LEA, home, x86_at(RBP, (int32_t)value->number));
	value->pending = false;
	jit->stack_read |= value->kind == JIT_IN_FRAME;
	return home;
}

enum x86_register jit_write(struct jit *jit, unsigned int reg)
{
	jit->values[reg] = (struct jit_value){ .kind = JIT_UNKNOWN };
	return jit_registers[reg];
}

enum x86_register jit_modify(struct jit *jit, unsigned int reg)
{
	jit_read(jit, reg);
	return jit_write(jit, reg);
}

struct jit_source jit_source(struct jit *jit, const struct bpf_insn *insn, bool is_reg, int size)
{
	const struct jit_value *value;

	if (!is_reg)
		return (struct jit_source){ .is_imm = true, .imm = insn->imm };
	value = &jit->values[insn->src];
	if (value->kind == JIT_CONSTANT &&
	    (size < 8 || (int64_t)value->number == (int32_t)value->number))
		return (struct jit_source){ .is_imm = true, .imm = (int32_t)value->number };
	return (struct jit_source){ .reg = jit_read(jit, insn->src) };
}

struct x86_operand jit_unread_address(struct jit *jit, unsigned int base, int16_t offset)
{
	if (jit->values[base].kind == JIT_IN_FRAME)
		return x86_at(RBP, (int32_t)jit->values[base].number + offset);
	return x86_at(jit_read(jit, base), offset);
}

struct x86_operand jit_address(struct jit *jit, unsigned int base, int16_t offset)
{
	jit->stack_read |= jit->values[base].kind == JIT_IN_FRAME;
	return jit_unread_address(jit, base, offset);
}
