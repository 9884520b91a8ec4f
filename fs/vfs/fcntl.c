/* fcntl and ioctl. */
#include <kernel/fd_table.h>
#include <kernel/syscall.h>
#include <uapi/ioctl.h>

#define CHANGEABLE_FLAGS (O_APPEND | O_NONBLOCK | O_DIRECT | O_NOATIME)

static void change_flags(struct file *file, unsigned mask, unsigned value)
{
	unsigned old = READ_ONCE(file->f_flags);

	while (!__atomic_compare_exchange_n(&file->f_flags, &old, (old & ~mask) | (value & mask),
					    false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
}

static long file_control(struct file *file, unsigned fd, unsigned command, unsigned long arg)
{
	switch (command) {
	case F_DUPFD:
	case F_DUPFD_CLOEXEC:
		if ((unsigned)arg >= fd_limit())
			return -EINVAL;
		return fd_install_from(file_get(file), arg, command == F_DUPFD_CLOEXEC);
	case F_GETFD:
		return fd_get_flags(fd);
	case F_SETFD:
		return fd_set_flags(fd, arg);
	case F_GETFL:
		return READ_ONCE(file->f_flags);
	case F_SETFL:
		if (file->f_flags & O_PATH)
			return -EBADF;
		if (arg & O_ASYNC) {
			syscall_unsupported("fcntl: O_ASYNC");
			return -EINVAL;
		}
		change_flags(file, CHANGEABLE_FLAGS, arg);
		return 0;
	case F_GETPIPE_SZ:
	case F_SETPIPE_SZ:
		return file->ops == &pipe_ops ? pipe_fcntl(file, command, arg) : -EBADF;
	default:
		table_for_each(hooks, descriptor_hooks) {
			long result = hooks->control(file, fd, command, arg);

			if (result != -ENOSYS)
				return result;
		}
		syscall_unsupported("fcntl: a command, such as those for leases, owners and seals");
		return -EINVAL;
	}
}

SYSCALL_DEFINE3(fcntl, unsigned int, fd, unsigned int, cmd, unsigned long, arg)
{
	struct borrowed_file borrowed = fd_borrow(fd);
	long result = borrowed.file ? file_control(borrowed.file, fd, cmd, arg) : -EBADF;

	fd_return(borrowed);
	return result;
}

static long file_ioctl(struct file *file, unsigned fd, unsigned command, unsigned long arg)
{
	int enable;

	if (file->f_flags & O_PATH)
		return -EBADF;
	switch (command) {
	case FIOCLEX:
		return fd_set_flags(fd, FD_CLOEXEC);
	case FIONCLEX:
		return fd_set_flags(fd, 0);
	case FIONBIO:
		if (get_user(enable, (int __user *)arg))
			return -EFAULT;
		change_flags(file, O_NONBLOCK, enable ? O_NONBLOCK : 0);
		return 0;
	default:
		return file->ops->ioctl ? file->ops->ioctl(file, command, arg) : -ENOTTY;
	}
}

SYSCALL_DEFINE3(ioctl, unsigned int, fd, unsigned int, cmd, unsigned long, arg)
{
	struct borrowed_file borrowed = fd_borrow(fd);
	long result = borrowed.file ? file_ioctl(borrowed.file, fd, cmd, arg) : -EBADF;

	fd_return(borrowed);
	return result;
}
