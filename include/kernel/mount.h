/* Mounts: where in the tree each filesystem is shown. */
#ifndef KERNEL_MOUNT_H
#define KERNEL_MOUNT_H

#include <kernel/file.h>
#include <uapi/mount.h>

struct mount {
	unsigned refs;		/* atomic; being in the tree counts as one */
	struct super_block *sb; /* immutable */
	char *source;		/* immutable */
	unsigned flags;		/* write: namespace_lock; MS_* */
	struct path point;	/* namespace_lock; empty for the root, and once unmounted */
	struct list_head link;	/* namespace_lock */
};

extern struct path root_path; /* immutable after fs_init() */

struct mount *mount_get(struct mount *mount);
void mount_put(struct mount *mount);
struct mount *mount_on(const struct path *point);
bool is_mount_point(const struct inode *inode);
int mount_root(struct filesystem *type);
/* Returns a mount that is in no tree. */
int mount_create(struct filesystem *type, const char *source, struct mount **result);
int mounts_show(struct file *file, struct text *text);
int filesystems_show(struct file *file, struct text *text);

#endif
