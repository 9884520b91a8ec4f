/*
 * Helpers that call one of the program's functions, any number of times.
 *
 * The call leaves a checkpoint, the head, which must describe the callers' frames before every
 * turn. From it the walk goes both past the helper and into the callback. If the head still
 * describes the frames when the callback returns, that path ends. Otherwise what has changed is
 * widened, and the call is made again with a new head.
 *
 * That comparison looks at every value, so all are marked. It also leans on a head that is not yet
 * proved, so a checkpoint in a callback stands only for states of the same turn: across turns it
 * could close a cycle through a loop around the helper.
 */
#include "verifier.h"

#define HALF (SLOT_SIZE / 2)

static void rely_on_all(struct verifier *v)
{
	for (unsigned int i = 0; i < v->state->count; i++) {
		const struct value *value = &v->state->values[i];

		verifier_mark_read(v, value, value->initialised);
		verifier_need(v, value);
	}
}

/* Over a map they are the map, a key, its value and the caller's word; else an index and that. */
static void pass_arguments(struct verifier *v, unsigned int reg, bool over_map)
{
	struct value *r = v->state->values, word = r[reg + 1];

	/* The helper's copy is not among the values that a turn compares. */
	if (word.link.id && word.kind != KIND_RESERVATION)
		word.link.id = ++v->last_id;
	for (unsigned int i = 2; i <= BPF_ARGUMENTS; i++)
		r[i] = value_blank();
	if (!over_map) {
		r[1] = value_number(number_between(0, UINT32_MAX));
		r[2] = word;
		return;
	}
	r[2] = value_pointer(KIND_KEY, key_object(v->state->depth, r[1].object), 0);
	r[3] = value_pointer(KIND_MAP_VALUE, r[1].object, 0);
	r[2].link.id = ++v->last_id;
	r[3].link.id = ++v->last_id;
	r[4] = word;
}

int verifier_fork_callback(struct verifier *v, unsigned int reg, bool over_map)
{
	uint32_t function = register_of(v, reg)->object;
	struct site *site = &v->sites[v->at];
	struct state *state = v->state;
	int err;

	/* The chains of calls are measured with one callee for each call. */
	if (site->callback && site->callback != function)
		return refuse(v, EINVAL, "this call has another callback on another path");
	site->callback = function;
	for (unsigned int i = 0; i < state->count; i++) {
		if (!is_pointer(&state->values[i]))
			state->values[i].link = (struct link){ 0 };
	}
	err = verifier_checkpoint(v);
	if (err)
		return err;
	rely_on_all(v);

	/* The path past the helper is the one that waits. */
	err = verifier_fork(v);
	if (!err)
		err = verifier_enter(v, function, v->code->steps);
	if (!err)
		pass_arguments(v, reg, over_map);
	return err;
}

/* A slot often holds two numbers, of which a callback changes one. */
static struct number widen_number(const struct number *old, const struct number *now)
{
	struct number wide = number_any;

	for (unsigned int at = 0; at < SLOT_SIZE; at += HALF) {
		struct number old_half = *old, new_half = *now;

		number_extract(&old_half, at, HALF);
		number_extract(&new_half, at, HALF);
		if (number_covers(&old_half, &new_half))
			number_insert(&wide, at, HALF, &old_half);
	}
	return number_covers(&wide, old) && number_covers(&wide, now) ? wide : number_any;
}

/* Makes `value` stand for `now` as well, and tells whether that changed it. */
static bool widen(struct value *value, const struct value *now)
{
	const struct number *number = is_pointer(value) ? &now->number : number_of(now);
	bool same_id = !value->link.id || value->link.id == now->link.id;

	if (is_pointer(value) &&
	    (now->kind != value->kind || now->object != value->object ||
	     now->maybe_null > value->maybe_null ||
	     (!same_id && (value->maybe_null || value->kind == KIND_RESERVATION)))) {
		value_forget(value, KIND_NUMBER);
		return true;
	}
	if (!same_id)
		value->link.id = 0;
	if (number_covers(&value->number, number))
		return !same_id;
	value->number = widen_number(&value->number, number);
	return true;
}

int verifier_end_turn(struct verifier *v, uint32_t turn)
{
	struct state *state = v->state;
	const struct state *head = state->parent;
	bool changed = false;

	while (head->made_at_step != turn)
		head = head->parent;
	if (state->held_count != head->held_count ||
	    __builtin_memcmp(state->held, head->held, head->held_count * sizeof(*head->held)) != 0)
		return refuse(v, EACCES,
			      "a callback must give back its own reservations, and no others");
	state->values[0] = value_blank();
	rely_on_all(v);
	for (unsigned int i = 1; i < state->count; i++) {
		const struct value *old = state_counterpart(state, i, head);
		struct value wide = old ? *old : value_blank();

		/* The helper keeps its own arguments. */
		if (i > BPF_ARGUMENTS)
			changed |= widen(&wide, &state->values[i]);
		wide.sources = wide.read = 0;
		value_assign(&state->values[i], &wide);
	}
	v->at = head->pc;
	v->path_ended = !changed;
	return changed ? verifier_call_helper(v, &v->code->insns[v->at]) : 0;
}
