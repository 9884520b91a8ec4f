/*
 * What is known of a 64-bit number: some of its bits, and its range in each of four views. A
 * `struct number` stands for the values that satisfy all five, and every operation gives one that
 * holds at least the values which the instruction could give.
 */
#ifndef VERIFIER_NUMBER_H
#define VERIFIER_NUMBER_H

#include <trace/base.h>
#include <uapi/bpf_insn.h>

#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))

/* The 32-bit views are of the low half. A signed view follows its unsigned one. */
enum view {
	VIEW_U64,
	VIEW_S64,
	VIEW_U32,
	VIEW_S32,
	VIEWS
};

/* In a signed view both ends have the sign bit flipped, so that all ranges compare as unsigned. */
struct range {
	uint64_t min, max;
};

struct number {
	uint64_t ones, unknown; /* disjoint; all other bits are 0 */
	struct range range[VIEWS];
};

/* The values from `first` to `first + length`, which may wrap around. It has no signedness. */
struct arc {
	uint64_t first, length;
};

static inline uint64_t low_bits(unsigned int count)
{
	return count < 64 ? (1ULL << count) - 1 : UINT64_MAX;
}

static inline uint64_t view_mask(enum view view)
{
	return view < VIEW_U32 ? UINT64_MAX : UINT32_MAX;
}

static inline uint64_t view_bias(enum view view)
{
	return view == VIEW_S64 ? 1ULL << 63 : view == VIEW_S32 ? 1ULL << 31 : 0;
}

static inline struct arc number_arc(const struct number *n, enum view view)
{
	return (struct arc){ n->range[view].min ^ view_bias(view),
			     n->range[view].max - n->range[view].min };
}

static inline bool number_is_constant(const struct number *n)
{
	return !n->unknown;
}

static inline bool number_is(const struct number *n, uint64_t value)
{
	return !n->unknown && n->ones == value;
}

static inline uint64_t number_umin(const struct number *n)
{
	return n->range[VIEW_U64].min;
}

static inline uint64_t number_umax(const struct number *n)
{
	return n->range[VIEW_U64].max;
}

static inline int64_t number_smin(const struct number *n)
{
	return (int64_t)(n->range[VIEW_S64].min ^ view_bias(VIEW_S64));
}

static inline int64_t number_smax(const struct number *n)
{
	return (int64_t)(n->range[VIEW_S64].max ^ view_bias(VIEW_S64));
}

/* number.c */
extern const struct number number_any;

struct number number_constant(uint64_t value);

/* From `min` up to `max`, both signed or both unsigned. */
struct number number_between(uint64_t min, uint64_t max);
bool number_covers(const struct number *wide, const struct number *narrow);

/*
 * These narrow `n`, and give false, leaving it meaningless, if no value is left. A `width` is
 * VIEW_U64, or VIEW_U32 to speak of the low half alone. After limits, settle the number: that lets
 * its bits and its views learn from each other.
 */
bool number_limit(struct number *n, enum view width, struct arc arc);
bool number_limit_bits(struct number *n, uint64_t ones, uint64_t zeros);
bool number_settle(struct number *n);
bool number_intersect(struct number *n, const struct number *other, enum view width);

/* Narrows both to the values for which the jump `op` is, or is not, taken. */
bool number_assume(uint8_t op, bool taken, enum view width, struct number *a, struct number *b);

/* number_ops.c. These leave their result in `n`. */
void number_extend(struct number *n, unsigned int bits, bool is_signed);
void number_add(struct number *n, const struct number *other);

/* Any instruction of the classes ALU and ALU64; `n` is its destination. */
void number_calculate(struct number *n, const struct bpf_insn *insn, const struct number *source);

/* Reading and replacing `size` bytes, `at` bytes above the lowest. */
void number_extract(struct number *n, unsigned int at, unsigned int size);
void number_insert(struct number *n, unsigned int at, unsigned int size, const struct number *part);

#endif
