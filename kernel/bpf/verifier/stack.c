/*
 * The stack, in slots of 8 bytes. A slot holds a whole pointer, or one number for all its bytes,
 * in which those that are not initialised are unknown. Offsets count from r10, and are negative.
 *
 * A program may read what it has not written. The slot is then cleared at its function's entry, so
 * that nothing of the kernel's stack shows.
 */
#include "verifier.h"

#define HALF (SLOT_SIZE / 2)

static struct value *slot_at(struct verifier *v, unsigned int frame, int64_t offset)
{
	return &v->state->values[v->state->frames[frame].first + (-offset - 1) / SLOT_SIZE];
}

/* Those bytes of the slot that starts at `slot` which lie from `start` up to `end`. */
static uint8_t bytes_between(int64_t slot, int64_t start, int64_t end)
{
	return low_bits(MAX_OF(end - slot, 0)) & ~low_bits(MAX_OF(start - slot, 0));
}

int verifier_stack_reserve(struct verifier *v, unsigned int frame, unsigned int bytes)
{
	struct state *state = v->state;
	struct frame *owner = &state->frames[frame];
	struct bpf_fact *fact = &v->code->facts[owner->function];
	unsigned int slots = (bytes + SLOT_SIZE - 1) / SLOT_SIZE, end = owner->first + owner->slots;
	unsigned int in_use = state->count - BPF_REGISTERS - state->depth * SAVED_REGISTERS, more;

	if (slots <= owner->slots)
		return 0;
	more = slots - owner->slots;
	if (in_use + more > SLOTS_MAX)
		return refuse(v, EACCES, "this chain of calls needs more than %u bytes of stack",
			      BPF_STACK_SIZE);
	__builtin_memmove(&state->values[end + more], &state->values[end],
			  (state->count - end) * sizeof(struct value));
	for (unsigned int i = 0; i < more; i++)
		state->values[end + i] = value_blank();
	for (unsigned int callee = frame + 1; callee <= state->depth; callee++)
		state->frames[callee].first += more;
	state->count += more;
	owner->slots = slots;
	fact->stack_size = MAX_OF(fact->stack_size, slots * SLOT_SIZE);
	return 0;
}

void verifier_stack_read(struct verifier *v, unsigned int frame, const struct extent *extent)
{
	struct bpf_fact *fact = &v->code->facts[v->state->frames[frame].function];

	for (int64_t at = extent->start & -SLOT_SIZE; at < extent->end; at += SLOT_SIZE) {
		const struct value *slot = slot_at(v, frame, at);
		uint8_t bytes = bytes_between(at, extent->start, extent->end);

		if (bytes & ~slot->initialised)
			fact->cleared |= 1ULL << (-at - 1) / SLOT_SIZE;
		verifier_mark_read(v, slot, bytes & slot->initialised);
	}
}

/* Puts a number into some bytes, which are adjacent. */
static void overwrite(struct value *slot, uint8_t bytes, const struct number *number)
{
	unsigned int at = __builtin_ctz(bytes), size = __builtin_ctz(~(bytes >> at));

	if (slot->kind != KIND_NUMBER || !(slot->initialised & ~bytes)) {
		value_forget(slot, KIND_NUMBER);
		slot->sources = 0;
	}
	slot->link = (struct link){ 0 };
	number_insert(&slot->number, at, size, number);
}

static void mark_written(struct value *slot, uint8_t bytes)
{
	slot->initialised |= bytes;
	slot->inherited &= ~bytes;
}

void verifier_stack_clobber(struct verifier *v, unsigned int frame, const struct extent *extent)
{
	for (int64_t at = extent->start & -SLOT_SIZE; at < extent->end; at += SLOT_SIZE) {
		struct value *slot = slot_at(v, frame, at);
		uint8_t bytes = bytes_between(at, extent->start, extent->end);

		if (bytes)
			overwrite(slot, bytes, &number_any);
		mark_written(slot, bytes_between(at, extent->sure_start, extent->sure_end));
	}
}

void verifier_stack_spill(struct verifier *v, unsigned int frame, const struct extent *extent,
			  const struct value *value)
{
	unsigned int at = extent->start & (SLOT_SIZE - 1), size = extent->end - extent->start;
	struct value *slot = slot_at(v, frame, extent->start);
	uint8_t bytes = low_bits(size) << at;

	if (size == SLOT_SIZE) {
		value_assign(slot, value);
		return;
	}
	overwrite(slot, bytes, number_of(value));
	mark_written(slot, bytes);
	slot->sources |= value->sources;
	if (size == HALF && at % HALF == 0 && !is_pointer(value) && value->link.part != LINK_HIGH) {
		slot->link = value->link;
		slot->link.part = at ? LINK_HIGH : LINK_LOW;
	}
}

/* A slot has one link, so the half that was last stored or loaded has it. */
static struct link link_half(struct verifier *v, struct value *slot, bool high)
{
	if (!slot->link.id || (slot->link.part == LINK_HIGH) != high)
		slot->link =
			(struct link){ .id = ++v->last_id, .part = high ? LINK_HIGH : LINK_LOW };
	return (struct link){ slot->link.id, slot->link.delta, LINK_LOW };
}

void verifier_stack_fill(struct verifier *v, unsigned int frame, const struct extent *extent,
			 struct value *result)
{
	unsigned int at = extent->start & (SLOT_SIZE - 1), size = extent->end - extent->start;
	struct value *slot = slot_at(v, frame, extent->start);

	if (size == SLOT_SIZE) {
		*result = *slot;
		result->initialised = ALL_BYTES;
		result->link = verifier_link(v, slot);
		return;
	}
	if (is_pointer(slot))
		return;
	result->number = slot->number;
	result->sources = slot->sources;
	number_extract(&result->number, at, size);
	if (size == HALF && at % HALF == 0 && !number_is_constant(&result->number))
		result->link = link_half(v, slot, at);
}
