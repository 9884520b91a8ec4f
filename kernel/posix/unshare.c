/* The calls that give a task its own descriptors or directory: unshare and close_range. */
#include <kernel/fd_table.h>
#include <kernel/fs_context.h>
#include <kernel/syscall.h>
#include <uapi/sched.h>

#define CLOSE_RANGE_UNSHARE 2
#define CLOSE_RANGE_CLOEXEC 4

SYSCALL_DEFINE1(unshare, unsigned long, unshare_flags)
{
	struct fs_context *old = current->fs, *new;
	int err;

	if (unshare_flags & ~(CLONE_FS | CLONE_FILES)) {
		syscall_unsupported("unshare: flags other than CLONE_FS and CLONE_FILES");
		return -EINVAL;
	}
	new = fs_context_clone(old, !(unshare_flags & CLONE_FS));
	if (!new)
		return -ENOMEM;
	err = unshare_flags & CLONE_FILES ? fd_table_unshare() : 0;
	if (!err) {
		spin_lock(&current->alloc_lock);
		current->fs = new;
		spin_unlock(&current->alloc_lock);
	}
	fs_context_put(err ? new : old);
	return err;
}

SYSCALL_DEFINE3(close_range, unsigned int, fd, unsigned int, max_fd, unsigned int, flags)
{
	if (flags & ~(CLOSE_RANGE_UNSHARE | CLOSE_RANGE_CLOEXEC) || fd > max_fd)
		return -EINVAL;
	if (flags & CLOSE_RANGE_UNSHARE && fd_table_unshare())
		return -ENOMEM;
	for (int next = fd_table_next(current->files, fd); next >= 0 && (unsigned)next <= max_fd;
	     next = fd_table_next(current->files, next + 1)) {
		if (flags & CLOSE_RANGE_CLOEXEC)
			fd_set_flags(next, FD_CLOEXEC);
		else
			fd_close(next);
	}
	return 0;
}
