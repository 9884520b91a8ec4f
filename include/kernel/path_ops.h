/* Making, opening and removing files by name. The caller applies the umask. */
#ifndef KERNEL_PATH_OPS_H
#define KERNEL_PATH_OPS_H

#include <kernel/path.h>

/* No mount maps ids, so the pointer is always NULL. It holds the place of Linux's first argument.
 */
struct mnt_idmap;

/* The inode's own dentry if that is the name which the walk ended in; or else `spare`, filled. */
struct dentry *lookup_dentry(const struct lookup *lookup, struct dentry *spare);
int lookup_create(struct lookup *lookup, unsigned mode);
int fs_create(struct path_name name, unsigned mode, unsigned rdev, const char *target);
int fs_link(const struct path *old, struct path_name to);
int fs_unlink(struct path_name name);
int fs_rmdir(struct path_name name);
int fs_open(struct path_name name, unsigned flags, unsigned mode, struct file **file);

#endif
