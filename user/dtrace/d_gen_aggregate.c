/*
 * Code that updates an aggregation. Each CPU has its own tally, but a program in an interrupt may
 * update it in the middle of another's update, so every change is atomic.
 */
#include <dtrace/d_emit.h>

#define EXCHANGE_ATTEMPTS 3

/* R0 = the number of significant bits in R1. No branches, which a verifier would multiply. */
static void count_bits(struct generator *g)
{
	emit_constant(g, R0, 0);
	for (int log = 5; log >= 0; log--) {
		/* R2 = R1 >> 2^log ? 2^log : 0 */
		emit_alu_reg(g, BPF_MOV, R2, R1);
		emit_alu(g, BPF_RSH, R2, 1 << log);
		emit_alu(g, BPF_NEG, R2, 0);
		emit_alu(g, BPF_RSH, R2, 63);
		emit_alu(g, BPF_LSH, R2, log);
		emit_alu_reg(g, BPF_RSH, R1, R2);
		emit_alu_reg(g, BPF_ADD, R0, R2);
	}
	emit_alu_reg(g, BPF_ADD, R0, R1);
}

/* Negates `reg` if R3 is all ones, and leaves it if R3 is 0. */
static void apply_sign(struct generator *g, enum reg reg)
{
	emit_alu_reg(g, BPF_XOR, reg, R3);
	emit_alu_reg(g, BPF_SUB, reg, R3);
}

static void store_bucket(struct generator *g, int bucket, int value)
{
	emit_load(g, R1, SCRATCH, value);
	emit_alu_reg(g, BPF_MOV, R3, R1);
	emit_alu(g, BPF_ARSH, R3, 63);
	apply_sign(g, R1);
	count_bits(g);
	apply_sign(g, R0);
	emit_store(g, SCRATCH, bucket, R0);
}

/* Leaves the tally's address in R0. If another CPU inserts the key first, that serves as well. */
static void find_tally(struct generator *g, uint32_t map, int key, struct label *dropped)
{
	int empty = take_scratch(g, sizeof(struct d_tally));
	struct label found = { 0 };

	emit_map_call(g, BPF_FUNC_map_lookup_elem, map, key);
	emit_jump(g, BPF_JNE, R0, 0, &found);
	emit_zeros(g, empty, sizeof(struct d_tally));
	emit_address(g, R3, SCRATCH, empty);
	emit_constant(g, R4, BPF_NOEXIST);
	emit_map_call(g, BPF_FUNC_map_update_elem, map, key);
	emit_map_call(g, BPF_FUNC_map_lookup_elem, map, key);
	emit_jump(g, BPF_JEQ, R0, 0, dropped);
	place_label(g, &found);
}

/* Raises the value of the tally at R3 to R1 ^ mask. */
static void keep_largest(struct generator *g, uint64_t mask, struct label *done)
{
	emit_constant(g, R2, mask);
	emit_alu_reg(g, BPF_XOR, R1, R2);
	emit_load(g, R0, R3, offsetof(struct d_tally, value));
	for (int i = 0; i < EXCHANGE_ATTEMPTS; i++) {
		emit_jump_reg(g, BPF_JGE, R0, R1, done);
		emit_alu_reg(g, BPF_MOV, R2, R0);
		emit_atomic(g, BPF_CMPXCHG, R3, offsetof(struct d_tally, value), R1);
		emit_jump_reg(g, BPF_JEQ, R0, R2, done);
	}
}

void gen_aggregate(struct generator *g, const struct node *node)
{
	const struct d_aggregation *aggregation = node->aggregation;
	const struct d_field *field = aggregation->keys;
	enum d_aggregator function = aggregation->function;
	int key = take_scratch(g, (int)aggregation->bucket_offset);
	int bucket = take_scratch(g, WORD), value = take_scratch(g, WORD);
	struct label dropped = { 0 }, done = { 0 };

	for (const struct node *part = node->left; part; part = part->next, field++)
		gen_stored(g, part, key + (int)field->offset, (int)stored_size(field->type));
	if (function != D_COUNT)
		gen_stored(g, node->right->left, value, WORD);
	if (function == D_QUANTIZE)
		store_bucket(g, bucket, value);
	else
		emit_zeros(g, bucket, WORD);

	find_tally(g, aggregation->map, key, &dropped);
	emit_alu_reg(g, BPF_MOV, R3, R0);
	emit_constant(g, R1, 1);
	emit_atomic(g, BPF_ADD, R3, offsetof(struct d_tally, count), R1);
	if (function == D_MIN || function == D_MAX) {
		emit_load(g, R1, SCRATCH, value);
		keep_largest(g, function == D_MIN ? D_MIN_MASK : D_MAX_MASK, &done);
	} else {
		if (function == D_SUM || function == D_AVG) {
			emit_load(g, R1, SCRATCH, value);
			emit_atomic(g, BPF_ADD, R3, offsetof(struct d_tally, value), R1);
		}
		emit_goto(g, &done);
	}
	place_label(g, &dropped);
	emit_drop(g, D_DROP_AGGREGATION);
	place_label(g, &done);
	release_scratch(g, key);
}
