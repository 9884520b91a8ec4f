/*
 * The kernel's one BTF object, "vmlinux": the type names that events' formats use, in the BPF Type
 * Format. bpftrace compiles a format as C, and has no other source for them. No structure is
 * described.
 */
#include "bpf.h"
#include <kernel/init.h>
#include <kernel/node.h>
#include <kernel/string.h>
#include <kernel/uaccess.h>

/* clang-format off */
#define INTEGERS(X) \
	X(BOOL, _Bool) X(SCHAR, signed char) X(UCHAR, unsigned char) X(SHORT, short) \
	X(USHORT, unsigned short) X(INT, int) X(UINT, unsigned int) X(LONG, long) \
	X(ULONG, unsigned long)

#define TYPEDEFS(X) \
	X(bool) X(u8) X(u16) X(u32) X(u64) X(s8) X(s16) X(s32) X(s64) \
	X(uint8_t) X(uint16_t) X(uint32_t) X(uint64_t) X(int8_t) X(int16_t) X(int32_t) X(int64_t) \
	X(size_t) X(ssize_t) X(off_t) X(loff_t) X(pid_t) X(clockid_t) X(uid_t) X(gid_t) \
	X(umode_t) X(phys_addr_t)

/* Formats have only pointers to these, so they stand for void. */
#define OPAQUE_TYPEDEFS(X) X(__kernel_old_time_t) X(fd_set) X(siginfo_t) X(sigset_t) X(stack_t)
/* clang-format on */

#define BTF_MAGIC 0xeb9f
#define BTF_VERSION 1
#define BTF_KIND_INT (1 << 24)
#define BTF_KIND_TYPEDEF (8 << 24)
#define BTF_INT_SIGNED (1 << 24)

struct btf_integer {
	u32 name, kind, size, encoding;
};

struct btf_typedef {
	u32 name, kind, type;
};

/* Types are numbered in their order, from 1. */
#define INTEGER_ID(id, type) ID_##id,
enum {
	ID_VOID,
	INTEGERS(INTEGER_ID)
};

#define INTEGER_CASE(id, type) , type : ID_##id /* NOLINT(bugprone-macro-parentheses) */
#define ID_OF(type) _Generic((type)0 INTEGERS(INTEGER_CASE))

#define INTEGER_NAME(id, type) char of_##id[sizeof(#type)];
#define TYPEDEF_NAME(type) char of_##type[sizeof(#type)];
struct names {
	char empty;
	INTEGERS(INTEGER_NAME) TYPEDEFS(TYPEDEF_NAME) OPAQUE_TYPEDEFS(TYPEDEF_NAME)
};

#define INTEGER_MEMBER(id, type) struct btf_integer of_##id;
#define TYPEDEF_MEMBER(type) struct btf_typedef of_##type;
struct types {
	INTEGERS(INTEGER_MEMBER) TYPEDEFS(TYPEDEF_MEMBER) OPAQUE_TYPEDEFS(TYPEDEF_MEMBER)
};

#define INTEGER_TEXT(id, type) #type,
#define TYPEDEF_TEXT(type) #type,
#define INTEGER(id, type)                                              \
	{ offsetof(struct names, of_##id), BTF_KIND_INT, sizeof(type), \
	  ((type)-1 > (type)0 ? 0 : BTF_INT_SIGNED) | 8 * sizeof(type) },
#define TYPEDEF(type) { offsetof(struct names, of_##type), BTF_KIND_TYPEDEF, ID_OF(type) },
#define OPAQUE_TYPEDEF(type) { offsetof(struct names, of_##type), BTF_KIND_TYPEDEF, ID_VOID },

static const struct __packed btf {
	u16 magic;
	u8 version, flags;
	u32 header_size, types_offset, types_size, names_offset, names_size;
	struct types types;
	struct names names;
} btf = {
	.magic = BTF_MAGIC,
	.version = BTF_VERSION,
	.header_size = offsetof(struct btf, types),
	.types_size = sizeof(struct types),
	.names_offset = sizeof(struct types),
	.names_size = sizeof(struct names),
	.types = { INTEGERS(INTEGER) TYPEDEFS(TYPEDEF) OPAQUE_TYPEDEFS(OPAQUE_TYPEDEF) },
	.names = { 0, INTEGERS(INTEGER_TEXT) TYPEDEFS(TYPEDEF_TEXT) OPAQUE_TYPEDEFS(TYPEDEF_TEXT) },
};

static const size_t btf_size = sizeof(btf);

static int btf_show(struct file *file __maybe_unused, struct text *text)
{
	text_append(text, (const void *)&btf, sizeof(btf));
	return 0;
}

static const struct node btf_nodes[] = {
	{ "vmlinux", S_IFREG | 0444, .show = btf_show, .size = &btf_size },
	{ 0 },
};

NODE_ADD(sysfs_kernel, "btf", S_IFDIR | 0755, .children = btf_nodes);

static int describe(struct bpf_object *object, void *bytes)
{
	struct bpf_btf_info *info = bytes;
	u32 room = info->btf_size, name_room = info->name_len;

	if (!info->name != !name_room)
		return -EINVAL;
	info->id = object->id;
	info->kernel_btf = true;
	info->btf_size = sizeof(btf);
	info->name_len = strlen(object->name);
	if (name_room && name_room <= info->name_len)
		return -ENOSPC;
	if (name_room && copy_to_user((void __user *)info->name, object->name, info->name_len + 1))
		return -EFAULT;
	return copy_to_user((void __user *)info->btf, &btf, min_t(size_t, room, sizeof(btf)));
}

static const struct file_ops btf_file_ops = { .release = bpf_object_release };

/* Its first reference is never dropped. */
const struct bpf_object_kind bpf_btf_kind = {
	.file_name = "anon_inode:btf",
	.file_ops = &btf_file_ops,
	.describe = describe,
	.info_size = sizeof(struct bpf_btf_info),
};

static int publish_btf(void)
{
	static struct bpf_object object;
	int err = bpf_object_init(&object, &bpf_btf_kind, "vmlinux");

	bpf_object_publish(&object);
	return err;
}
initcall(publish_btf);
