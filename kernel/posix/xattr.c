/*
 * Extended attributes, which no filesystem here stores. So a file has none to list, and the other
 * calls are refused as by Linux's ramfs. ls, cp and tar understand that, and complain of ENOSYS.
 */
#include <kernel/path.h>
#include <kernel/syscall.h>

/* These two return @answer if the file exists. */
static int answer_for_name(const char __user *name, unsigned lookup, int answer)
{
	struct path path;
	int err = path_resolve(USER_PATH(AT_FDCWD, name), lookup, &path);

	if (err)
		return err;
	path_put(&path);
	return answer;
}

static int answer_for_fd(int fd, int answer)
{
	struct file *file = fd_get(fd);

	if (!file)
		return -EBADF;
	if (file->f_flags & O_PATH)
		answer = -EBADF;
	file_put(file);
	return answer;
}

SYSCALL_DEFINE5(setxattr, const char __user *, pathname, const char __user *, name,
		const void __user *, value, size_t, size, int, flags)
{
	(void)name, (void)value, (void)size, (void)flags;
	return answer_for_name(pathname, LOOKUP_FOLLOW, -EOPNOTSUPP);
}

SYSCALL_DEFINE5(lsetxattr, const char __user *, pathname, const char __user *, name,
		const void __user *, value, size_t, size, int, flags)
{
	(void)name, (void)value, (void)size, (void)flags;
	return answer_for_name(pathname, 0, -EOPNOTSUPP);
}

SYSCALL_DEFINE5(fsetxattr, int, fd, const char __user *, name, const void __user *, value, size_t,
		size, int, flags)
{
	(void)name, (void)value, (void)size, (void)flags;
	return answer_for_fd(fd, -EOPNOTSUPP);
}

SYSCALL_DEFINE4(getxattr, const char __user *, pathname, const char __user *, name, void __user *,
		value, size_t, size)
{
	(void)name, (void)value, (void)size;
	return answer_for_name(pathname, LOOKUP_FOLLOW, -EOPNOTSUPP);
}

SYSCALL_DEFINE4(lgetxattr, const char __user *, pathname, const char __user *, name, void __user *,
		value, size_t, size)
{
	(void)name, (void)value, (void)size;
	return answer_for_name(pathname, 0, -EOPNOTSUPP);
}

SYSCALL_DEFINE4(fgetxattr, int, fd, const char __user *, name, void __user *, value, size_t, size)
{
	(void)name, (void)value, (void)size;
	return answer_for_fd(fd, -EOPNOTSUPP);
}

SYSCALL_DEFINE3(listxattr, const char __user *, pathname, char __user *, list, size_t, size)
{
	(void)list, (void)size;
	return answer_for_name(pathname, LOOKUP_FOLLOW, 0);
}

SYSCALL_DEFINE3(llistxattr, const char __user *, pathname, char __user *, list, size_t, size)
{
	(void)list, (void)size;
	return answer_for_name(pathname, 0, 0);
}

SYSCALL_DEFINE3(flistxattr, int, fd, char __user *, list, size_t, size)
{
	(void)list, (void)size;
	return answer_for_fd(fd, 0);
}

SYSCALL_DEFINE2(removexattr, const char __user *, pathname, const char __user *, name)
{
	(void)name;
	return answer_for_name(pathname, LOOKUP_FOLLOW, -EOPNOTSUPP);
}

SYSCALL_DEFINE2(lremovexattr, const char __user *, pathname, const char __user *, name)
{
	(void)name;
	return answer_for_name(pathname, 0, -EOPNOTSUPP);
}

SYSCALL_DEFINE2(fremovexattr, int, fd, const char __user *, name)
{
	(void)name;
	return answer_for_fd(fd, -EOPNOTSUPP);
}
