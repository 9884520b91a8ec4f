/* Making, opening and removing files by name. The caller applies the umask. */
#ifndef KERNEL_PATH_OPS_H
#define KERNEL_PATH_OPS_H

#include <kernel/path.h>

/* An entry of a directory, for one operation on it. */
struct dentry {
	struct qstr {
		const char *name;
	} d_name;
	struct inode *d_inode; /* NULL if the entry is yet to be made */
};

/* No mount maps ids, so the pointer is always NULL. It holds the place of Linux's first argument.
 */
struct mnt_idmap;

int lookup_create(struct lookup *lookup, unsigned mode);
int fs_create(struct path_name name, unsigned mode, unsigned rdev, const char *target);
int fs_link(const struct path *old, struct path_name to);
int fs_unlink(struct path_name name);
int fs_rmdir(struct path_name name);
int fs_open(struct path_name name, unsigned flags, unsigned mode, struct file **file);

#endif
