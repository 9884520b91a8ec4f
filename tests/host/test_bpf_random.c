/*
 * Random programs, and near misses of them. Whatever the verifier accepts must be safe in the
 * interpreter, and do the same when compiled. BPF_PROGRAMS and BPF_SEED choose how many and which:
 * program number N is made from the seed plus N alone.
 */
#include "bpf/machine.h"
#include <stdio.h>

#define DEFAULT_PROGRAMS 1500
#define TORTURE_PROGRAMS 30000
#define MUTANTS 6 /* of each accepted program */
#define INPUTS 8

struct tally {
	unsigned long tried, accepted, runs, compared;
};

static unsigned long setting(const char *name, unsigned long otherwise)
{
	const char *value = getenv(name);

	return value ? strtoul(value, NULL, 0) : otherwise;
}

static struct outcome try_program(const struct program *program, uint64_t input_seed,
				  struct tally *tally)
{
	const struct bpf_code *code = program_load(program);
	struct outcome outcome = { 0 };

	tally->tried++;
	tally->accepted += code != NULL;
	random_seed(input_seed);
	for (int i = 0; code && i < INPUTS && !outcome.fault; i++) {
		world_randomise();
		outcome = program_run(code);
		tally->runs++;
		tally->compared += !outcome.leaked;
	}
	return outcome;
}

/* Blanks every instruction, or pair of them, that the fault does not need. */
static void shrink(struct program *program, uint64_t input_seed, const char *fault)
{
	static const struct bpf_insn blank = { .code = BPF_JMP | BPF_JA };
	struct tally ignored = { 0 };
	bool shrunk;

	do {
		shrunk = false;
		for (uint32_t at = 0; at + 1 < program->count; at++) {
			struct program smaller = *program;

			if (!memcmp(&smaller.insns[at], &blank, sizeof(blank)))
				continue;
			if (smaller.insns[at].code == BPF_LD_IMM64)
				smaller.insns[at + 1] = blank;
			smaller.insns[at] = blank;
			if (try_program(&smaller, input_seed, &ignored).fault == fault) {
				*program = smaller;
				shrunk = true;
			}
		}
	} while (shrunk);
}

static bool check(struct program *program, uint64_t seed, struct tally *tally)
{
	uint64_t input_seed = random_below(UINT32_MAX);
	unsigned long accepted = tally->accepted;
	struct outcome outcome = try_program(program, input_seed, tally);

	if (outcome.fault) {
		shrink(program, input_seed, outcome.fault);
		program_print(program);
		fail_msg("BPF_SEED=%lu: at %u, %s", seed,
			 try_program(program, input_seed, tally).at, outcome.fault);
	}
	return tally->accepted > accepted;
}

static void report(const char *name, const struct tally *tally)
{
	print_message("%s: %lu tried, %lu accepted, %lu runs, %lu compared\n", name, tally->tried,
		      tally->accepted, tally->runs, tally->compared);
}

static void accepted_programs_are_safe_and_compile_faithfully(void **state)
{
	unsigned long first = setting("BPF_SEED", 1);
	unsigned long count = setting(
		"BPF_PROGRAMS", getenv("TRACEKERN_TORTURE") ? TORTURE_PROGRAMS : DEFAULT_PROGRAMS);
	static struct program program, mutant;
	struct tally programs = { 0 }, mutants = { 0 };

	(void)state;
	for (uint64_t seed = first; seed < first + count; seed++) {
		random_seed(seed);
		program_generate(&program);
		if (!check(&program, seed, &programs))
			continue;
		for (int i = 0; i < MUTANTS; i++) {
			mutant = program;
			program_mutate(&mutant);
			check(&mutant, seed, &mutants);
		}
	}
	report("programs", &programs);
	report("mutants", &mutants);

	/* Otherwise a verifier that refused everything would pass. */
	assert_true(programs.accepted >= programs.tried * 9 / 10);
	assert_in_range(mutants.accepted, mutants.tried / 5, mutants.tried * 4 / 5);
	assert_int_equal(programs.compared, programs.runs);
	assert_true(mutants.compared >= mutants.runs * 9 / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(accepted_programs_are_safe_and_compile_faithfully),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
