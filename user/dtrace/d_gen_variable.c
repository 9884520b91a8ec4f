/* Code for the script's own variables, in their three scopes. */
#include <dtrace/d_emit.h>

static bool has_map(const struct variable *variable)
{
	return variable->scope == SCOPE_THREAD || variable->keys.count;
}

/* The idle threads all have the ID 0, so their CPU tells them apart. */
static int take_key(struct generator *g, const struct node *node)
{
	const struct variable *variable = node->variable;
	int key = take_scratch(g, (int)variable->keys.size + WORD);
	struct label known = { 0 };

	gen_keys(g, node->left, &variable->keys, key);
	/* An array's keys are never named, so an address is the same key at any time. */
	for (size_t i = 0; i < variable->keys.count; i++) {
		const struct d_field *field = &variable->keys.fields[i];

		if (field->type.is_user)
			emit_zeros(g, key + (int)(field->offset + offsetof(struct d_space, time)),
				   WORD);
	}
	if (variable->scope != SCOPE_THREAD)
		return key;
	emit_call(g, BPF_FUNC_get_current_pid_tgid);
	emit_jump(g, BPF_JNE, R0, 0, &known);
	emit_call(g, BPF_FUNC_get_smp_processor_id);
	place_label(g, &known);
	emit_store(g, SCRATCH, key + (int)variable->keys.size, R0);
	return key;
}

static void look_up(struct generator *g, const struct node *node, struct label *unset)
{
	int used = g->scratch_used;

	emit_map_call(g, BPF_FUNC_map_lookup_elem, node->variable->place,
		      node == g->target ? g->target_key : take_key(g, node));
	emit_jump(g, BPF_JEQ, R0, 0, unset);
	release_scratch(g, used);
}

static enum reg base_of(const struct variable *variable)
{
	return variable->scope == SCOPE_GLOBAL ? STATE : SCRATCH;
}

static int offset_of(const struct variable *variable)
{
	return (int)(variable->place + (base_of(variable) == STATE ? sizeof(struct d_state) : 0));
}

void gen_integer_variable(struct generator *g, const struct node *node)
{
	const struct variable *variable = node->variable;
	struct label unset = { 0 };

	if (!has_map(variable)) {
		emit_load(g, R0, base_of(variable), offset_of(variable));
		return;
	}
	look_up(g, node, &unset);
	emit_load(g, R0, R0, 0);
	place_label(g, &unset);
}

void gen_string_variable(struct generator *g, const struct node *node, int offset)
{
	const struct variable *variable = node->variable;
	int size = (int)variable->type.size;
	struct label unset = { 0 };

	if (!has_map(variable)) {
		emit_copy(g, SCRATCH, offset, base_of(variable), offset_of(variable), size);
		return;
	}
	emit_zeros(g, offset, size);
	look_up(g, node, &unset);
	emit_copy(g, SCRATCH, offset, R0, 0, size);
	place_label(g, &unset);
}

/* 0 and the empty string are what an absent entry reads as, so they free it. */
static void store_in_map(struct generator *g, const struct variable *variable, int key, int value)
{
	struct label clear = { 0 }, done = { 0 };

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

static void assign(struct generator *g, const struct node *node, int value, int size)
{
	const struct variable *variable = node->left->variable;
	const struct node *outer = g->target;
	int outer_key = g->target_key, key = has_map(variable) ? take_key(g, node->left) : 0;

	g->target = node->left;
	g->target_key = key;
	if (node->type.kind == D_INTEGER) {
		gen_integer(g, node->right);
		emit_wrap(g, node->type);
		emit_store(g, SCRATCH, value, R0);
	} else {
		gen_stored(g, node->right, value, size);
	}
	g->target = outer;
	g->target_key = outer_key;
	if (has_map(variable))
		store_in_map(g, variable, key, value);
	else
		emit_copy(g, base_of(variable), offset_of(variable), SCRATCH, value, size);
}

void gen_assignment(struct generator *g, const struct node *node, int offset)
{
	const struct variable *variable = node->left->variable;
	int size = (int)stored_size(node->type), used = g->scratch_used;

	if (node->left->kind == NODE_LOAD) {
		gen_store(g, node);
	} else if (variable->scope == SCOPE_GLOBAL && !has_map(variable) &&
		   (node->op == '+' || node->op == '-') && !is_pointer(node->right->type) &&
		   !is_pointer(node->type)) {
		add_to_global(g, node);
		emit_wrap(g, node->type);
	} else {
		offset = offset < 0 ? take_scratch(g, size) : offset;
		assign(g, node, offset, size);
		emit_load(g, R0, SCRATCH, offset);
	}
	release_scratch(g, used);
}
