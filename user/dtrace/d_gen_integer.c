/* Code for expressions whose value is an integer. */
#include <dtrace/d_emit.h>

static const struct operation {
	int token;
	uint8_t if_unsigned, if_signed;
	bool compares; /* the codes are those of jumps */
} operations[] = {
	{ '+', BPF_ADD, BPF_ADD, false },
	{ '-', BPF_SUB, BPF_SUB, false },
	{ '*', BPF_MUL, BPF_MUL, false },
	{ '/', BPF_DIV, BPF_DIV, false },
	{ '%', BPF_MOD, BPF_MOD, false },
	{ '&', BPF_AND, BPF_AND, false },
	{ '|', BPF_OR, BPF_OR, false },
	{ '^', BPF_XOR, BPF_XOR, false },
	{ TOKEN_SHIFT_LEFT, BPF_LSH, BPF_LSH, false },
	{ TOKEN_SHIFT_RIGHT, BPF_RSH, BPF_ARSH, false },
	{ '<', BPF_JLT, BPF_JSLT, true },
	{ '>', BPF_JGT, BPF_JSGT, true },
	{ TOKEN_AT_MOST, BPF_JLE, BPF_JSLE, true },
	{ TOKEN_AT_LEAST, BPF_JGE, BPF_JSGE, true },
	{ TOKEN_EQUAL, BPF_JEQ, BPF_JEQ, true },
	{ TOKEN_UNEQUAL, BPF_JNE, BPF_JNE, true },
};

static void gen_as(struct generator *g, const struct node *node, struct d_type type)
{
	gen_integer(g, node);
	if (node->type.size != type.size || node->type.is_signed != type.is_signed)
		emit_wrap(g, type);
}

/* R0 = R0 op R1, as 0 or 1. */
static void compare(struct generator *g, int op)
{
	struct label done = { 0 };

	emit_alu_reg(g, BPF_MOV, R2, R0);
	emit_constant(g, R0, 1);
	emit_jump_reg(g, op, R2, R1, &done);
	emit_constant(g, R0, 0);
	place_label(g, &done);
}

static void compare_with_zero(struct generator *g, int op)
{
	emit_constant(g, R1, 0);
	compare(g, op);
}

void gen_condition(struct generator *g, const struct node *node)
{
	int size = (int)node->type.size, string;

	if (node->type.kind != D_STRING) {
		gen_integer(g, node);
		return;
	}
	string = take_scratch(g, size);
	gen_stored(g, node, string, size);
	emit_load(g, R0, SCRATCH, string);
	release_scratch(g, string);
}

static const struct operation *find_operation(int token)
{
	const struct operation *operation = operations;

	while (operation->token != token)
		operation++;
	return operation;
}

/*
 * The first words that differ decide, once their first bytes are the most significant. The shorter
 * string's memory holds its NUL, so nothing beyond that needs comparing.
 */
static void gen_string_comparison(struct generator *g, const struct node *node)
{
	int left = gen_temporary(g, node->left, 0), right = gen_temporary(g, node->right, 0);
	struct label decided = { 0 };

	for (uint32_t i = 0; i < node->left->type.size && i < node->right->type.size; i += WORD) {
		if (i)
			emit_jump_reg(g, BPF_JNE, R0, R1, &decided);
		emit_load(g, R0, SCRATCH, left + (int)i);
		emit_load(g, R1, SCRATCH, right + (int)i);
	}
	place_label(g, &decided);
	emit(g, BPF_ALU64 | BPF_END, R0, R0, 0, 64);
	emit(g, BPF_ALU64 | BPF_END, R1, R0, 0, 64);
	compare(g, find_operation(node->op)->if_unsigned);
	release_scratch(g, left);
}

static void gen_short_circuit(struct generator *g, const struct node *node)
{
	struct label decided = { 0 };

	gen_condition(g, node->left);
	emit_jump(g, node->op == TOKEN_AND ? BPF_JEQ : BPF_JNE, R0, 0, &decided);
	gen_condition(g, node->right);
	place_label(g, &decided);
	compare_with_zero(g, BPF_JNE);
}

static void gen_logical_xor(struct generator *g, const struct node *node)
{
	int saved = take_scratch(g, WORD);

	gen_condition(g, node->left);
	compare_with_zero(g, BPF_JNE);
	emit_store(g, SCRATCH, saved, R0);
	gen_condition(g, node->right);
	compare_with_zero(g, BPF_JNE);
	emit_load(g, R1, SCRATCH, saved);
	emit_alu_reg(g, BPF_XOR, R0, R1);
	release_scratch(g, saved);
}

/* An integer that is added to a pointer counts in its targets. */
static void gen_operand(struct generator *g, const struct node *node, const struct node *operand,
			struct d_type type)
{
	gen_as(g, operand, type);
	if (is_pointer(node->type) && !is_pointer(operand->type))
		emit_alu(g, BPF_MUL, R0, (int32_t)d_size_of(*node->type.target));
}

static void gen_arithmetic(struct generator *g, const struct node *node)
{
	const struct operation *operation = find_operation(node->op);
	int saved = take_scratch(g, WORD), op;
	struct d_type type;
	bool divides = node->op == '/' || node->op == '%';

	type = operation->compares ? d_common_type(node->left->type, node->right->type)
				   : node->type;
	op = type.is_signed ? operation->if_signed : operation->if_unsigned;

	gen_operand(g, node, node->left, type);
	emit_store(g, SCRATCH, saved, R0);
	gen_operand(g, node, node->right, type);
	emit_alu_reg(g, BPF_MOV, R1, R0);
	emit_load(g, R0, SCRATCH, saved);
	release_scratch(g, saved);

	if (operation->compares) {
		compare(g, op);
		return;
	}
	if (divides) {
		struct label fine = { 0 };

		emit_jump(g, BPF_JNE, R1, 0, &fine);
		emit_fault(g, D_DIVISION_BY_ZERO, node->position);
		place_label(g, &fine);
	}
	if (node->op == TOKEN_SHIFT_LEFT || node->op == TOKEN_SHIFT_RIGHT)
		emit_alu(g, BPF_AND, R1, (int)type.size * 8 - 1);
	emit(g, BPF_ALU64 | op | BPF_X, R0, R1, divides && type.is_signed, 0);
	if (node->op == '-' && is_pointer(node->left->type) && is_pointer(node->right->type))
		emit(g, BPF_ALU64 | BPF_DIV | BPF_K, R0, R0, true,
		     (int32_t)d_size_of(*node->left->type.target));
	emit_wrap(g, type);
}

static void gen_binary(struct generator *g, const struct node *node)
{
	if (node->op == TOKEN_AND || node->op == TOKEN_OR)
		gen_short_circuit(g, node);
	else if (node->op == TOKEN_XOR)
		gen_logical_xor(g, node);
	else if (node->left->type.kind == D_STRING)
		gen_string_comparison(g, node);
	else
		gen_arithmetic(g, node);
}

static void gen_unary(struct generator *g, const struct node *node)
{
	gen_condition(g, node->left);
	if (node->op == '!')
		compare_with_zero(g, BPF_JEQ);
	else if (node->op == '-')
		emit_alu(g, BPF_NEG, R0, 0);
	else if (node->op == '~')
		emit_alu(g, BPF_XOR, R0, -1);
	emit_wrap(g, node->type);
}

static void gen_choice(struct generator *g, const struct node *node)
{
	struct label otherwise = { 0 }, done = { 0 };

	gen_condition(g, node->condition);
	emit_jump(g, BPF_JEQ, R0, 0, &otherwise);
	gen_as(g, node->left, node->type);
	emit_goto(g, &done);
	place_label(g, &otherwise);
	gen_as(g, node->right, node->type);
	place_label(g, &done);
}

void gen_integer(struct generator *g, const struct node *node)
{
	switch (node->kind) {
	case NODE_BUILTIN:
		gen_integer_builtin(g, node);
		emit_wrap(g, node->type);
		break;
	case NODE_VARIABLE:
		gen_integer_variable(g, node);
		emit_wrap(g, node->type);
		break;
	case NODE_CAST:
		gen_as(g, node->left, node->type);
		break;
	case NODE_UNARY:
		gen_unary(g, node);
		break;
	case NODE_BINARY:
		gen_binary(g, node);
		break;
	case NODE_CHOICE:
		gen_choice(g, node);
		break;
	case NODE_ASSIGN:
		gen_assignment(g, node, -1);
		break;
	case NODE_CALL:
		if (node->op == FUNCTION_COPYIN || node->op == FUNCTION_ALLOCA)
			gen_copy(g, node);
		else
			gen_integer_of_string(g, node);
		break;
	case NODE_AGGREGATION:
		gen_cut(g, node->aggregation);
		break;
	case NODE_LOAD:
		gen_load(g, node);
		break;
	case NODE_LET:
		node->binding->offset = gen_temporary(g, node->left, 0);
		gen_integer(g, node->right);
		release_scratch(g, node->binding->offset);
		break;
	case NODE_BOUND:
		emit_load(g, R0, SCRATCH, node->binding->offset);
		break;
	default:
		emit_constant(g, R0, node->value);
		break;
	}
}
