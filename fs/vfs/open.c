/* Opening files. */
#include <kernel/device.h>
#include <kernel/fd_table.h>
#include <kernel/fs_context.h>
#include <kernel/mount.h>
#include <kernel/path_ops.h>
#include <kernel/syscall.h>

/* These act during the open, and are no property of the file afterwards. */
#define CREATION_FLAGS (O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC)
#define KNOWN_FLAGS                                                                             \
	(O_ACCMODE | CREATION_FLAGS | O_APPEND | O_NONBLOCK | O_SYNC | O_DIRECT | O_LARGEFILE | \
	 O_DIRECTORY | O_NOFOLLOW | O_NOATIME | O_PATH | O_TMPFILE_BIT)
#define PATH_ONLY_FLAGS (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

static int may_open(const struct path *path, unsigned flags)
{
	unsigned mode = path->inode->i_mode, wanted = 0;

	if (flags & O_DIRECTORY && !S_ISDIR(mode))
		return -ENOTDIR;
	if (flags & O_PATH)
		return 0;
	if ((flags & O_ACCMODE) != O_WRONLY)
		wanted |= MAY_READ;
	if ((flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC)
		wanted |= MAY_WRITE;
	if (S_ISLNK(mode))
		return -ELOOP;
	if (S_ISDIR(mode) && (wanted & MAY_WRITE || flags & O_CREAT))
		return -EISDIR;
	if ((S_ISCHR(mode) || S_ISBLK(mode)) && path->mount->flags & MS_NODEV)
		return -EACCES;
	return path_permission(path, wanted);
}

/* Leaves the file in lookup->found, which is empty if it is to be made. Context: namespace_lock. */
static int find(struct lookup *lookup, unsigned flags)
{
	bool exclusive = flags & O_CREAT && flags & O_EXCL;
	int err = lookup_walk(lookup, (exclusive || flags & O_NOFOLLOW ? 0 : LOOKUP_FOLLOW) |
					      (flags & O_CREAT ? LOOKUP_ENTRY : 0));

	if (err)
		return err;
	if (flags & O_CREAT && lookup->trailing_slash)
		return -EISDIR;
	if (lookup->found.inode)
		return exclusive ? -EEXIST : may_open(&lookup->found, flags);
	return flags & O_CREAT ? 0 : -ENOENT;
}

static const struct file_ops *choose_ops(const struct inode *inode, struct file *file)
{
	const struct device *device;

	if (file->f_flags & O_PATH)
		return &no_file_ops;
	switch (inode->i_mode & S_IFMT) {
	case S_IFREG:
		return inode->fops;
	case S_IFDIR:
		return &directory_ops;
	case S_IFIFO:
		return &pipe_ops;
	case S_IFCHR:
	case S_IFBLK:
		device = device_find(inode);
		file->private = (void *)device;
		return device ? device->fops : NULL;
	default:
		return NULL;
	}
}

/* Gives a new file its operations, and lets them open it. */
static __linux_name int vfs_open(const struct path *path, struct file *file)
{
	int err;

	file->ops = choose_ops(path->inode, file);
	if (!file->ops)
		err = -ENXIO;
	else
		err = file->ops->open ? file->ops->open(file) : 0;
	if (err)
		file->ops = &no_file_ops;
	return err;
}

/* The open of a FIFO waits for the other end, so only a new file is opened under a lock. */
static int open_path(const struct path *path, unsigned flags, bool is_new, struct file **result)
{
	struct file *file = file_create(path, flags);
	struct inode *inode = path->inode;
	int err;

	if (!file)
		return -ENOMEM;
	file->f_mode |= is_new ? FMODE_CREATED : 0;
	err = vfs_open(path, file);
	if (!err && !is_new && flags & O_TRUNC && S_ISREG(inode->i_mode) && inode->ops->truncate)
		err = inode->ops->truncate(inode, 0);
	if (err) {
		file_put(file);
		return err;
	}
	file->f_flags &= ~CREATION_FLAGS;
	*result = file;
	return 0;
}

/* The mode restricts only later opens. A failure leaves no file. Context: namespace_lock. */
static int create_and_open(struct lookup *lookup, unsigned flags, unsigned mode, struct file **file)
{
	struct inode *dir = lookup->dir.inode, *made;
	int err = lookup_create(lookup, S_IFREG | apply_umask(mode & S_IALLUGO));

	if (err)
		return err;
	err = lookup_retry(lookup) ?: open_path(&lookup->found, flags, true, file);
	if (err && !dir->ops->lookup(dir, lookup->name, &made)) {
		dir->ops->unlink(dir, lookup->name, made);
		inode_put(made);
	}
	return err;
}

int fs_open(struct path_name name, unsigned flags, unsigned mode, struct file **file)
{
	struct lookup lookup;
	bool is_new;
	int err;

	lookup_init(&lookup, name);
	mutex_lock(&namespace_lock);
	err = find(&lookup, flags);
	is_new = !err && !lookup.found.inode;
	if (is_new)
		err = create_and_open(&lookup, flags, mode, file);
	mutex_unlock(&namespace_lock);
	if (!err && !is_new)
		err = open_path(&lookup.found, flags, false, file);
	lookup_release(&lookup);
	return err;
}

int file_open_exec(const char *name, struct file **file)
{
	struct path path;
	int err = path_resolve(KERNEL_PATH(name), LOOKUP_FOLLOW, &path);

	if (err)
		return err;
	err = S_ISREG(path.inode->i_mode) ? path_permission(&path, MAY_EXEC) : -EACCES;
	if (!err)
		err = open_path(&path, O_RDONLY, false, file);
	path_put(&path);
	return err;
}

/* As openat2(2) has it: only flags that count, and a mode only for a file that may be made. */
struct open_how {
	u64 flags, mode;
};

static __linux_name long do_sys_openat2(int dfd, const char __user *filename, struct open_how *how)
{
	unsigned flags = how->flags;
	struct filename *name;
	struct file *file;
	int err;

	if (flags & O_TMPFILE_BIT) {
		syscall_unsupported("open: O_TMPFILE");
		return -EOPNOTSUPP;
	}
	if (flags & O_CREAT && flags & O_DIRECTORY)
		return -EINVAL;
	/* Refuse now, rather than after a file has been created or emptied. */
	err = flags & (O_CREAT | O_TRUNC) ? fd_prepare() : 0;
	if (err)
		return err;
	name = getname(filename);
	if (IS_ERR(name))
		return PTR_ERR(name);
	err = fs_open((struct path_name){ dfd, .fits = true, .kernel = name->name }, flags,
		      how->mode, &file);
	putname(name);
	return err ? err : fd_install(file, flags & O_CLOEXEC);
}

static __linux_name long do_sys_open(int dfd, const char __user *filename, int flags, umode_t mode)
{
	struct open_how how;

	how.flags = flags & O_PATH ? flags & PATH_ONLY_FLAGS : (flags & KNOWN_FLAGS) | O_LARGEFILE;
	how.mode = how.flags & O_CREAT ? mode & S_IALLUGO : 0;
	return do_sys_openat2(dfd, filename, &how);
}

SYSCALL_DEFINE3(open, const char __user *, filename, int, flags, umode_t, mode)
{
	return do_sys_open(AT_FDCWD, filename, flags, mode);
}

SYSCALL_DEFINE4(openat, int, dfd, const char __user *, filename, int, flags, umode_t, mode)
{
	return do_sys_open(dfd, filename, flags, mode);
}

SYSCALL_DEFINE2(creat, const char __user *, pathname, umode_t, mode)
{
	return do_sys_open(AT_FDCWD, pathname, O_CREAT | O_WRONLY | O_TRUNC, mode);
}
