/* Code that puts a value in the scratch memory: the only place for a string or a stack. */
#include <dtrace/d_emit.h>
#include <string.h>

#define CODE_TIME "curthread->mm ? curthread->mm->code_time : timestamp"

static void store_text(struct generator *g, const char *text, int offset, int size)
{
	char padded[D_STRING_SIZE_MAX] = "";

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

/* The helper pads a stack with zeros, also when it fails. */
static void gen_code(struct generator *g, const struct node *node, int offset, int size)
{
	if (node->type.is_user) {
		emit_call(g, BPF_FUNC_get_current_pid_tgid);
		emit_alu(g, BPF_RSH, R0, 32);
		emit_store(g, SCRATCH, offset, R0);
		gen_integer(g, d_library_expression(g->compiler, CODE_TIME, g->position));
		emit_store(g, SCRATCH, offset + (int)offsetof(struct d_space, time), R0);
		offset += sizeof(struct d_space);
		size -= sizeof(struct d_space);
	}
	if (node->type.kind == D_SYMBOL) {
		gen_stored(g, node->left, offset, size);
		return;
	}
	emit_alu_reg(g, BPF_MOV, R1, CONTEXT);
	emit_address(g, R2, SCRATCH, offset);
	emit_constant(g, R3, size);
	emit_constant(g, R4, node->type.is_user ? BPF_F_USER_STACK : 0);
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
	} else if (node->type.kind != D_STRING) {
		gen_code(g, node, offset, own_size);
	} else if (node->kind == NODE_STRING) {
		store_text(g, node->text, offset, own_size);
	} else if (node->kind == NODE_BUILTIN) {
		gen_builtin(g, node, offset, own_size);
	} else if (node->kind == NODE_VARIABLE) {
		gen_string_variable(g, node, offset);
	} else if (node->kind == NODE_CHOICE) {
		gen_choice(g, node, offset, own_size);
	} else if (node->kind == NODE_ASSIGN) {
		gen_assignment(g, node, offset);
	} else if (node->kind == NODE_LET) {
		node->binding->offset = gen_temporary(g, node->left, 0);
		gen_stored(g, node->right, offset, own_size);
		release_scratch(g, node->binding->offset);
	} else if (node->kind == NODE_BOUND) {
		emit_copy(g, SCRATCH, offset, SCRATCH, node->binding->offset, own_size);
	} else {
		gen_string_call(g, node, offset);
	}
	emit_zeros(g, offset + own_size, size - own_size);
}

void gen_keys(struct generator *g, const struct node *keys, const struct d_tuple *tuple, int offset)
{
	for (const struct d_field *field = tuple->fields; keys; keys = keys->next, field++)
		gen_stored(g, keys, offset + (int)field->offset, (int)stored_size(field->type));
}
