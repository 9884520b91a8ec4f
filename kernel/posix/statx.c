/* statx: what stat tells, in the newer layout. */
#include <kernel/path.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>
#include <uapi/statx.h>

/* Takes over the path's references. */
static int report_statx(struct path *path, struct statx __user *destination)
{
	struct stat stat = inode_stat(path->inode);
	struct statx statx = {
		.stx_mask = STATX_BASIC_STATS,
		.stx_blksize = stat.st_blksize,
		.stx_nlink = stat.st_nlink,
		.stx_uid = stat.st_uid,
		.stx_gid = stat.st_gid,
		.stx_mode = stat.st_mode,
		.stx_ino = stat.st_ino,
		.stx_size = stat.st_size,
		.stx_blocks = stat.st_blocks,
		.stx_atime = stat.st_atime,
		.stx_ctime = stat.st_ctime,
		.stx_mtime = stat.st_mtime,
		.stx_rdev_major = MAJOR(stat.st_rdev),
		.stx_rdev_minor = MINOR(stat.st_rdev),
		.stx_dev_major = MAJOR(stat.st_dev),
		.stx_dev_minor = MINOR(stat.st_dev),
	};

	path_put(path);
	return copy_to_user(destination, &statx, sizeof(statx));
}

/* The mask is only a wish: the answer's own says what it holds. */
SYSCALL_DEFINE5(statx, int, dfd, const char __user *, filename, unsigned, flags, unsigned int, mask,
		struct statx __user *, buffer)
{
	struct path path;
	int err;

	if (flags & ~(STAT_FLAGS | AT_STATX_SYNC_TYPE) ||
	    (flags & AT_STATX_SYNC_TYPE) == AT_STATX_SYNC_TYPE || (mask & STATX_RESERVED))
		return -EINVAL;
	err = path_resolve(USER_PATH(dfd, filename), lookup_flags((int)flags), &path);
	return err ? err : report_statx(&path, buffer);
}
