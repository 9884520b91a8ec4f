/* Whole programs: one for each probe, which runs the probe's clauses in order. */
#include <dtrace/d_emit.h>
#include <string.h>

/* Beyond this many, one program on raw_syscalls serves all entries, or all returns. */
#define SEPARATE_SYSCALLS_MAX 8
#define SYSCALL_NUMBER 8 /* where a record of raw_syscalls has it */
#define FAULT_RECORD_SIZE ((int)(sizeof(struct d_record) + sizeof(struct d_fault)))

static const struct {
	enum bpf_prog_type type;
	int argument_count; /* at most */
} kinds[] = {
	[D_BEGIN] = { BPF_PROG_TYPE_RAW_TRACEPOINT, 0 },
	[D_END] = { BPF_PROG_TYPE_RAW_TRACEPOINT, 0 },
	[D_TRACEPOINT] = { BPF_PROG_TYPE_RAW_TRACEPOINT, BPF_RAW_ARGUMENTS_MAX },
	[D_SYSCALL_ENTRY] = { BPF_PROG_TYPE_TRACEPOINT, 6 },
	[D_SYSCALL_RETURN] = { BPF_PROG_TYPE_TRACEPOINT, 2 },
	[D_FUNCTION_ENTRY] = { BPF_PROG_TYPE_KPROBE, 6 },
	[D_FUNCTION_RETURN] = { BPF_PROG_TYPE_KPROBE, 2 },
	[D_PROFILE] = { BPF_PROG_TYPE_PERF_EVENT, 2 },
	[D_TICK] = { BPF_PROG_TYPE_PERF_EVENT, 2 },
};

static bool is_syscall(enum d_probe_kind kind)
{
	return kind == D_SYSCALL_ENTRY || kind == D_SYSCALL_RETURN;
}

static void skip_if_own(struct generator *g, struct label *label)
{
	emit_call(g, BPF_FUNC_get_current_pid_tgid);
	emit_alu(g, BPF_RSH, R0, 32);
	emit_jump(g, BPF_JEQ, R0, g->compiler->request->own_pid, label);
}

/* The reader comes by on its own time: waking it would cause events, and those more records. */
static void send_record(struct generator *g, uint32_t clause, int size, bool urgent,
			struct label *done)
{
	const struct d_probe *probe = g->program->probe;

	if ((probe->kind == D_TRACEPOINT || g->program->type == BPF_PROG_TYPE_KPROBE) && !urgent)
		skip_if_own(g, done);
	gen_probe_index(g);
	emit(g, BPF_STX | BPF_MEM | BPF_W, SCRATCH, R0, IN_RECORD(g, probe), 0);
	emit_call(g, BPF_FUNC_get_smp_processor_id);
	emit(g, BPF_STX | BPF_MEM | BPF_W, SCRATCH, R0, IN_RECORD(g, cpu), 0);
	emit_set(g, BPF_W, SCRATCH, IN_RECORD(g, clause), (int32_t)clause);
	emit_constant(g, R3, size);
	emit_constant(g, R4, urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
	emit_map_call(g, BPF_FUNC_ringbuf_output, D_MAP_OUTPUT, g->record);
	emit_jump(g, BPF_JEQ, R0, 0, done);
	emit_drop(g, D_DROP_RECORD);
}

static void gen_output(struct generator *g, const struct node *call)
{
	const struct d_output *output = call->output;
	const struct node *value = call->left;

	if (output->format)
		value = value->next;
	for (size_t i = 0; i < output->field_count; i++, value = value->next)
		gen_stored(g, value, g->record + (int)output->fields[i].offset,
			   (int)stored_size(value->type));
	if (output->guard)
		emit_set(g, BPF_DW, SCRATCH, g->record + (int)output->guard, true);
}

static void gen_statements(struct generator *g, const struct node *node);

static void gen_if(struct generator *g, const struct node *node)
{
	struct label otherwise = { 0 }, done = { 0 };

	gen_condition(g, node->condition);
	emit_jump(g, BPF_JEQ, R0, 0, &otherwise);
	gen_statements(g, node->left);
	emit_goto(g, &done);
	place_label(g, &otherwise);
	gen_statements(g, node->right);
	place_label(g, &done);
}

static void gen_statement(struct generator *g, const struct node *node)
{
	g->position = node->position;
	if (node->kind == NODE_AGGREGATE) {
		gen_aggregate(g, node);
	} else if (node->kind == NODE_IF) {
		gen_if(g, node);
	} else if (node->kind == NODE_CALL && node->op == FUNCTION_RAISE) {
		gen_integer(g, node->left);
		emit_alu_reg(g, BPF_MOV, R1, R0);
		emit_call(g, BPF_FUNC_send_signal);
	} else if (node->output) {
		gen_output(g, node);
	} else if (node->kind == NODE_CALL && node->op == FUNCTION_EXIT) {
		gen_integer(g, node->left);
		emit_store(g, STATE, offsetof(struct d_state, exit_status), R0);
		emit_set(g, BPF_DW, STATE, offsetof(struct d_state, phase), D_STOPPED);
	} else {
		gen_condition(g, node);
	}
}

static void gen_statements(struct generator *g, const struct node *node)
{
	for (; node; node = node->next)
		gen_statement(g, node);
}

/* If all of a clause's actions are under conditions, it records only when one has run. */
static void gen_body(struct generator *g, uint32_t index, struct label *done)
{
	const struct clause *clause = &g->compiler->clauses[index];
	const struct d_output *outputs = g->compiler->script->outputs[index];

	for (const struct d_output *output = outputs; output; output = output->next) {
		if (output->guard)
			emit_zeros(g, g->record + (int)output->guard, WORD);
	}
	gen_statements(g, clause->statements);
	if (clause->always_records || !outputs)
		return;
	emit_constant(g, R0, 0);
	for (const struct d_output *output = outputs; output; output = output->next) {
		emit_load(g, R1, SCRATCH, g->record + (int)output->guard);
		emit_alu_reg(g, BPF_OR, R0, R1);
	}
	emit_jump(g, BPF_JEQ, R0, 0, done);
}

static void gen_clause(struct generator *g, uint32_t index, struct label *end)
{
	const struct clause *clause = &g->compiler->clauses[index];
	const struct d_derivation *derived = g->program->probe->derived;
	int size = (int)clause->record_size;
	struct label done = { 0 };

	g->position = clause->position;
	g->record = take_scratch(g, size > FAULT_RECORD_SIZE ? size : FAULT_RECORD_SIZE);
	if (g->program->all_syscalls) {
		emit(g, BPF_LDX | BPF_MEM | BPF_B, R0, ROW,
		     (int)(offsetof(struct d_syscall_row, clauses) + index / 8), 0);
		emit_alu(g, BPF_AND, R0, 1 << index % 8);
		emit_jump(g, BPF_JEQ, R0, 0, &done);
	}
	if (derived && derived->condition) {
		gen_derived(g, derived->condition);
		emit_jump(g, BPF_JEQ, R0, 0, &done);
	}
	if (clause->predicate) {
		gen_condition(g, clause->predicate);
		emit_jump(g, BPF_JEQ, R0, 0, &done);
	}
	gen_body(g, index, &done);
	if (size) {
		emit_set(g, BPF_W, SCRATCH, IN_RECORD(g, fault), D_NO_FAULT);
		send_record(g, index, size, clause->exits, &done);
	}
	if (g->fault.last_jump) {
		emit_goto(g, &done);
		place_label(g, &g->fault);
		send_record(g, index, FAULT_RECORD_SIZE, false, &done);
	}
	place_label(g, &done);
	if (clause->exits && g->program->probe->kind != D_END) {
		emit_load(g, R0, STATE, offsetof(struct d_state, phase));
		emit_jump(g, BPF_JEQ, R0, D_STOPPED, end);
	}
	release_scratch(g, g->record);
	g->clause_arena += (int)clause->arena_size;
}

/* Points `reg` at an array's element, whose index is in R0. */
static void find_element(struct generator *g, enum reg reg, uint32_t map, struct label *end)
{
	emit(g, BPF_STX | BPF_MEM | BPF_W, FRAME, R0, -WORD, 0);
	emit_map(g, R1, BPF_PSEUDO_MAP_IDX, map);
	emit_address(g, R2, FRAME, -WORD);
	emit_call(g, BPF_FUNC_map_lookup_elem);
	emit_jump(g, BPF_JEQ, R0, 0, end);
	emit_alu_reg(g, BPF_MOV, reg, R0);
}

static bool can_share(const struct d_probe *probe, enum d_probe_kind kind)
{
	return is_syscall(kind) && probe->kind == kind && probe->matched && probe->syscall >= 0 &&
	       probe->syscall < D_SYSCALL_LIMIT && !probe->derived;
}

/* Makes the table of all system calls, and marks the clauses that any of them has. */
static uint32_t add_syscall_table(struct compiler *c, enum d_probe_kind kind, bool *wanted)
{
	struct d_syscall_row *rows = d_allocate(c, D_SYSCALL_LIMIT * sizeof(*rows));

	for (size_t i = 0; i < c->script->probe_count; i++) {
		const struct d_probe *probe = &c->script->probes[i];
		struct d_syscall_row *row;

		if (!can_share(probe, kind))
			continue;
		row = &rows[probe->syscall];
		row->probe = i;
		strncpy(row->function, probe->parts[D_FUNCTION], sizeof(row->function) - 1);
		for (uint32_t clause = 0; clause < c->clause_count; clause++) {
			row->clauses[clause / 8] |= c->clauses[clause].probes[i] << clause % 8;
			wanted[clause] |= c->clauses[clause].probes[i];
		}
	}
	return d_add_map(c, c->clauses[0].position,
			 (struct d_map){ BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), sizeof(*rows),
					 D_SYSCALL_LIMIT, 0, rows });
}

static int count_arguments(const struct compiler *c, const struct d_program *program)
{
	const struct d_probe *probe = program->probe;

	if (probe->kind == D_TRACEPOINT)
		return probe->argument_count;
	if (probe->kind == D_SYSCALL_ENTRY && !program->all_syscalls)
		return c->request->syscall_argument_count(probe);
	return kinds[probe->kind].argument_count;
}

static void gen_program(struct generator *g, size_t probe_index, bool all_syscalls)
{
	struct compiler *c = g->compiler;
	const struct d_probe *probe = &c->script->probes[probe_index];
	struct d_program *program = &c->script->programs[c->script->program_count];
	bool wanted[D_CLAUSES_MAX] = { false };
	struct label end = { 0 };

	*program = (struct d_program){ kinds[probe->kind].type, probe, all_syscalls, NULL, 0 };
	g->program = program;
	g->argument_count = count_arguments(c, program);
	g->position = c->clauses[0].position;
	g->count = 0;
	g->scratch_used = 0;

	emit_alu_reg(g, BPF_MOV, CONTEXT, R1);
	emit_map(g, STATE, BPF_PSEUDO_MAP_IDX_VALUE, D_MAP_STATE);
	if (probe->kind != D_BEGIN && probe->kind != D_END) {
		emit_load(g, R0, STATE, offsetof(struct d_state, phase));
		emit_jump(g, BPF_JNE, R0, D_RUNNING, &end);
	}
	if (is_syscall(probe->kind))
		skip_if_own(g, &end);
	if (all_syscalls) {
		emit_load(g, R0, CONTEXT, SYSCALL_NUMBER);
		find_element(g, ROW, add_syscall_table(c, probe->kind, wanted), &end);
	}
	emit_constant(g, R0, c->script->program_count++);
	find_element(g, SCRATCH, D_MAP_SCRATCH, &end);
	emit_zeros(g, take_scratch(g, (int)c->locals_size), (int)c->locals_size);

	g->arena_size = 0;
	for (uint32_t i = 0; i < c->clause_count; i++) {
		wanted[i] |= c->clauses[i].probes[probe_index];
		g->arena_size += wanted[i] ? (int)c->clauses[i].arena_size : 0;
	}
	g->arena = g->clause_arena = take_scratch(g, g->arena_size);
	for (uint32_t i = 0; i < c->clause_count; i++) {
		if (wanted[i])
			gen_clause(g, i, &end);
	}
	/* 0 would keep a system call from other users of perf. Timers and kprobes are ours. */
	place_label(g, &end);
	emit_constant(g, R0, is_syscall(probe->kind));
	emit(g, BPF_JMP | BPF_EXIT, R0, R0, 0, 0);

	program->count = g->count;
	program->insns = d_allocate(c, g->count * sizeof(*g->insns));
	memcpy(program->insns, g->insns, g->count * sizeof(*g->insns));
}

static void describe_fixed_maps(struct compiler *c, uint32_t scratch_size)
{
	struct d_map *maps = c->script->maps;

	maps[D_MAP_STATE] = (struct d_map){ .type = BPF_MAP_TYPE_ARRAY,
					    .key_size = sizeof(uint32_t),
					    .value_size = sizeof(struct d_state) + c->globals_size,
					    .max_entries = 1,
					    .flags = BPF_F_MMAPABLE };
	/* With the option zdefs there may be no program, but a map cannot be empty. */
	maps[D_MAP_SCRATCH] = (struct d_map){ .type = BPF_MAP_TYPE_PERCPU_ARRAY,
					      .key_size = sizeof(uint32_t),
					      .value_size = scratch_size + WORD,
					      .max_entries = c->script->program_count + 1 };
	maps[D_MAP_OUTPUT] = (struct d_map){ .type = BPF_MAP_TYPE_RINGBUF,
					     .max_entries = c->script->options.buffer_size };
}

void d_generate(struct compiler *c)
{
	struct d_script *script = c->script;
	struct generator g = { .compiler = c,
			       .insns = d_allocate(c, INSNS_MAX * sizeof(struct bpf_insn)) };
	size_t sharers[COUNT_OF(kinds)] = { 0 };
	bool shared[COUNT_OF(kinds)] = { false };

	script->programs = d_allocate(c, script->probe_count * sizeof(*script->programs));
	for (size_t i = 0; i < script->probe_count; i++)
		sharers[script->probes[i].kind] +=
			can_share(&script->probes[i], script->probes[i].kind);
	for (size_t i = 0; i < script->probe_count; i++) {
		const struct d_probe *probe = &script->probes[i];
		bool shares = can_share(probe, probe->kind) &&
			      sharers[probe->kind] > SEPARATE_SYSCALLS_MAX;

		if (probe->matched && !(shares && shared[probe->kind]))
			gen_program(&g, i, shares);
		shared[probe->kind] |= shares;
	}
	describe_fixed_maps(c, g.scratch_size);
}
