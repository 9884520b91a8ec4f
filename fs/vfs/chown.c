/* The calls that change a file's owner. */
#include "attributes.h"

#include <kernel/syscall.h>

static int apply_owner(struct inode *inode, const struct change *change)
{
	u32 uid = change->uid == ID_UNCHANGED ? inode->i_uid.val : change->uid;
	u32 gid = change->gid == ID_UNCHANGED ? inode->i_gid.val : change->gid;

	if (!is_owner(inode))
		return -EPERM;
	if ((uid != inode->i_uid.val ||
	     (gid != inode->i_gid.val && !cred_in_group(current->cred, gid))) &&
	    !capable(CAP_CHOWN))
		return -EPERM;
	inode->i_uid.val = uid;
	inode->i_gid.val = gid;
	if (!S_ISDIR(inode->i_mode))
		inode->i_mode &= ~(S_ISUID | (inode->i_mode & S_IXGRP ? S_ISGID : 0));
	return 0;
}

#define OWNER_CHANGE(user, group) \
	(&(struct change){ apply_owner, CHANGE_OWNER, .uid = (user), .gid = (group) })

SYSCALL_DEFINE3(chown, const char __user *, filename, uid_t, user, gid_t, group)
{
	return change_name(USER_PATH(AT_FDCWD, filename), 0, OWNER_CHANGE(user, group));
}

SYSCALL_DEFINE3(lchown, const char __user *, filename, uid_t, user, gid_t, group)
{
	return change_name(USER_PATH(AT_FDCWD, filename), AT_SYMLINK_NOFOLLOW,
			   OWNER_CHANGE(user, group));
}

SYSCALL_DEFINE5(fchownat, int, dfd, const char __user *, filename, uid_t, user, gid_t, group, int,
		flag)
{
	return change_name(USER_PATH(dfd, filename), flag, OWNER_CHANGE(user, group));
}

SYSCALL_DEFINE3(fchown, unsigned int, fd, uid_t, user, gid_t, group)
{
	return change_fd(fd, OWNER_CHANGE(user, group));
}
