/*
 * Calls to helpers, checked against their prototypes, and the reservations that they make and
 * release.
 */
#include "verifier.h"
#include <bpf/helper.h>

#define ERRNO_MAX 4095
#define RESERVATION_SIZE_MAX (1U << 30)

/* What the arguments so far have shown. */
struct call {
	const struct bpf_helper *helper;
	const struct bpf_map_shape *map;
	uint32_t map_index;
	uint64_t size;	       /* the most that the size argument can be */
	uint32_t released;     /* the id of a reservation */
	unsigned int callback; /* its register */
};

static int check_kind(struct verifier *v, const struct call *call, unsigned int reg, enum kind kind)
{
	const struct value *value = register_of(v, reg), wanted = { .kind = kind };

	if (value->kind != kind)
		return refuse(v, EACCES, "r%u is %s, but %s takes %s there", reg,
			      verifier_kind_name(value), call->helper->name,
			      verifier_kind_name(&wanted));
	if (value->maybe_null)
		return refuse(v, EACCES, "r%u may be NULL: compare it with 0 first", reg);
	if (!number_is(&value->number, 0))
		return refuse(v, EACCES, "r%u is a pointer that has been moved", reg);
	return 0;
}

static int check_map(struct verifier *v, struct call *call, unsigned int reg)
{
	const struct bpf_helper *helper = call->helper;
	int err = check_kind(v, call, reg, KIND_MAP);

	if (err)
		return err;
	call->map_index = register_of(v, reg)->object;
	call->map = v->code->maps[call->map_index];
	if (!(helper->map_types & (1U << call->map->type)))
		return refuse(v, EINVAL, "%s cannot use a map of type %u", helper->name,
			      call->map->type);
	if (helper->writes_map && ((call->map->flags & BPF_F_RDONLY_PROG) || call->map->constant))
		return refuse(v, EACCES, "%s cannot change a map that is read-only", helper->name);
	return 0;
}

static int check_element(struct verifier *v, const struct call *call, unsigned int reg, bool is_key)
{
	struct access access = { .reg = reg, .reads = true };

	if (!call->map)
		return refuse(v, EINVAL, "%s has no map for r%u", call->helper->name, reg);
	access.least = access.most = is_key ? call->map->key_size : call->map->value_size;
	return verifier_access(v, &access);
}

/* The size in `reg`, and the memory in the register before it. */
static int check_buffer(struct verifier *v, struct call *call, unsigned int reg, bool may_be_empty)
{
	const struct number *size = number_of(register_of(v, reg));
	bool writes = reg > 1 && call->helper->arguments[reg - 2] == BPF_ARG_WRITE;
	struct access access = {
		reg - 1, 0, number_umin(size), number_umax(size), !writes, writes
	};

	call->size = access.most;
	if (!access.least && !may_be_empty)
		return refuse(v, EACCES, "the size in r%u may be 0", reg);
	if (!access.most && number_is(number_of(register_of(v, reg - 1)), 0))
		return 0;
	return verifier_access(v, &access);
}

static int check_string(struct verifier *v, unsigned int reg)
{
	const struct value *value = register_of(v, reg);
	const struct bpf_map_shape *map = value->kind == KIND_MAP_VALUE && !value->maybe_null
						  ? v->code->maps[value->object]
						  : NULL;

	if (!map || !map->constant || map->type != BPF_MAP_TYPE_ARRAY || map->max_entries != 1 ||
	    !number_is_constant(&value->number))
		return refuse(v, EACCES, "r%u must point to a known place in read-only data", reg);
	for (uint64_t at = value->number.ones; at < map->value_size; at++) {
		if (!map->values[at])
			return 0;
	}
	return refuse(v, EINVAL, "the string at r%u has no end", reg);
}

static int check_argument(struct verifier *v, struct call *call, unsigned int reg)
{
	enum bpf_argument argument = call->helper->arguments[reg - 1];
	const struct value *value = register_of(v, reg);
	int err = verifier_read(v, reg);

	if (err || argument == BPF_ARG_ANY)
		return err;
	verifier_need(v, value);
	switch (argument) {
	case BPF_ARG_CONTEXT:
		return check_kind(v, call, reg, KIND_CONTEXT);
	case BPF_ARG_MAP:
		return check_map(v, call, reg);
	case BPF_ARG_KEY:
	case BPF_ARG_VALUE:
		return check_element(v, call, reg, argument == BPF_ARG_KEY);
	case BPF_ARG_STRING:
		return check_string(v, reg);
	case BPF_ARG_SIZE:
	case BPF_ARG_SIZE_OR_0:
		return check_buffer(v, call, reg, argument == BPF_ARG_SIZE_OR_0);
	case BPF_ARG_CONSTANT:
		call->size = value->number.ones;
		if (!number_is_constant(number_of(value)) || call->size > RESERVATION_SIZE_MAX)
			return refuse(v, EACCES, "r%u must be a constant, at most %u", reg,
				      RESERVATION_SIZE_MAX);
		return 0;
	case BPF_ARG_RESERVATION:
		call->released = value->link.id;
		return check_kind(v, call, reg, KIND_RESERVATION);
	case BPF_ARG_CALLBACK:
		call->callback = reg;
		return check_kind(v, call, reg, KIND_FUNCTION);
	case BPF_ARG_TASK:
		err = check_kind(v, call, reg, KIND_TYPED);
		return err ? err : verifier_check_task(v, reg);
	default:
		/* Memory is checked with the size that follows it. */
		return 0;
	}
}

void verifier_drop_held(struct state *state, uint32_t id)
{
	int index = state_find_held(state, id);

	if (index >= 0)
		state->held[index] = state->held[--state->held_count];
}

static void release(struct state *state, uint32_t id)
{
	verifier_drop_held(state, id);
	for (unsigned int i = 0; i < state->count; i++) {
		if (state->values[i].link.id == id)
			value_forget(&state->values[i], KIND_STALE);
	}
}

static struct value pointer_or_null(struct verifier *v, enum kind kind, uint32_t object)
{
	struct value pointer = value_pointer(kind, object, 0);

	pointer.maybe_null = true;
	pointer.link.id = ++v->last_id;
	return pointer;
}

/* The arguments that shape a result are needed already, so it has no sources. */
static int give_result(struct verifier *v, struct state *state, const struct call *call)
{
	const struct bpf_types *types = v->code->types;
	struct value *result = &state->values[0];

	switch (call->helper->result) {
	case BPF_RESULT_NUMBER:
		*result = value_number(number_any);
		break;
	case BPF_RESULT_LENGTH:
		*result = value_number(number_between(-ERRNO_MAX, call->size));
		break;
	case BPF_RESULT_NOTHING:
		*result = value_blank();
		break;
	case BPF_RESULT_VALUE_OR_NULL:
		*result = pointer_or_null(v, KIND_MAP_VALUE, call->map_index);
		break;
	case BPF_RESULT_TASK:
	case BPF_RESULT_REGS:
		if (!types)
			return refuse(v, EINVAL, "%s needs the kernel's BTF", call->helper->name);
		*result = value_pointer(
			KIND_TYPED,
			call->helper->result == BPF_RESULT_TASK ? types->task : types->regs, 0);
		break;
	case BPF_RESULT_RESERVATION_OR_NULL:
		if (state->held_count == HELD_MAX)
			return refuse(v, E2BIG, "more than %u reservations are held at once",
				      HELD_MAX);
		*result = pointer_or_null(v, KIND_RESERVATION, call->size);
		state->held[state->held_count++] = (struct reservation){ result->link.id, v->at };
		break;
	}
	for (unsigned int reg = 1; reg <= BPF_ARGUMENTS; reg++)
		state->values[reg] = value_blank();
	return 0;
}

/* A map argument is needed, so a path is pruned only in favour of one with the same map. */
static void note_map(struct verifier *v, const struct bpf_map_shape *map)
{
	struct bpf_fact *fact = &v->code->facts[v->at];
	struct site *site = &v->sites[v->at];

	fact->map = !site->called || fact->map == map ? map : NULL;
	site->called = true;
}

int verifier_call_helper(struct verifier *v, const struct bpf_insn *insn)
{
	struct call call = { .helper = bpf_helper_of(insn->imm) };
	int err;

	/* Clients look for these two texts in the log. */
	if (!call.helper)
		return refuse(v, EINVAL, "invalid func unknown#%d", insn->imm);
	if (call.helper->gpl_only && !v->code->gpl_compatible)
		return refuse(
			v, EINVAL,
			"cannot call GPL-restricted function from non-GPL compatible program");
	for (unsigned int reg = 1; reg <= BPF_ARGUMENTS && call.helper->arguments[reg - 1]; reg++) {
		err = check_argument(v, &call, reg);
		if (err)
			return err;
	}
	note_map(v, call.map);
	if (call.released)
		release(v->state, call.released);
	if (!call.callback)
		return give_result(v, v->state, &call);
	err = verifier_fork_callback(v, call.callback, call.map);
	return err ? err : give_result(v, v->pending, &call);
}
