/*
 * Generating one program.
 *
 * Strings, keys, records and intermediate values live in scratch memory, since BPF's stack is too
 * small. Each program has its own on each CPU, and the kernel never nests a program in itself.
 * A record is sent only when its clause is complete, so a fault has nothing to give back.
 * All jumps go forward, except in the search of a string.
 */
#ifndef DTRACE_D_EMIT_H
#define DTRACE_D_EMIT_H

#include <dtrace/d_tree.h>

#define INSNS_MAX INT16_MAX /* so that every jump is in reach */

enum reg {
	R0, /* an expression's value, extended to 64 bits by the sign of its type */
	R1,
	R2,
	R3,
	R4,
	CONTEXT = 6,
	SCRATCH,
	ROW, /* the struct d_syscall_row, in a program for all system calls */
	STATE,
	FRAME,
};

/* Until it is placed, the jumps to it are a list through their offsets. */
struct label {
	int last_jump; /* its index plus one */
};

struct generator {
	struct compiler *compiler;
	struct d_program *program;
	struct bpf_insn *insns;
	uint32_t count;
	int argument_count;
	struct d_position position; /* what to blame for a limit */
	int scratch_used, scratch_size;
	int record; /* where in the scratch memory the clause's record is */
	int arena, arena_size,
		clause_arena;	   /* where copyin() copies to, for all clauses and this */
	bool wants_base_arguments; /* in a derived probe's own expressions */
	const struct node *target; /* of the assignment in progress, whose key is made once */
	int target_key;
	struct label fault; /* the clause's; a jump there has filled in the record's fault */
};

/* d_emit.c */
void emit(struct generator *g, int code, enum reg dst, enum reg src, int offset, int32_t imm);
void emit_constant(struct generator *g, enum reg dst, uint64_t value);
void emit_map(struct generator *g, enum reg dst, int pseudo, uint32_t map);
void emit_address(struct generator *g, enum reg dst, enum reg base, int offset);
void emit_jump(struct generator *g, int op, enum reg reg, int32_t imm, struct label *label);
void emit_jump_reg(struct generator *g, int op, enum reg a, enum reg b, struct label *label);
void place_label(struct generator *g, struct label *label);
void emit_zeros(struct generator *g, int offset, int size);
void emit_copy(struct generator *g, enum reg to, int to_offset, enum reg from, int from_offset,
	       int size);
/* Calls a helper on a map and the key at an offset of the scratch memory. */
void emit_map_call(struct generator *g, enum bpf_helper_id helper, uint32_t map, int key);
void emit_drop(struct generator *g, enum d_drop kind);
/* Abandons the clause. */
void emit_fault(struct generator *g, enum d_fault_kind kind, struct d_position position);
/* If the helper that has just run failed, abandons the clause over the address at `address`. */
void emit_read_check(struct generator *g, int address, struct d_position position);
/* Cuts R0 down to a type. */
void emit_wrap(struct generator *g, struct d_type type);
/* Scratch memory, which is given back by release_scratch() with all that was taken later. */
int take_scratch(struct generator *g, int size);

/* d_gen_*.c */
void gen_integer(struct generator *g, const struct node *node);
/* Leaves a value in R0 that is 0 for 0 and for the empty string. */
void gen_condition(struct generator *g, const struct node *node);
/* Stores a value of any type in the scratch memory, padded to `size`. */
void gen_stored(struct generator *g, const struct node *node, int offset, int size);
void gen_integer_builtin(struct generator *g, const struct node *node);
void gen_probe_index(struct generator *g);
/* Evaluates one of a derived probe's expressions. */
void gen_derived(struct generator *g, const char *text);
void gen_integer_variable(struct generator *g, const struct node *node);
void gen_string_variable(struct generator *g, const struct node *node, int offset);
/* Leaves an integer in R0, for which `offset` is -1, and a string at `offset`. */
void gen_assignment(struct generator *g, const struct node *node, int offset);
void gen_keys(struct generator *g, const struct node *keys, const struct d_tuple *tuple,
	      int offset);
void gen_aggregate(struct generator *g, const struct node *node);
void gen_cut(struct generator *g, const struct d_aggregation *aggregation);
void gen_load(struct generator *g, const struct node *node);
void gen_store(struct generator *g, const struct node *assignment);
void gen_copy(struct generator *g, const struct node *call);
void gen_string_call(struct generator *g, const struct node *call, int offset);
void gen_integer_of_string(struct generator *g, const struct node *call);

/* Stores a value in new scratch memory, with `spare` bytes of zeros after it. */
static inline int gen_temporary(struct generator *g, const struct node *node, int spare)
{
	int size = (int)stored_size(node->type) + spare, offset = take_scratch(g, size);

	gen_stored(g, node, offset, size);
	return offset;
}

static inline void release_scratch(struct generator *g, int offset)
{
	g->scratch_used = offset;
}

static inline void emit_alu(struct generator *g, int op, enum reg dst, int32_t imm)
{
	emit(g, BPF_ALU64 | op | BPF_K, dst, R0, 0, imm);
}

static inline void emit_alu_reg(struct generator *g, int op, enum reg dst, enum reg src)
{
	emit(g, BPF_ALU64 | op | BPF_X, dst, src, 0, 0);
}

static inline void emit_load(struct generator *g, enum reg dst, enum reg base, int offset)
{
	emit(g, BPF_LDX | BPF_MEM | BPF_DW, dst, base, offset, 0);
}

static inline void emit_store(struct generator *g, enum reg base, int offset, enum reg src)
{
	emit(g, BPF_STX | BPF_MEM | BPF_DW, base, src, offset, 0);
}

static inline void emit_set(struct generator *g, int size, enum reg base, int offset, int32_t imm)
{
	emit(g, BPF_ST | BPF_MEM | size, base, R0, offset, imm);
}

static inline void emit_atomic(struct generator *g, int op, enum reg base, int offset, enum reg src)
{
	emit(g, BPF_STX | BPF_ATOMIC | BPF_DW, base, src, offset, op);
}

static inline void emit_call(struct generator *g, enum bpf_helper_id helper)
{
	emit(g, BPF_JMP | BPF_CALL, R0, R0, 0, helper);
}

static inline void emit_goto(struct generator *g, struct label *label)
{
	emit_jump(g, BPF_JA, R0, 0, label);
}

/* The offset of a member of the current record's header, and of its fault. */
#define IN_RECORD(g, member) ((g)->record + (int)offsetof(struct d_record, member))
#define IN_FAULT(g, member) \
	((g)->record + (int)(sizeof(struct d_record) + offsetof(struct d_fault, member)))

#endif
