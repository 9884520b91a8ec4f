/* What the verifier knows of a number always holds the value that a real run would have. */
#include "../../kernel/bpf/verifier/number.h"
#include "bpf/machine.h"

#define ROUNDS 60000
#define POOL 4

/* A value, and a description that must hold it. Results go back into the pool. */
static struct sample {
	uint64_t value;
	struct number number;
} pool[POOL];

static void check(const struct sample *sample)
{
	struct number exact = number_constant(sample->value);

	assert_true(number_covers(&sample->number, &exact));
}

static struct sample pick(void)
{
	struct sample sample = { random_number(), number_any };
	uint64_t below = random_number() >> random_below(64) >> 1, known = random_number();
	uint64_t above = random_number() >> random_below(64) >> 1;

	if (random_below(2))
		return pool[random_below(POOL)];
	if (!random_below(4))
		return (struct sample){ sample.value, number_constant(sample.value) };
	assert_true(number_limit(&sample.number, random_below(3) ? VIEW_U64 : VIEW_U32,
				 (struct arc){ sample.value - below, below + above }));
	if (!random_below(3))
		assert_true(number_limit_bits(&sample.number, sample.value & known,
					      ~sample.value & known));
	assert_true(number_settle(&sample.number));
	check(&sample);
	return sample;
}

static void keep(const struct sample *sample)
{
	check(sample);
	pool[random_below(POOL)] = *sample;
}

static void calculate(struct sample *a, struct sample *b)
{
	uint8_t op = random_below((BPF_END >> 4) + 1) << 4;
	bool wide = random_below(2);
	struct bpf_insn insn = { .code = op | (wide ? BPF_ALU64 : BPF_ALU) | BPF_X };

	if (op == BPF_DIV || op == BPF_MOD)
		insn.offset = random_below(2);
	if (op == BPF_MOV && random_below(2))
		insn.offset = 8 << random_below(2 + wide);
	if (op == BPF_END)
		insn.imm = 16 << random_below(3);
	if (op == BPF_NEG || (op == BPF_END && (wide || random_below(2))))
		insn.code &= ~BPF_X;
	a->value = compute(&insn, a->value, b->value);
	number_calculate(&a->number, &insn, &b->number);
}

static void compare(struct sample *a, struct sample *b)
{
	static const uint8_t ops[] = { BPF_JEQ, BPF_JNE,  BPF_JSET, BPF_JGT,  BPF_JGE, BPF_JLT,
				       BPF_JLE, BPF_JSGT, BPF_JSGE, BPF_JSLT, BPF_JSLE };
	uint8_t op = ops[random_below(sizeof(ops))];
	bool wide = random_below(2);
	struct bpf_insn insn = { .code = op | (wide ? BPF_JMP : BPF_JMP32) | BPF_X };

	assert_true(number_assume(op, condition_holds(&insn, a->value, b->value),
				  wide ? VIEW_U64 : VIEW_U32, &a->number, &b->number));
}

static void store_and_load(struct sample *a, struct sample *b)
{
	unsigned int size = 1U << random_below(4), at = random_below(9 - size);

	memcpy((char *)&a->value + at, &b->value, size);
	number_insert(&a->number, at, size, &b->number);
	at = random_below(9 - size);
	*b = *a;
	b->value = b->value >> at * 8 & low_bits(size * 8);
	number_extract(&b->number, at, size);
}

static void no_operation_loses_the_real_value(void **state)
{
	static void (*const operations[])(struct sample *, struct sample *) = { calculate,
										calculate, compare,
										store_and_load };

	(void)state;
	random_seed(1);
	for (int i = 0; i < POOL; i++)
		pool[i].number = number_any;
	for (int round = 0; round < ROUNDS; round++) {
		struct sample a = pick(), b = pick();

		operations[random_below(TRACE_COUNT(operations))](&a, &b);
		keep(&a);
		keep(&b);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(no_operation_loses_the_real_value) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
