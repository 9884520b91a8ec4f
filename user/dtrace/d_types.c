/* What the passes ask of types, by C's rules, and the values of constant expressions. */
#include <dtrace/d_tree.h>
#include <string.h>

const char *d_kind_name(struct d_type type)
{
	static const char *const names[] = {
		[D_VOID] = "an action", [D_INTEGER] = "an integer", [D_STRING] = "a string",
		[D_STACK] = "a stack",	[D_SYMBOL] = "a symbol",    [D_STRUCT] = "a structure",
		[D_ARRAY] = "an array",
	};

	return is_pointer(type) ? "a pointer" : names[type.kind];
}

struct d_type d_promoted(struct d_type type)
{
	return type.size < TYPE_INT.size ? TYPE_INT : type;
}

struct d_type d_common_type(struct d_type a, struct d_type b)
{
	if (is_pointer(a) || is_pointer(b))
		return is_pointer(a) ? a : b;
	if (a.kind == D_INTEGER) {
		a = d_promoted(a);
		b = d_promoted(b);
	}
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return a.is_signed ? b : a;
}

struct d_type d_pointer_to(struct compiler *c, struct d_type target)
{
	struct d_type pointer = TYPE_ULONG;

	pointer.target = memcpy(d_allocate(c, sizeof(target)), &target, sizeof(target));
	return pointer;
}

/* As for GCC, a pointer to void steps by bytes. */
uint32_t d_size_of(struct d_type type)
{
	uint32_t size = type.kind == D_STRUCT ? type.layout->size : type.size;

	return size ? size : 1;
}

bool d_same_type(struct d_type a, struct d_type b)
{
	for (;; a = *a.target, b = *b.target) {
		if (a.kind != b.kind || a.size != b.size || a.is_signed != b.is_signed)
			return false;
		if (a.kind == D_STRUCT)
			return strcmp(a.layout->name, b.layout->name) == 0;
		if (!a.target || !b.target)
			return a.target == b.target;
	}
}

struct member d_find_member(struct compiler *c, struct d_type type, const struct token *name)
{
	struct member found = { 0 };

	if (type.kind != D_STRUCT)
		d_fail(c, name->position, "only a structure has members, such as %s", name->text);
	if (type.layout->btf_id && d_kernel_member(c, type.layout->btf_id, name->text, &found))
		return found;
	for (const struct member *member = type.layout->members; member; member = member->next) {
		if (strcmp(member->name, name->text) == 0)
			return *member;
	}
	d_fail(c, name->position, "struct %s has no member %s", type.layout->name, name->text);
}

static uint64_t cut_to(struct d_type type, uint64_t value)
{
	unsigned int excess = (WORD - type.size) * 8;

	value <<= excess;
	return type.is_signed ? (uint64_t)((int64_t)value >> excess) : value >> excess;
}

int64_t d_constant(struct compiler *c, const struct node *node)
{
	uint64_t left, right;

	if (node->kind == NODE_NUMBER)
		return (int64_t)node->value;
	if (node->kind == NODE_CAST && node->type.kind == D_INTEGER)
		return (int64_t)cut_to(node->type, d_constant(c, node->left));
	if (node->kind == NODE_UNARY && node->op == '-')
		return (int64_t)(0 - (uint64_t)d_constant(c, node->left));
	if (node->kind == NODE_BINARY) {
		left = d_constant(c, node->left);
		right = d_constant(c, node->right);
		if (node->op == '+' || node->op == '-')
			return (int64_t)(node->op == '+' ? left + right : left - right);
		if (node->op == '*' || node->op == '|')
			return (int64_t)(node->op == '*' ? left * right : left | right);
		if (node->op == '/' && (int64_t)right > 0)
			return (int64_t)left / (int64_t)right;
		if (node->op == TOKEN_SHIFT_LEFT && right < 64)
			return (int64_t)(left << right);
	}
	d_fail(c, node->position, "expected a constant integer");
}
