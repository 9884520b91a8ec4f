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

static void store_ranged_bucket(struct generator *g, const struct d_aggregation *aggregation,
				int bucket, int value)
{
	struct label done = { 0 };

	emit_load(g, R1, SCRATCH, value);
	emit_constant(g, R0, 0);
	emit_constant(g, R2, aggregation->ranges->from);
	emit_jump_reg(g, BPF_JSLT, R1, R2, &done);
	for (size_t i = 0; i < aggregation->range_count; i++) {
		const struct d_range *range = &aggregation->ranges[i];

		emit_alu_reg(g, BPF_MOV, R0, R1);
		emit_alu_reg(g, BPF_SUB, R0, R2);
		emit_constant(g, R2, range->step);
		emit_alu_reg(g, BPF_DIV, R0, R2);
		emit_alu(g, BPF_ADD, R0, (int32_t)range->first_bucket);
		emit_constant(g, R2, range->to); /* where the next one starts */
		emit_jump_reg(g, BPF_JSLT, R1, R2, &done);
	}
	emit_constant(g, R0, aggregation->last_bucket);
	place_label(g, &done);
	emit_store(g, SCRATCH, bucket, R0);
}

/* Adds the square of R1 to the tally at R3. If |R1| is a * 2^32 + b, its high word is as below. */
static void add_square(struct generator *g)
{
	struct label no_carry = { 0 };

	emit_alu_reg(g, BPF_MOV, R2, R1);
	emit_alu(g, BPF_ARSH, R2, 63);
	emit_alu_reg(g, BPF_XOR, R1, R2);
	emit_alu_reg(g, BPF_SUB, R1, R2);
	/* R0 = a * a + (a * b + (b * b >> 33) >> 31) */
	emit_alu_reg(g, BPF_MOV, R0, R1);
	emit_alu(g, BPF_RSH, R0, 32);
	emit(g, BPF_ALU | BPF_MOV | BPF_X, R2, R1, 0, 0);
	emit_alu_reg(g, BPF_MOV, R4, R2);
	emit_alu_reg(g, BPF_MUL, R4, R0);
	emit_alu_reg(g, BPF_MUL, R2, R2);
	emit_alu(g, BPF_RSH, R2, 33);
	emit_alu_reg(g, BPF_ADD, R4, R2);
	emit_alu(g, BPF_RSH, R4, 31);
	emit_alu_reg(g, BPF_MUL, R0, R0);
	emit_alu_reg(g, BPF_ADD, R0, R4);

	emit_alu_reg(g, BPF_MUL, R1, R1);
	emit_alu_reg(g, BPF_MOV, R2, R1);
	emit_atomic(g, BPF_ADD | BPF_FETCH, R3, offsetof(struct d_tally, squares_low), R2);
	emit_alu_reg(g, BPF_ADD, R2, R1);
	emit_jump_reg(g, BPF_JGE, R2, R1, &no_carry);
	emit_alu(g, BPF_ADD, R0, 1);
	place_label(g, &no_carry);
	emit_atomic(g, BPF_ADD, R3, offsetof(struct d_tally, squares_high), R0);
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

static int generation_offset(const struct d_aggregation *aggregation)
{
	return (int)(offsetof(struct d_state, generations) + (size_t)aggregation->map * WORD);
}

/* The actions of one firing share a cut, so that printa() and then trunc() lose nothing. */
void gen_cut(struct generator *g, const struct d_aggregation *aggregation)
{
	struct label made = { 0 };

	emit_load(g, R0, SCRATCH, (int)aggregation->cut_place);
	emit_jump(g, BPF_JNE, R0, 0, &made);
	emit_constant(g, R0, 1);
	emit_atomic(g, BPF_ADD | BPF_FETCH, STATE, generation_offset(aggregation), R0);
	emit_alu(g, BPF_ADD, R0, 1);
	emit_store(g, SCRATCH, (int)aggregation->cut_place, R0);
	place_label(g, &made);
}

/* A distribution's optional last argument is how much to count. NULL if there is none. */
static const struct node *find_increment(const struct node *call, enum d_aggregator function)
{
	static const int positions[] = { [D_QUANTIZE] = 1, [D_LQUANTIZE] = 4, [D_LLQUANTIZE] = 5 };
	const struct node *argument = function >= D_QUANTIZE ? call->left : NULL;

	for (int i = 0; argument && i < positions[function]; i++)
		argument = argument->next;
	return argument;
}

static void store_key_end(struct generator *g, const struct d_aggregation *aggregation, int end,
			  int value)
{
	emit_zeros(g, end, sizeof(struct d_key_end));
	if (aggregation->function == D_QUANTIZE)
		store_bucket(g, end, value);
	else if (aggregation->ranges)
		store_ranged_bucket(g, aggregation, end, value);
	if (!aggregation->is_cut)
		return;
	emit_copy(g, SCRATCH, end + (int)offsetof(struct d_key_end, generation), STATE,
		  generation_offset(aggregation), WORD);
	emit_zeros(g, (int)aggregation->cut_place, WORD);
}

void gen_aggregate(struct generator *g, const struct node *node)
{
	const struct d_aggregation *aggregation = node->aggregation;
	enum d_aggregator function = aggregation->function;
	const struct node *increment = find_increment(node->right, function);
	int key = take_scratch(g, (int)aggregation->keys.size);
	int end = take_scratch(g, sizeof(struct d_key_end)), value = 0, amount = 0;
	struct label dropped = { 0 }, done = { 0 };

	gen_keys(g, node->left, &aggregation->keys, key);
	if (function != D_COUNT)
		value = gen_temporary(g, node->right->left, 0);
	if (increment)
		amount = gen_temporary(g, increment, 0);
	store_key_end(g, aggregation, end, value);

	find_tally(g, aggregation->map, key, &dropped);
	emit_alu_reg(g, BPF_MOV, R3, R0);
	if (increment)
		emit_load(g, R1, SCRATCH, amount);
	else
		emit_constant(g, R1, 1);
	emit_atomic(g, BPF_ADD, R3, offsetof(struct d_tally, count), R1);
	if (function == D_MIN || function == D_MAX) {
		emit_load(g, R1, SCRATCH, value);
		keep_largest(g, function == D_MIN ? D_MIN_MASK : D_MAX_MASK, &done);
	} else {
		if (function == D_SUM || function == D_AVG || function == D_STDDEV) {
			emit_load(g, R1, SCRATCH, value);
			emit_atomic(g, BPF_ADD, R3, offsetof(struct d_tally, value), R1);
		}
		if (function == D_STDDEV)
			add_square(g);
		emit_goto(g, &done);
	}
	place_label(g, &dropped);
	emit_drop(g, D_DROP_AGGREGATION);
	place_label(g, &done);
	release_scratch(g, key);
}
