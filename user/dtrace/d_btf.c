/* The kernel's types, from its BTF, which is well formed: the kernel relies on it too. */
#include <dtrace/d_tree.h>
#include <string.h>

#define AFTER(type, what) ((const struct what *)((type) + 1))
#define TRACEPOINT_PREFIX "btf_trace_"

static size_t record_size(const struct btf_type *type)
{
	static const struct {
		uint8_t once, each;
	} extras[BTF_KINDS] = {
		[BTF_KIND_INT] = { sizeof(struct btf_int), 0 },
		[BTF_KIND_ARRAY] = { sizeof(struct btf_array), 0 },
		[BTF_KIND_STRUCT] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_UNION] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_ENUM] = { 0, sizeof(struct btf_enum) },
		[BTF_KIND_FUNC_PROTO] = { 0, sizeof(struct btf_param) },
		[BTF_KIND_VAR] = { sizeof(struct btf_var), 0 },
		[BTF_KIND_DATASEC] = { 0, sizeof(struct btf_var_secinfo) },
		[BTF_KIND_DECL_TAG] = { sizeof(struct btf_decl_tag), 0 },
		[BTF_KIND_ENUM64] = { 0, sizeof(struct btf_enum64) },
	};

	return sizeof(*type) + extras[type->kind].once +
	       (size_t)extras[type->kind].each * type->vlen;
}

static const struct kernel_types *read_types(struct compiler *c)
{
	static const struct btf_type void_type;
	struct kernel_types *btf = &c->btf;
	const struct btf_header *header;
	const char *start;

	if (btf->is_read)
		return btf;
	btf->is_read = true;
	header = c->request->read_btf();
	if (!header)
		return btf;
	start = (const char *)header + header->hdr_len;
	btf->strings = start + header->str_off;
	btf->types = d_allocate(c, (header->type_len / sizeof(void_type) + 1) * sizeof(void *));
	btf->types[btf->count++] = &void_type;
	for (size_t at = 0; at < header->type_len; at += record_size(btf->types[btf->count++]))
		btf->types[btf->count] = (const void *)(start + header->type_off + at);
	return btf;
}

/* 0 if there is none. */
static uint32_t find(struct compiler *c, enum btf_kind kind, const char *prefix, const char *name)
{
	const struct kernel_types *btf = read_types(c);
	size_t skipped = strlen(prefix);

	for (uint32_t id = 1; id < btf->count; id++) {
		const char *own = btf->strings + btf->types[id]->name_off;

		if (btf->types[id]->kind == kind && *own == (skipped ? *prefix : *name) &&
		    strncmp(own, prefix, skipped) == 0 && strcmp(own + skipped, name) == 0)
			return id;
	}
	return 0;
}

static uint32_t skip_modifiers(const struct kernel_types *btf, uint32_t id)
{
	for (;; id = btf->types[id]->type) {
		enum btf_kind kind = btf->types[id]->kind;

		if (kind != BTF_KIND_TYPEDEF && kind != BTF_KIND_VOLATILE &&
		    kind != BTF_KIND_CONST && kind != BTF_KIND_RESTRICT &&
		    kind != BTF_KIND_TYPE_TAG)
			return id;
	}
}

static struct d_type convert_structure(struct compiler *c, uint32_t id)
{
	const struct btf_type *type = c->btf.types[id];
	struct d_layout *layout = d_allocate(c, sizeof(*layout));

	layout->name = c->btf.strings + type->name_off;
	layout->alignment = WORD;
	if (type->kind == BTF_KIND_FWD)
		id = find(c, type->kind_flag ? BTF_KIND_UNION : BTF_KIND_STRUCT, "", layout->name);
	layout->btf_id = id;
	layout->size = c->btf.types[id]->size;
	return (struct d_type){ .kind = D_STRUCT, .layout = layout };
}

/* What D has no values of, such as a function, becomes void. */
static struct d_type convert(struct compiler *c, uint32_t id)
{
	const struct btf_type *type = c->btf.types[id = skip_modifiers(&c->btf, id)];
	struct d_type result = { 0 };

	switch (type->kind) {
	case BTF_KIND_INT:
		if (type->size <= WORD)
			result = (struct d_type)INTEGER(type->size, AFTER(type, btf_int)->encoding &
									    BTF_INT_SIGNED);
		break;
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return (struct d_type)INTEGER(type->size, type->kind_flag);
	case BTF_KIND_PTR:
		return d_pointer_to(c, convert(c, type->type));
	case BTF_KIND_ARRAY:
		result = d_pointer_to(c, convert(c, AFTER(type, btf_array)->type));
		result.kind = D_ARRAY;
		result.size = AFTER(type, btf_array)->nelems * d_size_of(*result.target);
		break;
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_FWD:
		return convert_structure(c, id);
	default:
		break;
	}
	return result;
}

bool d_kernel_type(struct compiler *c, enum btf_kind kind, const char *name, struct d_type *type)
{
	uint32_t id = find(c, kind, "", name);

	if (id)
		*type = convert(c, id);
	return id;
}

bool d_kernel_member(struct compiler *c, uint32_t id, const char *name, struct member *member)
{
	const struct btf_type *type = c->btf.types[skip_modifiers(&c->btf, id)];

	if (type->kind != BTF_KIND_STRUCT && type->kind != BTF_KIND_UNION)
		return false;
	for (uint32_t i = 0; i < type->vlen; i++) {
		const struct btf_member *each = &AFTER(type, btf_member)[i];
		uint32_t bits = type->kind_flag ? each->offset >> BTF_MEMBER_OFFSET_BITS : 0;

		if (strcmp(c->btf.strings + each->name_off, name) == 0)
			*member = (struct member){ name, convert(c, each->type), 0, bits, NULL };
		else if (each->name_off || !d_kernel_member(c, each->type, name, member))
			continue;
		member->bit_offset += each->offset - (bits << BTF_MEMBER_OFFSET_BITS);
		return true;
	}
	return false;
}

bool d_kernel_enumerator(struct compiler *c, const char *name, struct node *node)
{
	const struct kernel_types *btf = read_types(c);

	for (uint32_t id = 1; id < btf->count; id++) {
		const struct btf_type *type = btf->types[id];

		for (uint32_t i = 0; type->kind == BTF_KIND_ENUM && i < type->vlen; i++) {
			if (strcmp(btf->strings + AFTER(type, btf_enum)[i].name_off, name) != 0)
				continue;
			node->type = TYPE_INT;
			node->value = (int64_t)AFTER(type, btf_enum)[i].val;
			return true;
		}
	}
	return false;
}

/* A tracepoint's type is a pointer to its probes' prototype, which has one more at the front. */
bool d_kernel_argument(struct compiler *c, const struct d_probe *probe, uint64_t index,
		       struct d_type *type)
{
	bool is_tracepoint = probe->kind == D_TRACEPOINT;
	uint32_t id = is_tracepoint
			      ? find(c, BTF_KIND_TYPEDEF, TRACEPOINT_PREFIX, probe->parts[D_NAME])
			      : find(c, BTF_KIND_FUNC, "", probe->parts[D_FUNCTION]);
	const struct btf_type *prototype;

	if (!id)
		return false;
	prototype = c->btf.types[c->btf.types[id]->type];
	if (is_tracepoint) {
		prototype = c->btf.types[prototype->type];
		index++;
	}
	if (probe->kind == D_FUNCTION_RETURN && index < 2)
		*type = index ? convert(c, prototype->type) : TYPE_INT;
	else if (probe->kind != D_FUNCTION_RETURN && index < prototype->vlen)
		*type = convert(c, AFTER(prototype, btf_param)[index].type);
	else
		return false;
	return type->kind == D_INTEGER;
}
