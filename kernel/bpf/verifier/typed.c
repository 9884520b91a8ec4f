/*
 * Pointers to the kernel's structures. Their types keep a program to members that exist, but prove
 * nothing of the address: so every load is guarded, and no helper takes one as memory.
 */
#include "verifier.h"

int verifier_load_typed(struct verifier *v, const struct bpf_insn *insn)
{
	const struct bpf_types *types = v->code->types;
	const struct value *pointer = register_of(v, insn->src);
	int64_t offset = (int64_t)(pointer->number.ones + insn->offset);
	unsigned int size = bpf_access_size(insn->code);
	const char *name = types->name(pointer->object), *cause;
	struct value result = value_number(number_any);
	uint32_t pointee = 0;
	int err = verifier_read(v, insn->src);

	if (err)
		return err;
	verifier_need(v, pointer);
	if (!v->code->gpl_compatible)
		return refuse(v, EINVAL, "only a GPL-compatible program may read struct %s", name);
	if (!number_is_constant(&pointer->number))
		return refuse(v, EACCES, "r%u has a variable offset in struct %s", insn->src, name);
	cause = offset < 0 || offset > INT32_MAX
			? "they are outside it"
			: types->check_load(pointer->object, offset, size, &pointee);
	if (cause)
		return refuse(v, EACCES, "cannot load %u bytes at %lld of struct %s: %s", size,
			      (long long)offset, name, cause);
	v->code->facts[v->at].guarded = true;
	number_extend(&result.number, size * 8, BPF_MODE(insn->code) == BPF_MEMSX);
	*register_of(v, insn->dst) = pointee ? value_pointer(KIND_TYPED, pointee, 0) : result;
	return 0;
}

/* The register has a typed pointer. */
int verifier_check_task(struct verifier *v, unsigned int reg)
{
	const struct bpf_types *types = v->code->types;
	uint32_t type = register_of(v, reg)->object;

	if (type != types->task)
		return refuse(v, EACCES, "r%u points to struct %s, not to struct %s", reg,
			      types->name(type), types->name(types->task));
	return 0;
}
