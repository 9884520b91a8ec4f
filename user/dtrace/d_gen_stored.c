/* Code that puts a value in the scratch memory: the only place for a string or a stack. */
#include <dtrace/d_emit.h>
#include <string.h>

static void store_text(struct generator *g, const char *text, int offset, int size)
{
	char padded[D_STRING_SIZE] = "";

	memcpy(padded, text, strnlen(text, size - 1));
	for (int i = 0; i < size; i += WORD) {
		uint64_t word;

		memcpy(&word, padded + i, WORD);
		emit_constant(g, R1, word);
		emit_store(g, SCRATCH, offset + i, R1);
	}
}

static void gen_builtin(struct generator *g, const struct node *node, int offset, int size)
{
	if (node->op == BUILTIN_EXECNAME) {
		emit_address(g, R1, SCRATCH, offset);
		emit_constant(g, R2, size);
		emit_call(g, BPF_FUNC_get_current_comm);
	} else if (g->program->all_syscalls && node->value == D_FUNCTION) {
		emit_copy(g, SCRATCH, offset, ROW, offsetof(struct d_syscall_row, function), size);
	} else {
		store_text(g, g->program->probe->parts[node->value], offset, size);
	}
}

static void gen_string_read(struct generator *g, const struct node *call, int offset, int size)
{
	const struct node *limit = call->left->next;
	int address = take_scratch(g, WORD);
	struct label fine = { 0 };

	gen_stored(g, call->left, address, WORD);
	if (limit) {
		struct label fits = { 0 };

		gen_integer(g, limit);
		emit_jump(g, BPF_JLT, R0, size, &fits);
		emit_constant(g, R0, size - 1);
		place_label(g, &fits);
		emit_address(g, R2, R0, 1);
	} else {
		emit_constant(g, R2, size);
	}
	emit_zeros(g, offset, size);
	emit_address(g, R1, SCRATCH, offset);
	emit_load(g, R3, SCRATCH, address);
	emit_call(g, call->op == FUNCTION_COPYINSTR ? BPF_FUNC_probe_read_user_str
						    : BPF_FUNC_probe_read_kernel_str);
	/* The fault shares its place with the record's first field, so it is written only now. */
	emit_jump(g, BPF_JSGE, R0, 0, &fine);
	emit_copy(g, SCRATCH, IN_FAULT(g, address), SCRATCH, address, WORD);
	emit_fault(g, D_BAD_ADDRESS, call->position);
	place_label(g, &fine);
	release_scratch(g, address);
}

/* The helper pads with zeros, also when it fails. */
static void gen_stack(struct generator *g, int offset, int size)
{
	emit_alu_reg(g, BPF_MOV, R1, CONTEXT);
	emit_address(g, R2, SCRATCH, offset);
	emit_constant(g, R3, size);
	emit_constant(g, R4, 0);
	emit_call(g, BPF_FUNC_get_stack);
}

static void gen_choice(struct generator *g, const struct node *node, int offset, int size)
{
	struct label otherwise = { 0 }, done = { 0 };

	gen_condition(g, node->condition);
	emit_jump(g, BPF_JEQ, R0, 0, &otherwise);
	gen_stored(g, node->left, offset, size);
	emit_goto(g, &done);
	place_label(g, &otherwise);
	gen_stored(g, node->right, offset, size);
	place_label(g, &done);
}

void gen_stored(struct generator *g, const struct node *node, int offset, int size)
{
	int own_size = (int)stored_size(node->type);

	if (node->type.kind == D_INTEGER) {
		gen_integer(g, node);
		emit_store(g, SCRATCH, offset, R0);
	} else if (node->type.kind == D_STACK) {
		gen_stack(g, offset, own_size);
	} else if (node->kind == NODE_STRING) {
		store_text(g, node->text, offset, own_size);
	} else if (node->kind == NODE_BUILTIN) {
		gen_builtin(g, node, offset, own_size);
	} else if (node->kind == NODE_VARIABLE) {
		gen_string_variable(g, node->variable, offset);
	} else if (node->kind == NODE_CHOICE) {
		gen_choice(g, node, offset, own_size);
	} else {
		gen_string_read(g, node, offset, own_size);
	}
	emit_zeros(g, offset + own_size, size - own_size);
}
