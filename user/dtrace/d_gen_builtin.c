/* Code for the built-in variables that are integers. */
#include <dtrace/d_emit.h>

#define SYSCALL_VALUES 16 /* where a system call's record has its arguments, or its result */
#define CS_PRIVILEGE 3
#define ERRNO_MAX 4095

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

/* A program sees a failed call as the C library shows it: a result of -1, and an errno. */
static void gen_syscall_outcome(struct generator *g, bool wants_errno)
{
	struct label done = { 0 };

	emit_load(g, R1, CONTEXT, SYSCALL_VALUES);
	if (wants_errno)
		emit_constant(g, R0, 0);
	else
		emit_alu_reg(g, BPF_MOV, R0, R1);
	emit_jump(g, BPF_JLT, R1, -ERRNO_MAX, &done);
	if (wants_errno)
		emit_alu_reg(g, BPF_SUB, R0, R1);
	else
		emit_constant(g, R0, -1);
	place_label(g, &done);
}

void gen_derived(struct generator *g, const char *text)
{
	g->wants_base_arguments = true;
	gen_integer(g, d_library_expression(g->compiler, text, g->position));
	g->wants_base_arguments = false;
}

static void gen_derived_argument(struct generator *g, size_t index)
{
	const struct d_derivation *derived = g->program->probe->derived;

	if (index < COUNT_OF(derived->arguments) && derived->arguments[index].value)
		gen_derived(g, derived->arguments[index].value);
	else
		emit_constant(g, R0, 0);
}

/* The stack of a return probe starts in the caller. */
static void gen_caller(struct generator *g, bool is_user)
{
	int frames = take_scratch(g, 2 * WORD);
	bool is_first = !is_user && g->program->probe->kind == D_FUNCTION_RETURN;

	emit_alu_reg(g, BPF_MOV, R1, CONTEXT);
	emit_address(g, R2, SCRATCH, frames);
	emit_constant(g, R3, 2 * WORD);
	emit_constant(g, R4, is_user ? BPF_F_USER_STACK : 0);
	emit_call(g, BPF_FUNC_get_stack);
	emit_load(g, R0, SCRATCH, frames + (is_first ? 0 : WORD));
	release_scratch(g, frames);
}

static void gen_argument(struct generator *g, int index)
{
	enum d_probe_kind kind = g->program->probe->kind;

	if (g->program->probe->derived && !g->wants_base_arguments)
		gen_derived_argument(g, index);
	else if (index >= g->argument_count || (kind == D_FUNCTION_RETURN && index == 0))
		emit_constant(g, R0, 0);
	else if (kind == D_TRACEPOINT)
		emit_load(g, R0, CONTEXT, index * WORD);
	else if (kind == D_SYSCALL_ENTRY)
		emit_load(g, R0, CONTEXT, SYSCALL_VALUES + index * WORD);
	else if (kind == D_SYSCALL_RETURN)
		gen_syscall_outcome(g, false);
	else if (kind == D_FUNCTION_ENTRY)
		emit_load(g, R0, CONTEXT, argument_registers[index] * WORD);
	else if (kind == D_FUNCTION_RETURN)
		emit_load(g, R0, CONTEXT, REGS_AX * WORD);
	else
		gen_timer_argument(g, index);
}

static void gen_from_helper(struct generator *g, enum builtin builtin)
{
	static const enum bpf_helper_id helpers[] = {
		[BUILTIN_PID] = BPF_FUNC_get_current_pid_tgid,
		[BUILTIN_TID] = BPF_FUNC_get_current_pid_tgid,
		[BUILTIN_UID] = BPF_FUNC_get_current_uid_gid,
		[BUILTIN_GID] = BPF_FUNC_get_current_uid_gid,
		[BUILTIN_CPU] = BPF_FUNC_get_smp_processor_id,
		[BUILTIN_TIMESTAMP] = BPF_FUNC_ktime_get_ns,
		[BUILTIN_WALLTIMESTAMP] = BPF_FUNC_ktime_get_ns,
		[BUILTIN_TASK] = BPF_FUNC_get_current_task,
		[BUILTIN_RANDOM] = BPF_FUNC_get_prandom_u32,
	};

	emit_call(g, helpers[builtin]);
	if (builtin == BUILTIN_PID || builtin == BUILTIN_GID)
		emit_alu(g, BPF_RSH, R0, 32);
	if (builtin == BUILTIN_WALLTIMESTAMP) {
		emit_constant(g, R1, g->compiler->request->boot_time_ns);
		emit_alu_reg(g, BPF_ADD, R0, R1);
	}
}

/* The verifier refuses code that nothing leads to, so a branch that is never taken does. */
static void gen_fault(struct generator *g, enum d_fault_kind kind, struct d_position position)
{
	struct label after = { 0 };

	emit_constant(g, R0, 0);
	emit_jump(g, BPF_JNE, R0, 0, &after);
	emit_fault(g, kind, position);
	place_label(g, &after);
}

void gen_probe_index(struct generator *g)
{
	if (g->program->all_syscalls)
		emit_load(g, R0, ROW, offsetof(struct d_syscall_row, probe));
	else
		emit_constant(g, R0, g->program->probe - g->compiler->script->probes);
}

void gen_integer_builtin(struct generator *g, const struct node *node)
{
	switch (node->op) {
	case BUILTIN_ARGUMENT:
		gen_argument(g, (int)node->value);
		break;
	case BUILTIN_ERRNO:
		if (g->program->probe->kind == D_SYSCALL_RETURN)
			gen_syscall_outcome(g, true);
		else
			emit_constant(g, R0, 0);
		break;
	case BUILTIN_ID:
		gen_probe_index(g);
		emit_alu(g, BPF_ADD, R0, 1);
		break;
	case BUILTIN_TOO_MANY_ANCESTORS:
		gen_fault(g, D_TOO_MANY_ANCESTORS, node->position);
		break;
	case BUILTIN_CALLER:
	case BUILTIN_UCALLER:
		gen_caller(g, node->op == BUILTIN_UCALLER);
		break;
	default:
		gen_from_helper(g, node->op);
	}
}
