/* Code for variables: the built-in ones, and the script's own in their three scopes. */
#include <dtrace/d_emit.h>

#define SYSCALL_VALUES 16 /* where a system call's record has its arguments, or its result */
#define CS_PRIVILEGE 3

/* The words of struct pt_regs. */
enum {
	REGS_R9 = 8,
	REGS_R8,
	REGS_AX,
	REGS_CX,
	REGS_DX,
	REGS_SI,
	REGS_DI,
	REGS_IP = 16,
	REGS_CS,
};

static const int argument_registers[] = { REGS_DI, REGS_SI, REGS_DX, REGS_CX, REGS_R8, REGS_R9 };

/* A timer's arg0 is the interrupted address in the kernel and arg1 that in a program, or 0. */
static void gen_timer_argument(struct generator *g, int index)
{
	struct label done = { 0 };

	emit_constant(g, R0, 0);
	emit_load(g, R1, CONTEXT, REGS_CS * WORD);
	emit_alu(g, BPF_AND, R1, CS_PRIVILEGE);
	emit_jump(g, index == 0 ? BPF_JNE : BPF_JEQ, R1, 0, &done);
	emit_load(g, R0, CONTEXT, REGS_IP * WORD);
	place_label(g, &done);
}

static void gen_argument(struct generator *g, int index)
{
	enum d_probe_kind kind = g->program->probe->kind;

	if (index >= g->argument_count || (kind == D_FUNCTION_RETURN && index == 0))
		emit_constant(g, R0, 0);
	else if (kind == D_TRACEPOINT)
		emit_load(g, R0, CONTEXT, index * WORD);
	else if (kind == D_SYSCALL_ENTRY)
		emit_load(g, R0, CONTEXT, SYSCALL_VALUES + index * WORD);
	else if (kind == D_SYSCALL_RETURN)
		emit_load(g, R0, CONTEXT, SYSCALL_VALUES);
	else if (kind == D_FUNCTION_ENTRY)
		emit_load(g, R0, CONTEXT, argument_registers[index] * WORD);
	else if (kind == D_FUNCTION_RETURN)
		emit_load(g, R0, CONTEXT, REGS_AX * WORD);
	else
		gen_timer_argument(g, index);
}

void gen_integer_builtin(struct generator *g, const struct node *node)
{
	static const enum bpf_helper_id helpers[] = {
		[BUILTIN_PID] = BPF_FUNC_get_current_pid_tgid,
		[BUILTIN_TID] = BPF_FUNC_get_current_pid_tgid,
		[BUILTIN_UID] = BPF_FUNC_get_current_uid_gid,
		[BUILTIN_CPU] = BPF_FUNC_get_smp_processor_id,
		[BUILTIN_TIMESTAMP] = BPF_FUNC_ktime_get_ns,
	};

	if (node->op == BUILTIN_ARGUMENT) {
		gen_argument(g, (int)node->value);
		return;
	}
	emit_call(g, helpers[node->op]);
	if (node->op == BUILTIN_PID)
		emit_alu(g, BPF_RSH, R0, 32);
}

/* The idle threads all have the ID 0, so their CPU tells them apart. */
static int take_thread_key(struct generator *g)
{
	int key = take_scratch(g, WORD);
	struct label known = { 0 };

	emit_call(g, BPF_FUNC_get_current_pid_tgid);
	emit_jump(g, BPF_JNE, R0, 0, &known);
	emit_call(g, BPF_FUNC_get_smp_processor_id);
	place_label(g, &known);
	emit_store(g, SCRATCH, key, R0);
	return key;
}

static void look_up(struct generator *g, const struct variable *variable, struct label *unset)
{
	int key = take_thread_key(g);

	emit_map_call(g, BPF_FUNC_map_lookup_elem, variable->place, key);
	emit_jump(g, BPF_JEQ, R0, 0, unset);
	release_scratch(g, key);
}

static enum reg base_of(const struct variable *variable)
{
	return variable->scope == SCOPE_GLOBAL ? STATE : SCRATCH;
}

static int offset_of(const struct variable *variable)
{
	return (int)(variable->place + (base_of(variable) == STATE ? sizeof(struct d_state) : 0));
}

void gen_integer_variable(struct generator *g, const struct variable *variable)
{
	struct label unset = { 0 };

	if (variable->scope != SCOPE_THREAD) {
		emit_load(g, R0, base_of(variable), offset_of(variable));
		return;
	}
	look_up(g, variable, &unset);
	emit_load(g, R0, R0, 0);
	place_label(g, &unset);
}

void gen_string_variable(struct generator *g, const struct variable *variable, int offset)
{
	struct label unset = { 0 };

	if (variable->scope != SCOPE_THREAD) {
		emit_copy(g, SCRATCH, offset, base_of(variable), offset_of(variable),
			  D_STRING_SIZE);
		return;
	}
	emit_zeros(g, offset, D_STRING_SIZE);
	look_up(g, variable, &unset);
	emit_copy(g, SCRATCH, offset, R0, 0, D_STRING_SIZE);
	place_label(g, &unset);
}

/* 0 and the empty string are what an absent entry reads as, so they free it. */
static void store_for_thread(struct generator *g, const struct variable *variable, int value)
{
	struct label clear = { 0 }, done = { 0 };
	int key = take_thread_key(g);

	emit_load(g, R0, SCRATCH, value);
	emit_jump(g, BPF_JEQ, R0, 0, &clear);
	emit_address(g, R3, SCRATCH, value);
	emit_constant(g, R4, BPF_ANY);
	emit_map_call(g, BPF_FUNC_map_update_elem, variable->place, key);
	emit_jump(g, BPF_JEQ, R0, 0, &done);
	emit_drop(g, D_DROP_VARIABLE);
	emit_goto(g, &done);
	place_label(g, &clear);
	emit_map_call(g, BPF_FUNC_map_delete_elem, variable->place, key);
	place_label(g, &done);
}

/* In one step, so that a counter which CPUs share loses nothing. */
static void add_to_global(struct generator *g, const struct node *node)
{
	gen_integer(g, node->right->right);
	if (node->op == '-')
		emit_alu(g, BPF_NEG, R0, 0);
	emit_alu_reg(g, BPF_MOV, R1, R0);
	emit_atomic(g, BPF_ADD | BPF_FETCH, STATE, offset_of(node->left->variable), R1);
	emit_alu_reg(g, BPF_ADD, R0, R1);
}

void gen_assignment(struct generator *g, const struct node *node)
{
	const struct variable *variable = node->left->variable;
	int size = (int)variable->type.size, value;

	if (variable->scope == SCOPE_GLOBAL && (node->op == '+' || node->op == '-')) {
		add_to_global(g, node);
		return;
	}
	value = take_scratch(g, size);
	gen_stored(g, node->right, value, size);
	if (variable->scope == SCOPE_THREAD)
		store_for_thread(g, variable, value);
	else
		emit_copy(g, base_of(variable), offset_of(variable), SCRATCH, value, size);
	emit_load(g, R0, SCRATCH, value);
	release_scratch(g, value);
}
