/*
 * Reading BTF, the kernel's or a program's. It is immutable and well formed: every id and string
 * in it exists, and no type contains itself. Context: any, except where noted.
 */
#ifndef KERNEL_BTF_H
#define KERNEL_BTF_H

#include <kernel/types.h>
#include <trace/parse.h>
#include <uapi/btf.h>

struct btf {
	const struct btf_header *header; /* the start of all its bytes */
	const char *strings;
	const struct btf_type **types; /* by id */
	u32 count;		       /* with void, which is type 0 */
};

/* The kernel's own, or NULL if there is no memory to index it. Context: task; may sleep. */
const struct btf *btf_vmlinux(void);

/* NULL if there is no such id. */
static inline const struct btf_type *btf_type_by_id(const struct btf *btf, u32 id)
{
	return id < btf->count ? btf->types[id] : NULL;
}

/* What has no name has the empty string. */
static inline const char *btf_string(const struct btf *btf, u32 name_off)
{
	return btf->strings + name_off;
}

/* What follows a type, as in BTF_AFTER(prototype, btf_param)[i] or BTF_AFTER(array, btf_array). */
#define BTF_AFTER(type, what) ((const struct what *)((type) + 1))

static inline bool btf_has_members(const struct btf_type *type)
{
	return type->kind == BTF_KIND_STRUCT || type->kind == BTF_KIND_UNION;
}

/* As in "STRUCT". */
const char *btf_kind_name(enum btf_kind kind);

/* The first id of that kind and name, or 0. */
u32 btf_find(const struct btf *btf, enum btf_kind kind, struct trace_span name);

/* The id, or the type, that lies behind any typedefs, qualifiers and tags. */
u32 btf_skip_modifiers(const struct btf *btf, u32 id);
const struct btf_type *btf_resolve(const struct btf *btf, u32 id);

/* In bytes; or -EINVAL for what has no size, such as void, a function or a declared structure. */
long btf_size_of(const struct btf *btf, u32 id);

/* Whether it is a signed integer or enumeration. */
bool btf_is_signed(const struct btf *btf, u32 id);

/* A FUNC's prototype, or that of a type that points to a function, like btf_trace_NAME; or NULL. */
const struct btf_type *btf_prototype(const struct btf *btf, u32 id);

/* A member, and where it lies in the structure that was asked about. */
struct btf_field {
	const char *name;
	u32 type; /* as declared */
	u32 bit_offset;
	u32 bit_size; /* 0 unless it is a bit field */
};

struct btf_field btf_member(const struct btf *btf, const struct btf_type *parent, u32 index);

/* Looks inside anonymous members too. Modifiers of `id` are skipped, here and below. */
bool btf_field_named(const struct btf *btf, u32 id, struct trace_span name,
		     struct btf_field *field);

/*
 * The innermost member or array element of `id` that holds all `size` bytes at `offset`. That is a
 * structure or an array if the bytes span several of its parts, or padding; and `id` itself, with
 * no name, if nothing smaller holds them. A union gives its first member that holds them. Returns
 * false if they are not all inside `id`.
 */
bool btf_field_at(const struct btf *btf, u32 id, u32 offset, u32 size, struct btf_field *field);

#endif
