/* The walk along every path of a program. */
#include "verifier.h"
#include <kernel/slab.h>

#define STEPS_BETWEEN_POLLS 1024

int verifier_read(struct verifier *v, unsigned int reg)
{
	if (!register_of(v, reg)->initialised)
		return refuse(v, EACCES, "r%u is not initialised", reg);
	verifier_mark_read(v, register_of(v, reg), ALL_BYTES);
	return 0;
}

int verifier_read_source(struct verifier *v, const struct bpf_insn *insn, struct value *source)
{
	if (BPF_SOURCE(insn->code) == BPF_K) {
		*source = value_number(number_constant((int64_t)insn->imm));
		return 0;
	}
	*source = *register_of(v, insn->src);
	return verifier_read(v, insn->src);
}

static int transfer_control(struct verifier *v, const struct bpf_insn *insn)
{
	switch (BPF_OP(insn->code)) {
	case BPF_JA:
		v->state->pc = target_of(insn, v->at);
		return 0;
	case BPF_CALL:
		return is_local_call(insn) ? verifier_call_function(v, insn)
					   : verifier_call_helper(v, insn);
	case BPF_EXIT:
		return verifier_exit(v);
	default:
		return verifier_branch(v, insn);
	}
}

static int execute(struct verifier *v, const struct bpf_insn *insn)
{
	switch (BPF_CLASS(insn->code)) {
	case BPF_ALU:
	case BPF_ALU64:
		return verifier_calculate(v, insn);
	case BPF_LD:
		v->code->facts[v->state->pc++].reached = true;
		return verifier_load_immediate(v, insn);
	case BPF_LDX:
		return verifier_load(v, insn);
	case BPF_ST:
	case BPF_STX:
		return BPF_MODE(insn->code) == BPF_ATOMIC ? verifier_atomic(v, insn)
							  : verifier_store(v, insn);
	default:
		return transfer_control(v, insn);
	}
}

static int step(struct verifier *v)
{
	struct bpf_code *code = v->code;
	const struct site *site = &v->sites[v->state->pc];
	int err;

	v->at = v->state->pc;
	if (code->steps == STEPS_MAX)
		return refuse(v, E2BIG, "the program is too complex: not proved safe in %u steps",
			      STEPS_MAX);
	if (++code->steps % STEPS_BETWEEN_POLLS == 0 && v->log->abandoned && v->log->abandoned())
		return -EINTR;
	if (!site->leads_to_exit)
		return refuse(v, EACCES, "endless loop: no path leads from here to an exit");
	if (site->first_jump) {
		err = verifier_join(v);
		if (err || v->path_ended)
			return err;
	}
	if (v->log->level >= 2)
		verifier_log_step(v);
	code->facts[v->state->pc++].reached = true;
	return execute(v, &code->insns[v->at]);
}

static int walk(struct verifier *v)
{
	struct state *state = v->state;
	int err = 0;

	state->count = state->frames[0].first = BPF_REGISTERS;
	for (unsigned int reg = 0; reg < BPF_REGISTERS; reg++)
		state->values[reg] = value_blank();
	state->values[1] = value_pointer(KIND_CONTEXT, 0, 0);
	state->values[BPF_FRAME_POINTER] = value_pointer(KIND_STACK, 0, 0);
	while (!err && (!v->path_ended || verifier_next_path(v)))
		err = step(v);
	verifier_free_states(v);

	/* Later errors do not belong to one path, so they show no registers. */
	state->count = 0;
	return err;
}

int bpf_verify(struct bpf_code *code, struct bpf_log *log)
{
	struct verifier v = { .code = code, .log = log };
	int err;

	code->steps = code->context_used = 0;
	if (!code->count || code->count > BPF_INSNS_MAX) {
		trace_printf(&log->text, "a program has 1 to %u instructions\n", BPF_INSNS_MAX);
		return code->count ? -E2BIG : -EINVAL;
	}
	v.sites = kzalloc(code->count * sizeof(*v.sites));
	v.state = kzalloc(state_size(VALUES_MAX));
	err = v.sites && v.state ? verifier_check_encoding(&v) : -ENOMEM;
	if (!err)
		err = verifier_check_structure(&v);
	if (!err)
		err = walk(&v);
	if (!err)
		err = verifier_check_call_chains(&v);
	kfree(v.state);
	kfree(v.sites);
	trace_printf(&log->text, "processed %u insns (limit %u)\n", code->steps, STEPS_MAX);
	return err;
}
