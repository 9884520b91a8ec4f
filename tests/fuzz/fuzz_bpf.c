/*
 * The input is a BPF program. If the verifier accepts it, it must be safe in the host tests'
 * interpreter, and do the same when compiled. A byte after the last instruction asks instead for
 * another type of program, licence and log, or for an allocation to fail.
 */
#include "../host/bpf/machine.h"
#include "fuzz.h"

#define WORLDS 4
#define LOG_SIZE 200 /* so that most logs are cut */

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static struct program program;

static void read_program(const void *data, size_t size)
{
	program.count = size / sizeof(struct bpf_insn);
	if (program.count > PROGRAM_MAX)
		program.count = PROGRAM_MAX;
	memcpy(program.insns, data, program.count * sizeof(struct bpf_insn));
}

/* Changes of bytes rarely give a valid program, so the host tests' generator and mutator help. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	size_t new_size;

	random_seed(seed);
	if (random_below(2))
		return LLVMFuzzerMutate(data, size, max_size);
	read_program(data, size);
	if (!program.count || !random_below(32))
		program_generate(&program);
	else
		program_mutate(&program);
	new_size = program.count * sizeof(struct bpf_insn);
	if (new_size > max_size)
		return LLVMFuzzerMutate(data, size, max_size);
	memcpy(data, program.insns, new_size);
	return new_size;
}

static bool at_once(void)
{
	return true;
}

static void verify_only(struct trace_span input, uint8_t choice)
{
	static const enum bpf_prog_type types[] = {
		BPF_PROG_TYPE_TRACEPOINT,
		BPF_PROG_TYPE_RAW_TRACEPOINT,
		BPF_PROG_TYPE_PERF_EVENT,
		BPF_PROG_TYPE_SOCKET_FILTER,
	};
	size_t size = program.count * sizeof(struct bpf_insn);
	struct trace_span insns = fuzz_copy((struct trace_span){ input.at, input.at + size });
	char text[LOG_SIZE];
	struct bpf_log log = { trace_text_on(text, sizeof(text)), choice & 4 ? 2 : 1, at_once };
	struct bpf_code code = { .type = types[choice % TRACE_COUNT(types)],
				 .gpl_compatible = choice & 8,
				 .insns = (const struct bpf_insn *)insns.at,
				 .count = program.count,
				 .facts = calloc(program.count, sizeof(struct bpf_fact)) };

	for (; code.map_count < MOCK_MAPS; code.map_count++)
		code.maps[code.map_count] = &mock_maps[code.map_count];
	port_failing_allocation = choice >> 4;
	if (!bpf_verify(&code, &log))
		fuzz_accepted();
	PROMISE(log.text.length);
	port_failing_allocation = 0;
	free(code.facts);
	fuzz_release(insns);
}

void fuzz(struct trace_span input)
{
	const struct bpf_code *code;

	random_seed(1);
	world_randomise();
	read_program(input.at, trace_span_length(input));
	if (trace_span_length(input) % sizeof(struct bpf_insn)) {
		verify_only(input, input.end[-1]);
		return;
	}
	code = program_load(&program);
	for (int i = 0; code && i < WORLDS; i++) {
		struct outcome outcome;

		fuzz_accepted();
		world_randomise();
		outcome = program_run(code);
		if (outcome.fault) {
			program_print(&program);
			fuzz_fail("at %u, %s", outcome.at, outcome.fault);
		}
	}
}
