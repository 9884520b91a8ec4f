/* The BPF Type Format: a header, then types that are numbered from 1, then their strings. */
#ifndef UAPI_BTF_H
#define UAPI_BTF_H

#include <stdint.h>

#define BTF_MAGIC 0xeb9f
#define BTF_VERSION 1
#define BTF_MAX_TYPE 0xfffff

/* The offsets count from the header's end. */
struct btf_header {
	uint16_t magic;
	uint8_t version, flags;
	uint32_t hdr_len, type_off, type_len, str_off, str_len;
};

/* Each comment names what follows a type of that kind. */
enum btf_kind {
	BTF_KIND_VOID,	     /* of type 0, which is not stored */
	BTF_KIND_INT,	     /* btf_int */
	BTF_KIND_PTR,	     /* nothing */
	BTF_KIND_ARRAY,	     /* btf_array */
	BTF_KIND_STRUCT,     /* btf_member[vlen], whose offsets hold sizes if kind_flag is set */
	BTF_KIND_UNION,	     /* the same */
	BTF_KIND_ENUM,	     /* btf_enum[vlen], signed if kind_flag is set */
	BTF_KIND_FWD,	     /* nothing; a union if kind_flag is set */
	BTF_KIND_TYPEDEF,    /* nothing */
	BTF_KIND_VOLATILE,   /* nothing */
	BTF_KIND_CONST,	     /* nothing */
	BTF_KIND_RESTRICT,   /* nothing */
	BTF_KIND_FUNC,	     /* nothing; vlen is its linkage, and `type` its prototype */
	BTF_KIND_FUNC_PROTO, /* btf_param[vlen]; `type` is the result */
	BTF_KIND_VAR,	     /* btf_var */
	BTF_KIND_DATASEC,    /* btf_var_secinfo[vlen] */
	BTF_KIND_FLOAT,	     /* nothing */
	BTF_KIND_DECL_TAG,   /* btf_decl_tag */
	BTF_KIND_TYPE_TAG,   /* nothing */
	BTF_KIND_ENUM64,     /* btf_enum64[vlen], signed if kind_flag is set */
	BTF_KINDS
};

struct btf_type {
	uint32_t name_off;
	uint32_t vlen : 16, unused : 8, kind : 5, unused_too : 2, kind_flag : 1;
	union {
		uint32_t size; /* of an integer, float, structure, union, enumeration or section */
		uint32_t type; /* that any other refers to */
	};
};

#define BTF_INT_SIGNED 0x1
#define BTF_INT_CHAR 0x2
#define BTF_INT_BOOL 0x4

struct btf_int {
	uint8_t bits, unused, offset, encoding;
};

struct btf_array {
	uint32_t type, index_type, nelems;
};

/* The offset is in bits. With kind_flag, its top byte is the width of a bit field, or 0. */
#define BTF_MEMBER_OFFSET_BITS 24

struct btf_member {
	uint32_t name_off, type, offset;
};

struct btf_enum {
	uint32_t name_off;
	int32_t val;
};

struct btf_enum64 {
	uint32_t name_off, val_lo32, val_hi32;
};

/* A last one that is all zeros stands for "...". */
struct btf_param {
	uint32_t name_off, type;
};

enum btf_linkage {
	BTF_STATIC,
	BTF_GLOBAL,
	BTF_EXTERN,
};

struct btf_var {
	uint32_t linkage;
};

struct btf_var_secinfo {
	uint32_t type, offset, size;
};

struct btf_decl_tag {
	int32_t component_idx; /* which member or parameter, or -1 for the whole */
};

_Static_assert(sizeof(struct btf_header) == 24 && sizeof(struct btf_type) == 12, "BTF");

#endif
