/*
 * Arithmetic on registers. Adding a number to a pointer moves its offset, by any amount: bounds
 * are checked where it is used. Anything else that is done to a pointer gives a number, of
 * which something is known only if it is the distance between two places in one object.
 */
#include "verifier.h"

static bool is_wide(const struct bpf_insn *insn)
{
	return BPF_CLASS(insn->code) == BPF_ALU64;
}

static struct link low_half_of(struct link link)
{
	if (link.part == LINK_HIGH)
		return (struct link){ 0 };
	link.part = LINK_LOW;
	return link;
}

/* What remains of a number's link after an operation with a constant. */
static struct link link_after(const struct value *value, const struct bpf_insn *insn,
			      int64_t constant)
{
	struct link link = is_wide(insn) ? value->link : low_half_of(value->link), none = { 0 };
	bool high = link.part == LINK_HIGH;

	switch (BPF_OP(insn->code)) {
	case BPF_ADD:
		return high || __builtin_add_overflow(link.delta, constant, &link.delta) ? none
											 : link;
	case BPF_SUB:
		return high || __builtin_sub_overflow(link.delta, constant, &link.delta) ? none
											 : link;
	case BPF_AND:
		if (!((value->number.ones | value->number.unknown) & ~constant))
			return link;
		return (uint32_t)constant == UINT32_MAX ? low_half_of(link) : none;
	case BPF_LSH:
		link.part = LINK_HIGH;
		return is_wide(insn) && constant == 32 && !high ? link : none;
	case BPF_RSH:
	case BPF_ARSH:
		link.part = LINK_LOW;
		return high && constant == 32 ? link : none;
	default:
		return none;
	}
}

static void move(struct verifier *v, const struct bpf_insn *insn, struct value *source)
{
	struct value result;

	if (BPF_SOURCE(insn->code) == BPF_X)
		source->link = verifier_link(v, register_of(v, insn->src));
	result = *source;
	if (!is_wide(insn) || insn->offset) {
		if (is_pointer(&result))
			value_forget(&result, KIND_NUMBER);
		number_calculate(&result.number, insn, &result.number);
		result.link = insn->offset && insn->offset < 32 ? (struct link){ 0 }
								: low_half_of(result.link);
	}
	value_assign(register_of(v, insn->dst), &result);
}

bool verifier_same_object(const struct verifier *v, const struct value *a, const struct value *b)
{
	if (!is_pointer(a) || a->kind != b->kind || a->object != b->object || a->maybe_null ||
	    b->maybe_null)
		return false;
	if (a->kind == KIND_MAP_VALUE && has_one_value(v->code->maps[a->object]))
		return true;
	return a->kind == KIND_STACK || (a->link.id && a->link.id == b->link.id);
}

static void combine(struct verifier *v, struct value *target, const struct bpf_insn *insn,
		    const struct value *source)
{
	bool adds = is_wide(insn) && BPF_OP(insn->code) == BPF_ADD;
	bool subtracts = is_wide(insn) && BPF_OP(insn->code) == BPF_SUB;
	struct value result = *target;

	if ((adds || subtracts) && is_pointer(target) && !is_pointer(source)) {
		number_calculate(&result.number, insn, &source->number);
	} else if (adds && is_pointer(source) && !is_pointer(target)) {
		result = *source;
		number_calculate(&result.number, insn, &target->number);
	} else if (subtracts && verifier_same_object(v, target, source)) {
		result = value_number(target->number);
		number_calculate(&result.number, insn, &source->number);
	} else {
		result = value_number(*number_of(target));
		if (!is_pointer(target) && number_is_constant(number_of(source)))
			result.link = link_after(target, insn, (int64_t)source->number.ones);
		number_calculate(&result.number, insn, number_of(source));
	}
	result.sources = target->sources | source->sources;
	value_assign(target, &result);
}

int verifier_calculate(struct verifier *v, const struct bpf_insn *insn)
{
	struct value source = value_number(number_any);
	int err = 0;

	/* A byte swap has its direction where others have their source. */
	if (BPF_OP(insn->code) != BPF_END)
		err = verifier_read_source(v, insn, &source);
	if (err)
		return err;
	if (BPF_OP(insn->code) == BPF_MOV) {
		move(v, insn, &source);
		return 0;
	}
	err = verifier_read(v, insn->dst);
	if (!err)
		combine(v, register_of(v, insn->dst), insn, &source);
	return err;
}

int verifier_load_immediate(struct verifier *v, const struct bpf_insn *insn)
{
	uint32_t low = insn[0].imm, high = insn[1].imm;
	struct value *target = register_of(v, insn->dst);
	const struct bpf_map_shape *map;

	if (!insn->src) {
		*target = value_number(number_constant((uint64_t)high << 32 | low));
		return 0;
	}
	if (insn->src == BPF_PSEUDO_FUNC) {
		*target = value_pointer(KIND_FUNCTION, target_of(insn, v->at), 0);
		return 0;
	}
	if (insn->src == BPF_PSEUDO_MAP_IDX) {
		*target = value_pointer(KIND_MAP, low, 0);
		return 0;
	}
	map = v->code->maps[low];
	if (!has_one_value(map))
		return refuse(v, EINVAL, "only an array of one element has a direct value");
	if (high >= map->value_size)
		return refuse(v, EINVAL, "offset %u is outside the value's %u bytes", high,
			      map->value_size);
	*target = value_pointer(KIND_MAP_VALUE, low, high);
	return 0;
}
