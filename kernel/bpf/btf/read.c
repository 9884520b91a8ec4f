/* Finding types in BTF, and their sizes and members. */
#include "internal.h"
#include <kernel/compiler.h>
#include <kernel/slab.h>
#include <uapi/errno.h>

#define KIND(name, ...) [BTF_KIND_##name] = { #name, __VA_ARGS__ }

static const struct {
	const char *name;
	u8 once, each; /* the bytes that follow a type: in any case, and for each of `vlen` */
} kinds[BTF_KINDS] = {
	KIND(VOID, 0, 0),
	KIND(INT, sizeof(struct btf_int), 0),
	KIND(PTR, 0, 0),
	KIND(ARRAY, sizeof(struct btf_array), 0),
	KIND(STRUCT, 0, sizeof(struct btf_member)),
	KIND(UNION, 0, sizeof(struct btf_member)),
	KIND(ENUM, 0, sizeof(struct btf_enum)),
	KIND(FWD, 0, 0),
	KIND(TYPEDEF, 0, 0),
	KIND(VOLATILE, 0, 0),
	KIND(CONST, 0, 0),
	KIND(RESTRICT, 0, 0),
	KIND(FUNC, 0, 0),
	KIND(FUNC_PROTO, 0, sizeof(struct btf_param)),
	KIND(VAR, sizeof(struct btf_var), 0),
	KIND(DATASEC, 0, sizeof(struct btf_var_secinfo)),
	KIND(FLOAT, 0, 0),
	KIND(DECL_TAG, sizeof(struct btf_decl_tag), 0),
	KIND(TYPE_TAG, 0, 0),
	KIND(ENUM64, 0, sizeof(struct btf_enum64)),
};

const char *btf_kind_name(enum btf_kind kind)
{
	return kinds[kind].name;
}

size_t btf_record_size(const struct btf_type *type)
{
	return sizeof(*type) + kinds[type->kind].once + (size_t)kinds[type->kind].each * type->vlen;
}

int btf_index(struct btf *btf, const struct btf_header *header)
{
	static const struct btf_type void_type;
	const void *body = (const void *)header + header->hdr_len;
	const void *first = body + header->type_off, *end = first + header->type_len;
	u32 count = 1;

	for (const void *at = first; at < end; at += btf_record_size(at))
		count++;
	*btf = (struct btf){ header, body + header->str_off, kmalloc(count * sizeof(void *)), 0 };
	if (!btf->types)
		return -ENOMEM;
	btf->types[btf->count++] = &void_type;
	for (const void *at = first; at < end; at += btf_record_size(at))
		btf->types[btf->count++] = at;
	return 0;
}

u32 btf_find(const struct btf *btf, enum btf_kind kind, struct trace_span name)
{
	for (u32 id = 1; id < btf->count; id++) {
		const struct btf_type *type = btf->types[id];

		if (type->kind == kind && trace_span_is(name, btf_string(btf, type->name_off)))
			return id;
	}
	return 0;
}

u32 btf_skip_modifiers(const struct btf *btf, u32 id)
{
	for (;; id = btf->types[id]->type) {
		switch (btf->types[id]->kind) {
		case BTF_KIND_TYPEDEF:
		case BTF_KIND_VOLATILE:
		case BTF_KIND_CONST:
		case BTF_KIND_RESTRICT:
		case BTF_KIND_TYPE_TAG:
			continue;
		default:
			return id;
		}
	}
}

const struct btf_type *btf_resolve(const struct btf *btf, u32 id)
{
	return btf->types[btf_skip_modifiers(btf, id)];
}

long btf_size_of(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf_resolve(btf, id);
	u64 count = 1;

	while (type->kind == BTF_KIND_ARRAY) {
		count *= BTF_AFTER(type, btf_array)->nelems;
		type = btf_resolve(btf, BTF_AFTER(type, btf_array)->type);
	}
	switch (type->kind) {
	case BTF_KIND_PTR:
		return (long)(count * sizeof(void *));
	case BTF_KIND_INT:
	case BTF_KIND_FLOAT:
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
	case BTF_KIND_DATASEC:
		return (long)(count * type->size);
	default:
		return -EINVAL;
	}
}

bool btf_is_signed(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf_resolve(btf, id);

	if (type->kind == BTF_KIND_INT)
		return BTF_AFTER(type, btf_int)->encoding & BTF_INT_SIGNED;
	return (type->kind == BTF_KIND_ENUM || type->kind == BTF_KIND_ENUM64) && type->kind_flag;
}

const struct btf_type *btf_prototype(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf_resolve(btf, id);

	if (type->kind == BTF_KIND_FUNC || type->kind == BTF_KIND_PTR)
		type = btf_resolve(btf, type->type);
	return type->kind == BTF_KIND_FUNC_PROTO ? type : NULL;
}

struct btf_field btf_member(const struct btf *btf, const struct btf_type *parent, u32 index)
{
	const struct btf_member *member = &BTF_AFTER(parent, btf_member)[index];
	const struct btf_type *type = btf_resolve(btf, member->type);
	struct btf_field field = { btf_string(btf, member->name_off), member->type, member->offset,
				   0 };

	if (parent->kind_flag) {
		field.bit_size = member->offset >> BTF_MEMBER_OFFSET_BITS;
		field.bit_offset &= (1U << BTF_MEMBER_OFFSET_BITS) - 1;
	} else if (type->kind == BTF_KIND_INT && BTF_AFTER(type, btf_int)->bits != type->size * 8) {
		/* The older encoding, in which a bit field has an integer type of its own. */
		field.bit_size = BTF_AFTER(type, btf_int)->bits;
		field.bit_offset += BTF_AFTER(type, btf_int)->offset;
	}
	return field;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as anonymous members nest */
bool btf_field_named(const struct btf *btf, u32 id, struct trace_span name, struct btf_field *field)
{
	const struct btf_type *parent = btf_resolve(btf, id);

	for (u32 i = 0; btf_has_members(parent) && i < parent->vlen; i++) {
		struct btf_field member = btf_member(btf, parent, i);

		if (!*member.name && btf_field_named(btf, member.type, name, field)) {
			field->bit_offset += member.bit_offset;
			return true;
		}
		if (*member.name && trace_span_is(name, member.name)) {
			*field = member;
			return true;
		}
	}
	return false;
}

static bool holds(const struct btf *btf, const struct btf_field *field, u64 offset, u64 size)
{
	long bytes = btf_size_of(btf, field->type);
	u64 bits = field->bit_size ?: (u64)bytes * 8;

	return bytes > 0 && offset * 8 >= field->bit_offset &&
	       (offset + size) * 8 <= field->bit_offset + bits;
}

/* Moves `field` to its member or element that holds the bytes, if one does. */
static bool narrow(const struct btf *btf, struct btf_field *field, u32 offset, u32 size)
{
	const struct btf_type *type = btf_resolve(btf, field->type);
	u32 parts = btf_has_members(type) ? type->vlen : type->kind == BTF_KIND_ARRAY;

	for (u32 i = 0; i < parts; i++) {
		struct btf_field part = *field;

		if (type->kind == BTF_KIND_ARRAY) {
			part.type = BTF_AFTER(type, btf_array)->type;
			part.bit_offset = (offset - (offset - field->bit_offset / 8) %
							    btf_size_of(btf, part.type)) *
					  8;
		} else {
			part = btf_member(btf, type, i);
			part.bit_offset += field->bit_offset;
		}
		if (holds(btf, &part, offset, size)) {
			*field = part;
			return true;
		}
	}
	return false;
}

bool btf_field_at(const struct btf *btf, u32 id, u32 offset, u32 size, struct btf_field *field)
{
	*field = (struct btf_field){ .name = "", .type = id };
	if (!holds(btf, field, offset, size))
		return false;
	while (narrow(btf, field, offset, size))
		;
	return true;
}
