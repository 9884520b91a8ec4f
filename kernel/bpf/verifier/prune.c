/*
 * Keeping the number of paths down. Where paths join, the walk leaves a checkpoint: a copy of the
 * state. The paths on from it mark what they use of it:
 *
 *   read    bytes that must be initialised, whatever they hold;
 *   needed  values on whose kind, range or links a decision or an access relied.
 *
 * Every value knows which values of the last checkpoint it came from, and so does every value of a
 * checkpoint, so marks pass up the chain with no second look at the instructions.
 *
 * The walk is depth first, so a checkpoint is either open, and on the current path, or proved: all
 * paths from it have ended safely, and its marks are complete. A state that agrees with a proved
 * checkpoint in all that is marked is safe too, and inherits the marks. Open checkpoints never end
 * a path, which is why an accepted program's loops all end.
 */
#include "verifier.h"
#include <kernel/slab.h>

#define PROVED_PER_SITE_MAX 32

void verifier_mark_read(struct verifier *v, const struct value *value, uint8_t bytes)
{
	struct state *checkpoint = v->state->parent;

	for (bytes &= value->inherited; bytes; checkpoint = checkpoint->parent) {
		struct value *earlier = &checkpoint->values[value->origin];

		bytes &= ~earlier->read;
		earlier->read |= bytes;
		bytes &= earlier->inherited;
		value = earlier;
	}
}

void verifier_need(struct verifier *v, const struct value *value)
{
	value_set sources = value->sources;

	for (struct state *checkpoint = v->state->parent; sources;
	     checkpoint = checkpoint->parent) {
		value_set fresh = sources & ~checkpoint->needed;

		checkpoint->needed |= fresh;
		sources = 0;
		for (unsigned int i = 0; fresh; i++, fresh >>= 1) {
			if (fresh & 1)
				sources |= checkpoint->values[i].sources;
		}
	}
}

static void free_state(struct verifier *v, struct state *state)
{
	v->state_bytes -= state_size(state->count);
	kfree(state);
}

/* Gives the number of bytes that it freed. */
static size_t free_list(struct verifier *v, struct state **list)
{
	size_t before = v->state_bytes;

	while (*list) {
		struct state *state = *list;

		*list = state->next;
		free_state(v, state);
	}
	return before - v->state_bytes;
}

static void forget_proved(struct verifier *v)
{
	for (uint32_t at = 0; at < v->code->count; at++)
		v->proved_bytes -= free_list(v, &v->sites[at].proved);
}

static int push_copy(struct verifier *v, struct state **list)
{
	size_t size = state_size(v->state->count);
	struct state *copy;

	/* Proved checkpoints only save time, so they are freed if that releases enough memory. */
	if (v->state_bytes + size > STATE_BYTES_MAX && v->proved_bytes > STATE_BYTES_MAX / 8)
		forget_proved(v);
	if (v->state_bytes + size > STATE_BYTES_MAX)
		return refuse(v, E2BIG,
			      "the program is too complex: its open branches need over %u MiB",
			      STATE_BYTES_MAX >> 20);
	copy = kzalloc(size);
	if (!copy)
		return -ENOMEM;
	__builtin_memcpy(copy, v->state, size);
	v->state_bytes += size;
	copy->next = *list;
	*list = copy;
	return 0;
}

int verifier_checkpoint(struct verifier *v)
{
	struct site *site = &v->sites[v->at];
	struct state *state = v->state;
	int err = push_copy(v, &site->open);

	if (err)
		return err;
	site->open->pc = v->at;
	site->open->made_at_step = v->code->steps;
	state->parent = site->open;
	state->forked = false;
	for (unsigned int i = 0; i < state->count; i++) {
		state->values[i].inherited = ALL_BYTES;
		state->values[i].origin = i;
		state->values[i].sources = (value_set)1 << i;
	}
	return 0;
}

static void close_checkpoint(struct verifier *v, struct state *checkpoint)
{
	struct site *site = &v->sites[checkpoint->pc];
	struct state **link = &site->proved;

	site->open = checkpoint->next;
	checkpoint->next = site->proved;
	site->proved = checkpoint;
	v->proved_bytes += state_size(checkpoint->count);
	for (unsigned int kept = 0; *link && kept < PROVED_PER_SITE_MAX; kept++)
		link = &(*link)->next;
	v->proved_bytes -= free_list(v, link);
}

static const struct state *find_proved(struct site *site, const struct state *state)
{
	for (struct state **link = &site->proved; *link; link = &(*link)->next) {
		struct state *checkpoint = *link;

		if (state_covers(checkpoint, state)) {
			*link = checkpoint->next;
			checkpoint->next = site->proved;
			site->proved = checkpoint;
			return checkpoint;
		}
	}
	return NULL;
}

static void inherit_marks(struct verifier *v, const struct state *checkpoint)
{
	for (unsigned int i = 0; i < checkpoint->count; i++) {
		const struct value *value = state_counterpart(checkpoint, i, v->state);

		if (!value)
			continue;
		verifier_mark_read(v, value, checkpoint->values[i].read);
		if (checkpoint->needed >> i & 1)
			verifier_need(v, value);
	}
}

int verifier_join(struct verifier *v)
{
	struct site *site = &v->sites[v->at];
	const struct state *proved = find_proved(site, v->state), *open = site->open;
	uint32_t steps = v->code->steps;

	if (proved) {
		inherit_marks(v, proved);
		v->path_ended = true;
		return 0;
	}
	if (open && state_repeats(open, v->state))
		return refuse(v, EACCES, "endless loop: a path returns here with nothing changed");

	/* In a loop that does not fork, checkpoints serve only that test, and grow ever rarer. */
	if (open && !v->state->forked && steps - open->made_at_step < steps / 8)
		return 0;
	return verifier_checkpoint(v);
}

int verifier_fork(struct verifier *v)
{
	v->state->forked = true;
	return push_copy(v, &v->pending);
}

bool verifier_next_path(struct verifier *v)
{
	struct state *next = v->pending, *checkpoint = v->state->parent;

	if (!next)
		return false;
	while (checkpoint != next->parent) {
		struct state *parent = checkpoint->parent;

		close_checkpoint(v, checkpoint);
		checkpoint = parent;
	}
	v->pending = next->next;
	__builtin_memcpy(v->state, next, state_size(next->count));
	free_state(v, next);
	v->path_ended = false;
	return true;
}

void verifier_free_states(struct verifier *v)
{
	forget_proved(v);
	for (uint32_t at = 0; at < v->code->count; at++)
		free_list(v, &v->sites[at].open);
	free_list(v, &v->pending);
}
