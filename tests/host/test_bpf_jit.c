/* What comparing results cannot show of compiled code, and that the interpreter sees faults. */
#include "bpf/machine.h"
#include <pthread.h>
#include <signal.h>

#define FP BPF_FRAME_POINTER
#define TRAP_FLAG 0x100
#define CODE_SIZE_MAX 4096
#define ROUNDS 200000

static struct program program;
static volatile unsigned int steps, deepest;
static sigjmp_buf trapped;

static uint32_t put(int code, int dst, int src, int offset, int32_t imm)
{
	return emit(&program, code, dst, src, offset, imm);
}

static const struct bpf_code *finish(void)
{
	const struct bpf_code *code;

	put(BPF_ALU64 | BPF_MOV, 0, 0, 0, 0);
	put(BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
	code = program_load(&program);
	if (!code)
		fail_msg("%s", shown());
	return code;
}

static const struct bpf_code *load_counter(enum mock_map map, int key)
{
	program.count = 0;
	put(BPF_ST | BPF_MEM | BPF_W, FP, 0, -4, key);
	put(BPF_ALU64 | BPF_MOV | BPF_X, 2, FP, 0, 0);
	put(BPF_ALU64 | BPF_ADD, 2, 0, 0, -4);
	emit_imm64(&program, 1, BPF_PSEUDO_MAP_IDX, map);
	put(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_map_lookup_elem);
	put(BPF_JMP | BPF_JEQ, 0, 0, 2, 0);
	put(BPF_ALU64 | BPF_MOV, 1, 0, 0, 1);
	put(BPF_STX | BPF_ATOMIC | BPF_DW, 0, 1, 0, BPF_ADD);
	return finish();
}

static bool is_compiled(uintptr_t address)
{
	return address - (uintptr_t)program_entry < CODE_SIZE_MAX;
}

static void on_step(int signal, siginfo_t *info, void *context)
{
	const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	const uintptr_t *frame = (const uintptr_t *)registers[REG_RBP];
	unsigned int depth = 1;

	(void)signal;
	(void)info;
	if (!is_compiled(registers[REG_RIP]))
		return;
	steps++;
	for (; is_compiled(frame[1]); frame = (const uintptr_t *)frame[0])
		depth++;
	if (depth > deepest)
		deepest = depth;
}

/* Counts the compiled instructions that run, and walks the stack at each. */
__attribute__((optimize("no-omit-frame-pointer"))) static void step_through(void)
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };

	steps = deepest = 0;
	sigaction(SIGTRAP, &action, NULL);
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
	program_entry(world.context);
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
}

static void counting_in_an_array_takes_few_instructions(void **state)
{
	(void)state;
	load_counter(MAP_ARRAY, 0);
	world.values[MAP_ARRAY][0] = 41;
	step_through();
	assert_int_equal(world.values[MAP_ARRAY][0], 42);
	assert_in_range(steps, 1, 7);
}

static void frame_pointers_chain_through_calls(void **state)
{
	(void)state;
	program.count = 0;
	for (int i = 1; i < BPF_CALL_DEPTH_MAX; i++) {
		put(BPF_ALU64 | BPF_MOV, 6, 0, 0, i);
		put(BPF_ST | BPF_MEM | BPF_DW, FP, 0, -8, i);
		put(BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, 1);
		put(BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
	}
	finish();
	step_through();
	assert_int_equal(deepest, BPF_CALL_DEPTH_MAX);
}

static void on_trap(int signal)
{
	siglongjmp(trapped, signal);
}

static void an_unreached_instruction_traps(void **state)
{
	const struct bpf_code *code;

	(void)state;
	program.count = 0;
	put(BPF_LDX | BPF_MEM | BPF_DW, 0, 1, 0, 0);
	put(BPF_JMP | BPF_JEQ, 0, 0, 1, 0);
	put(BPF_ALU64 | BPF_MOV, 0, 0, 0, 1);
	code = finish();
	code->facts[2].reached = false;
	assert_true(bpf_jit(code, bpf_helper_function_of, program_entry) > 0);
	assert_int_equal(program_entry(&(uint64_t){ 0 }), 0);
	signal(SIGILL, on_trap);
	if (!sigsetjmp(trapped, true)) {
		program_entry(&(uint64_t){ 1 });
		fail();
	}
}

static void *run_often(void *context)
{
	for (int i = 0; i < ROUNDS; i++)
		program_entry(context);
	return NULL;
}

static void atomics_lose_nothing_between_threads(void **state)
{
	static const int32_t operations[] = { BPF_ADD, BPF_ADD | BPF_FETCH, BPF_OR | BPF_FETCH };
	pthread_t other;

	(void)state;
	program.count = 0;
	emit_imm64(&program, 1, BPF_PSEUDO_MAP_IDX_VALUE, MAP_GLOBALS);
	for (size_t i = 0; i < TRACE_COUNT(operations); i++) {
		put(BPF_ALU64 | BPF_MOV, 2, 0, 0, BPF_OP(operations[i]) == BPF_ADD);
		put(BPF_STX | BPF_ATOMIC | BPF_DW, 1, 2, 0, operations[i]);
	}
	finish();
	world.values[MAP_GLOBALS][0] = 0;
	assert_int_equal(pthread_create(&other, NULL, run_often, NULL), 0);
	run_often(NULL);
	pthread_join(other, NULL);
	assert_int_equal(world.values[MAP_GLOBALS][0], 2 * 2 * ROUNDS);
}

/* Each change is made after verification, as if the verifier had missed it. */
static void the_interpreter_sees_what_is_unsafe(void **state)
{
	static const struct {
		uint32_t at;
		struct bpf_insn insn;
		const char *fault;
	} changes[] = {
		{ 0, { BPF_ST | BPF_MEM | BPF_H, FP, 0, -4, 0 }, "a read of unwritten stack" },
		{ 0, { BPF_ST | BPF_MEM | BPF_W, FP, 0, -12, 0 }, "an access out of bounds" },
		{ 0, { BPF_ST | BPF_MEM | BPF_W, 1, 0, 0, 0 }, "a write to read-only memory" },
		{ 8, { BPF_LDX | BPF_MEM | BPF_B, 0, 0, 20, 0 }, "an access out of bounds" },
		{ 8, { BPF_LDX | BPF_MEM | BPF_B, 0, 1, 0, 0 }, "an access through a number" },
		{ 7, { BPF_JMP | BPF_JA, 0, 0, 0, 0 }, "a register is read before it is written" },
		{ 3,
		  { BPF_LD_IMM64, 1, BPF_PSEUDO_MAP_IDX, 0, MAP_HASH },
		  "the verifier named another map" },
	};

	(void)state;
	for (size_t i = 0; i < TRACE_COUNT(changes); i++) {
		const struct bpf_code *code = load_counter(MAP_ARRAY, 1);

		assert_null(program_run(code).fault);
		program.insns[changes[i].at] = changes[i].insn;
		assert_string_equal(interpret(code).fault ?: "", changes[i].fault);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counting_in_an_array_takes_few_instructions),
		cmocka_unit_test(frame_pointers_chain_through_calls),
		cmocka_unit_test(an_unreached_instruction_traps),
		cmocka_unit_test(atomics_lose_nothing_between_threads),
		cmocka_unit_test(the_interpreter_sees_what_is_unsafe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
