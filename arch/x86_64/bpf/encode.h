/* Encoding the x86-64 instructions that the BPF JIT needs. All are in the baseline set. */
#ifndef BPF_ENCODE_H
#define BPF_ENCODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
enum x86_register { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };

enum x86_condition {
	X86_BELOW = 0x2, X86_ABOVE_EQUAL, X86_EQUAL, X86_NOT_EQUAL, X86_BELOW_EQUAL, X86_ABOVE,
	X86_LESS = 0xc, X86_GREATER_EQUAL, X86_LESS_EQUAL, X86_GREATER,
	X86_ALWAYS,
};

/* Operations that share an opcode, by their number in its register field. */
enum x86_arithmetic { X86_ADD = 0, X86_OR = 1, X86_AND = 4, X86_SUB, X86_XOR, X86_CMP };
enum x86_shift { X86_SHL = 4, X86_SHR = 5, X86_SAR = 7 };
enum x86_unary { X86_NEG = 3, X86_DIV = 6, X86_IDIV = 7 };
/* clang-format on */

/* Opcodes that take a register and an operand. Those above 0xff begin with the escape byte. */
enum x86_opcode {
	X86_MOVSX32 = 0x63,
	X86_TEST = 0x85,
	X86_XCHG = 0x87,
	X86_STORE = 0x89,
	X86_LOAD = 0x8b,
	X86_LEA = 0x8d,
	X86_SHIFT_BY_CL = 0xd3,
	X86_UNARY = 0xf7,
	X86_CMOV = 0x0f40, /* plus a condition */
	X86_IMUL = 0x0faf,
	X86_CMPXCHG = 0x0fb1,
	X86_MOVZX8 = 0x0fb6,
	X86_MOVZX16 = 0x0fb7,
	X86_MOVSX8 = 0x0fbe,
	X86_MOVSX16 = 0x0fbf,
	X86_XADD = 0x0fc1,
};

/* Instructions and prefixes of one byte. */
enum {
	X86_RET = 0xc3,
	X86_LEAVE = 0xc9,
	X86_LOCK = 0xf0
};

struct x86_code {
	uint8_t *bytes; /* NULL to measure only */
	size_t size;
};

/* A register, or the memory at an offset from it. */
struct x86_operand {
	enum x86_register reg;
	bool memory;
	int32_t offset;
};

static inline struct x86_operand x86_in(enum x86_register reg)
{
	return (struct x86_operand){ reg, false, 0 };
}

static inline struct x86_operand x86_at(enum x86_register base, int32_t offset)
{
	return (struct x86_operand){ base, true, offset };
}

/* Every `size` is the operands', in bytes. Writing 4 bytes of a register clears the others. */
void x86_byte(struct x86_code *out, uint8_t byte);
void x86_op(struct x86_code *out, int size, unsigned int opcode, unsigned int reg,
	    struct x86_operand operand);
void x86_move(struct x86_code *out, int size, enum x86_register to, enum x86_register from);
void x86_set(struct x86_code *out, enum x86_register to, uint64_t value); /* may change flags */
void x86_store_imm(struct x86_code *out, int size, struct x86_operand to, int32_t imm);
void x86_load_gs32(struct x86_code *out, enum x86_register to, int32_t offset);
void x86_push(struct x86_code *out, enum x86_register reg);
void x86_pop(struct x86_code *out, enum x86_register reg);

void x86_arithmetic(struct x86_code *out, int size, enum x86_arithmetic op, struct x86_operand to,
		    enum x86_register from);
void x86_arithmetic_imm(struct x86_code *out, int size, enum x86_arithmetic op,
			struct x86_operand to, int32_t imm);
void x86_multiply_imm(struct x86_code *out, int size, enum x86_register to, enum x86_register from,
		      int32_t imm);
void x86_shift_imm(struct x86_code *out, int size, enum x86_shift op, enum x86_register reg,
		   uint8_t count);
void x86_test_imm(struct x86_code *out, int size, enum x86_register reg, int32_t imm);
void x86_swap_bytes(struct x86_code *out, int size, enum x86_register reg);
void x86_extend_sign_to_rdx(struct x86_code *out, int size);

/* A `target` is an offset from the code's start. These have one length, however far it is. */
void x86_jump(struct x86_code *out, enum x86_condition condition, long target);
void x86_call(struct x86_code *out, long target);
void x86_locate(struct x86_code *out, enum x86_register to, long target); /* gives its address */
void x86_call_register(struct x86_code *out, enum x86_register reg);
void x86_trap(struct x86_code *out);

/* A jump over at most 127 bytes, to where x86_land() is later given its result. */
size_t x86_skip(struct x86_code *out, enum x86_condition condition);
void x86_land(struct x86_code *out, size_t skip);

#endif
