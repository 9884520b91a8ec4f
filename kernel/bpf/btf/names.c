/*
 * Linux's names for types that we spell otherwise. This file is compiled so that all its types,
 * and its headers', reach the kernel's BTF. bpftrace looks up there what events' formats name, and
 * libbpf's headers expect the rest of a vmlinux.h that is made from it.
 */
#include <kernel/types.h>
#include <uapi/bpf.h>

#undef bool
#undef false
#undef true
typedef _Bool bool;
enum {
	false,
	true
};

typedef u8 __u8;
typedef u16 __u16, __le16, __be16;
typedef u32 __u32, __le32, __be32, __wsum;
typedef unsigned long long __u64, __le64, __be64;
typedef s8 __s8;
typedef s16 __s16;
typedef s32 __s32;
typedef long long __s64;
typedef u32 dev_t;
