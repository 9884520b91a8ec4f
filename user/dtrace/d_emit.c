/* The assembler: instructions, labels, scratch memory and a few common sequences. */
#include <dtrace/d_emit.h>

#define SCRATCH_SIZE_MAX 32000 /* so that every offset is in reach */

void emit(struct generator *g, int code, enum reg dst, enum reg src, int offset, int32_t imm)
{
	if (g->count == INSNS_MAX)
		d_fail(g->compiler, g->position, "a probe's clauses need over %d instructions",
		       INSNS_MAX);
	g->insns[g->count++] = (struct bpf_insn){ code, dst, src, (int16_t)offset, imm };
}

void emit_constant(struct generator *g, enum reg dst, uint64_t value)
{
	if ((int64_t)value == (int32_t)value) {
		emit_alu(g, BPF_MOV, dst, (int32_t)value);
		return;
	}
	emit(g, BPF_LD_IMM64, dst, R0, 0, (int32_t)value);
	emit(g, 0, R0, R0, 0, (int32_t)(value >> 32));
}

void emit_map(struct generator *g, enum reg dst, int pseudo, uint32_t map)
{
	emit(g, BPF_LD_IMM64, dst, pseudo, 0, (int32_t)map);
	emit(g, 0, R0, R0, 0, 0);
}

void emit_address(struct generator *g, enum reg dst, enum reg base, int offset)
{
	emit_alu_reg(g, BPF_MOV, dst, base);
	emit_alu(g, BPF_ADD, dst, offset);
}

void emit_jump(struct generator *g, int op, enum reg reg, int32_t imm, struct label *label)
{
	emit(g, BPF_JMP | op | BPF_K, reg, R0, label->last_jump, imm);
	label->last_jump = (int)g->count;
}

void emit_jump_reg(struct generator *g, int op, enum reg a, enum reg b, struct label *label)
{
	emit(g, BPF_JMP | op | BPF_X, a, b, label->last_jump, 0);
	label->last_jump = (int)g->count;
}

void place_label(struct generator *g, struct label *label)
{
	while (label->last_jump) {
		struct bpf_insn *jump = &g->insns[label->last_jump - 1];
		int earlier = jump->offset;

		jump->offset = (int16_t)(g->count - label->last_jump);
		label->last_jump = earlier;
	}
}

void emit_zeros(struct generator *g, int offset, int size)
{
	for (int i = 0; i < size; i += WORD)
		emit_set(g, BPF_DW, SCRATCH, offset + i, 0);
}

void emit_copy(struct generator *g, enum reg to, int to_offset, enum reg from, int from_offset,
	       int size)
{
	for (int i = 0; i < size; i += WORD) {
		emit_load(g, R1, from, from_offset + i);
		emit_store(g, to, to_offset + i, R1);
	}
}

void emit_map_call(struct generator *g, enum bpf_helper_id helper, uint32_t map, int key)
{
	emit_map(g, R1, BPF_PSEUDO_MAP_IDX, map);
	emit_address(g, R2, SCRATCH, key);
	emit_call(g, helper);
}

void emit_drop(struct generator *g, enum d_drop kind)
{
	emit_constant(g, R1, 1);
	emit_atomic(g, BPF_ADD, STATE, (int)(offsetof(struct d_state, drops) + (size_t)kind * WORD),
		    R1);
}

void emit_fault(struct generator *g, enum d_fault_kind kind, struct d_position position)
{
	emit_set(g, BPF_W, SCRATCH, IN_RECORD(g, fault), kind);
	emit_set(g, BPF_W, SCRATCH, IN_FAULT(g, line), (int32_t)position.line);
	emit_set(g, BPF_W, SCRATCH, IN_FAULT(g, column), (int32_t)position.column);
	emit_goto(g, &g->fault);
}

/* The fault shares its place with the record's first field, so it is written only on failure. */
void emit_read_check(struct generator *g, int address, struct d_position position)
{
	struct label fine = { 0 };

	emit_jump(g, BPF_JSGE, R0, 0, &fine);
	emit_copy(g, SCRATCH, IN_FAULT(g, address), SCRATCH, address, WORD);
	emit_fault(g, D_BAD_ADDRESS, position);
	place_label(g, &fine);
}

void emit_wrap(struct generator *g, struct d_type type)
{
	int excess = (WORD - (int)type.size) * 8;

	if (type.kind != D_INTEGER || !excess)
		return;
	emit_alu(g, BPF_LSH, R0, excess);
	emit_alu(g, type.is_signed ? BPF_ARSH : BPF_RSH, R0, excess);
}

int take_scratch(struct generator *g, int size)
{
	int offset = g->scratch_used;

	g->scratch_used += size;
	if (g->scratch_used > SCRATCH_SIZE_MAX)
		d_fail(g->compiler, g->position, "the statement needs over %d bytes of memory",
		       SCRATCH_SIZE_MAX);
	if (g->scratch_size < g->scratch_used)
		g->scratch_size = g->scratch_used;
	return offset;
}
