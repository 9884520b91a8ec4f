/* A change of a file's mode, owner or times. */
#ifndef VFS_ATTRIBUTES_H
#define VFS_ATTRIBUTES_H

#include <kernel/path.h>
#include <kernel/task.h>

struct change {
	int (*apply)(struct inode *inode, const struct change *change);
	enum {
		CHANGE_TIMES,
		CHANGE_MODE,
		CHANGE_OWNER
	} kind;
	unsigned mode;
	u32 uid, gid;
	struct timespec times[2]; /* of access and of modification */
};

static inline bool is_owner(const struct inode *inode)
{
	return current->cred->fsuid.val == inode->i_uid.val || capable(CAP_FOWNER);
}

int change_name(struct path_name name, int flags, const struct change *change);
int change_fd(unsigned fd, const struct change *change);

#endif
