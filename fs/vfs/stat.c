/* The calls that ask about a file: stat, statfs, access and readlink. */
#include <kernel/mount.h>
#include <kernel/path.h>
#include <kernel/ramfs.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/time.h>
#include <kernel/vm_object.h>

#define STAT_BLOCK_SIZE 512

static struct stat_time stat_time(s64 ns)
{
	struct stat_time time = { ns / (s64)NSEC_PER_SEC, ns % (s64)NSEC_PER_SEC };

	if (time.nsec < 0) {
		time.sec--;
		time.nsec += (s64)NSEC_PER_SEC;
	}
	return time;
}

struct stat inode_stat(const struct inode *inode)
{
	struct stat stat = {
		.st_dev = dev_unpack(inode->i_sb->s_dev),
		.st_ino = inode->i_ino,
		.st_nlink = inode->i_nlink,
		.st_mode = inode->i_mode,
		.st_uid = inode->i_uid.val,
		.st_gid = inode->i_gid.val,
		.st_rdev = dev_unpack(inode->i_rdev),
		.st_size = inode->i_size,
		.st_blksize = PAGE_SIZE,
		.st_atime = stat_time(inode->atime),
		.st_mtime = stat_time(inode->mtime),
		.st_ctime = stat_time(inode->ctime),
	};

	if (inode->contents)
		stat.st_blocks = (s64)(vm_object_resident_pages(inode->contents) *
				       (PAGE_SIZE / STAT_BLOCK_SIZE));
	return stat;
}

/* Takes over the path's references, as the functions like it below do. */
static int report_stat(struct path *path, struct stat __user *destination)
{
	struct stat stat = inode_stat(path->inode);

	path_put(path);
	return copy_to_user(destination, &stat, sizeof(stat));
}

static int stat_name(struct path_name name, int flags, struct stat __user *destination)
{
	struct path path;
	int err;

	if (flags & ~STAT_FLAGS)
		return -EINVAL;
	err = path_resolve(name, lookup_flags(flags), &path);
	return err ? err : report_stat(&path, destination);
}

SYSCALL_DEFINE2(newstat, const char __user *, filename, struct stat __user *, statbuf)
{
	return stat_name(USER_PATH(AT_FDCWD, filename), 0, statbuf);
}

SYSCALL_DEFINE2(newlstat, const char __user *, filename, struct stat __user *, statbuf)
{
	return stat_name(USER_PATH(AT_FDCWD, filename), AT_SYMLINK_NOFOLLOW, statbuf);
}

SYSCALL_DEFINE4(newfstatat, int, dfd, const char __user *, filename, struct stat __user *, statbuf,
		int, flag)
{
	return stat_name(USER_PATH(dfd, filename), flag, statbuf);
}

SYSCALL_DEFINE2(newfstat, unsigned int, fd, struct stat __user *, statbuf)
{
	struct path path;
	int err = path_from_fd((int)fd, &path);

	return err ? err : report_stat(&path, statbuf);
}

static int report_statfs(struct path *path, struct statfs __user *destination)
{
	const struct super_block *sb = path->inode->i_sb;
	struct statfs statfs = {
		.f_type = (s64)sb->type->magic,
		.f_bsize = PAGE_SIZE,
		.f_fsid = dev_unpack(sb->s_dev),
		.f_namelen = NAME_MAX,
		.f_frsize = PAGE_SIZE,
		.f_flags = READ_ONCE(path->mount->flags) | ST_VALID, /* the same bits as MS_* */
	};

	if (sb->type->stores_inodes)
		ramfs_statfs(&statfs);
	path_put(path);
	return copy_to_user(destination, &statfs, sizeof(statfs));
}

SYSCALL_DEFINE2(statfs, const char __user *, pathname, struct statfs __user *, buf)
{
	struct path path;
	int err = path_resolve(USER_PATH(AT_FDCWD, pathname), LOOKUP_FOLLOW, &path);

	return err ? err : report_statfs(&path, buf);
}

SYSCALL_DEFINE2(fstatfs, unsigned int, fd, struct statfs __user *, buf)
{
	struct path path;
	int err = path_from_fd((int)fd, &path);

	return err ? err : report_statfs(&path, buf);
}

/* R_OK, W_OK and X_OK have the values of MAY_READ, MAY_WRITE and MAY_EXEC. */
static int check_access(struct path_name name, int mode, int flags)
{
	bool real = !(flags & AT_EACCESS);
	struct path path;
	int err;

	if (mode & ~(MAY_READ | MAY_WRITE | MAY_EXEC) ||
	    flags & ~(AT_EACCESS | AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
		return -EINVAL;
	err = path_resolve(name, lookup_flags(flags) | (real ? LOOKUP_REAL_IDS : 0), &path);
	if (err)
		return err;
	err = path_permission(&path, mode | (real ? MAY_REAL_IDS : 0));
	path_put(&path);
	return err;
}

SYSCALL_DEFINE2(access, const char __user *, filename, int, mode)
{
	return check_access(USER_PATH(AT_FDCWD, filename), mode, 0);
}

SYSCALL_DEFINE3(faccessat, int, dfd, const char __user *, filename, int, mode)
{
	return check_access(USER_PATH(dfd, filename), mode, 0);
}

SYSCALL_DEFINE4(faccessat2, int, dfd, const char __user *, filename, int, mode, int, flags)
{
	return check_access(USER_PATH(dfd, filename), mode, flags);
}

/* Context: namespace_lock. */
static int link_text(struct inode *link, char *text)
{
	struct path target;
	int result;

	if (!link->ops->follow)
		return link->ops->readlink(link, text);
	result = link->ops->follow(link, &target);
	if (result)
		return result;
	result = path_format(&target, text);
	path_put(&target);
	return result;
}

static int report_link(struct path *path, char __user *destination, int size)
{
	char *text = kmalloc(PATH_MAX);
	int result = text ? -EINVAL : -ENOMEM;

	if (text && S_ISLNK(path->inode->i_mode)) {
		mutex_lock(&namespace_lock);
		result = link_text(path->inode, text);
		mutex_unlock(&namespace_lock);
		if (result >= 0) {
			size = min(size, (int)strlen(text));
			result = copy_to_user(destination, text, size) ? -EFAULT : size;
		}
	}
	kfree(text);
	path_put(path);
	return result;
}

static int read_link(struct path_name name, char __user *destination, int size)
{
	struct path path;
	int err = size > 0 ? path_resolve(name, name.dirfd == AT_FDCWD ? 0 : LOOKUP_EMPTY, &path)
			   : -EINVAL;

	return err ? err : report_link(&path, destination, size);
}

SYSCALL_DEFINE3(readlink, const char __user *, path, char __user *, buf, int, bufsiz)
{
	return read_link(USER_PATH(AT_FDCWD, path), buf, bufsiz);
}

SYSCALL_DEFINE4(readlinkat, int, dfd, const char __user *, pathname, char __user *, buf, int,
		bufsiz)
{
	return read_link(USER_PATH(dfd, pathname), buf, bufsiz);
}
