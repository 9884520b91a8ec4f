/* Whether what was proved from one state holds for another. */
#include "verifier.h"

/* What a comparison looks at: the marks of a checkpoint, or everything. */
struct comparison {
	const struct state *old, *now;
	value_set needed;
	bool all_read;
};

const struct value *state_counterpart(const struct state *old, unsigned int index,
				      const struct state *state)
{
	unsigned int frame = old->depth;
	int slot;

	if (index < BPF_REGISTERS)
		return &state->values[index];
	while (frame && index + SAVED_REGISTERS < old->frames[frame].first)
		frame--;

	/* Negative for a saved register. */
	slot = (int)index - old->frames[frame].first;
	return slot < state->frames[frame].slots ? &state->values[state->frames[frame].first + slot]
						 : NULL;
}

static bool is_linked(const struct value *value)
{
	return value->link.id && (is_pointer(value) || !number_is_constant(&value->number));
}

/* If it is a copy of an earlier value that is needed, its counterpart must be the same copy. */
static bool keeps_link(const struct comparison *c, unsigned int index, const struct value *now)
{
	const struct value *old = &c->old->values[index];

	for (unsigned int i = 0; i < index; i++) {
		const struct value *old_twin = &c->old->values[i], *now_twin;

		if (old_twin->link.id != old->link.id || !(c->needed >> i & 1) ||
		    !is_linked(old_twin))
			continue;
		now_twin = state_counterpart(c->old, i, c->now);
		return now && now_twin && is_linked(now) && is_linked(now_twin) &&
		       is_pointer(now) == is_pointer(old) && now->link.id == now_twin->link.id &&
		       now->link.part == old->link.part &&
		       now_twin->link.part == old_twin->link.part &&
		       (int64_t)now->link.delta - now_twin->link.delta ==
			       (int64_t)old->link.delta - old_twin->link.delta;
	}
	return true;
}

static bool covers_value(const struct comparison *c, const struct value *old,
			 const struct value *now)
{
	if (!is_pointer(old))
		return number_covers(&old->number, now ? number_of(now) : &number_any);
	if (!now || now->kind != old->kind || now->object != old->object ||
	    now->maybe_null != old->maybe_null)
		return false;
	if (old->kind == KIND_RESERVATION &&
	    state_find_held(c->old, old->link.id) != state_find_held(c->now, now->link.id))
		return false;
	return number_covers(&old->number, &now->number);
}

static bool covers(const struct comparison *c)
{
	if (c->old->depth != c->now->depth || c->old->held_count != c->now->held_count)
		return false;
	for (unsigned int frame = 1; frame <= c->old->depth; frame++) {
		if (c->old->frames[frame].call != c->now->frames[frame].call ||
		    c->old->frames[frame].turn != c->now->frames[frame].turn)
			return false;
	}
	for (unsigned int i = 0; i < c->old->count; i++) {
		const struct value *old = &c->old->values[i];
		const struct value *now = state_counterpart(c->old, i, c->now);
		uint8_t read = c->all_read ? old->initialised : old->read;

		if (read & ~(now ? now->initialised : 0))
			return false;
		if (!(c->needed >> i & 1))
			continue;
		if (!covers_value(c, old, now) || (is_linked(old) && !keeps_link(c, i, now)))
			return false;
	}
	return true;
}

bool state_covers(const struct state *checkpoint, const struct state *state)
{
	return covers(&(struct comparison){ checkpoint, state, checkpoint->needed, false });
}

bool state_repeats(const struct state *checkpoint, const struct state *state)
{
	return covers(&(struct comparison){ checkpoint, state, ~(value_set)0, true }) &&
	       covers(&(struct comparison){ state, checkpoint, ~(value_set)0, true });
}
