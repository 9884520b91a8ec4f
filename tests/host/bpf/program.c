/* Writing a program, loading it, and running it both ways. */
#include "machine.h"
#include <arch/layout.h>
#include <asm/prctl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MACHINE_CODE_MAX (PROGRAM_MAX * 128UL)
#define POLLS_MAX 16

bpf_entry *program_entry;
static unsigned int polls;
static uint32_t cpu_local[CPU_ID / sizeof(uint32_t) + 1];

uint32_t emit(struct program *program, int code, int dst, int src, int offset, int32_t imm)
{
	assert_true(program->count < PROGRAM_MAX);
	program->insns[program->count] = (struct bpf_insn){ code, dst, src, offset, imm };
	return program->count++;
}

void emit_imm64(struct program *program, int dst, int kind, uint64_t value)
{
	emit(program, BPF_LD_IMM64, dst, kind, 0, (int32_t)value);
	emit(program, 0, 0, 0, 0, (int32_t)(value >> 32));
}

void land(struct program *program, uint32_t jump)
{
	struct bpf_insn *insn = &program->insns[jump];

	if (insn->code == (BPF_JMP32 | BPF_JA) || insn->code == (BPF_JMP | BPF_CALL) ||
	    is_function_address(insn))
		insn->imm = program->count - jump - 1;
	else
		insn->offset = program->count - jump - 1;
}

/* Jumps to the next instruction are left out: they are what shrinking leaves behind. */
void program_print(const struct program *program)
{
	for (uint32_t at = 0; at < program->count; at++) {
		const struct bpf_insn *insn = &program->insns[at];

		if (insn->code != (BPF_JMP | BPF_JA) || insn->offset)
			fprintf(stderr, "%4u: code %#04x dst r%u src r%u offset %d imm %d\n", at,
				insn->code, insn->dst, insn->src, insn->offset, insn->imm);
	}
}

static void compile(const struct bpf_code *code)
{
	long size = bpf_jit(code, bpf_helper_function_of, NULL);

	if (!program_entry) {
		program_entry = mmap(NULL, MACHINE_CODE_MAX, PROT_READ | PROT_WRITE | PROT_EXEC,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		assert_true(program_entry != MAP_FAILED);
		assert_int_equal(syscall(SYS_arch_prctl, ARCH_SET_GS, cpu_local), 0);
	}
	assert_in_range(size, 1, MACHINE_CODE_MAX);
	assert_int_equal(bpf_jit(code, bpf_helper_function_of, program_entry), size);
}

/* Many mutants loop for ever, and each would otherwise use up the verifier's whole budget. */
static bool takes_too_long(void)
{
	return ++polls > POLLS_MAX;
}

const struct bpf_code *program_load(const struct program *program)
{
	static struct bpf_fact facts[PROGRAM_MAX];
	static struct bpf_code code;
	struct trace_text *text = fresh_text();
	struct bpf_log log = { .text = *text, .level = 1, .abandoned = takes_too_long };
	int err;

	code = (struct bpf_code){ .type = BPF_PROG_TYPE_TRACING,
				  .types = &mock_types,
				  .argument_count = BPF_RAW_ARGUMENTS_MAX,
				  .argument_types = { [TASK_ARGUMENT] = TYPE_TASK },
				  .gpl_compatible = true,
				  .insns = program->insns,
				  .count = program->count,
				  .facts = memset(facts, 0, program->count * sizeof(*facts)) };
	for (; code.map_count < MOCK_MAPS; code.map_count++)
		code.maps[code.map_count] = &mock_maps[code.map_count];
	world_randomise();
	polls = 0;
	err = bpf_verify(&code, &log);
	*text = log.text;
	if (err)
		return NULL;
	assert_true(code.context_used <= sizeof(world.context));
	compile(&code);
	return &code;
}

struct outcome program_run(const struct bpf_code *code)
{
	struct world before = world, interpreted;
	struct outcome outcome = interpret(code);
	uint64_t result;

	if (outcome.fault)
		return outcome;
	interpreted = world;
	world = before;
	cpu_local[CPU_ID / sizeof(uint32_t)] = world.cpu;
	result = program_entry(world.context);
	if (!outcome.leaked && result != outcome.result)
		outcome.fault = "the JIT gives another result";
	else if (!outcome.leaked && memcmp(&world, &interpreted, sizeof(world)) != 0)
		outcome.fault = "the JIT leaves other memory";
	return outcome;
}
