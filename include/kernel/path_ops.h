/* Making, opening and removing files by name. The caller applies the umask. */
#ifndef KERNEL_PATH_OPS_H
#define KERNEL_PATH_OPS_H

#include <kernel/path.h>

/* Holds the place of Linux's first argument. No mount maps ids, so the pointer is always NULL. */
struct mnt_idmap;

/* Evaluates `call`, which may use `walk`, on a name's last entry and under namespace_lock. */
#define with_entry(name, walk, call)                               \
	({                                                         \
		struct lookup walk;                                \
		int err_;                                          \
		lookup_init(&walk, name);                          \
		mutex_lock(&namespace_lock);                       \
		err_ = lookup_walk(&walk, LOOKUP_ENTRY) ?: (call); \
		mutex_unlock(&namespace_lock);                     \
		lookup_release(&walk);                             \
		err_;                                              \
	})

/* For the name that the walk ended in, if it is yet to be made. */
struct dentry lookup_new_dentry(const struct lookup *lookup);
int lookup_create(struct lookup *lookup, unsigned mode);
int fs_create(struct path_name name, unsigned mode, unsigned rdev, const char *target);
int fs_link(const struct path *old, struct path_name to);
int fs_unlink(struct path_name name);
int fs_rmdir(struct path_name name);
int fs_open(struct path_name name, unsigned flags, unsigned mode, struct file **file);

#endif
