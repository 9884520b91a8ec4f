/* What the tests of BPF programs share: a mock kernel, and two ways to run a program in it. */
#ifndef BPF_MACHINE_H
#define BPF_MACHINE_H

#include "../support.h"
#include <bpf/helper.h>
#include <bpf/jit.h>

#define PROGRAM_MAX 2048
#define MOCK_CPUS 3
#define MOCK_ENTRIES 4
#define MOCK_VALUE_MAX 96
#define MOCK_RING_SIZE 256

enum mock_map {
	MAP_GLOBALS,   /* an array of one value, of MOCK_VALUE_MAX bytes */
	MAP_CONSTANTS, /* the same, but smaller and frozen */
	MAP_ARRAY,
	MAP_PER_CPU,
	MAP_HASH,
	MAP_RING,
	MOCK_MAPS,
};

/* The mock kernel's structures. A task has numbers, a pointer to a task, and numbers again. */
enum mock_type {
	TYPE_TASK = 1,
	TYPE_REGS
};

#define MOCK_TASKS 3
#define TASK_SIZE 32
#define TASK_PARENT 16 /* the pointer's offset */
#define REGS_SIZE 16
#define TASK_ARGUMENT (BPF_RAW_ARGUMENTS_MAX - 1) /* the context's one typed word */

/* All that a program can see or change. Both ways of running it use this one, at one address. */
struct world {
	uint64_t context[BPF_RAW_ARGUMENTS_MAX];
	uint64_t values[MOCK_MAPS][MOCK_CPUS * MOCK_ENTRIES * MOCK_VALUE_MAX / 8];
	uint64_t ring[MOCK_RING_SIZE / 8], ring_used;
	uint64_t digest; /* of all that helpers were given, and the source of what they give */
	uint64_t cpu;
	uint64_t tasks[MOCK_TASKS][TASK_SIZE / 8];
	uint32_t keys[MOCK_ENTRIES];
};

/* world.c */
extern struct world world;
extern const struct bpf_map_shape mock_maps[MOCK_MAPS];
extern const struct bpf_types mock_types;

/* The arguments for a callback's next turn, or false if the helper has none. */
bool mock_turn(int32_t id, const uint64_t *arguments, uint32_t turn, uint64_t *passed);
uint64_t random_number(void); /* mostly one at some edge */
void world_randomise(void);
int32_t random_helper(void);

/* program.c */
struct program {
	struct bpf_insn insns[PROGRAM_MAX];
	uint32_t count;
};

uint32_t emit(struct program *program, int code, int dst, int src, int offset, int32_t imm);
void emit_imm64(struct program *program, int dst, int kind, uint64_t value);
void land(struct program *program, uint32_t jump); /* on the next instruction to be emitted */
void program_print(const struct program *program);

/* Verifies and compiles. The code lasts until the next call. NULL leaves the cause in shown(). */
const struct bpf_code *program_load(const struct program *program);
extern bpf_entry *program_entry;

struct outcome {
	uint64_t result;
	const char *fault; /* NULL, or what is wrong with the program, the verifier or the JIT */
	uint32_t at;	   /* the last instruction that was interpreted */
	bool leaked;	   /* a stack address served as a number, so the runs may differ */
};

/* Runs the loaded program both ways from the same world, and compares what they leave. */
struct outcome program_run(const struct bpf_code *code);

/* interpreter.c */
struct outcome interpret(const struct bpf_code *code);

/* semantics.c: RFC 9669 on plain numbers. */
uint64_t sign_extend(uint64_t value, unsigned int bits);
uint64_t compute(const struct bpf_insn *insn, uint64_t dst, uint64_t src);
bool condition_holds(const struct bpf_insn *insn, uint64_t dst, uint64_t src);

/* generator.c and mutator.c */
void program_generate(struct program *program);
void program_mutate(struct program *program);

#endif
