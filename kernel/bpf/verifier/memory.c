/* Loads, stores, atomic operations, and the memory that helpers are given. */
#include "verifier.h"

/* No object is this large, and sums of such offsets and sizes cannot overflow. */
#define REACH (1LL << 32)

/* The first word of a tracepoint's record is not the program's to see. */
#define RECORD_START 8
#define RECORD_END 4224

struct bounds {
	int64_t start, end;
	bool readable, writable;
};

static struct bounds context_bounds(const struct bpf_code *code)
{
	switch (code->type) {
	case BPF_PROG_TYPE_TRACING:
		return (struct bounds){ 0, code->argument_count * sizeof(uint64_t), true, false };
	case BPF_PROG_TYPE_TRACEPOINT:
		return (struct bounds){ RECORD_START, RECORD_END, true, false };
	case BPF_PROG_TYPE_RAW_TRACEPOINT:
		return (struct bounds){ 0, BPF_RAW_ARGUMENTS_MAX * sizeof(uint64_t), true, false };
	case BPF_PROG_TYPE_PERF_EVENT:
		return (struct bounds){ 0, BPF_PERF_EVENT_DATA_SIZE, true, false };
	case BPF_PROG_TYPE_KPROBE:
		return (struct bounds){ 0, BPF_REGS_SIZE, true, false };
	default:
		return (struct bounds){ 0 };
	}
}

static struct bounds bounds_of(const struct bpf_code *code, const struct value *pointer)
{
	const struct bpf_map_shape *map;

	switch (pointer->kind) {
	case KIND_CONTEXT:
		return context_bounds(code);
	case KIND_STACK:
		return (struct bounds){ -BPF_STACK_SIZE, 0, true, true };
	case KIND_MAP_VALUE:
		map = code->maps[pointer->object];
		return (struct bounds){ 0, map->value_size, !(map->flags & BPF_F_WRONLY_PROG),
					!(map->flags & BPF_F_RDONLY_PROG) && !map->constant };
	case KIND_KEY:
		map = code->maps[pointer->object % BPF_MAPS_MAX];
		return (struct bounds){ 0, map->key_size, true, false };
	default:
		return (struct bounds){ 0, pointer->object, true, true };
	}
}

static int check_bounds(struct verifier *v, const struct access *access, struct extent *extent)
{
	const struct value *pointer = register_of(v, access->reg);
	int64_t min = number_smin(&pointer->number), max = number_smax(&pointer->number);
	struct bounds bounds = bounds_of(v->code, pointer);
	const char *name = verifier_kind_name(pointer);

	if (access->writes && !bounds.writable)
		return refuse(v, EACCES, "r%u points to %s that is read-only", access->reg, name);
	if (access->reads && !bounds.readable)
		return refuse(v, EACCES, "r%u points to %s that cannot be read", access->reg, name);
	if (min < -REACH || max > REACH)
		return refuse(v, EACCES, "the offset of r%u is unbounded", access->reg);
	if (access->most > REACH)
		return refuse(v, EACCES, "the size for r%u is unbounded, or may be negative",
			      access->reg);
	min += access->offset;
	max += access->offset;
	*extent = (struct extent){ min, max + (int64_t)access->most, max,
				   min + (int64_t)access->least };
	if (extent->start < bounds.start || extent->end > bounds.end)
		return refuse(
			v, EACCES,
			"out of bounds: r%u reaches bytes [%lld, %lld) of %s that has [%lld, %lld)",
			access->reg, (long long)extent->start, (long long)extent->end, name,
			(long long)bounds.start, (long long)bounds.end);
	return 0;
}

/* All that an access must satisfy. What it writes is left to the caller. */
static int check_access(struct verifier *v, const struct access *access, struct extent *extent)
{
	const struct value *pointer = register_of(v, access->reg);
	int err = verifier_read(v, access->reg);

	if (err)
		return err;
	verifier_need(v, pointer);
	if (pointer->kind == KIND_TYPED)
		return refuse(v, EACCES, "r%u points to struct %s, which %s", access->reg,
			      v->code->types->name(pointer->object),
			      access->writes ? "is read-only" : "only loads can read");
	if (!is_pointer(pointer) || pointer->kind == KIND_MAP || pointer->kind == KIND_FUNCTION)
		return refuse(v, EACCES, "r%u is %s, not a pointer to memory", access->reg,
			      verifier_kind_name(pointer));
	if (pointer->maybe_null)
		return refuse(v, EACCES, "r%u may be NULL: compare it with 0 first", access->reg);
	if (pointer->kind == KIND_CONTEXT && !number_is(&pointer->number, 0))
		return refuse(v, EACCES, "r%u is a context pointer that has been moved",
			      access->reg);
	err = check_bounds(v, access, extent);
	if (err || pointer->kind != KIND_STACK)
		return err;
	err = verifier_stack_reserve(v, pointer->object, -extent->start);
	if (!err && access->reads)
		verifier_stack_read(v, pointer->object, extent);
	return err;
}

static struct access access_by(const struct bpf_insn *insn, bool reads, bool writes)
{
	unsigned int size = bpf_access_size(insn->code);

	return (struct access){
		writes ? insn->dst : insn->src, insn->offset, size, size, reads, writes
	};
}

/* Every object starts at a multiple of 8. */
static int check_alignment(struct verifier *v, const struct access *access)
{
	const struct number *offset = &register_of(v, access->reg)->number;

	if ((offset->unknown | (offset->ones + access->offset)) & (access->most - 1))
		return refuse(v, EACCES, "the access is not aligned to its %u bytes",
			      (unsigned int)access->most);
	return 0;
}

static bool is_in_one_slot(const struct value *pointer, const struct extent *extent)
{
	return pointer->kind == KIND_STACK && number_is_constant(&pointer->number) &&
	       (extent->start & -SLOT_SIZE) == ((extent->end - 1) & -SLOT_SIZE);
}

static void read_constant(const struct bpf_map_shape *map, const struct extent *extent,
			  struct value *result)
{
	uint64_t bytes = 0;

	if (!map->constant || !has_one_value(map))
		return;
	__builtin_memcpy(&bytes, map->values + extent->start, extent->end - extent->start);
	result->number = number_constant(bytes);
}

static void read_context(struct bpf_code *code, const struct extent *extent, struct value *result)
{
	size_t word = extent->start / sizeof(uint64_t);

	code->context_used = MAX_OF(code->context_used, extent->end);
	if (word < code->argument_count && code->argument_types[word] &&
	    extent->end - extent->start == sizeof(uint64_t))
		*result = value_pointer(KIND_TYPED, code->argument_types[word], 0);
}

int verifier_load(struct verifier *v, const struct bpf_insn *insn)
{
	const struct value *pointer = register_of(v, insn->src);
	struct access access = access_by(insn, true, false);
	struct value result = value_number(number_any);
	struct extent extent;
	int err;

	if (pointer->kind == KIND_TYPED)
		return verifier_load_typed(v, insn);
	err = check_access(v, &access, &extent);
	if (!err && pointer->kind == KIND_CONTEXT)
		err = check_alignment(v, &access);
	if (err)
		return err;
	if (pointer->kind == KIND_CONTEXT)
		read_context(v->code, &extent, &result);
	else if (pointer->kind == KIND_MAP_VALUE && number_is_constant(&pointer->number))
		read_constant(v->code->maps[pointer->object], &extent, &result);
	else if (is_in_one_slot(pointer, &extent))
		verifier_stack_fill(v, pointer->object, &extent, &result);
	number_extend(&result.number, access.most * 8, BPF_MODE(insn->code) == BPF_MEMSX);
	value_assign(register_of(v, insn->dst), &result);
	return 0;
}

int verifier_store(struct verifier *v, const struct bpf_insn *insn)
{
	const struct value *pointer = register_of(v, insn->dst);
	struct value value = value_number(number_constant((int64_t)insn->imm));
	struct access access = access_by(insn, false, true);
	bool from_register = BPF_CLASS(insn->code) == BPF_STX;
	struct extent extent;
	int err = from_register ? verifier_read(v, insn->src) : 0;

	if (!err)
		err = check_access(v, &access, &extent);
	if (err || pointer->kind != KIND_STACK)
		return err;
	if (!is_in_one_slot(pointer, &extent)) {
		verifier_stack_clobber(v, pointer->object, &extent);
		return 0;
	}
	if (from_register) {
		value = *register_of(v, insn->src);
		value.link = verifier_link(v, register_of(v, insn->src));
	}
	verifier_stack_spill(v, pointer->object, &extent, &value);
	return 0;
}

int verifier_access(struct verifier *v, const struct access *access)
{
	const struct value *pointer = register_of(v, access->reg);
	struct extent extent;
	int err;

	if (pointer->kind == KIND_CONTEXT)
		return refuse(v, EACCES, "r%u is the context, which only loads can read",
			      access->reg);
	err = check_access(v, access, &extent);
	if (!err && access->writes && pointer->kind == KIND_STACK)
		verifier_stack_clobber(v, pointer->object, &extent);
	return err;
}

int verifier_atomic(struct verifier *v, const struct bpf_insn *insn)
{
	struct access access = access_by(insn, true, true);
	struct value fetched = value_number(number_between(0, low_bits(access.most * 8)));
	int err = verifier_read(v, insn->src);

	if (!err && insn->imm == BPF_CMPXCHG)
		err = verifier_read(v, 0);
	if (!err)
		err = verifier_access(v, &access);
	if (!err)
		err = check_alignment(v, &access);
	if (!err && (insn->imm & BPF_FETCH))
		*register_of(v, insn->imm == BPF_CMPXCHG ? 0 : insn->src) = fetched;
	return err;
}
