/* fsync, and the calls that would steer a cache. Without one, those only check their arguments. */
#include <kernel/fd_table.h>
#include <kernel/syscall.h>

#define POSIX_FADV_NOREUSE 5 /* the last kind of advice */

#define SYNC_FILE_RANGE_FLAGS 0x7 /* wait before, write, wait after */

/* Every filesystem lives in memory, so only a disk has anything to flush. */
static __linux_name int vfs_fsync(struct file *file, int datasync __maybe_unused)
{
	if (file->ops->fsync)
		return file->ops->fsync(file);
	return S_ISREG(file->f_inode->i_mode) || S_ISDIR(file->f_inode->i_mode) ? 0 : -EINVAL;
}

static int sync_file(unsigned fd, int datasync)
{
	struct borrowed_file borrowed = fd_borrow(fd);
	struct file *file = borrowed.file;
	int err = file && !(file->f_flags & O_PATH) ? vfs_fsync(file, datasync) : -EBADF;

	fd_return(borrowed);
	return err;
}

SYSCALL_DEFINE1(fsync, unsigned int, fd)
{
	return sync_file(fd, 0);
}

SYSCALL_DEFINE1(fdatasync, unsigned int, fd)
{
	return sync_file(fd, 1);
}

SYSCALL_DEFINE4(sync_file_range, int, fd, loff_t, offset, loff_t, nbytes, unsigned int, flags)
{
	struct file *file = fd_get(fd);
	loff_t end;
	int err = 0;

	if (!file)
		return -EBADF;
	if (file->f_flags & O_PATH)
		err = -EBADF;
	else if (flags & ~SYNC_FILE_RANGE_FLAGS || offset < 0 || nbytes < 0 ||
		 __builtin_add_overflow(offset, nbytes, &end))
		err = -EINVAL;
	else if (!S_ISREG(file->f_inode->i_mode) && !S_ISDIR(file->f_inode->i_mode) &&
		 !S_ISBLK(file->f_inode->i_mode))
		err = -ESPIPE;
	file_put(file);
	return err;
}

SYSCALL_DEFINE1(syncfs, int, fd)
{
	return min(fd_get_flags(fd), 0);
}

SYSCALL_DEFINE0(sync)
{
	return 0;
}

/* A file is wholly in memory and a disk not at all, so good advice changes nothing. */
SYSCALL_DEFINE4(fadvise64, int, fd, loff_t, offset, size_t, len, int, advice)
{
	struct file *file = fd_get(fd);
	int err = 0;

	(void)offset;
	if (!file)
		return -EBADF;
	if (file->f_flags & O_PATH)
		err = -EBADF;
	else if (S_ISFIFO(file->f_inode->i_mode))
		err = -ESPIPE;
	else if ((s64)len < 0 || advice < 0 || advice > POSIX_FADV_NOREUSE)
		err = -EINVAL;
	file_put(file);
	return err;
}
