/* Narrowing numbers: by limits, by what their own views imply, and by comparisons. */
#include "number.h"

/* Narrowing one view can narrow another. More rounds than this gain little. */
#define SETTLE_ROUNDS 2

const struct number number_any = {
	.unknown = UINT64_MAX,
	.range = { { 0, UINT64_MAX }, { 0, UINT64_MAX }, { 0, UINT32_MAX }, { 0, UINT32_MAX } },
};

struct number number_constant(uint64_t value)
{
	struct number n;

	n.ones = value;
	n.unknown = 0;
	for (enum view view = 0; view < VIEWS; view++)
		n.range[view].min = n.range[view].max = (value & view_mask(view)) ^ view_bias(view);
	return n;
}

struct number number_between(uint64_t min, uint64_t max)
{
	struct number n = number_any;

	number_limit(&n, VIEW_U64, (struct arc){ min, max - min });
	number_settle(&n);
	return n;
}

bool number_covers(const struct number *wide, const struct number *narrow)
{
	if ((narrow->unknown | (narrow->ones ^ wide->ones)) & ~wide->unknown)
		return false;
	for (enum view view = 0; view < VIEWS; view++) {
		if (narrow->range[view].min < wide->range[view].min ||
		    narrow->range[view].max > wide->range[view].max)
			return false;
	}
	return true;
}

/* Moves each end inwards, to the nearest value whose bits under `mask` lie on the arc. */
static bool tighten(struct range *range, uint64_t mask, struct arc arc)
{
	uint64_t low = (range->min - arc.first) & mask, high = (range->max - arc.first) & mask;
	uint64_t up = low > arc.length ? mask - low + 1 : 0;
	uint64_t down = high > arc.length ? high - arc.length : 0;
	uint64_t length = range->max - range->min;

	if (up > length || down > length - up)
		return false;
	range->min += up;
	range->max -= down;
	return true;
}

static bool limit_view(struct number *n, enum view view, struct arc arc)
{
	arc.first += view_bias(view);
	return tighten(&n->range[view], view_mask(view), arc);
}

bool number_limit(struct number *n, enum view width, struct arc arc)
{
	return limit_view(n, width, arc) && limit_view(n, width + 1, arc);
}

bool number_limit_bits(struct number *n, uint64_t ones, uint64_t zeros)
{
	if ((ones & ~(n->ones | n->unknown)) || (zeros & (n->ones | ones)))
		return false;
	n->ones |= ones;
	n->unknown &= ~(ones | zeros);
	return true;
}

/* The bits bound the range, and the known ones at the bottom give its ends a remainder. */
static bool learn_from_bits(struct number *n, enum view view)
{
	uint64_t unknown = n->unknown & view_mask(view);
	uint64_t least = (n->ones ^ view_bias(view)) & ~unknown & view_mask(view);
	uint64_t bottom = ((unknown & -unknown) - 1) & view_mask(view);

	return tighten(&n->range[view], view_mask(view), (struct arc){ least, unknown }) &&
	       tighten(&n->range[view], bottom, (struct arc){ least, 0 });
}

/* All of a range's values share the bits above the highest in which its ends differ. */
static bool teach_bits(struct number *n, enum view view)
{
	uint64_t differing = n->range[view].min ^ n->range[view].max;
	uint64_t shared =
		view_mask(view) & ~low_bits(differing ? 64 - __builtin_clzll(differing) : 0);
	uint64_t first = number_arc(n, view).first;

	return number_limit_bits(n, first & shared, ~first & shared);
}

static bool teach_views(struct number *n, enum view view)
{
	struct arc arc = number_arc(n, view);

	if (arc.length == view_mask(view))
		return true;
	if (view < VIEW_U32)
		return number_limit(n, VIEW_U64, arc) && number_limit(n, VIEW_U32, arc);
	return number_limit(n, VIEW_U32, arc) && tighten(&n->range[VIEW_U64], UINT32_MAX, arc) &&
	       tighten(&n->range[VIEW_S64], UINT32_MAX, arc);
}

bool number_settle(struct number *n)
{
	for (unsigned int round = 0; round < SETTLE_ROUNDS; round++) {
		for (enum view view = 0; view < VIEWS; view++) {
			if (!learn_from_bits(n, view) || !teach_views(n, view) ||
			    !teach_bits(n, view))
				return false;
		}
	}
	if (number_is_constant(n))
		*n = number_constant(n->ones);
	return true;
}

bool number_intersect(struct number *n, const struct number *other, enum view width)
{
	uint64_t mask = view_mask(width);

	for (enum view view = width; view < VIEWS; view++) {
		if (!limit_view(n, view, number_arc(other, view)))
			return false;
	}
	return number_limit_bits(n, other->ones & mask, ~(other->ones | other->unknown) & mask) &&
	       number_settle(n);
}

static bool assume_different(struct number *n, const struct number *other, enum view width)
{
	if (other->unknown & view_mask(width))
		return true;
	return number_limit(n, width, (struct arc){ other->ones + 1, view_mask(width) - 1 });
}

static bool assume_overlap(struct number *n, const struct number *other, enum view width)
{
	uint64_t common =
		(n->ones | n->unknown) & (other->ones | other->unknown) & view_mask(width);

	return common && ((common & (common - 1)) || number_limit_bits(n, common, 0));
}

static bool assume_less(struct range *less, struct range *more, bool strictly)
{
	if (less->min > more->max || (strictly && less->min == more->max))
		return false;
	less->max = MIN_OF(less->max, more->max - strictly);
	more->min = MAX_OF(more->min, less->min + strictly);
	return true;
}

static bool assume_order(uint8_t op, bool taken, enum view width, struct number *a,
			 struct number *b)
{
	static const struct {
		bool is_signed, less, strictly;
	} orders[] = {
		[BPF_JGT >> 4] = { false, false, true }, [BPF_JGE >> 4] = { false, false, false },
		[BPF_JLT >> 4] = { false, true, true },	 [BPF_JLE >> 4] = { false, true, false },
		[BPF_JSGT >> 4] = { true, false, true }, [BPF_JSGE >> 4] = { true, false, false },
		[BPF_JSLT >> 4] = { true, true, true },	 [BPF_JSLE >> 4] = { true, true, false },
	};
	enum view view = width + orders[op >> 4].is_signed;
	bool strictly = orders[op >> 4].strictly == taken;

	if (orders[op >> 4].less == taken)
		return assume_less(&a->range[view], &b->range[view], strictly);
	return assume_less(&b->range[view], &a->range[view], strictly);
}

bool number_assume(uint8_t op, bool taken, enum view width, struct number *a, struct number *b)
{
	bool constants = number_is_constant(a) && number_is_constant(b), possible;

	if (op == (taken ? BPF_JEQ : BPF_JNE))
		return number_intersect(a, b, width) && number_intersect(b, a, width);
	if (op == BPF_JEQ || op == BPF_JNE)
		possible = assume_different(a, b, width) && assume_different(b, a, width);
	else if (op == BPF_JSET && taken)
		possible = assume_overlap(a, b, width) && assume_overlap(b, a, width);
	else if (op == BPF_JSET)
		possible = number_limit_bits(a, 0, b->ones & view_mask(width)) &&
			   number_limit_bits(b, 0, a->ones & view_mask(width));
	else
		possible = assume_order(op, taken, width, a, b);
	return possible && (constants || (number_settle(a) && number_settle(b)));
}
