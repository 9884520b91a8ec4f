/* Members, indexes and indirection, which all become an address and perhaps a load; and args[]. */
#include <dtrace/d_tree.h>

#define REGISTER_ARGUMENTS 6

/* `node` is an address. A structure or an array stays one, and anything else is loaded. */
static void load(struct compiler *c, struct node *node, struct d_type type)
{
	if (type.kind == D_VOID)
		d_fail(c, node->position, "cannot read through a pointer to void");
	if (type.kind == D_STRING) {
		uint32_t size = type.size;

		type = d_pointer_to(c, (struct d_type)INTEGER(1, true));
		type.kind = D_ARRAY;
		type.size = size;
	}
	d_wrap(c, node, type.kind == D_INTEGER ? NODE_LOAD : NODE_CAST, type);
	node->extent = type.size * 8;
}

void d_check_member(struct compiler *c, struct node *node)
{
	struct token name = { .text = node->text, .position = node->position };
	struct d_type type;
	struct member member;

	d_check_expression(c, node->left);
	type = is_pointer(node->left->type) ? *node->left->type.target : node->left->type;
	if (type.kind == D_STRUCT && type.layout->translator) {
		d_translate(c, node, type.layout->translator);
		return;
	}
	member = d_find_member(c, type, &name);
	if (member.bit_offset % 8 + member.bits > 64)
		d_fail(c, node->position, "the bit field %s spans over 8 bytes", name.text);
	d_wrap(c, node->left, NODE_CAST, TYPE_ULONG);
	node->kind = NODE_BINARY;
	node->op = '+';
	node->type = TYPE_ULONG;
	node->right = d_new_node(c, NODE_NUMBER, &name, NULL, NULL);
	node->right->type = TYPE_ULONG;
	node->right->value = member.bit_offset / 8;
	load(c, node, member.type);
	if (member.bits) {
		node->value = member.bit_offset % 8;
		node->extent = member.bits;
	}
}

static struct d_type check_pointer(struct compiler *c, struct node *node)
{
	d_check_integer(c, node);
	if (!is_pointer(node->type))
		d_fail(c, node->position, "expected a pointer, not an integer");
	return *node->type.target;
}

void d_check_index(struct compiler *c, struct node *node)
{
	struct d_type element;

	if (node->right->next)
		d_fail(c, node->right->next->position,
		       "only an associative array has several keys");
	d_check_expression(c, node->left);
	d_check_integer(c, node->right);
	if (node->left->type.kind == D_STRING) {
		node->left->next = node->right;
		d_expand(c, node, "$2 < 0 ? (char)0 : _first(substr($1, $2, 1))", node->left);
		return;
	}
	element = check_pointer(c, node->left);
	d_wrap(c, node->right, NODE_CAST, TYPE_LONG);
	node->kind = NODE_BINARY;
	node->op = '+';
	node->type = node->left->type;
	load(c, node, element);
}

void d_check_indirection(struct compiler *c, struct node *node)
{
	struct node *operand = node->left;
	struct d_type type;

	if (node->op == '*') {
		type = check_pointer(c, operand);
		d_become(node, operand);
		load(c, node, type);
		return;
	}
	d_check_expression(c, operand);
	type = operand->type;
	if (operand->kind != NODE_LOAD && type.kind != D_STRUCT && type.kind != D_ARRAY)
		d_fail(c, node->position, "only what a pointer leads to has an address");
	node->kind = NODE_CAST;
	node->type = d_pointer_to(c, type);
	node->left = operand->left;
}

static bool find_argument_type(struct compiler *c, const struct node *node,
			       const struct d_probe *probe, uint64_t index, struct d_type *type)
{
	const struct d_derivation *derived = probe->derived;

	*type = TYPE_LONG;
	if (derived) {
		if (index >= COUNT_OF(derived->arguments) || !derived->arguments[index].type)
			return false;
		*type = d_library_type(c, derived->arguments[index].type, node->position);
		return true;
	}
	switch (probe->kind) {
	case D_SYSCALL_ENTRY:
		return index < REGISTER_ARGUMENTS;
	case D_SYSCALL_RETURN:
		return index < 2;
	case D_FUNCTION_ENTRY:
	case D_FUNCTION_RETURN:
		return index < REGISTER_ARGUMENTS && d_kernel_argument(c, probe, index, type);
	case D_TRACEPOINT:
		return index < BPF_RAW_ARGUMENTS_MAX && d_kernel_argument(c, probe, index, type);
	default:
		return false;
	}
}

/* args[n] is argn, cast to the type that all the clause's probes agree on. */
void d_check_typed_argument(struct compiler *c, struct node *node)
{
	struct d_type agreed = { 0 }, type;
	uint64_t index;

	if (node->left->next)
		d_fail(c, node->left->next->position, "args[] has one index");
	index = d_constant(c, node->left);
	for (size_t i = 0; i < c->script->probe_count; i++) {
		const char *const *parts = c->script->probes[i].parts;

		if (!c->clause->probes[i])
			continue;
		if (!find_argument_type(c, node, &c->script->probes[i], index, &type))
			d_fail(c, node->position, "%s:%s:%s:%s has no args[%d]", parts[D_PROVIDER],
			       parts[D_MODULE], parts[D_FUNCTION], parts[D_NAME], (int)index);
		if (agreed.kind != D_VOID && !d_same_type(agreed, type))
			d_fail(c, node->position,
			       "the clause's probes differ in the type of args[%d]", (int)index);
		agreed = type;
	}
	if (agreed.kind == D_VOID)
		d_fail(c, node->position, "args[] has no type where no probe matches");
	d_become(node, &(struct node){ .kind = NODE_BUILTIN,
				       .op = BUILTIN_ARGUMENT,
				       .type = TYPE_LONG,
				       .value = index });
	d_wrap(c, node, NODE_CAST, agreed);
	node->is_checked = false;
	d_check_expression(c, node);
}
