/*
 * The BPF JIT: functions, jumps and calls, and the passes over a program.
 *
 * It relies on the verifier for all that it translates. No instruction's length depends on where
 * its target is, so one pass finds every offset and a second one writes the code.
 *
 * A frame is, downwards: the return address, the caller's RBP (where RBP and so r10 point), the
 * function's BPF stack, and those of r6 to r9 that it writes. As everywhere in the kernel, the
 * stack is aligned to 8 bytes.
 */
#include "jit.h"
#include <arch/layout.h>
#include <bpf/helper.h>
#include <kernel/slab.h>
#include <uapi/errno.h>

#define FIRST_SAVED 6
#define LAST_SAVED 9

static uint32_t slots_of(const struct bpf_insn *insn)
{
	return insn->code == BPF_LD_IMM64 ? 2 : 1;
}

static struct jit_place *place_of_target(const struct jit *jit, const struct bpf_insn *insn)
{
	return &jit->places[target_of(insn, insn - jit->code->insns)];
}

static unsigned int registers_written(const struct bpf_insn *insn)
{
	switch (BPF_CLASS(insn->code)) {
	case BPF_LD:
	case BPF_LDX:
	case BPF_ALU:
	case BPF_ALU64:
		return 1U << insn->dst;
	case BPF_STX:
		return BPF_MODE(insn->code) == BPF_ATOMIC ? 1U << insn->src : 0;
	default:
		return 0;
	}
}

static void enter_function(struct jit *jit, uint32_t start)
{
	const struct bpf_code *code = jit->code;
	uint32_t at = start;

	jit->saved = 0;
	do {
		if (code->facts[at].reached)
			jit->saved |= registers_written(&code->insns[at]);
		at += slots_of(&code->insns[at]);
	} while (at < code->count && !code->facts[at].starts_function);

	jit_forget(jit);
	jit->places[start].entry = jit->out.size;
	x86_push(&jit->out, RBP);
	x86_move(&jit->out, 8, RBP, RSP);
	if (code->facts[start].stack_size && !jit->no_stack)
		x86_arithmetic_imm(&jit->out, 8, X86_SUB, x86_in(RSP),
				   code->facts[start].stack_size);
	for (uint64_t words = jit->no_stack ? 0 : code->facts[start].cleared; words;
	     words &= words - 1)
		x86_store_imm(&jit->out, 8, x86_at(RBP, -8 * (__builtin_ctzll(words) + 1)), 0);
	for (unsigned int reg = FIRST_SAVED; reg <= LAST_SAVED; reg++)
		if (jit->saved & 1U << reg)
			x86_push(&jit->out, jit_registers[reg]);
}

static void leave_function(struct jit *jit)
{
	jit_read(jit, 0);
	for (unsigned int reg = LAST_SAVED; reg >= FIRST_SAVED; reg--)
		if (jit->saved & 1U << reg)
			x86_pop(&jit->out, jit_registers[reg]);
	x86_byte(&jit->out, X86_LEAVE);
	x86_byte(&jit->out, X86_RET);
	jit_forget(jit);
}

/* The kernel's code, ours included, is all in the top 2 GiB. Elsewhere a helper may be far. */
void jit_call_helper(struct jit *jit, int32_t id)
{
	uintptr_t helper = (uintptr_t)jit->helpers(id, jit->code->type);
	uintptr_t start = (uintptr_t)jit->out.bytes;

	if (helper >= KERNEL_VIRTUAL_BASE) {
		jit->out_of_reach |= start && start < KERNEL_VIRTUAL_BASE;
		x86_call(&jit->out, (long)(helper - start));
	} else {
		x86_set(&jit->out, RAX, helper);
		x86_call_register(&jit->out, RAX);
	}
}

static bool inline_helper(struct jit *jit, const struct bpf_insn *insn)
{
	if (insn->imm == BPF_FUNC_map_lookup_elem)
		return jit_array_lookup(jit, jit->code->facts[insn - jit->code->insns].map);
	if (insn->imm != BPF_FUNC_get_smp_processor_id)
		return false;
	x86_load_gs32(&jit->out, RAX, CPU_ID);
	return true;
}

static void call(struct jit *jit, const struct bpf_insn *insn)
{
	jit_write(jit, 0);
	if (insn->src == BPF_PSEUDO_CALL) {
		jit_settle(jit, 1, BPF_ARGUMENTS);
		x86_call(&jit->out, place_of_target(jit, insn)->entry);
		jit->word.known = false;
	} else if (!inline_helper(jit, insn)) {
		jit_settle(jit, 1, BPF_ARGUMENTS);
		jit_call_helper(jit, insn->imm);
		jit->word.known = false;
	}
	for (unsigned int reg = 1; reg <= BPF_ARGUMENTS; reg++)
		jit_write(jit, reg);
}

static void compare(struct jit *jit, const struct bpf_insn *insn)
{
	int size = BPF_CLASS(insn->code) == BPF_JMP ? 8 : 4;
	struct jit_source src = jit_source(jit, insn, BPF_SOURCE(insn->code), size);
	enum x86_register dst = jit_read(jit, insn->dst);

	if (BPF_OP(insn->code) == BPF_JSET && src.is_imm)
		x86_test_imm(&jit->out, size, dst, src.imm);
	else if (BPF_OP(insn->code) == BPF_JSET)
		x86_op(&jit->out, size, X86_TEST, src.reg, x86_in(dst));
	else if (src.is_imm)
		x86_arithmetic_imm(&jit->out, size, X86_CMP, x86_in(dst), src.imm);
	else
		x86_arithmetic(&jit->out, size, X86_CMP, x86_in(dst), src.reg);
}

static void jump(struct jit *jit, const struct bpf_insn *insn)
{
	static const enum x86_condition conditions[] = {
		[BPF_JA >> 4] = X86_ALWAYS,    [BPF_JSET >> 4] = X86_NOT_EQUAL,
		[BPF_JEQ >> 4] = X86_EQUAL,    [BPF_JNE >> 4] = X86_NOT_EQUAL,
		[BPF_JGT >> 4] = X86_ABOVE,    [BPF_JGE >> 4] = X86_ABOVE_EQUAL,
		[BPF_JLT >> 4] = X86_BELOW,    [BPF_JLE >> 4] = X86_BELOW_EQUAL,
		[BPF_JSGT >> 4] = X86_GREATER, [BPF_JSGE >> 4] = X86_GREATER_EQUAL,
		[BPF_JSLT >> 4] = X86_LESS,    [BPF_JSLE >> 4] = X86_LESS_EQUAL,
	};
	enum x86_condition condition = conditions[BPF_OP(insn->code) >> 4];
	const struct jit_value *value = &jit->values[insn->dst];

	/* The null check after a look-up with a constant key is decided here. */
	if (value->kind == JIT_CONSTANT &&
	    (insn->code == (BPF_JMP | BPF_JEQ) || insn->code == (BPF_JMP | BPF_JNE))) {
		if (((int64_t)value->number == insn->imm) != (condition == X86_EQUAL))
			return;
		condition = X86_ALWAYS;
	}
	jit_settle(jit, 0, LAST_SAVED);
	if (condition != X86_ALWAYS)
		compare(jit, insn);
	place_of_target(jit, insn)->jumped_to = true;
	x86_jump(&jit->out, condition, place_of_target(jit, insn)->offset);
}

static void translate_instruction(struct jit *jit, const struct bpf_insn *insn)
{
	switch (BPF_CLASS(insn->code)) {
	case BPF_LD:
		if (is_function_address(insn))
			x86_locate(&jit->out, jit_write(jit, insn->dst),
				   place_of_target(jit, insn)->entry);
		else
			jit_load_imm64(jit, insn);
		break;
	case BPF_LDX:
		jit_load(jit, insn);
		break;
	case BPF_ST:
	case BPF_STX:
		jit_store(jit, insn);
		break;
	case BPF_ALU:
	case BPF_ALU64:
		jit_arithmetic(jit, insn);
		break;
	default:
		if (is_jump(insn))
			jump(jit, insn);
		else if (BPF_OP(insn->code) == BPF_CALL)
			call(jit, insn);
		else
			leave_function(jit);
	}
}

/* Each run of instructions that the verifier never reached becomes one trap. */
static void translate(struct jit *jit, void *memory)
{
	const struct bpf_code *code = jit->code;
	bool trapped = false;
	size_t offset = 0;

	jit->out = (struct x86_code){ memory, 0 };
	for (uint32_t at = 0; at < code->count; at += slots_of(&code->insns[at])) {
		bool reached = code->facts[at].reached;

		if (reached && (!at || code->facts[at].starts_function))
			enter_function(jit, at);
		if (reached && jit->places[at].is_target) {
			jit_settle(jit, 0, LAST_SAVED);
			jit_forget(jit);
		}
		if (reached || !trapped)
			offset = jit->out.size;
		jit->places[at].offset = offset;
		if (reached)
			translate_instruction(jit, &code->insns[at]);
		else if (!trapped)
			x86_trap(&jit->out);
		trapped = !reached;
	}
}

long bpf_jit(const struct bpf_code *code, bpf_helper_finder *helpers, void *memory)
{
	struct jit jit = { .code = code, .helpers = helpers };

	jit.places = kzalloc(code->count * sizeof(*jit.places));
	if (!jit.places)
		return -ENOMEM;
	for (uint32_t at = 0; at < code->count; at += slots_of(&code->insns[at]))
		if (code->facts[at].reached && is_jump(&code->insns[at]))
			place_of_target(&jit, &code->insns[at])->is_target = true;
	translate(&jit, NULL);

	/*
	 * That pass found what can be left out: a program that only counts has nothing on its stack
	 * but constant keys, and no jumps but their null checks. The next knows more, so needs no
	 * more.
	 */
	jit.no_stack = !jit.stack_read;
	for (uint32_t at = 0; at < code->count; at++)
		jit.places[at].is_target = jit.places[at].jumped_to;
	translate(&jit, NULL);
	if (memory)
		translate(&jit, memory);
	kfree(jit.places);
	return jit.out_of_reach ? -ENOMEM : (long)jit.out.size;
}
