/* An instruction is: prefixes, REX, the opcode, ModRM, SIB, a displacement and an immediate. */
#include "encode.h"

enum {
	PREFIX_GS = 0x65,
	PREFIX_16_BITS = 0x66
};
enum {
	REX = 0x40,
	REX_64_BITS = 0x8,
	REX_HIGH_REG = 0x4,
	REX_HIGH_OPERAND = 0x1
};
enum {
	MOD_MEMORY = 0x00,
	MOD_OFFSET8 = 0x40,
	MOD_OFFSET32 = 0x80,
	MOD_REGISTER = 0xc0
};
enum {
	RM_SIB = 4,
	RM_RELATIVE = 5,
	SIB_BASE_ONLY = 0x24,
	SIB_ABSOLUTE = 0x25
};

enum {
	OP_ARITHMETIC = 0x01, /* plus 8 times the operation */
	OP_PUSH = 0x50,
	OP_POP = 0x58,
	OP_IMUL_IMM32 = 0x69,
	OP_IMUL_IMM8 = 0x6b,
	OP_BRANCH8 = 0x70,
	OP_ARITHMETIC_IMM32 = 0x81,
	OP_ARITHMETIC_IMM8 = 0x83,
	OP_EXTEND_SIGN = 0x99,
	OP_SET = 0xb8,
	OP_SHIFT_IMM = 0xc1,
	OP_STORE_IMM = 0xc7,
	OP_CALL = 0xe8,
	OP_JUMP32 = 0xe9,
	OP_JUMP8 = 0xeb,
	OP_INDIRECT = 0xff,
	OP_UD2 = 0x0f0b,
	OP_BRANCH32 = 0x0f80,
	OP_BSWAP = 0x0fc8,
};

#define OP_WIDE 1	/* without this bit, an opcode works on bytes */
#define UNARY_TEST 0	/* in the register field of X86_UNARY */
#define INDIRECT_CALL 2 /* in that of OP_INDIRECT */
#define LOW(reg) ((reg)&7)

static bool is_short(int32_t value)
{
	return value == (int8_t)value;
}

void x86_byte(struct x86_code *out, uint8_t byte)
{
	if (out->bytes)
		out->bytes[out->size] = byte;
	out->size++;
}

static void put_number(struct x86_code *out, int size, uint64_t value)
{
	for (int i = 0; i < size; i++)
		x86_byte(out, value >> 8 * i);
}

static void put_opcode(struct x86_code *out, unsigned int opcode)
{
	if (opcode > UINT8_MAX)
		x86_byte(out, opcode >> 8);
	x86_byte(out, opcode);
}

static uint8_t rex_for(int size, unsigned int reg, enum x86_register operand)
{
	return REX | (size == 8 ? REX_64_BITS : 0) | (reg >= R8 ? REX_HIGH_REG : 0) |
	       (operand >= R8 ? REX_HIGH_OPERAND : 0);
}

static void put_operands(struct x86_code *out, unsigned int reg, struct x86_operand operand)
{
	uint8_t mod = is_short(operand.offset) ? MOD_OFFSET8 : MOD_OFFSET32;

	/* Without an offset, the number of RBP would mean RIP. That of RSP always announces SIB. */
	if (!operand.memory)
		mod = MOD_REGISTER;
	else if (!operand.offset && LOW(operand.reg) != RBP)
		mod = MOD_MEMORY;
	x86_byte(out, mod | LOW(reg) << 3 | LOW(operand.reg));
	if (operand.memory && LOW(operand.reg) == RM_SIB)
		x86_byte(out, SIB_BASE_ONLY);
	if (mod == MOD_OFFSET8 || mod == MOD_OFFSET32)
		put_number(out, mod == MOD_OFFSET8 ? 1 : 4, operand.offset);
}

void x86_op(struct x86_code *out, int size, unsigned int opcode, unsigned int reg,
	    struct x86_operand operand)
{
	uint8_t rex = rex_for(size, reg, operand.reg);

	if (size == 2)
		x86_byte(out, PREFIX_16_BITS);
	/* Without REX, the low bytes of RSI and RDI would mean DH and BH. */
	if (rex != REX || size == 1 || opcode == X86_MOVSX8 || opcode == X86_MOVZX8)
		x86_byte(out, rex);
	put_opcode(out, size == 1 ? opcode & ~OP_WIDE : opcode);
	put_operands(out, reg, operand);
}

/* For an opcode that has the register in its low bits. */
static void op_on_register(struct x86_code *out, int size, unsigned int opcode,
			   enum x86_register reg)
{
	uint8_t rex = rex_for(size, 0, reg);

	if (rex != REX)
		x86_byte(out, rex);
	put_opcode(out, opcode + LOW(reg));
}

void x86_move(struct x86_code *out, int size, enum x86_register to, enum x86_register from)
{
	if (to != from || size != 8)
		x86_op(out, size, X86_LOAD, to, x86_in(from));
}

void x86_set(struct x86_code *out, enum x86_register to, uint64_t value)
{
	int size = value > UINT32_MAX ? 8 : 4;

	if (!value) {
		x86_arithmetic(out, 4, X86_XOR, x86_in(to), to);
	} else if (size == 8 && (int64_t)value == (int32_t)value) {
		x86_store_imm(out, 8, x86_in(to), (int32_t)value);
	} else {
		op_on_register(out, size, OP_SET, to);
		put_number(out, size, value);
	}
}

void x86_store_imm(struct x86_code *out, int size, struct x86_operand to, int32_t imm)
{
	x86_op(out, size, OP_STORE_IMM, 0, to);
	put_number(out, size == 8 ? 4 : size, imm);
}

void x86_load_gs32(struct x86_code *out, enum x86_register to, int32_t offset)
{
	x86_byte(out, PREFIX_GS);
	x86_byte(out, rex_for(4, to, RAX));
	x86_byte(out, X86_LOAD);
	x86_byte(out, MOD_MEMORY | LOW(to) << 3 | RM_SIB);
	x86_byte(out, SIB_ABSOLUTE);
	put_number(out, 4, offset);
}

void x86_push(struct x86_code *out, enum x86_register reg)
{
	op_on_register(out, 4, OP_PUSH, reg);
}

void x86_pop(struct x86_code *out, enum x86_register reg)
{
	op_on_register(out, 4, OP_POP, reg);
}

void x86_arithmetic(struct x86_code *out, int size, enum x86_arithmetic op, struct x86_operand to,
		    enum x86_register from)
{
	x86_op(out, size, OP_ARITHMETIC + 8 * op, from, to);
}

void x86_arithmetic_imm(struct x86_code *out, int size, enum x86_arithmetic op,
			struct x86_operand to, int32_t imm)
{
	x86_op(out, size, is_short(imm) ? OP_ARITHMETIC_IMM8 : OP_ARITHMETIC_IMM32, op, to);
	put_number(out, is_short(imm) ? 1 : 4, imm);
}

void x86_multiply_imm(struct x86_code *out, int size, enum x86_register to, enum x86_register from,
		      int32_t imm)
{
	x86_op(out, size, is_short(imm) ? OP_IMUL_IMM8 : OP_IMUL_IMM32, to, x86_in(from));
	put_number(out, is_short(imm) ? 1 : 4, imm);
}

void x86_shift_imm(struct x86_code *out, int size, enum x86_shift op, enum x86_register reg,
		   uint8_t count)
{
	x86_op(out, size, OP_SHIFT_IMM, op, x86_in(reg));
	x86_byte(out, count);
}

void x86_test_imm(struct x86_code *out, int size, enum x86_register reg, int32_t imm)
{
	x86_op(out, size, X86_UNARY, UNARY_TEST, x86_in(reg));
	put_number(out, 4, imm);
}

void x86_swap_bytes(struct x86_code *out, int size, enum x86_register reg)
{
	op_on_register(out, size, OP_BSWAP, reg);
}

void x86_extend_sign_to_rdx(struct x86_code *out, int size)
{
	op_on_register(out, size, OP_EXTEND_SIGN, RAX);
}

static void put_target(struct x86_code *out, long target)
{
	put_number(out, 4, target - (out->size + 4));
}

void x86_jump(struct x86_code *out, enum x86_condition condition, long target)
{
	put_opcode(out, condition == X86_ALWAYS ? OP_JUMP32 : OP_BRANCH32 + condition);
	put_target(out, target);
}

void x86_call(struct x86_code *out, long target)
{
	put_opcode(out, OP_CALL);
	put_target(out, target);
}

void x86_locate(struct x86_code *out, enum x86_register to, long target)
{
	x86_byte(out, REX | REX_64_BITS | (to >= R8 ? REX_HIGH_REG : 0));
	put_opcode(out, X86_LEA);
	x86_byte(out, MOD_MEMORY | LOW(to) << 3 | RM_RELATIVE);
	put_target(out, target);
}

void x86_call_register(struct x86_code *out, enum x86_register reg)
{
	x86_op(out, 4, OP_INDIRECT, INDIRECT_CALL, x86_in(reg));
}

void x86_trap(struct x86_code *out)
{
	put_opcode(out, OP_UD2);
}

size_t x86_skip(struct x86_code *out, enum x86_condition condition)
{
	put_opcode(out, condition == X86_ALWAYS ? OP_JUMP8 : OP_BRANCH8 + condition);
	x86_byte(out, 0);
	return out->size;
}

void x86_land(struct x86_code *out, size_t skip)
{
	if (out->bytes)
		out->bytes[skip - 1] = out->size - skip;
}
