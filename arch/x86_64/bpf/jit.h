/*
 * What the files of the BPF JIT share.
 *
 * Each BPF register lives in one machine register, chosen so that BPF's calling convention is the
 * C compiler's. R9, R10 and R11 are scratch within one BPF instruction.
 *
 * A register that is set to a constant, or to an address in the frame, is only noted as pending.
 * Its users take the value as an immediate or an addressing mode where they can, and otherwise
 * settle it first. Nothing is pending across a jump, and nothing is known at a jump's target.
 */
#ifndef ARCH_BPF_JIT_H
#define ARCH_BPF_JIT_H

#include "encode.h"
#include <bpf/jit.h>

enum jit_kind {
	JIT_UNKNOWN,
	JIT_CONSTANT,
	JIT_IN_FRAME
};

struct jit_value {
	enum jit_kind kind;
	bool pending;	 /* the machine register does not hold it yet */
	uint64_t number; /* the constant, or an offset from the frame pointer that fits 16 bits */
};

/* An instruction's second operand. */
struct jit_source {
	bool is_imm;
	int32_t imm;
	enum x86_register reg;
};

struct jit {
	const struct bpf_code *code;
	bpf_helper_finder *helpers;
	struct x86_code out;
	struct jit_place {
		uint32_t offset; /* of its machine code; a function's entry is in `entry` */
		uint32_t entry;
		bool is_target;
		bool jumped_to; /* by a jump that was not decided in advance */
	} * places;		/* one for each instruction */
	unsigned int saved;	/* a bit for each BPF register that this function saves */
	bool out_of_reach;	/* a helper was too far for its call */
	bool stack_read;	/* by any function, or its address was let out */
	bool no_stack;		/* an earlier pass found that nothing reads it */

	struct jit_value values[BPF_REGISTERS];
	/*
	 * The last constant stored in the frame, until it is overwritten. It may be an array's key.
	 */
	struct {
		bool known;
		int32_t offset;
		uint32_t value;
	} word;
};

extern const enum x86_register jit_registers[BPF_REGISTERS];

/* jit.c. Only the call: the arguments are in place, and nothing is saved. */
void jit_call_helper(struct jit *jit, int32_t id);

/* values.c. Settling changes the flags. */
void jit_forget(struct jit *jit);
void jit_note(struct jit *jit, unsigned int reg, enum jit_kind kind, uint64_t number);
void jit_settle(struct jit *jit, unsigned int first, unsigned int last);

/* The machine register of one that is about to be read, written, or both. */
enum x86_register jit_read(struct jit *jit, unsigned int reg);
enum x86_register jit_write(struct jit *jit, unsigned int reg);
enum x86_register jit_modify(struct jit *jit, unsigned int reg);

struct jit_source jit_source(struct jit *jit, const struct bpf_insn *insn, bool is_reg, int size);

/* An address that may be read, and one that will not be. */
struct x86_operand jit_address(struct jit *jit, unsigned int base, int16_t offset);
struct x86_operand jit_unread_address(struct jit *jit, unsigned int base, int16_t offset);

/* arithmetic.c */
void jit_arithmetic(struct jit *jit, const struct bpf_insn *insn);
enum x86_arithmetic jit_operation(unsigned int op); /* of ADD, SUB, OR, AND or XOR */

/* memory.c */
void jit_load_imm64(struct jit *jit, const struct bpf_insn *insn);
void jit_load(struct jit *jit, const struct bpf_insn *insn);
void jit_store(struct jit *jit, const struct bpf_insn *insn);
bool jit_array_lookup(struct jit *jit, const struct bpf_map_shape *map); /* false: make the call */

#endif
