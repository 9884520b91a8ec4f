/*
 * Arithmetic on numbers. Each operation is written for 64 bits, and limits a result that starts as
 * any number; a 32-bit instruction extends its operands first and cuts the result afterwards.
 *
 * Limits can contradict each other only if an operand had no value at all, on a path that cannot
 * run. Any result is right there, so contradictions are ignored.
 */
#include "number.h"

typedef void operation(struct number *result, const struct number *a, const struct number *b);

static void limit(struct number *n, uint64_t min, uint64_t max)
{
	number_limit(n, VIEW_U64, (struct arc){ min, max - min });
}

static uint64_t zeros_of(const struct number *n)
{
	return ~(n->ones | n->unknown);
}

static void finish(struct number *n, struct number *result)
{
	*n = number_settle(result) ? *result : number_any;
}

static void add(struct number *result, const struct number *a, const struct number *b)
{
	/* A carry is in doubt only where the least and the greatest sum differ. */
	uint64_t least = a->ones + b->ones, greatest = least + a->unknown + b->unknown;
	uint64_t known = ~((least ^ greatest) | a->unknown | b->unknown);

	number_limit_bits(result, least & known, ~least & known);
	for (enum view view = 0; view < VIEWS; view++) {
		enum view width = view & VIEW_U32;

		for (enum view other = width; other <= width + 1; other++) {
			struct arc x = number_arc(a, view), y = number_arc(b, other);

			if (x.length < view_mask(view) - y.length)
				number_limit(
					result, width,
					(struct arc){ x.first + y.first, x.length + y.length });
		}
	}
}

static void subtract(struct number *result, const struct number *a, const struct number *b)
{
	struct number negated = { .ones = zeros_of(b), .unknown = b->unknown };
	struct number one = number_constant(1);

	for (enum view view = 0; view < VIEWS; view++) {
		negated.range[view].min = view_mask(view) - b->range[view].max;
		negated.range[view].max = view_mask(view) - b->range[view].min;
	}
	number_add(&negated, &one);
	add(result, a, &negated);
}

static unsigned int trailing_zeros(const struct number *n)
{
	return ~zeros_of(n) ? __builtin_ctzll(~zeros_of(n)) : 64;
}

static void multiply(struct number *result, const struct number *a, const struct number *b)
{
	int64_t min = INT64_MAX, max = INT64_MIN, product;
	uint64_t greatest;

	number_limit_bits(result, 0, low_bits(trailing_zeros(a) + trailing_zeros(b)));
	if (!__builtin_mul_overflow(number_umax(a), number_umax(b), &greatest))
		limit(result, number_umin(a) * number_umin(b), greatest);
	for (unsigned int corner = 0; corner < 4; corner++) {
		if (__builtin_mul_overflow(corner & 1 ? number_smin(a) : number_smax(a),
					   corner & 2 ? number_smin(b) : number_smax(b), &product))
			return;
		min = MIN_OF(min, product);
		max = MAX_OF(max, product);
	}
	limit(result, min, max);
}

/* Division by 0 gives 0, and leaves the dividend as the remainder. */
static void divide(struct number *result, const struct number *a, const struct number *b)
{
	if (number_umin(b))
		limit(result, number_umin(a) / number_umax(b), number_umax(a) / number_umin(b));
	else
		limit(result, 0, number_umax(a));
}

static void modulo(struct number *result, const struct number *a, const struct number *b)
{
	limit(result, 0, number_umax(a));
	if (number_umin(b))
		limit(result, 0, number_umax(b) - 1);
}

static void divide_signed(struct number *result, const struct number *a, const struct number *b)
{
	int64_t least = number_smin(b);

	if (least > 0)
		limit(result, MIN_OF(number_smin(a) / least, 0), MAX_OF(number_smax(a) / least, 0));
}

static void modulo_signed(struct number *result, const struct number *a, const struct number *b)
{
	limit(result, MIN_OF(number_smin(a), 0), MAX_OF(number_smax(a), 0));
	if (number_smin(b) > 0)
		limit(result, 1 - number_smax(b), number_smax(b) - 1);
}

static void bitwise_and(struct number *result, const struct number *a, const struct number *b)
{
	if (!(~zeros_of(a) & ~b->ones))
		*result = *a;
	number_limit_bits(result, a->ones & b->ones, zeros_of(a) | zeros_of(b));
	for (enum view width = VIEW_U64; width < VIEWS; width += VIEW_U32)
		number_limit(result, width,
			     (struct arc){ 0, MIN_OF(a->range[width].max, b->range[width].max) });
}

static void bitwise_or(struct number *result, const struct number *a, const struct number *b)
{
	if (!(~zeros_of(a) & ~zeros_of(b)))
		add(result, a, b);
	number_limit_bits(result, a->ones | b->ones, zeros_of(a) & zeros_of(b));
	limit(result, MAX_OF(number_umin(a), number_umin(b)), UINT64_MAX);
}

static void bitwise_xor(struct number *result, const struct number *a, const struct number *b)
{
	uint64_t known = ~(a->unknown | b->unknown), bits = a->ones ^ b->ones;

	number_limit_bits(result, bits & known, ~bits & known);
}

/* The counts of shifts are below 64. */
static void shift_left(struct number *result, const struct number *a, const struct number *b)
{
	unsigned int least = number_umin(b), most = number_umax(b);

	number_limit_bits(result, 0, low_bits(least));
	if (least != most) {
		if (number_umax(a) <= UINT64_MAX >> most)
			limit(result, number_umin(a) << least, number_umax(a) << most);
		return;
	}
	number_limit_bits(result, a->ones << least, zeros_of(a) << least);
	for (enum view view = 0; view < (least < 32 ? VIEW_U32 : VIEWS); view++) {
		struct arc arc = number_arc(a, view);

		if (arc.length <= UINT64_MAX >> least)
			number_limit(result, VIEW_U64,
				     (struct arc){ arc.first << least, arc.length << least });
	}
}

static void shift_right(struct number *result, const struct number *a, const struct number *b)
{
	unsigned int least = number_umin(b), most = number_umax(b);

	limit(result, number_umin(a) >> most, number_umax(a) >> least);
	if (least != most)
		return;
	number_limit_bits(result, a->ones >> least, zeros_of(a) >> least);
	if (least <= 32) {
		/* Then the low half is the same as after a signed shift. */
		uint64_t min = number_smin(a) >> least, max = number_smax(a) >> least;

		number_limit(result, VIEW_U32, (struct arc){ min, max - min });
	}
}

static void shift_signed(struct number *result, const struct number *a, const struct number *b)
{
	unsigned int least = number_umin(b), most = number_umax(b);
	int64_t min = number_smin(a), max = number_smax(a);

	limit(result, min >> (min < 0 ? least : most), max >> (max < 0 ? most : least));
	if (least == most)
		number_limit_bits(result, (int64_t)a->ones >> least, (int64_t)zeros_of(a) >> least);
}

static uint64_t fold(uint8_t op, bool is_signed, uint64_t a, uint64_t b)
{
	switch (op) {
	case BPF_ADD:
		return a + b;
	case BPF_SUB:
		return a - b;
	case BPF_MUL:
		return a * b;
	case BPF_DIV:
		if (is_signed && b)
			return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
		return b ? a / b : 0;
	case BPF_MOD:
		if (is_signed && b)
			return b == UINT64_MAX ? 0 : (uint64_t)((int64_t)a % (int64_t)b);
		return b ? a % b : a;
	case BPF_OR:
		return a | b;
	case BPF_AND:
		return a & b;
	case BPF_XOR:
		return a ^ b;
	case BPF_LSH:
		return a << b;
	case BPF_RSH:
		return a >> b;
	default:
		return (int64_t)a >> b;
	}
}

static void operate(struct number *n, uint8_t op, bool is_signed, const struct number *other)
{
	static operation *const operations[][2] = {
		[BPF_ADD >> 4] = { add },
		[BPF_SUB >> 4] = { subtract },
		[BPF_MUL >> 4] = { multiply },
		[BPF_DIV >> 4] = { divide, divide_signed },
		[BPF_MOD >> 4] = { modulo, modulo_signed },
		[BPF_OR >> 4] = { bitwise_or },
		[BPF_AND >> 4] = { bitwise_and },
		[BPF_XOR >> 4] = { bitwise_xor },
		[BPF_LSH >> 4] = { shift_left },
		[BPF_RSH >> 4] = { shift_right },
		[BPF_ARSH >> 4] = { shift_signed },
	};
	struct number result = number_any;

	if (number_is_constant(n) && number_is_constant(other)) {
		*n = number_constant(fold(op, is_signed, n->ones, other->ones));
		return;
	}
	operations[op >> 4][is_signed](&result, n, other);
	finish(n, &result);
}

static void operate_with(struct number *n, uint8_t op, uint64_t constant)
{
	struct number other = number_constant(constant);

	operate(n, op, false, &other);
}

/* Not through operate(), which it serves. */
void number_add(struct number *n, const struct number *other)
{
	struct number result = number_any;

	add(&result, n, other);
	finish(n, &result);
}

void number_extend(struct number *n, unsigned int bits, bool is_signed)
{
	uint64_t mask = low_bits(bits), bias = is_signed ? (mask >> 1) + 1 : 0;
	struct number result = number_any;

	if (bits == 64)
		return;
	if (number_is_constant(n)) {
		*n = number_constant(((n->ones + bias) & mask) - bias);
		return;
	}
	number_limit_bits(&result, n->ones & mask, zeros_of(n) & mask);
	limit(&result, -bias, mask - bias);
	for (enum view view = 0; view < VIEWS; view++) {
		struct arc arc = number_arc(n, view);
		uint64_t first = (arc.first + bias) & mask;

		if (mask <= view_mask(view) && arc.length <= mask - first)
			limit(&result, first - bias, first - bias + arc.length);
		if (bits >= 32 && view >= VIEW_U32)
			number_limit(&result, VIEW_U32, arc);
	}
	finish(n, &result);
}

static void swap_bytes(struct number *n, unsigned int bits)
{
	struct number result = number_any;

	number_limit_bits(&result, __builtin_bswap64(n->ones) >> (64 - bits),
			  ~(__builtin_bswap64(~zeros_of(n)) >> (64 - bits)));
	finish(n, &result);
}

static void calculate_binary(struct number *n, const struct bpf_insn *insn, struct number *other,
			     unsigned int bits)
{
	uint8_t op = BPF_OP(insn->code);
	bool is_signed = insn->offset;

	number_extend(n, bits, is_signed || op == BPF_ARSH);
	if (op == BPF_LSH || op == BPF_RSH || op == BPF_ARSH) {
		operate_with(other, BPF_AND, bits - 1);
		if (number_umax(other) >= bits)
			*other = number_between(0, bits - 1);
	} else {
		number_extend(other, bits, is_signed);
	}
	operate(n, op, is_signed, other);
}

void number_calculate(struct number *n, const struct bpf_insn *insn, const struct number *source)
{
	unsigned int bits = BPF_CLASS(insn->code) == BPF_ALU64 ? 64 : 32;
	struct number other = *source;

	switch (BPF_OP(insn->code)) {
	case BPF_END:
		/* The machine is little-endian, so a conversion to that order only cuts. */
		if (bits == 64 || BPF_SOURCE(insn->code))
			swap_bytes(n, insn->imm);
		else
			number_extend(n, insn->imm, false);
		return;
	case BPF_MOV:
		*n = other;
		if (insn->offset)
			number_extend(n, insn->offset, true);
		break;
	case BPF_NEG:
		other = *n;
		*n = number_constant(0);
		operate(n, BPF_SUB, false, &other);
		break;
	default:
		calculate_binary(n, insn, &other, bits);
	}
	number_extend(n, bits, false);
}

void number_extract(struct number *n, unsigned int at, unsigned int size)
{
	if (at)
		operate_with(n, BPF_RSH, at * 8);
	number_extend(n, size * 8, false);
}

/* As a sum of three pieces, which keeps the range of each. */
void number_insert(struct number *n, unsigned int at, unsigned int size, const struct number *part)
{
	struct number below = *n, above = *n;
	unsigned int end = (at + size) * 8;

	*n = *part;
	number_extend(n, size * 8, false);
	if (at) {
		operate_with(n, BPF_LSH, at * 8);
		number_extend(&below, at * 8, false);
		operate(n, BPF_OR, false, &below);
	}
	if (end < 64) {
		operate_with(&above, BPF_RSH, end);
		operate_with(&above, BPF_LSH, end);
		operate(n, BPF_OR, false, &above);
	}
}
