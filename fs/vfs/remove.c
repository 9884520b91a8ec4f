/* The system calls that take a name away: unlink, rmdir and rename. */
#include <kernel/mount.h>
#include <kernel/path_ops.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/task.h>

/* Whether the walk ended in a real entry of a directory, rather than in "/", "." or "..". */
static bool ends_in_entry(const struct lookup *lookup)
{
	return lookup->name[0] && strcmp(lookup->name, ".") != 0 && strcmp(lookup->name, "..") != 0;
}

static int may_remove(const struct lookup *lookup, bool directory)
{
	const struct inode *dir = lookup->dir.inode, *victim = lookup->found.inode;
	u32 uid = current->cred->fsuid.val;
	int err;

	if (!victim)
		return -ENOENT;
	if (lookup->trailing_slash && !S_ISDIR(victim->i_mode))
		return -ENOTDIR;
	err = path_permission(&lookup->dir, MAY_WRITE | MAY_EXEC);
	if (err)
		return err;
	if (dir->i_mode & S_ISVTX && uid != dir->i_uid.val && uid != victim->i_uid.val &&
	    !capable(CAP_FOWNER))
		return -EPERM;
	if (directory != S_ISDIR(victim->i_mode))
		return directory ? -ENOTDIR : -EISDIR;
	if (lookup->found.mount != lookup->dir.mount || is_mount_point(victim))
		return -EBUSY;
	return 0;
}

static __linux_name int vfs_unlink(struct mnt_idmap *idmap __maybe_unused, struct inode *dir,
				   struct dentry *dentry)
{
	return dir->ops->unlink ? dir->ops->unlink(dir, dentry->d_name.name, dentry->d_inode)
				: -EPERM;
}

static __linux_name int vfs_rmdir(struct mnt_idmap *idmap __maybe_unused, struct inode *dir,
				  struct dentry *dentry)
{
	return dir->ops->rmdir ? dir->ops->rmdir(dir, dentry->d_name.name, dentry->d_inode)
			       : -EPERM;
}

static int remove_entry(const struct lookup *lookup, bool directory)
{
	struct inode *dir = lookup->dir.inode;
	struct dentry *dentry = lookup->found.dentry;
	int err;

	if (!ends_in_entry(lookup)) {
		if (!directory)
			return -EISDIR;
		if (!lookup->name[0])
			return -EBUSY;
		return lookup->name[1] ? -ENOTEMPTY : -EINVAL;
	}
	err = may_remove(lookup, directory);
	if (err)
		return err;
	err = directory ? vfs_rmdir(NULL, dir, dentry) : vfs_unlink(NULL, dir, dentry);
	dentry->deleted = !err;
	return err;
}

static int remove_name(struct path_name name, bool directory)
{
	return with_entry(name, lookup, remove_entry(&lookup, directory));
}

int fs_unlink(struct path_name name)
{
	return remove_name(name, false);
}

int fs_rmdir(struct path_name name)
{
	return remove_name(name, true);
}

SYSCALL_DEFINE1(unlink, const char __user *, pathname)
{
	return fs_unlink(USER_PATH(AT_FDCWD, pathname));
}

SYSCALL_DEFINE1(rmdir, const char __user *, pathname)
{
	return fs_rmdir(USER_PATH(AT_FDCWD, pathname));
}

SYSCALL_DEFINE3(unlinkat, int, dfd, const char __user *, pathname, int, flag)
{
	if (flag & ~AT_REMOVEDIR)
		return -EINVAL;
	return remove_name(USER_PATH(dfd, pathname), flag & AT_REMOVEDIR);
}

static bool is_within(const struct inode *dir, const struct inode *ancestor)
{
	while (dir && dir != ancestor)
		dir = inode_parent(dir);
	return dir;
}

/* The checks that need no permission, and that apply even to a rename that changes nothing. */
static int check_rename_names(const struct lookup *from, const struct lookup *to, unsigned flags)
{
	const struct inode *moved = from->found.inode, *replaced = to->found.inode;

	if (!ends_in_entry(from) || !ends_in_entry(to))
		return -EBUSY;
	if (from->dir.mount != to->dir.mount)
		return -EXDEV;
	if (!moved || to->dir.dentry->deleted)
		return -ENOENT;
	if (replaced && flags & RENAME_NOREPLACE)
		return -EEXIST;
	if (!S_ISDIR(moved->i_mode) && (from->trailing_slash || to->trailing_slash))
		return -ENOTDIR;
	if (is_within(to->dir.inode, moved))
		return -EINVAL;
	if (replaced && is_within(from->dir.inode, replaced))
		return -ENOTEMPTY;
	return 0;
}

static int may_rename(const struct lookup *from, const struct lookup *to)
{
	bool directory = S_ISDIR(from->found.inode->i_mode);
	int err = may_remove(from, directory);

	if (err)
		return err;
	if (to->found.inode)
		err = may_remove(to, directory);
	else
		err = path_permission(&to->dir, MAY_WRITE | MAY_EXEC);
	if (err)
		return err;
	if (!from->dir.inode->ops->rename)
		return -EPERM;
	/* A directory that changes parents has its ".." rewritten. */
	if (directory && from->dir.inode != to->dir.inode)
		return inode_permission(from->found.inode, MAY_WRITE);
	return 0;
}

/* The arguments of vfs_rename(). Tools tell by its idmaps that vfs_unlink() and others take one. */
struct renamedata {
	struct mnt_idmap *old_mnt_idmap, *new_mnt_idmap;
	struct inode *old_dir, *new_dir;
	struct dentry *old_dentry, *new_dentry;
};

static __linux_name int vfs_rename(struct renamedata *rd)
{
	char *name = kstrdup(rd->new_dentry->d_name.name);
	int err;

	if (!name)
		return -ENOMEM;
	err = rd->old_dir->ops->rename(rd->old_dir, rd->old_dentry->d_name.name, rd->new_dir, name);
	if (err) {
		kfree(name);
		return err;
	}
	rd->new_dentry->deleted = true;
	dentry_set_name(rd->old_dentry, rd->new_dir, name, strlen(name));
	return 0;
}

static int rename_entry(const struct lookup *from, const struct lookup *to, unsigned flags)
{
	struct dentry new = lookup_new_dentry(to);
	struct renamedata rd = { .old_dir = from->dir.inode,
				 .new_dir = to->dir.inode,
				 .old_dentry = from->found.dentry,
				 .new_dentry = to->found.dentry ?: &new };
	int err = check_rename_names(from, to, flags);

	if (err || from->found.inode == to->found.inode)
		return err;
	return may_rename(from, to) ?: vfs_rename(&rd);
}

static int rename_path(struct path_name old_name, struct path_name new_name, unsigned flags)
{
	struct lookup from, to;
	int err;

	if (flags & ~RENAME_NOREPLACE) {
		syscall_unsupported("renameat2: flags other than RENAME_NOREPLACE");
		return -EINVAL;
	}
	lookup_init(&from, old_name);
	lookup_init(&to, new_name);
	mutex_lock(&namespace_lock);
	err = lookup_walk(&from, LOOKUP_ENTRY);
	if (!err)
		err = lookup_walk(&to, LOOKUP_ENTRY);
	if (!err)
		err = rename_entry(&from, &to, flags);
	mutex_unlock(&namespace_lock);
	lookup_release(&to);
	lookup_release(&from);
	return err;
}

SYSCALL_DEFINE2(rename, const char __user *, oldname, const char __user *, newname)
{
	return rename_path(USER_PATH(AT_FDCWD, oldname), USER_PATH(AT_FDCWD, newname), 0);
}

SYSCALL_DEFINE4(renameat, int, olddfd, const char __user *, oldname, int, newdfd,
		const char __user *, newname)
{
	return rename_path(USER_PATH(olddfd, oldname), USER_PATH(newdfd, newname), 0);
}

SYSCALL_DEFINE5(renameat2, int, olddfd, const char __user *, oldname, int, newdfd,
		const char __user *, newname, unsigned int, flags)
{
	return rename_path(USER_PATH(olddfd, oldname), USER_PATH(newdfd, newname), flags);
}
