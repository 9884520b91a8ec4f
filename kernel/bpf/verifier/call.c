/*
 * Calls between a program's own functions. A callee is walked afresh from each call, with what its
 * caller knows. Values that only change places keep their history, and do not count as read.
 */
#include "verifier.h"

int verifier_enter(struct verifier *v, uint32_t target, uint32_t turn)
{
	struct state *state = v->state;

	for (unsigned int frame = 0; frame <= state->depth; frame++) {
		if (state->frames[frame].function == target)
			return refuse(v, EACCES, "recursion: the function at %u is already running",
				      target);
	}
	if (state->depth + 1 == BPF_CALL_DEPTH_MAX)
		return refuse(v, E2BIG, "calls nest more than %u frames deep", BPF_CALL_DEPTH_MAX);
	for (unsigned int reg = FIRST_SAVED; reg < FIRST_SAVED + SAVED_REGISTERS; reg++) {
		state->values[state->count++] = state->values[reg];
		state->values[reg] = value_blank();
	}
	state->frames[++state->depth] = (struct frame){ target, v->at, state->count, 0, turn };
	state->values[0] = value_blank();
	state->values[BPF_FRAME_POINTER] = value_pointer(KIND_STACK, state->depth, 0);
	state->pc = target;
	return 0;
}

int verifier_call_function(struct verifier *v, const struct bpf_insn *insn)
{
	return verifier_enter(v, target_of(insn, v->at), 0);
}

/* A function need not give a result: its caller then may not read r0. */
static void return_to_caller(struct state *state)
{
	const struct frame *callee = &state->frames[state->depth--];

	state->count = callee->first - SAVED_REGISTERS;
	state->pc = callee->call + 1;
	for (unsigned int reg = 1; reg <= BPF_ARGUMENTS; reg++)
		state->values[reg] = value_blank();
	for (unsigned int i = 0; i < SAVED_REGISTERS; i++)
		state->values[FIRST_SAVED + i] = state->values[state->count + i];
	state->values[BPF_FRAME_POINTER] = value_pointer(KIND_STACK, state->depth, 0);
	for (unsigned int i = 0; i < state->count; i++) {
		if (dies_above(&state->values[i], state->depth))
			value_forget(&state->values[i], KIND_STALE);
	}
}

int verifier_exit(struct verifier *v)
{
	if (v->state->depth) {
		uint32_t turn = v->state->frames[v->state->depth].turn;
		int err = turn ? verifier_read(v, 0) : 0;

		if (err)
			return err;
		return_to_caller(v->state);
		return turn ? verifier_end_turn(v, turn) : 0;
	}
	if (v->state->held_count)
		return refuse(v, EACCES,
			      "the reservation made at %u is neither submitted nor discarded",
			      v->state->held[0].made_at);
	v->path_ended = true;
	return verifier_read(v, 0);
}
