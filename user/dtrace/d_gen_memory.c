/*
 * Code that goes through pointers. To the verifier a pointer is only a number, which a helper reads
 * through. What copyin() gives is the kernel's address of its copy, in the arena of the scratch
 * memory, so it is read like any other. Only the arena can be written.
 */
#include <dtrace/d_emit.h>

void gen_load(struct generator *g, const struct node *node)
{
	int address = take_scratch(g, WORD), value = take_scratch(g, WORD);
	int end = (int)(node->value + node->extent);

	gen_stored(g, node->left, address, WORD);
	emit_address(g, R1, SCRATCH, value);
	emit_constant(g, R2, (end + 7) / 8);
	emit_load(g, R3, SCRATCH, address);
	emit_call(g, BPF_FUNC_probe_read_kernel);
	emit_read_check(g, address, node->position);
	emit_load(g, R0, SCRATCH, value);
	emit_alu(g, BPF_LSH, R0, 64 - end);
	emit_alu(g, node->type.is_signed ? BPF_ARSH : BPF_RSH, R0, 64 - (int)node->extent);
	release_scratch(g, address);
}

/* A pass through memory makes the verifier forget that it is a pointer. */
static void gen_address_as_number(struct generator *g, enum reg reg, int offset)
{
	int passage = take_scratch(g, WORD);

	emit_address(g, reg, SCRATCH, offset);
	emit_store(g, SCRATCH, passage, reg);
	emit_load(g, reg, SCRATCH, passage);
	release_scratch(g, passage);
}

void gen_store(struct generator *g, const struct node *assignment)
{
	static const int widths[] = { [1] = BPF_B, [2] = BPF_H, [4] = BPF_W, [8] = BPF_DW };
	int size = (int)assignment->type.size, address = take_scratch(g, WORD), value;
	struct label outside = { 0 };

	gen_stored(g, assignment->left->left, address, WORD);
	value = gen_temporary(g, assignment->right, 0);
	emit_constant(g, R0, -1);
	if (g->arena_size) {
		gen_address_as_number(g, R2, g->arena);
		emit_load(g, R1, SCRATCH, address);
		emit_alu_reg(g, BPF_SUB, R1, R2);
		emit_jump(g, BPF_JGT, R1, g->arena_size - size, &outside);
		emit_alu_reg(g, BPF_ADD, R1, SCRATCH);
		emit_load(g, R2, SCRATCH, value);
		emit(g, BPF_STX | BPF_MEM | widths[size], R1, R2, g->arena, 0);
		emit_constant(g, R0, 0);
		place_label(g, &outside);
	}
	emit_read_check(g, address, assignment->position);
	emit_load(g, R0, SCRATCH, value);
	emit_wrap(g, assignment->type);
}

void gen_copy(struct generator *g, const struct node *call)
{
	int copy = g->clause_arena + (int)call->value, first = gen_temporary(g, call->left, 0);
	struct label fits = { 0 };

	emit_zeros(g, copy, (int)string_type(call->extent).size);
	if (call->op == FUNCTION_COPYIN)
		gen_integer(g, call->left->next);
	else
		emit_load(g, R0, SCRATCH, first);
	emit_jump(g, BPF_JLE, R0, (int32_t)call->extent, &fits);
	if (call->may_be_cut)
		emit_constant(g, R0, call->extent);
	else
		emit_fault(g, D_COPY_TOO_LARGE, call->position);
	place_label(g, &fits);
	if (call->op == FUNCTION_COPYIN) {
		emit_alu_reg(g, BPF_MOV, R2, R0);
		emit_address(g, R1, SCRATCH, copy);
		emit_load(g, R3, SCRATCH, first);
		emit_call(g, BPF_FUNC_probe_read_user);
		emit_read_check(g, first, call->position);
	}
	gen_address_as_number(g, R0, copy);
	release_scratch(g, first);
}
