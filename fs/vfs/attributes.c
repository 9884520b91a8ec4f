/* The calls that change a file's mode, times or size. */
#include "attributes.h"

#include <kernel/fd_table.h>
#include <kernel/mount.h>
#include <kernel/syscall.h>

#define MAX_SECONDS (LONG_MAX / (long)NSEC_PER_SEC - 1)

static int apply_mode(struct inode *inode, const struct change *change)
{
	unsigned mode = change->mode & S_IALLUGO;

	if (!is_owner(inode))
		return -EPERM;
	if (!cred_in_group(current->cred, inode->i_gid.val) && !capable(CAP_FSETID))
		mode &= ~S_ISGID;
	inode->i_mode = (inode->i_mode & S_IFMT) | mode;
	return 0;
}

static void set_time(s64 *time, const struct timespec *value)
{
	if (value->tv_nsec == UTIME_NOW)
		*time = (s64)realtime_ns();
	else if (value->tv_nsec != UTIME_OMIT)
		*time = clamp(value->tv_sec, -MAX_SECONDS, MAX_SECONDS) * (long)NSEC_PER_SEC +
			value->tv_nsec;
}

static int apply_times(struct inode *inode, const struct change *change)
{
	/* Whoever may write a file may also touch it, but only its owner may pick the times. */
	if (!is_owner(inode)) {
		if (change->times[0].tv_nsec != UTIME_NOW || change->times[1].tv_nsec != UTIME_NOW)
			return -EPERM;
		if (inode_permission(inode, MAY_WRITE))
			return -EACCES;
	}
	set_time(&inode->atime, &change->times[0]);
	set_time(&inode->mtime, &change->times[1]);
	return 0;
}

/* Takes over the path's references. */
static int change_path(struct path *path, const struct change *change)
{
	struct inode *inode = path->inode;
	int err;

	mutex_lock(&namespace_lock);
	mutex_lock(&inode->lock);
	if (path->mount->flags & MS_RDONLY)
		err = -EROFS;
	else if (inode->i_sb->type->change)
		err = inode->i_sb->type->change(inode, change);
	else
		err = inode->i_sb->type->stores_inodes ? change->apply(inode, change) : -EPERM;
	if (!err)
		inode->ctime = (s64)realtime_ns();
	mutex_unlock(&inode->lock);
	mutex_unlock(&namespace_lock);
	path_put(path);
	return err;
}

int change_name(struct path_name name, int flags, const struct change *change)
{
	struct path path;
	int err;

	if (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
		return -EINVAL;
	err = path_resolve(name, lookup_flags(flags), &path);
	return err ? err : change_path(&path, change);
}

int change_fd(unsigned fd, const struct change *change)
{
	struct path path;
	int err = path_from_fd((int)fd, &path);

	return err ? err : change_path(&path, change);
}

#define MODE_CHANGE(new_mode) (&(struct change){ apply_mode, CHANGE_MODE, .mode = (new_mode) })

SYSCALL_DEFINE2(chmod, const char __user *, filename, umode_t, mode)
{
	return change_name(USER_PATH(AT_FDCWD, filename), 0, MODE_CHANGE(mode));
}

SYSCALL_DEFINE3(fchmodat, int, dfd, const char __user *, filename, umode_t, mode)
{
	return change_name(USER_PATH(dfd, filename), 0, MODE_CHANGE(mode));
}

SYSCALL_DEFINE2(fchmod, unsigned int, fd, umode_t, mode)
{
	return change_fd(fd, MODE_CHANGE(mode));
}

static bool is_valid_time(const struct timespec *time)
{
	return time->tv_nsec == UTIME_NOW || time->tv_nsec == UTIME_OMIT ||
	       (unsigned long)time->tv_nsec < NSEC_PER_SEC;
}

SYSCALL_DEFINE4(utimensat, int, dfd, const char __user *, filename, struct timespec __user *,
		utimes, int, flags)
{
	struct change change = { .apply = apply_times,
				 .times = { { 0, UTIME_NOW }, { 0, UTIME_NOW } } };

	if (utimes && copy_from_user(change.times, utimes, sizeof(change.times)))
		return -EFAULT;
	if (!is_valid_time(&change.times[0]) || !is_valid_time(&change.times[1]))
		return -EINVAL;
	if (change.times[0].tv_nsec == UTIME_OMIT && change.times[1].tv_nsec == UTIME_OMIT)
		return 0;
	if (!filename && dfd != AT_FDCWD)
		return flags ? -EINVAL : change_fd(dfd, &change);
	return change_name(USER_PATH(dfd, filename), flags, &change);
}

static int truncate_inode(struct inode *inode, s64 size)
{
	if (!S_ISREG(inode->i_mode) || size < 0)
		return -EINVAL;
	return inode->ops->truncate ? inode->ops->truncate(inode, size) : 0;
}

SYSCALL_DEFINE2(truncate, const char __user *, path, long, length)
{
	struct path found;
	int err = path_resolve(USER_PATH(AT_FDCWD, path), LOOKUP_FOLLOW, &found);

	if (err)
		return err;
	err = S_ISDIR(found.inode->i_mode) ? -EISDIR : path_permission(&found, MAY_WRITE);
	if (!err)
		err = truncate_inode(found.inode, length);
	path_put(&found);
	return err;
}

SYSCALL_DEFINE2(ftruncate, unsigned int, fd, off_t, length)
{
	struct borrowed_file borrowed = fd_borrow(fd);
	struct file *file = borrowed.file;
	int err = -EBADF;

	if (file)
		err = file_writable(file) ? truncate_inode(file->f_inode, length) : -EINVAL;
	fd_return(borrowed);
	return err;
}
