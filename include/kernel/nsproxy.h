/* Namespaces. There is one of each kind, which every task is in. */
#ifndef KERNEL_NSPROXY_H
#define KERNEL_NSPROXY_H

#include <kernel/list.h>

/* The numbers of Linux's first namespaces, by which tools tell that they are in no container. */
#define PID_NAMESPACE_INUM 0xeffffffcU
#define MOUNT_NAMESPACE_INUM 0xf0000001U

struct mnt_namespace {
	struct ns_common {
		unsigned int inum; /* immutable; the inode's number in /proc/PID/ns */
	} ns;
	struct list_head mounts; /* namespace_lock; a mount comes after the one it is on */
};

struct nsproxy {
	struct mnt_namespace *mnt_ns;
};

extern const struct nsproxy init_nsproxy;

#endif
