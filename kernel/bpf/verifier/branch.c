/* Conditional jumps: which sides can run, and what each learns. */
#include "verifier.h"

/* An address this near to an object is not 0, and has not wrapped around. */
#define NEAR (1 << 30)

struct side {
	bool possible;
	struct number left, right;
};

static int fork_to_target(struct verifier *v, const struct bpf_insn *insn)
{
	int err = verifier_fork(v);

	if (!err)
		v->pending->pc = target_of(insn, v->at);
	return err;
}

static void decide(struct verifier *v, const struct bpf_insn *insn, const struct value *source,
		   bool taken)
{
	verifier_need(v, register_of(v, insn->dst));
	verifier_need(v, source);
	if (taken)
		v->state->pc = target_of(insn, v->at);
}

/* Where the pointer was NULL, each copy is the number that has been added to it. */
static void resolve_null(struct state *state, uint32_t id, value_set sources, bool is_null)
{
	for (unsigned int i = 0; i < state->count; i++) {
		struct value *copy = &state->values[i];

		if (copy->link.id != id)
			continue;
		copy->maybe_null = false;
		copy->sources |= sources;
		if (is_null) {
			copy->kind = KIND_NUMBER;
			copy->link.id = 0;
		}
	}
	if (is_null)
		verifier_drop_held(state, id);
}

static bool is_near(const struct value *pointer)
{
	return number_smin(&pointer->number) > -NEAR && number_smax(&pointer->number) < NEAR;
}

static bool is_null_check(const struct bpf_insn *insn, const struct value *pointer,
			  const struct value *other)
{
	uint8_t op = BPF_OP(insn->code);

	if (BPF_CLASS(insn->code) != BPF_JMP || (op != BPF_JEQ && op != BPF_JNE) ||
	    !is_pointer(pointer) || pointer->kind == KIND_TYPED || !number_is(number_of(other), 0))
		return false;
	if (pointer->maybe_null)
		return number_is(&pointer->number, 0);
	return is_near(pointer);
}

static int check_null(struct verifier *v, const struct bpf_insn *insn, const struct value *pointer,
		      const struct value *zero)
{
	bool taken_if_null = BPF_OP(insn->code) == BPF_JEQ;
	value_set sources = pointer->sources | zero->sources;
	uint32_t id = pointer->link.id;
	int err;

	/* Which side is dead, or which holds a reservation, depends on both. */
	if (!pointer->maybe_null || pointer->kind == KIND_RESERVATION) {
		verifier_need(v, pointer);
		verifier_need(v, zero);
	}
	if (!pointer->maybe_null) {
		if (!taken_if_null)
			v->state->pc = target_of(insn, v->at);
		return 0;
	}
	err = fork_to_target(v, insn);
	if (err)
		return err;
	resolve_null(v->pending, id, sources, taken_if_null);
	resolve_null(v->state, id, sources, !taken_if_null);
	return 0;
}

static void learn(struct state *state, const struct bpf_insn *insn, const struct side *side,
		  value_set sources)
{
	verifier_narrow(state, &state->values[insn->dst], &side->left, sources);
	if (BPF_SOURCE(insn->code) == BPF_X) {
		/* It may be a copy of the left one, and so narrower already. */
		struct value *right = &state->values[insn->src];
		struct number both = side->right;

		if (number_intersect(&both, number_of(right), VIEW_U64))
			verifier_narrow(state, right, &both,
					sources | state->values[insn->dst].sources);
	}
}

static struct number moved(struct number number, int64_t distance)
{
	struct number addend = number_constant(distance);

	number_add(&number, &addend);
	return number;
}

static void learn_offsets(struct state *state, const struct bpf_insn *insn, const struct side *side,
			  value_set sources)
{
	struct value *left = &state->values[insn->dst], *right = &state->values[insn->src];

	left->number = moved(side->left, -NEAR);
	right->number = moved(side->right, -NEAR);
	left->sources = right->sources = sources;
}

/* Pointers into one object are in the order of their offsets, once those are made positive. */
static int compare(struct verifier *v, const struct bpf_insn *insn, const struct value *left,
		   const struct value *right)
{
	enum view width = BPF_CLASS(insn->code) == BPF_JMP ? VIEW_U64 : VIEW_U32;
	value_set sources = left->sources | right->sources;
	bool by_offsets = width == VIEW_U64 && BPF_OP(insn->code) != BPF_JSET &&
			  verifier_same_object(v, left, right) && is_near(left) && is_near(right);
	struct side sides[2];
	int err;

	for (unsigned int taken = 0; taken < 2; taken++) {
		struct side *side = &sides[taken];

		side->left = by_offsets ? moved(left->number, NEAR) : *number_of(left);
		side->right = by_offsets ? moved(right->number, NEAR) : *number_of(right);
		side->possible =
			number_assume(BPF_OP(insn->code), taken, width, &side->left, &side->right);
	}
	if (!sides[false].possible || !sides[true].possible) {
		decide(v, insn, right, sides[true].possible);
		return 0;
	}
	err = fork_to_target(v, insn);
	if (err)
		return err;
	(by_offsets ? learn_offsets : learn)(v->pending, insn, &sides[true], sources);
	(by_offsets ? learn_offsets : learn)(v->state, insn, &sides[false], sources);
	return 0;
}

int verifier_branch(struct verifier *v, const struct bpf_insn *insn)
{
	const struct value *left = register_of(v, insn->dst);
	struct value right;
	int err = verifier_read_source(v, insn, &right);

	if (!err)
		err = verifier_read(v, insn->dst);
	if (err)
		return err;
	if (is_null_check(insn, left, &right))
		return check_null(v, insn, left, &right);
	if (is_null_check(insn, &right, left))
		return check_null(v, insn, &right, left);
	return compare(v, insn, left, &right);
}
