/*
 * Copies of a number. Compilers often test one copy and use another, perhaps spilled, moved by a
 * constant, or cut to 32 bits. Links of constants mean nothing, and are never followed.
 */
#include "verifier.h"

#define HALF 4

struct link verifier_link(struct verifier *v, struct value *value)
{
	if (is_pointer(value))
		return value->link;
	if (number_is_constant(&value->number))
		return (struct link){ 0 };
	if (!value->link.id)
		value->link = (struct link){ .id = ++v->last_id };
	return value->link;
}

static struct number linked_part(const struct value *value)
{
	struct number part = value->number;

	if (value->link.part == LINK_HIGH)
		number_extract(&part, HALF, HALF);
	return part;
}

static void narrow_copy(struct value *copy, const struct value *value)
{
	bool whole = copy->link.part == LINK_WHOLE && value->link.part == LINK_WHOLE;
	struct number delta = number_constant((int64_t)copy->link.delta - value->link.delta);
	struct number implied = linked_part(value), before = linked_part(copy), after = before;

	number_add(&implied, &delta);
	if (!number_intersect(&after, &implied, whole ? VIEW_U64 : VIEW_U32) ||
	    number_covers(&after, &before))
		return;
	if (copy->link.part == LINK_HIGH)
		number_insert(&copy->number, HALF, HALF, &after);
	else
		copy->number = after;
	copy->sources |= value->sources;
}

void verifier_narrow(struct state *state, struct value *value, const struct number *number,
		     value_set sources)
{
	if (is_pointer(value) || number_covers(number, &value->number))
		return;
	value->number = *number;
	value->sources |= sources;
	for (unsigned int i = 0; value->link.id && i < state->count; i++) {
		struct value *copy = &state->values[i];

		if (copy != value && copy->link.id == value->link.id &&
		    !number_is_constant(&copy->number))
			narrow_copy(copy, value);
	}
}
