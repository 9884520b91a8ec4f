/*
 * A BPF program as the verifier and the JIT see it. Both are pure: they need only these headers,
 * <trace/text.h> and kzalloc(), so they also build on the host.
 */
#ifndef BPF_CODE_H
#define BPF_CODE_H

#include <trace/text.h>
#include <uapi/bpf.h>

#define BPF_INSNS_MAX 65536
#define BPF_STACK_SIZE 512 /* of all the functions in a chain of calls together */
#define BPF_CALL_DEPTH_MAX 8
#define BPF_MAPS_MAX 64 /* of one program */

/* What a program can know of a map. Its address is what a program passes to helpers. */
struct bpf_map_shape {
	/* Immutable. */
	enum bpf_map_type type;
	uint32_t key_size, value_size, max_entries, flags;

	/* Immutable. An array has CPU c's value i at values + i * stride + c * cpu_stride. A hash
	 * sets only the last. */
	char *values;
	size_t stride, cpu_stride;

	/* Set once: no one can write its values any more, so the verifier may rely on them. */
	bool constant;
};

/* What the verifier has proved of one instruction, on every path to it. */
struct bpf_fact {
	bool reached;
	bool starts_function;
	bool guarded;	     /* at a load: its address may be anything */
	uint16_t stack_size; /* at a function's start: a multiple of 8 */
	uint64_t
		cleared; /* there too: the stack's words that must start as 0, from r10 downwards */
	const struct bpf_map_shape
		*map; /* at a helper's call: the map argument, if always the same */
};

/* The kernel's structures, by their ids in its BTF. No structure has the id 0. */
struct bpf_types {
	uint32_t task, regs; /* struct task_struct and struct pt_regs */
	const char *(*name)(uint32_t type);

	/*
	 * Gives NULL if a program may load those bytes of the structure, and otherwise why not. If
	 * they are a pointer to a structure, it sets `pointee`.
	 */
	const char *(*check_load)(uint32_t type, uint32_t offset, uint32_t size, uint32_t *pointee);
};

struct bpf_code {
	enum bpf_prog_type type;
	bool gpl_compatible;

	const struct bpf_types *types; /* may be NULL if it makes no typed pointer */

	/* A TRACING program's context: for each word, the structure that it points to, or 0. */
	uint32_t argument_count, argument_types[BPF_RAW_ARGUMENTS_MAX];

	/* Maps are named only by BPF_PSEUDO_MAP_IDX and _IDX_VALUE, with an index into `maps`. */
	const struct bpf_insn *insns;
	uint32_t count;
	const struct bpf_map_shape *maps[BPF_MAPS_MAX];
	uint32_t map_count;

	/* Optional: writes the line of source that an instruction came from. */
	void (*put_source)(const struct bpf_code *code, uint32_t at, struct trace_text *text);

	/* The verifier's findings. The caller supplies `facts`, zeroed: one per instruction. */
	struct bpf_fact *facts;
	uint32_t context_used; /* it reads the context only below this offset */
	uint32_t steps;	       /* of the verifier's budget */
};

static inline bool is_local_call(const struct bpf_insn *insn)
{
	return insn->code == (BPF_JMP | BPF_CALL) && insn->src == BPF_PSEUDO_CALL;
}

static inline bool is_function_address(const struct bpf_insn *insn)
{
	return insn->code == BPF_LD_IMM64 && insn->src == BPF_PSEUDO_FUNC;
}

static inline bool is_jump(const struct bpf_insn *insn)
{
	return (BPF_CLASS(insn->code) == BPF_JMP || BPF_CLASS(insn->code) == BPF_JMP32) &&
	       BPF_OP(insn->code) != BPF_CALL && BPF_OP(insn->code) != BPF_EXIT;
}

/* Of a jump, a local call or a function's address. */
static inline int64_t target_of(const struct bpf_insn *insn, uint32_t at)
{
	bool far = insn->code == (BPF_JMP32 | BPF_JA) || is_local_call(insn) ||
		   is_function_address(insn);

	return (int64_t)at + 1 + (far ? insn->imm : insn->offset);
}

struct bpf_log {
	struct trace_text text;
	unsigned int level;	 /* 0 and 1 explain a refusal; 2 also shows every step */
	bool (*abandoned)(void); /* optional, and asked now and then: stop with -EINTR */
};

/*
 * Gives 0 if the program is safe to run. Otherwise -EINVAL if it is malformed, -EACCES if it is
 * unsafe, -E2BIG if it is beyond the budget, or -ENOMEM; the log names the instruction and the
 * cause.
 */
int bpf_verify(struct bpf_code *code, struct bpf_log *log);

#endif
