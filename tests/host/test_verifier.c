/* What the verifier accepts, what it refuses and why, and the facts that it finds. */
#include "verifier/cases.h"

/* r0 becomes a hash's value or NULL, or 16 reserved bytes or NULL. */
#define LOOKUP PUT(DW, 10, -8, 0), MAP(1, HASH), STACK(2, -8), HELP(map_lookup_elem)
#define RESERVE MAP(1, RING), SET(2, 16), SET(3, 0), HELP(ringbuf_reserve)
#define SUBMIT(reg) COPY(1, reg), SET(2, 0), HELP(ringbuf_submit)
#define ANY(reg) LOAD(DW, reg, 1, 8)

/* Four slots that are safe only if the register is below VALUE_SIZE. */
#define INDEX(reg) VALUE(9, GLOBALS), ALUX(ADD, 9, reg), PUT(B, 9, 0, 0)

/* The callback starts `after` slots past the call, and its word points to fp-8. */
#define REPEAT(helper, after) FUNCTION(2, (after) + 5), STACK(3, -8), SET(4, 0), HELP(helper)
#define LOOP(after) SET(1, 9), REPEAT(loop, after)
#define EACH(after) MAP(1, HASH), REPEAT(for_each_map_elem, after)
#define TASK HELP(get_current_task_btf)

#define ACCEPTED(name, ...)                       \
	{                                         \
		name, 0, "", PROGRAM(__VA_ARGS__) \
	}
#define REFUSED(name, error, message, ...)                    \
	{                                                     \
		name, -(error), message, PROGRAM(__VA_ARGS__) \
	}
#define MALFORMED(name, message, ...) REFUSED(name, EINVAL, message, __VA_ARGS__)
#define UNSAFE(name, message, ...) REFUSED(name, EACCES, message, __VA_ARGS__)

static const struct example {
	const char *name;
	int error;
	const char *message;
	const struct bpf_insn *insns;
	uint32_t count;
} examples[] = {
	/* clang-format off */
	MALFORMED("packet access", "unknown opcode", INSN(0x20, 0, 0, 0, 0), DONE),
	MALFORMED("a reserved field", "reserved", INSN(BPF_ALU64 | BPF_MOV, 0, 1, 0, 0), EXIT),
	MALFORMED("r11", "no such register", SET(11, 0), DONE),
	MALFORMED("writing r10", "0: (07) r10 += 8\nr10 is read-only", ALU(ADD, 10, 8), DONE),
	MALFORMED("fetching into r10", "read-only", ATOMIC(BPF_XCHG, 1, 0, 10), DONE),
	MALFORMED("a shift by 64", "out of range", ALU(LSH, 1, 64), DONE),
	MALFORMED("half a load", "second half", DONE, INSN(BPF_LD_IMM64, 0, 0, 0, 0)),
	MALFORMED("an unknown map", "no such map", MAP(1, 9), DONE),
	MALFORMED("a hash's direct value", "one element", VALUE(1, HASH), DONE),
	MALFORMED("a jump outside", "outside the program", GOTO(2), DONE),
	MALFORMED("a jump into a load", "middle", GOTO(1), MAP(1, HASH), DONE),
	MALFORMED("a jump into a function", "leaves its function", CALL(1), GOTO(0), DONE),
	MALFORMED("no exit", "off the end", SET(0, 0)),

	UNSAFE("no result", "0: (95) exit\nr0 is not initialised", EXIT),
	UNSAFE("an argument after a call", "r1 is not init", HELP(jiffies64), ANY(0), EXIT),
	UNSAFE("a number as a pointer", "a number, not a pointer", ANY(2), LOAD(B, 0, 2, 0), EXIT),
	UNSAFE("a cut pointer", "not a pointer", ALU32X(MOV, 2, 10), PUT(B, 2, -1, 0), DONE),
	UNSAFE("a map as memory", "a map, not", MAP(1, HASH), ANY(0), EXIT),
	ACCEPTED("pointers subtracted", COPY(0, 10), ALUX(SUB, 0, 1), EXIT),

	ACCEPTED("a record's last word", LOAD(DW, 0, 1, 4216), EXIT),
	UNSAFE("beyond a record", "[4224, 4225) of a context", LOAD(B, 0, 1, 4224), EXIT),
	UNSAFE("a record's first word", "out of bounds", LOAD(DW, 0, 1, 0), EXIT),
	UNSAFE("a misaligned field", "not aligned", LOAD(W, 0, 1, 10), EXIT),
	UNSAFE("writing the context", "read-only", PUT(W, 1, 8, 0), DONE),
	UNSAFE("a moved context", "moved", ALU(ADD, 1, 8), ANY(0), EXIT),

	ACCEPTED("the whole stack", PUT(B, 10, -512, 0), PUT(B, 10, -1, 0), DONE),
	UNSAFE("below the stack", "out of bounds", PUT(B, 10, -513, 0), DONE),
	UNSAFE("above the stack", "out of bounds", PUT(W, 10, -2, 0), DONE),
	UNSAFE("an unwritten index", "unbounded", LOAD(DW, 2, 10, -8), INDEX(2), DONE),
	ACCEPTED("a spilled pointer", STORE(DW, 10, -8, 1), LOAD(DW, 1, 10, -8), ANY(0), EXIT),
	UNSAFE("a damaged spill", "not a pointer",
	       STORE(DW, 10, -8, 1), PUT(B, 10, -5, 0), LOAD(DW, 1, 10, -8), ANY(0), EXIT),
	UNSAFE("a spill under an atomic", "unbounded",
	       PUT(DW, 10, -8, 0), ATOMIC(BPF_ADD, 10, -8, 1), LOAD(DW, 2, 10, -8), INDEX(2), DONE),

	ACCEPTED("a checked copy", LOOKUP, COPY(6, 0), IF(JEQ, 0, 0, 1), PUT(DW, 6, 56, 0), DONE),
	UNSAFE("no null check", "may be NULL", LOOKUP, PUT(B, 0, 0, 0), DONE),
	UNSAFE("the null side", "not a pointer", LOOKUP, IF(JNE, 0, 0, 1), PUT(B, 0, 0, 0), DONE),
	UNSAFE("a 32-bit null check", "NULL", LOOKUP, IF32(JEQ, 0, 0, 1), PUT(B, 0, 0, 0), DONE),
	UNSAFE("a moved null check", "NULL",
	       LOOKUP, ALU(ADD, 0, 8), IF(JEQ, 0, 0, 1), PUT(B, 0, 0, 0), DONE),
	UNSAFE("writing a constant", "read-only", VALUE(1, CONSTANTS), PUT(B, 1, 0, 0), DONE),
	UNSAFE("a write-only value", "cannot be read", VALUE(1, WRITE_ONLY), ANY(0), EXIT),
	UNSAFE("a misaligned atomic", "aligned", VALUE(2, GLOBALS), ATOMIC(BPF_OR, 2, 4, 1), DONE),

	ACCEPTED("a bounded index", ANY(2), IF(JGT, 2, 63, 4), INDEX(2), DONE),
	UNSAFE("an index one too far", "[0, 65)", ANY(2), IF(JGT, 2, 64, 4), INDEX(2), DONE),
	UNSAFE("a negative index", "unbounded", ANY(2), IF(JSGT, 2, 63, 4), INDEX(2), DONE),
	UNSAFE("an unchecked high half", "unbounded", ANY(2), IF32(JGT, 2, 63, 4), INDEX(2), DONE),
	ACCEPTED("a moved copy", ANY(2), COPY(3, 2), ALU(ADD, 3, -9), IF(JGT, 3, 54, 4), INDEX(2), DONE),
	ACCEPTED("a copy cut by shifts", LOAD(W, 2, 1, 8), COPY(3, 2), ALU(LSH, 3, 32),
		 ALU(RSH, 3, 32), IF(JGT, 3, 63, 4), INDEX(2), DONE),
	ACCEPTED("a narrow spill's copy", LOAD(W, 2, 1, 8), STORE(W, 10, -4, 2), IF(JGT, 2, 63, 5),
		 LOAD(W, 3, 10, -4), INDEX(3), DONE),
	UNSAFE("a cut copy", "unbounded", ANY(2), ALU32X(MOV, 3, 2), IF(JGT, 3, 63, 4), INDEX(2), DONE),

	MALFORMED("an unknown helper", "0: (85) call unknown#999\ninvalid func unknown#999\n",
		  INSN(BPF_JMP | BPF_CALL, 0, 0, 0, 999), DONE),
	MALFORMED("the wrong map", "cannot use", MAP(1, RING), HELP(map_lookup_elem), DONE),
	UNSAFE("a short buffer", "bounds", STACK(1, -8), SET(2, 9), HELP(get_current_comm), DONE),
	UNSAFE("a size of 0", "may be 0", STACK(1, -8), SET(2, 0), HELP(get_current_comm), DONE),
	UNSAFE("a negative size", "negative", STACK(1, -8), SET(2, -1), HELP(get_current_comm), DONE),
	UNSAFE("updating constants", "read-only", PUT(W, 10, -4, 0), MAP(1, CONSTANTS),
	       STACK(2, -4), HELP(map_delete_elem), DONE),

	ACCEPTED("a reservation", RESERVE, IF(JEQ, 0, 0, 4), PUT(DW, 0, 8, 0), SUBMIT(0), DONE),
	UNSAFE("a leak", "made at 4 is neither", RESERVE, DONE),
	UNSAFE("use after release", "released",
	       RESERVE, COPY(6, 0), IF(JEQ, 0, 0, 4), SUBMIT(0), PUT(B, 6, 0, 0), DONE),
	UNSAFE("two releases", "released",
	       RESERVE, COPY(6, 0), IF(JEQ, 0, 0, 6), SUBMIT(0), SUBMIT(6), DONE),
	UNSAFE("a moved release", "moved", RESERVE, IF(JEQ, 0, 0, 4), ALU(ADD, 0, 8), SUBMIT(0), DONE),

	ACCEPTED("a caller's stack", STACK(1, -8), CALL(2), LOAD(DW, 0, 10, -8), EXIT,
		 PUT(DW, 1, 0, 0), EXIT),
	UNSAFE("a callee's stack", "released", CALL(2), PUT(B, 0, -1, 0), EXIT, COPY(0, 10), EXIT),
	UNSAFE("a caller's r6", "called from 1", SET(6, 0), CALL(1), EXIT, COPY(0, 6), EXIT),
	UNSAFE("recursion", "recursion", CALL(-1), DONE),
	UNSAFE("too much stack in all", "more than 512",
	       CALL(2), PUT(B, 10, -300, 0), EXIT, PUT(B, 10, -300, 0), DONE),
	REFUSED("nine frames", E2BIG, "8 frames", CALL(1), EXIT, CALL(1), EXIT, CALL(1), EXIT,
		CALL(1), EXIT, CALL(1), EXIT, CALL(1), EXIT, CALL(1), EXIT, CALL(1), EXIT, DONE),

	ACCEPTED("a long loop", SET(0, 0), ALU(ADD, 0, 1), IF(JLT, 0, 100000, -2), EXIT),
	UNSAFE("a loop with no way out", "no path leads", SET(0, 0), ALU(ADD, 0, 1), GOTO(-2), EXIT),
	UNSAFE("a loop that waits", "nothing changed", HELP(jiffies64), IF(JNE, 0, 0, -2), EXIT),
	UNSAFE("a loop that cycles", "nothing changed",
	       SET(0, 0), ALU(ADD, 0, 1), ALU(AND, 0, 15), IF(JNE, 0, 16, -3), EXIT),
	REFUSED("too long a loop", E2BIG, "1000000 steps",
		SET(0, 0), ALU(ADD, 0, 1), IF(JNE, 0, 0, -2), EXIT),
	REFUSED("too many open branches", E2BIG, "32 MiB",
		SET(6, 0), HELP(jiffies64), ALU(ADD, 6, 1), IF(JEQ, 0, 0, 1), GOTO(-4), EXIT),

	ACCEPTED("a loop up to a pointer",
		 STACK(2, -64), PUT(B, 2, 0, 0), ALU(ADD, 2, 1), IFX(JNE, 2, 10, -3), DONE),
	UNSAFE("a loop past a pointer", "[0, 1)",
	       STACK(2, -64), PUT(B, 2, 0, 0), ALU(ADD, 2, 1), IFX(JLE, 2, 10, -3), DONE),
	ACCEPTED("a loop through a value", LOOKUP, IF(JEQ, 0, 0, 5), COPY(2, 0), ALU(ADD, 2, 64),
		 PUT(B, 0, 0, 0), ALU(ADD, 0, 1), IFX(JLT, 0, 2, -3), DONE),
	UNSAFE("an end in another value", "bounds", LOOKUP, COPY(6, 0), LOOKUP, IF(JEQ, 0, 0, 5),
	       IF(JEQ, 6, 0, 4), ALU(ADD, 6, 64), PUT(B, 0, 0, 0), ALU(ADD, 0, 1), IFX(JLT, 0, 6, -3), DONE),
	ACCEPTED("a distance as an index", STACK(3, -63), COPY(2, 10), ALUX(SUB, 2, 3), INDEX(2), DONE),

	ACCEPTED("a callback that counts", PUT(DW, 10, -8, 0), LOOP(1), EXIT,
		 LOAD(DW, 3, 2, 0), ALU(ADD, 3, 1), STORE(DW, 2, 0, 3), DONE),
	UNSAFE("a callback's later turn", "bounds", PUT(DW, 10, -8, 0), LOOP(1), EXIT,
	       LOAD(DW, 3, 2, 0), INDEX(3), PUT(DW, 2, 0, 64), DONE),
	UNSAFE("what a callback leaves", "bounds", PUT(DW, 10, -8, 0), LOOP(6),
	       LOAD(DW, 2, 10, -8), INDEX(2), EXIT, PUT(DW, 2, 0, 64), DONE),
	UNSAFE("a callback that may not run", "bounds", PUT(DW, 10, -8, 64), LOOP(6),
	       LOAD(DW, 2, 10, -8), INDEX(2), EXIT, PUT(DW, 2, 0, 0), DONE),
	ACCEPTED("the half that a callback keeps", PUT(DW, 10, -8, 0), LOOP(6),
		 LOAD(W, 2, 10, -4), INDEX(2), EXIT, STORE(W, 2, 0, 1), DONE),
	ACCEPTED("a key and a value", EACH(1), EXIT, LOAD(DW, 0, 2, 0), STORE(DW, 3, 56, 0), DONE),
	UNSAFE("beyond a key", "[8, 9) of a map key", EACH(1), EXIT, LOAD(B, 0, 2, 8), DONE),
	UNSAFE("writing a key", "read-only", EACH(1), EXIT, PUT(B, 2, 0, 0), DONE),
	UNSAFE("keeping a key", "not a pointer", EACH(3), LOAD(DW, 2, 10, -8), LOAD(B, 0, 2, 0), EXIT,
	       STORE(DW, 4, 0, 2), DONE),
	UNSAFE("a number as a callback", "takes a function", SET(2, 0), HELP(loop), EXIT),
	UNSAFE("a function as memory", "a function, not", FUNCTION(2, 3), LOAD(B, 0, 2, 0), EXIT, DONE),
	UNSAFE("a callback without a result", "r0 is not init", LOOP(1), EXIT, EXIT),
	UNSAFE("a callback's leak", "its own reservations", LOOP(1), EXIT, RESERVE, DONE),
	UNSAFE("a callback's stack", "more than 512",
	       LOOP(2), PUT(B, 10, -300, 0), EXIT, PUT(B, 10, -300, 0), DONE),
	UNSAFE("recursion by a callback", "recursion", LOOP(-7), EXIT),

	ACCEPTED("a task's parent", TASK, LOAD(DW, 0, 0, 16), LOAD(W, 0, 0, 28), EXIT),
	UNSAFE("beyond a task", "4 bytes at 32 of struct task_struct", TASK, LOAD(W, 0, 0, 32), EXIT),
	UNSAFE("before a task", "outside it", TASK, LOAD(W, 0, 0, -4), EXIT),
	UNSAFE("a task's number", "a number, not", TASK, LOAD(DW, 0, 0, 0), LOAD(B, 0, 0, 0), EXIT),
	UNSAFE("writing a task", "task_struct, which is read-only", TASK, PUT(B, 0, 0, 0), EXIT),
	UNSAFE("an index into a task", "variable offset",
	       ANY(6), ALU(AND, 6, 1), TASK, ALUX(ADD, 0, 6), LOAD(B, 0, 0, 0), EXIT),
	UNSAFE("a task as a key", "only loads", TASK, COPY(2, 0), MAP(1, HASH), HELP(map_lookup_elem), DONE),
	UNSAFE("registers as a task", "not to struct task_struct",
	       TASK, COPY(1, 0), HELP(task_pt_regs), COPY(1, 0), HELP(task_pt_regs), DONE),
	UNSAFE("a typed pointer's null side", "r5 is not init", TASK, IF(JNE, 0, 0, 1), COPY(0, 5), EXIT),

	/* In each, the safe path comes first, and must not stand for the other. */
	UNSAFE("pruning by range", "bounds", ANY(2), SET(3, 64), IF(JEQ, 2, 0, 1), SET(3, 0),
	       STORE(W, 10, -4, 3), GOTO(0), LOAD(W, 4, 10, -4), INDEX(4), DONE),
	UNSAFE("pruning by initialisation", "not init", ANY(2), IF(JEQ, 2, 0, 1), SET(0, 0), EXIT),
	UNSAFE("pruning by link", "unbounded",
	       ANY(2), ANY(3), ANY(4), IF(JEQ, 4, 0, 1), COPY(3, 2), IF(JGT, 2, 63, 4), INDEX(3), DONE),
	UNSAFE("pruning by a pruned path", "bounds", ANY(2), ANY(4), SET(3, 0), IF(JEQ, 2, 0, 1),
	       GOTO(3), IF(JNE, 4, 0, 1), GOTO(1), SET(3, 64), GOTO(0), INDEX(3), DONE),
	/* clang-format on */
};

static void check_example(void **state)
{
	const struct example *example = *state;
	struct bpf_code code = code_of(example->insns, example->count);

	if (verify(&code) != example->error || !strstr(verifier_log, example->message))
		fail_msg("%s", verifier_log);
}

static void independent_branches_cost_linear_time(void **state)
{
	static struct bpf_insn insns[3002] = { SET(0, 0) };
	struct bpf_code code = code_of(insns, TRACE_COUNT(insns));

	(void)state;
	for (int at = 1; at < 3001; at += 3) {
		const struct bpf_insn branch[] = { ANY(2), IF(JEQ, 2, 0, 1), ALU(ADD, 0, at) };

		memcpy(&insns[at], branch, sizeof(branch));
	}
	insns[3001] = (struct bpf_insn)EXIT;
	assert_int_equal(verify(&code), 0);
	assert_in_range(code.steps, code.count, 2 * code.count);
}

static void facts_show_dead_code_and_what_is_used(void **state)
{
	struct bpf_code code =
		code_of(PROGRAM(VALUE(2, CONSTANTS), LOAD(W, 2, 2, 0), IF(JEQ, 2, 5, 1),
				PUT(B, 2, 0, 0), ANY(2), LOOKUP, DONE));

	(void)state;
	assert_int_equal(verify(&code), 0);
	assert_true(!facts[4].reached && facts[5].reached);
	assert_int_equal(facts[0].stack_size, 8);
	assert_int_equal(code.context_used, 16);
	assert_ptr_equal(facts[11].map, &shapes[HASH]);
}

static void only_stack_that_may_be_read_unwritten_is_cleared(void **state)
{
	struct bpf_code code =
		code_of(PROGRAM(ANY(2), PUT(DW, 10, -8, 0), PUT(W, 10, -16, 0), IF(JEQ, 2, 0, 1),
				PUT(DW, 10, -32, 0), LOAD(DW, 0, 10, -8), LOAD(DW, 0, 10, -16),
				LOAD(DW, 0, 10, -32), EXIT));

	(void)state;
	assert_int_equal(verify(&code), 0);
	assert_int_equal(facts[0].cleared, 0xa);
}

static void a_call_with_two_maps_has_no_map_fact(void **state)
{
	struct bpf_code code =
		code_of(PROGRAM(ANY(3), PUT(DW, 10, -8, 0), STACK(2, -8), MAP(1, HASH),
				IF(JEQ, 3, 0, 2), MAP(1, GLOBALS), HELP(map_lookup_elem), DONE));

	(void)state;
	assert_int_equal(verify(&code), 0);
	assert_null(facts[9].map);
}

static void type_and_licence_limit_a_program(void **state)
{
	struct bpf_code code = code_of(PROGRAM(LOAD(DW, 0, 1, 96), HELP(get_current_task), EXIT));

	(void)state;
	code.type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	assert_int_equal(verify(&code), -EACCES);
	code.type = BPF_PROG_TYPE_SOCKET_FILTER;
	assert_int_equal(verify(&code), -EACCES);
	code.type = BPF_PROG_TYPE_PERF_EVENT;
	assert_int_equal(verify_logging(&code, 2, NULL), 0);
	assert_non_null(strstr(verifier_log, "2: (95) exit ; r0=any r10=fp\n"));
	code.gpl_compatible = false;
	assert_int_equal(verify(&code), -EINVAL);
	assert_non_null(strstr(verifier_log, "cannot call GPL-restricted function from non-GPL"));
}

static bool always(void)
{
	return true;
}

static void giving_up_frees_everything(void **state)
{
	struct bpf_code code = code_of(PROGRAM(SET(0, 0), ANY(2), IF(JEQ, 2, 0, 2), ALU(ADD, 0, 1),
					       IF(JLT, 0, 999, -2), EXIT));

	(void)state;
	assert_int_equal(verify_logging(&code, 1, always), -EINTR);
	for (unsigned int failing = 1; failing < 10; failing++) {
		port_failing_allocation = failing;
		assert_int_equal(verify(&code), -ENOMEM);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(independent_branches_cost_linear_time),
		cmocka_unit_test(facts_show_dead_code_and_what_is_used),
		cmocka_unit_test(only_stack_that_may_be_read_unwritten_is_cleared),
		cmocka_unit_test(a_call_with_two_maps_has_no_map_fact),
		cmocka_unit_test(type_and_licence_limit_a_program),
		cmocka_unit_test(giving_up_frees_everything),
	};
	struct CMUnitTest table[TRACE_COUNT(examples)];

	for (size_t i = 0; i < TRACE_COUNT(examples); i++)
		table[i] = (struct CMUnitTest){ examples[i].name, check_example,
						.initial_state = (void *)&examples[i] };
	return cmocka_run_group_tests(table, NULL, NULL) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}
