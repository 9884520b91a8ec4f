/* The system calls that add a name: mkdir, mknod, symlink and link. */
#include <kernel/fs_context.h>
#include <kernel/path_ops.h>
#include <kernel/slab.h>
#include <kernel/syscall.h>
#include <kernel/task.h>

static int may_create(const struct lookup *lookup, bool directory)
{
	if (lookup->found.inode)
		return -EEXIST;
	if (lookup->dir.dentry->deleted || (lookup->trailing_slash && !directory))
		return -ENOENT;
	return path_permission(&lookup->dir, MAY_WRITE | MAY_EXEC);
}

static int create_regular(struct inode *dir, const char *name, unsigned mode)
{
	return dir->ops->create ? dir->ops->create(dir, name, mode, 0, NULL) : -EACCES;
}

/* Creates the regular file that open's walk found missing. Context: namespace_lock. */
int lookup_create(struct lookup *lookup, unsigned mode)
{
	return may_create(lookup, false) ?: create_regular(lookup->dir.inode, lookup->name, mode);
}

/* As on Linux, mknod comes this way and open does not. */
static __linux_name int vfs_create(struct mnt_idmap *idmap __maybe_unused, struct inode *dir,
				   struct dentry *dentry, umode_t mode)
{
	return create_regular(dir, dentry->d_name.name, mode);
}

static __linux_name int vfs_symlink(struct mnt_idmap *idmap __maybe_unused, struct inode *dir,
				    struct dentry *dentry, const char *oldname)
{
	if (!dir->ops->create)
		return -EPERM;
	return dir->ops->create(dir, dentry->d_name.name, S_IFLNK | S_IRWXUGO, 0, oldname);
}

static __linux_name int vfs_mkdir(struct mnt_idmap *idmap __maybe_unused, struct inode *dir,
				  struct dentry *dentry, umode_t mode)
{
	return dir->ops->mkdir ? dir->ops->mkdir(dir, dentry->d_name.name, S_IFDIR | mode) : -EPERM;
}

static int create_entry(struct lookup *lookup, unsigned mode, unsigned rdev, const char *target)
{
	struct inode *dir = lookup->dir.inode;
	struct dentry dentry = lookup_new_dentry(lookup);
	int err = may_create(lookup, S_ISDIR(mode));

	if (err)
		return err;
	if (S_ISREG(mode))
		return vfs_create(NULL, dir, &dentry, mode);
	if (S_ISLNK(mode))
		return vfs_symlink(NULL, dir, &dentry, target);
	if (S_ISDIR(mode))
		return vfs_mkdir(NULL, dir, &dentry, mode & S_IALLUGO);
	return dir->ops->create ? dir->ops->create(dir, lookup->name, mode, rdev, NULL) : -EPERM;
}

int fs_create(struct path_name name, unsigned mode, unsigned rdev, const char *target)
{
	return with_entry(name, lookup, create_entry(&lookup, mode, rdev, target));
}

static int make_directory(struct path_name name, unsigned mode)
{
	return fs_create(name, S_IFDIR | apply_umask(mode & (S_IRWXUGO | S_ISVTX)), 0, NULL);
}

SYSCALL_DEFINE2(mkdir, const char __user *, pathname, umode_t, mode)
{
	return make_directory(USER_PATH(AT_FDCWD, pathname), mode);
}

SYSCALL_DEFINE3(mkdirat, int, dfd, const char __user *, pathname, umode_t, mode)
{
	return make_directory(USER_PATH(dfd, pathname), mode);
}

static int make_node(struct path_name name, unsigned mode, unsigned rdev)
{
	switch (mode & S_IFMT) {
	case 0:
		return fs_create(name, S_IFREG | apply_umask(mode), 0, NULL);
	case S_IFREG:
	case S_IFIFO:
	case S_IFSOCK:
		return fs_create(name, apply_umask(mode), 0, NULL);
	case S_IFCHR:
	case S_IFBLK:
		return capable(CAP_MKNOD) ? fs_create(name, apply_umask(mode), rdev, NULL) : -EPERM;
	case S_IFDIR:
		return -EPERM;
	default:
		return -EINVAL;
	}
}

SYSCALL_DEFINE3(mknod, const char __user *, filename, umode_t, mode, unsigned, dev)
{
	return make_node(USER_PATH(AT_FDCWD, filename), mode, dev);
}

SYSCALL_DEFINE4(mknodat, int, dfd, const char __user *, filename, umode_t, mode, unsigned int, dev)
{
	return make_node(USER_PATH(dfd, filename), mode, dev);
}

static int make_symlink(const char __user *user_target, struct path_name name)
{
	char *target = path_copy_from_user(user_target);
	int err;

	if (IS_ERR(target))
		return (int)PTR_ERR(target);
	err = target[0] ? fs_create(name, S_IFLNK | S_IRWXUGO, 0, target) : -ENOENT;
	kfree(target);
	return err;
}

SYSCALL_DEFINE2(symlink, const char __user *, oldname, const char __user *, newname)
{
	return make_symlink(oldname, USER_PATH(AT_FDCWD, newname));
}

SYSCALL_DEFINE3(symlinkat, const char __user *, oldname, int, newdfd, const char __user *, newname)
{
	return make_symlink(oldname, USER_PATH(newdfd, newname));
}

static int add_link(const struct path *old, const struct lookup *new)
{
	struct inode *dir = new->dir.inode;
	int err = may_create(new, false);

	if (err)
		return err;
	if (old->mount != new->dir.mount)
		return -EXDEV;
	if (S_ISDIR(old->inode->i_mode) || !dir->ops->link)
		return -EPERM;
	if (!old->inode->i_nlink)
		return -ENOENT;
	return dir->ops->link(dir, new->name, old->inode);
}

int fs_link(const struct path *old, struct path_name to)
{
	return with_entry(to, new, add_link(old, &new));
}

static int make_link(struct path_name from, struct path_name to, unsigned flags)
{
	struct path old;
	int err = path_resolve(from, flags, &old);

	if (err)
		return err;
	err = fs_link(&old, to);
	path_put(&old);
	return err;
}

SYSCALL_DEFINE2(link, const char __user *, oldname, const char __user *, newname)
{
	return make_link(USER_PATH(AT_FDCWD, oldname), USER_PATH(AT_FDCWD, newname), 0);
}

SYSCALL_DEFINE5(linkat, int, olddfd, const char __user *, oldname, int, newdfd, const char __user *,
		newname, int, flags)
{
	if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
		return -EINVAL;
	if (flags & AT_EMPTY_PATH && !capable(CAP_DAC_READ_SEARCH))
		return -ENOENT;
	return make_link(USER_PATH(olddfd, oldname), USER_PATH(newdfd, newname),
			 (flags & AT_SYMLINK_FOLLOW ? LOOKUP_FOLLOW : 0) |
				 (flags & AT_EMPTY_PATH ? LOOKUP_EMPTY : 0));
}
