/*
 * Checking BTF that a program supplies. Each pass relies on those before it: the header, the
 * records' extents, each record alone, the absence of loops, and last what records say of each
 * other.
 */
#include "internal.h"
#include <kernel/compiler.h>
#include <kernel/slab.h>
#include <uapi/errno.h>

#define NAME_LENGTH_MAX 511
#define INT_BITS_MAX 128
#define DEPTH_MAX 32
#define VISITING 0xff /* in place of a depth */

enum naming {
	UNNAMED,
	IDENTIFIER,
	IDENTIFIER_IF_ANY,
	TEXT,
	TEXT_IF_ANY,
};

static const struct rules {
	u8 naming;
	bool has_vlen, has_flag;
	bool refers; /* it has a `type`, not a `size` */
} rules[BTF_KINDS] = {
	[BTF_KIND_INT] = { TEXT_IF_ANY },
	[BTF_KIND_PTR] = { UNNAMED, .refers = true },
	[BTF_KIND_ARRAY] = { UNNAMED },
	[BTF_KIND_STRUCT] = { IDENTIFIER_IF_ANY, .has_vlen = true, .has_flag = true },
	[BTF_KIND_UNION] = { IDENTIFIER_IF_ANY, .has_vlen = true, .has_flag = true },
	[BTF_KIND_ENUM] = { IDENTIFIER_IF_ANY, .has_vlen = true, .has_flag = true },
	[BTF_KIND_FWD] = { IDENTIFIER, .has_flag = true },
	[BTF_KIND_TYPEDEF] = { IDENTIFIER, .refers = true },
	[BTF_KIND_VOLATILE] = { UNNAMED, .refers = true },
	[BTF_KIND_CONST] = { UNNAMED, .refers = true },
	[BTF_KIND_RESTRICT] = { UNNAMED, .refers = true },
	[BTF_KIND_FUNC] = { IDENTIFIER, .has_vlen = true, .refers = true },
	[BTF_KIND_FUNC_PROTO] = { UNNAMED, .has_vlen = true, .refers = true },
	[BTF_KIND_VAR] = { IDENTIFIER, .refers = true },
	[BTF_KIND_DATASEC] = { TEXT, .has_vlen = true },
	[BTF_KIND_FLOAT] = { TEXT_IF_ANY },
	[BTF_KIND_DECL_TAG] = { TEXT, .refers = true },
	[BTF_KIND_TYPE_TAG] = { TEXT, .refers = true },
	[BTF_KIND_ENUM64] = { IDENTIFIER_IF_ANY, .has_vlen = true, .has_flag = true },
};

/* The functions that take one give the cause of a refusal, or NULL. */
struct checker {
	const struct btf *btf;
	u32 id;	    /* of the type under check */
	int part;   /* which of its members, parameters, values or variables; or -1 */
	u8 *depths; /* by id: how many types nest in it, with itself; 0 if not yet known */
};

static const char *check_header(const struct btf_header *header, size_t size)
{
	const char *bytes = (const char *)header;

	if (size < sizeof(*header))
		return "the header is cut short";
	if (header->magic != BTF_MAGIC)
		return "the magic number is not 0xeb9f";
	if (header->version != BTF_VERSION || header->flags)
		return "the header has an unknown version or flags";
	if (header->hdr_len < sizeof(*header) || header->hdr_len > size || header->hdr_len % 4)
		return "the header's length is wrong";
	for (size_t i = sizeof(*header); i < header->hdr_len; i++) {
		if (bytes[i])
			return "the header has unknown fields";
	}
	if (header->type_off || header->str_off != header->type_len ||
	    btf_total_size(header) != size)
		return "the types and then the strings must fill all that follows the header";
	if (!header->type_len)
		return "there are no types";
	if (!header->str_len || bytes[size - header->str_len] || bytes[size - 1])
		return "the strings must start and end with a NUL";
	return NULL;
}

static const char *check_extents(struct checker *c, const struct btf_header *header)
{
	const void *at = (const void *)header + header->hdr_len;

	for (size_t left = header->type_len, size; left; at += size, left -= size) {
		const struct btf_type *type = at;

		if (++c->id > BTF_MAX_TYPE)
			return "there are too many types";
		if (left < sizeof(*type))
			return "it is cut short";
		if (!type->kind || type->kind >= BTF_KINDS || type->unused || type->unused_too)
			return "its kind is unknown";
		size = btf_record_size(type);
		if (size > left)
			return "it is cut short";
	}
	return NULL;
}

static const char *check_name(const struct checker *c, u32 offset, enum naming naming)
{
	const char *name;

	if (offset >= c->btf->header->str_len)
		return "the name lies outside the strings";
	name = btf_string(c->btf, offset);
	if (!*name)
		return naming == IDENTIFIER || naming == TEXT ? "it needs a name" : NULL;
	if (naming == UNNAMED)
		return "it cannot have a name";
	for (size_t i = 0; name[i]; i++) {
		if (i == NAME_LENGTH_MAX)
			return "the name is too long";
		/* Compilers put a dot in the names of functions' static variables. */
		if (naming < TEXT && (trace_is_digit(*name) ||
				      !(trace_is_name_character(name[i]) || name[i] == '.')))
			return "the name is not an identifier";
	}
	return NULL;
}

/* Only a section or a tag may refer to a declaration, and only to certain kinds. */
static const char *check_reference(const struct checker *c, u32 id)
{
	const struct btf_type *type = btf_type_by_id(c->btf, id);
	enum btf_kind own = c->btf->types[c->id]->kind;

	if (!type)
		return "it refers to a type that does not exist";
	if (own != BTF_KIND_DATASEC && own != BTF_KIND_DECL_TAG &&
	    (type->kind == BTF_KIND_VAR || type->kind == BTF_KIND_FUNC ||
	     type->kind == BTF_KIND_DATASEC || type->kind == BTF_KIND_DECL_TAG))
		return "it refers to a declaration, not a type";
	return NULL;
}

static u32 part_count(const struct btf_type *type)
{
	return type->kind == BTF_KIND_FUNC ? 0 : type->vlen;
}

/* Gives void for an enumeration's value. */
static u32 part_type(const struct btf_type *type, u32 index)
{
	if (btf_has_members(type))
		return BTF_AFTER(type, btf_member)[index].type;
	if (type->kind == BTF_KIND_FUNC_PROTO)
		return BTF_AFTER(type, btf_param)[index].type;
	return type->kind == BTF_KIND_DATASEC ? BTF_AFTER(type, btf_var_secinfo)[index].type : 0;
}

static const char *check_part_name(const struct checker *c, const struct btf_type *type, u32 index)
{
	switch (type->kind) {
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
		return check_name(c, BTF_AFTER(type, btf_member)[index].name_off,
				  IDENTIFIER_IF_ANY);
	case BTF_KIND_FUNC_PROTO:
		return check_name(c, BTF_AFTER(type, btf_param)[index].name_off, IDENTIFIER_IF_ANY);
	case BTF_KIND_ENUM:
		return check_name(c, BTF_AFTER(type, btf_enum)[index].name_off, IDENTIFIER);
	case BTF_KIND_ENUM64:
		return check_name(c, BTF_AFTER(type, btf_enum64)[index].name_off, IDENTIFIER);
	default:
		return NULL;
	}
}

static bool is_size_of_integer(u32 size, u32 largest)
{
	return size && size <= largest && !(size & (size - 1));
}

static const char *check_integer(const struct btf_type *type)
{
	const struct btf_int *integer = BTF_AFTER(type, btf_int);

	if (!is_size_of_integer(type->size, INT_BITS_MAX / 8))
		return "no integer has that size";
	if (!integer->bits || integer->offset + integer->bits > type->size * 8)
		return "its bits do not lie inside its size";
	if (integer->unused || integer->encoding > BTF_INT_BOOL ||
	    integer->encoding == (BTF_INT_SIGNED | BTF_INT_CHAR))
		return "its encoding is unknown";
	return NULL;
}

static const char *check_own_fields(const struct checker *c, const struct btf_type *type)
{
	switch (type->kind) {
	case BTF_KIND_INT:
		return check_integer(type);
	case BTF_KIND_FLOAT:
		return type->size == 12 || (type->size > 1 && is_size_of_integer(type->size, 16))
			       ? NULL
			       : "no floating type has that size";
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return is_size_of_integer(type->size, 8) ? NULL : "no enumeration has that size";
	case BTF_KIND_ARRAY:
		if (type->size)
			return "its size field must be 0";
		return check_reference(c, BTF_AFTER(type, btf_array)->type)
			       ?: check_reference(c, BTF_AFTER(type, btf_array)->index_type);
	case BTF_KIND_FWD:
		return type->size ? "its size field must be 0" : NULL;
	case BTF_KIND_FUNC:
		return type->vlen > BTF_GLOBAL ? "it is neither static nor global" : NULL;
	case BTF_KIND_VAR:
		return BTF_AFTER(type, btf_var)->linkage > BTF_GLOBAL
			       ? "it is neither static nor global"
			       : NULL;
	case BTF_KIND_DATASEC:
		return type->size ? NULL : "its size is 0";
	default:
		return NULL;
	}
}

static const char *check_alone(struct checker *c, const struct btf_type *type)
{
	const struct rules *rule = &rules[type->kind];
	const char *cause;

	if ((type->vlen && !rule->has_vlen) || (type->kind_flag && !rule->has_flag))
		return "its kind takes no such vlen or kind_flag";
	cause = check_name(c, type->name_off, rule->naming) ?: check_own_fields(c, type);
	if (!cause && rule->refers)
		cause = check_reference(c, type->type);
	while (!cause && ++c->part < (int)part_count(type))
		cause = check_part_name(c, type, c->part)
				?: check_reference(c, part_type(type, c->part));
	return cause;
}

/*
 * C has two kinds of nesting, and a loop needs both: a structure holds its members, and a pointer
 * or a prototype is spelt with other types. This follows one kind. It gives the depth, or more than
 * DEPTH_MAX if that exceeds `room`.
 */
/* NOLINTNEXTLINE(misc-no-recursion): `room` bounds it */
static unsigned int depth_of(struct checker *c, u32 id, bool holding, unsigned int room)
{
	const struct btf_type *type = c->btf->types[id];
	bool spelt = type->kind == BTF_KIND_PTR || type->kind == BTF_KIND_FUNC_PROTO;
	u32 parts = (holding ? btf_has_members(type) : spelt) ? type->vlen : 0;
	unsigned int depth = 0;

	if (c->depths[id] || !room)
		return c->depths[id] ?: DEPTH_MAX + 1;
	c->depths[id] = VISITING;
	if (type->kind == BTF_KIND_ARRAY)
		depth = depth_of(c, BTF_AFTER(type, btf_array)->type, holding, room - 1);
	else if (rules[type->kind].refers && !(holding && spelt))
		depth = depth_of(c, type->type, holding, room - 1);
	for (u32 i = 0; i < parts && depth < DEPTH_MAX; i++) {
		unsigned int part = depth_of(c, part_type(type, i), holding, room - 1);

		depth = max(depth, part);
	}
	c->depths[id] = min(depth + 1, (unsigned int)VISITING);
	return c->depths[id];
}

static const char *check_nesting(struct checker *c, bool holding)
{
	unsigned int depth = depth_of(c, c->id, holding, DEPTH_MAX);

	if (depth == VISITING)
		return "it leads to a type that contains itself";
	return depth > DEPTH_MAX ? "types nest more than 32 deep in it" : NULL;
}

static const char *check_holding(struct checker *c, const struct btf_type *type __maybe_unused)
{
	return check_nesting(c, true);
}

static const char *check_spelling(struct checker *c, const struct btf_type *type __maybe_unused)
{
	return check_nesting(c, false);
}

/* Whether it is an integer that fills its bytes. */
static bool is_whole_integer(const struct btf_type *type)
{
	return type->kind == BTF_KIND_INT && BTF_AFTER(type, btf_int)->bits == type->size * 8;
}

static const char *check_array(const struct btf *btf, const struct btf_array *array)
{
	const struct btf_type *element = btf_resolve(btf, array->type);
	long size = btf_size_of(btf, array->type);

	if (!is_whole_integer(btf_resolve(btf, array->index_type)))
		return "its index is not an integer";
	if (size < 0 || (element->kind == BTF_KIND_INT && !is_whole_integer(element)))
		return "its elements have no size in bytes";
	return array->nelems && size > UINT_MAX / array->nelems ? "it is larger than 4 GiB" : NULL;
}

static const char *check_member(const struct btf *btf, const struct btf_type *parent, u32 index)
{
	struct btf_field member = btf_member(btf, parent, index);
	const struct btf_type *type = btf_resolve(btf, member.type);
	long size = btf_size_of(btf, member.type);

	if (size < 0)
		return "its type has no size";
	if (parent->kind == BTF_KIND_UNION && member.bit_offset)
		return "a union's members must be at its start";
	if (index && member.bit_offset < btf_member(btf, parent, index - 1).bit_offset)
		return "it lies before the previous member";
	if (!member.bit_size && member.bit_offset % 8)
		return "only a bit field may start inside a byte";
	if (member.bit_size && type->kind != BTF_KIND_INT && type->kind != BTF_KIND_ENUM &&
	    type->kind != BTF_KIND_ENUM64)
		return "a bit field must be an integer";
	if (member.bit_size > (u64)size * 8)
		return "the bit field is wider than its type";
	if (member.bit_offset + (member.bit_size ?: (u64)size * 8) > (u64)parent->size * 8)
		return "it ends beyond the structure";
	return NULL;
}

static const char *check_parameter(const struct btf *btf, const struct btf_type *type, u32 index)
{
	const struct btf_param *parameter = &BTF_AFTER(type, btf_param)[index];

	if (!parameter->type && !parameter->name_off && index + 1 == type->vlen)
		return NULL;
	return btf_size_of(btf, parameter->type) < 0 ? "its type has no size" : NULL;
}

static const char *check_variable(const struct btf *btf, const struct btf_type *section, u32 index)
{
	const struct btf_var_secinfo *place = &BTF_AFTER(section, btf_var_secinfo)[index];
	const struct btf_type *variable = btf->types[place->type];

	if (variable->kind != BTF_KIND_VAR)
		return "it is not a variable";
	if (!place->size || place->size < btf_size_of(btf, variable->type))
		return "it is smaller than its type";
	if (index && place->offset < (u64)place[-1].offset + place[-1].size)
		return "it starts before the previous variable ends";
	return (u64)place->offset + place->size > section->size ? "it ends beyond the section"
								: NULL;
}

static const char *check_function(const struct btf_type *prototype)
{
	const struct btf_param *parameters = BTF_AFTER(prototype, btf_param);

	if (prototype->kind != BTF_KIND_FUNC_PROTO)
		return "its type is not a prototype";
	/* More than C allows would make many functions of one prototype slow to check. */
	if (prototype->vlen > 127)
		return "it has too many parameters";
	for (u32 i = 0; i < prototype->vlen; i++) {
		if (parameters[i].type && !parameters[i].name_off)
			return "a parameter has no name";
	}
	return NULL;
}

static const char *check_tag(const struct btf *btf, const struct btf_type *tag)
{
	const struct btf_type *target = btf->types[tag->type];
	int index = BTF_AFTER(tag, btf_decl_tag)->component_idx, parts = 0;

	if (btf_has_members(target))
		parts = target->vlen;
	else if (target->kind == BTF_KIND_FUNC)
		parts = btf->types[target->type]->vlen;
	else if (target->kind != BTF_KIND_VAR && target->kind != BTF_KIND_TYPEDEF)
		return "what it tags is not a declaration";
	return index < -1 || index >= parts ? "it tags a member or parameter that does not exist"
					    : NULL;
}

static const char *check_meaning(struct checker *c, const struct btf_type *type)
{
	const char *(*check_part)(const struct btf *, const struct btf_type *, u32) = check_member;
	const struct btf *btf = c->btf;
	const char *cause = NULL;

	switch (type->kind) {
	case BTF_KIND_ARRAY:
		return check_array(btf, BTF_AFTER(type, btf_array));
	case BTF_KIND_VAR:
		return btf_size_of(btf, type->type) < 0 ? "its type has no size" : NULL;
	case BTF_KIND_FUNC:
		return check_function(btf->types[type->type]);
	case BTF_KIND_DECL_TAG:
		return check_tag(btf, type);
	case BTF_KIND_FUNC_PROTO:
		if (btf_skip_modifiers(btf, type->type) && btf_size_of(btf, type->type) < 0)
			return "its result has no size";
		check_part = check_parameter;
		break;
	case BTF_KIND_DATASEC:
		check_part = check_variable;
		break;
	default:
		if (!btf_has_members(type))
			return NULL;
	}
	while (!cause && ++c->part < type->vlen)
		cause = check_part(btf, type, c->part);
	return cause;
}

static const char *check_each(struct checker *c,
			      const char *(*check)(struct checker *, const struct btf_type *))
{
	const char *cause = NULL;

	__builtin_memset(c->depths, 0, c->btf->count);
	for (u32 id = 1; !cause && id < c->btf->count; id++) {
		c->id = id;
		c->part = -1;
		cause = check(c, c->btf->types[id]);
	}
	return cause;
}

/* As in "[3] STRUCT event, member 1: it ends beyond the structure". */
static int refuse(const struct checker *c, const char *cause, struct trace_text *log)
{
	const struct btf_type *type = btf_type_by_id(c->btf, c->id);

	if (c->id)
		trace_printf(log, "[%u]", c->id);
	if (type) {
		trace_printf(log, " %s", btf_kind_name(type->kind));
		if (!check_name(c, type->name_off, TEXT))
			trace_printf(log, " %s", btf_string(c->btf, type->name_off));
		if (c->part >= 0)
			trace_printf(log, ", %s %d",
				     btf_has_members(type)		 ? "member"
				     : type->kind == BTF_KIND_FUNC_PROTO ? "parameter"
									 : "entry",
				     c->part);
	}
	trace_printf(log, "%s%s\n", c->id ? ": " : "", cause);
	return -EINVAL;
}

int btf_check(struct btf *btf, const void *bytes, size_t size, struct trace_text *log)
{
	struct checker c = { .btf = btf };
	const char *cause = check_header(bytes, size) ?: check_extents(&c, bytes);

	*btf = (struct btf){ 0 };
	if (cause)
		return refuse(&c, cause, log);
	if (btf_index(btf, bytes) || !(c.depths = kmalloc(btf->count)))
		return -ENOMEM;
	cause = check_each(&c, check_alone) ?: check_each(&c, check_holding);
	if (!cause)
		cause = check_each(&c, check_spelling) ?: check_each(&c, check_meaning);
	kfree(c.depths);
	return cause ? refuse(&c, cause, log) : 0;
}
