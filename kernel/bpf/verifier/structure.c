/* Control flow: functions, the targets of jumps, and the chains of calls. */
#include "verifier.h"
#include <kernel/slab.h>

static bool falls_through(const struct bpf_insn *insn)
{
	return insn->code != (BPF_JMP | BPF_EXIT) && insn->code != (BPF_JMP | BPF_JA) &&
	       insn->code != (BPF_JMP32 | BPF_JA);
}

/* A function starts where a call or an address leads, and ends where the next one starts. */
static int find_functions(struct verifier *v)
{
	struct bpf_code *code = v->code;

	code->facts[0].starts_function = true;
	for (v->at = 0; v->at < code->count; v->at++) {
		const struct bpf_insn *insn = &code->insns[v->at];
		int64_t target = target_of(insn, v->at);

		if (!is_jump(insn) && !is_local_call(insn) && !is_function_address(insn))
			continue;
		if (target < 0 || target >= code->count)
			return refuse(v, EINVAL, "the target, %lld, is outside the program",
				      (long long)target);
		if (v->sites[target].second_half)
			return refuse(v, EINVAL, "the target is the middle of an instruction");
		if (!is_jump(insn))
			code->facts[target].starts_function = true;
	}
	for (uint32_t at = 1; at < code->count; at++)
		v->sites[at].function =
			code->facts[at].starts_function ? at : v->sites[at - 1].function;
	return 0;
}

static int link_jumps(struct verifier *v)
{
	struct bpf_code *code = v->code;

	for (uint32_t at = 0; at < code->count; at++) {
		const struct bpf_insn *insn = &code->insns[at];
		bool last = at + 1 == code->count || code->facts[at + 1].starts_function;
		struct site *site = &v->sites[at], *target;

		v->at = at - site->second_half;
		if (last && falls_through(insn))
			return refuse(v, EINVAL, "execution runs off the end of the function");
		if (!is_jump(insn))
			continue;
		target = &v->sites[target_of(insn, at)];
		if (target->function != site->function)
			return refuse(v, EINVAL, "the jump leaves its function");
		site->next_jump = target->first_jump;
		target->first_jump = at + 1;
	}
	return 0;
}

static void mark_way_out(struct verifier *v, uint32_t at, uint32_t **top)
{
	if (!v->sites[at].leads_to_exit)
		*(*top)++ = at;
	v->sites[at].leads_to_exit = true;
}

/* Backwards from the exits, so that a loop with no way out need not use up the budget. */
static int find_ways_out(struct verifier *v)
{
	const struct bpf_code *code = v->code;
	uint32_t *stack = kzalloc(code->count * sizeof(*stack)), *top = stack;

	if (!stack)
		return -ENOMEM;
	for (uint32_t at = 0; at < code->count; at++) {
		if (code->insns[at].code == (BPF_JMP | BPF_EXIT))
			mark_way_out(v, at, &top);
	}
	while (top > stack) {
		uint32_t at = *--top;

		if (at && falls_through(&code->insns[at - 1]))
			mark_way_out(v, at - 1, &top);
		for (uint32_t jump = v->sites[at].first_jump; jump;
		     jump = v->sites[jump - 1].next_jump)
			mark_way_out(v, jump - 1, &top);
	}
	kfree(stack);
	return 0;
}

int verifier_check_structure(struct verifier *v)
{
	int err = find_functions(v);

	if (!err)
		err = link_jumps(v);
	return err ? err : find_ways_out(v);
}

static int extend_chain(struct verifier *v, uint32_t to)
{
	const struct bpf_fact *facts = v->code->facts;
	uint32_t from = v->sites[v->at].function;
	unsigned int frames = v->sites[from].frames_above + 1;
	unsigned int stack = v->sites[from].stack_above + facts[from].stack_size;
	struct site *callee = &v->sites[to];

	if (frames == BPF_CALL_DEPTH_MAX)
		return refuse(v, E2BIG, "calls nest more than %u frames deep", BPF_CALL_DEPTH_MAX);
	if (stack + facts[to].stack_size > BPF_STACK_SIZE)
		return refuse(v, EACCES, "this chain of calls needs more than %u bytes of stack",
			      BPF_STACK_SIZE);
	callee->frames_above = MAX_OF(callee->frames_above, frames);
	callee->stack_above = MAX_OF(callee->stack_above, stack);
	return 0;
}

/*
 * A frame has room for the deepest of its function's paths, so sizes are known only after the
 * walk. Each round follows the chains at least one call further.
 */
int verifier_check_call_chains(struct verifier *v)
{
	int err = 0;

	for (unsigned int round = 0; round < BPF_CALL_DEPTH_MAX; round++) {
		for (v->at = 0; !err && v->at < v->code->count; v->at++) {
			const struct bpf_insn *insn = &v->code->insns[v->at];

			if (v->code->facts[v->at].reached && is_local_call(insn))
				err = extend_chain(v, target_of(insn, v->at));
			else if (v->sites[v->at].callback)
				err = extend_chain(v, v->sites[v->at].callback);
		}
	}
	return err;
}
