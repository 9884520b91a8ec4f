/*
 * The verifier runs a program on descriptions of values, along every path, until each path has
 * reached the exit or a state that is already known to be safe. Read state.h, then verify.c.
 *
 * One rule keeps pruning sound: whatever relies on more of a value than that it is initialised
 * must either call verifier_need() on it, or pass its `sources` on to the value that results.
 */
#ifndef VERIFIER_VERIFIER_H
#define VERIFIER_VERIFIER_H

#include "state.h"
#include <uapi/errno.h>

#define STEPS_MAX 1000000
#define STATE_BYTES_MAX (32U << 20)

/* What is kept for each instruction. */
struct site {
	uint32_t function;		/* where its function starts */
	uint32_t first_jump, next_jump; /* the list of jumps to it: indices plus 1 */
	bool second_half;		/* of a 64-bit load */
	bool leads_to_exit;
	bool called;	   /* a helper, on some path so far */
	uint32_t callback; /* where the function that this helper calls starts, or 0 */

	/* At a function's start: the most that a chain of calls has used on arriving. */
	uint8_t frames_above;
	uint16_t stack_above;

	struct state *open;   /* checkpoints on the current path, the latest first */
	struct state *proved; /* those from which all paths are safe, the last used first */
};

struct verifier {
	struct bpf_code *code;
	struct bpf_log *log;
	struct site *sites;
	uint32_t at;	       /* the instruction that a refusal names */
	struct state *state;   /* has room for VALUES_MAX; its pc is already past `at` */
	struct state *pending; /* the other sides of branches, the latest first */
	bool path_ended;
	uint32_t last_id;
	size_t state_bytes, proved_bytes;
};

/* An access to the bytes at `pointer + offset`: at least `least` of them, and at most `most`. */
struct access {
	unsigned int reg;
	int16_t offset;
	uint64_t least, most;
	bool reads, writes;
};

/* The bytes that it may touch, and those that it surely does, as offsets into the object. */
struct extent {
	int64_t start, end, sure_start, sure_end;
};

static inline struct value *register_of(struct verifier *v, unsigned int reg)
{
	return &v->state->values[reg];
}

static inline bool has_one_value(const struct bpf_map_shape *map)
{
	return map->type == BPF_MAP_TYPE_ARRAY && map->max_entries == 1;
}

/* Unless it says otherwise, a function that returns an int gives 0, or an errno that is logged. */

/* encoding.c and structure.c */
int verifier_check_encoding(struct verifier *v);
int verifier_check_structure(struct verifier *v);
int verifier_check_call_chains(struct verifier *v);

/* verify.c. These check that the registers are initialised. */
int verifier_read(struct verifier *v, unsigned int reg);
int verifier_read_source(struct verifier *v, const struct bpf_insn *insn, struct value *source);

/* One instruction of each kind: arithmetic.c, branch.c, memory.c, call.c and helper_call.c. */
int verifier_calculate(struct verifier *v, const struct bpf_insn *insn);
int verifier_load_immediate(struct verifier *v, const struct bpf_insn *insn);
int verifier_branch(struct verifier *v, const struct bpf_insn *insn);
int verifier_load(struct verifier *v, const struct bpf_insn *insn);
int verifier_store(struct verifier *v, const struct bpf_insn *insn);
int verifier_atomic(struct verifier *v, const struct bpf_insn *insn);
int verifier_call_function(struct verifier *v, const struct bpf_insn *insn);
int verifier_exit(struct verifier *v);
int verifier_call_helper(struct verifier *v, const struct bpf_insn *insn);

/* call.c. Enters a function from v->at, with r1 to r5 as they are. */
int verifier_enter(struct verifier *v, uint32_t target, uint32_t turn);

/* callback.c. At the helper's call, whose argument `reg` is the callback; and after its return. */
int verifier_fork_callback(struct verifier *v, unsigned int reg, bool over_map);
int verifier_end_turn(struct verifier *v, uint32_t turn);

/* arithmetic.c. Whether both surely point into one object, so that their offsets compare. */
bool verifier_same_object(const struct verifier *v, const struct value *a, const struct value *b);

/* typed.c */
int verifier_load_typed(struct verifier *v, const struct bpf_insn *insn);
int verifier_check_task(struct verifier *v, unsigned int reg);

/* memory.c: a helper's access. */
int verifier_access(struct verifier *v, const struct access *access);

/* helper_call.c */
void verifier_drop_held(struct state *state, uint32_t id);

/* stack.c. Reserving moves slots, though not registers, and comes before the others. */
int verifier_stack_reserve(struct verifier *v, unsigned int frame, unsigned int bytes);
void verifier_stack_read(struct verifier *v, unsigned int frame, const struct extent *extent);
void verifier_stack_clobber(struct verifier *v, unsigned int frame, const struct extent *extent);

/* These two are for bytes at a known offset, within one slot. */
void verifier_stack_fill(struct verifier *v, unsigned int frame, const struct extent *extent,
			 struct value *result);
void verifier_stack_spill(struct verifier *v, unsigned int frame, const struct extent *extent,
			  const struct value *value);

/* link.c. Gives the link for a copy of `value`, which gets one too if need be. */
struct link verifier_link(struct verifier *v, struct value *value);

/* Gives `value` the narrower `number`, which `sources` have proved, and its copies likewise. */
void verifier_narrow(struct state *state, struct value *value, const struct number *number,
		     value_set sources);

/* prune.c */
void verifier_mark_read(struct verifier *v, const struct value *value, uint8_t bytes);
void verifier_need(struct verifier *v, const struct value *value);

/* At the target of a jump: ends the path if it is known to be safe, or may leave a checkpoint. */
int verifier_join(struct verifier *v);

/* Leaves a checkpoint for v->at, as the state's parent. */
int verifier_checkpoint(struct verifier *v);

/* Leaves a copy of the state, as v->pending, to be followed later. */
int verifier_fork(struct verifier *v);

/* Takes up the latest pending path; false if there is none. */
bool verifier_next_path(struct verifier *v);
void verifier_free_states(struct verifier *v);

/* compare.c. The value of `state` in the place of `old->values[index]`; NULL if it has none. */
const struct value *state_counterpart(const struct state *old, unsigned int index,
				      const struct state *state);
bool state_covers(const struct state *checkpoint, const struct state *state);
bool state_repeats(const struct state *checkpoint, const struct state *state);

/* log.c and disassemble.c */
TRACE_PRINTF(2, 3) void verifier_explain(struct verifier *v, const char *format, ...);
#define refuse(v, error, ...) (verifier_explain(v, __VA_ARGS__), -(error))

const char *verifier_kind_name(const struct value *value);
void verifier_log_step(struct verifier *v);
void verifier_disassemble(struct trace_text *text, const struct bpf_code *code, uint32_t at);

#endif
