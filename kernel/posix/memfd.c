/* memfd_create: a file in memory that no directory lists. */
#include <kernel/file_space.h>
#include <kernel/init.h>
#include <kernel/mount.h>
#include <kernel/path.h>
#include <kernel/ramfs.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>

#define MFD_CLOEXEC 0x1
#define MFD_EXEC 0x10 /* which is the default */

#define PREFIX "memfd:"

static struct mount *home; /* immutable; in no tree */

static int memfd_init(void)
{
	int err;

	mutex_lock(&namespace_lock);
	err = mount_create(&tmpfs_type, "none", &home);
	mutex_unlock(&namespace_lock);
	return err;
}
initcall(memfd_init);

/* Context: namespace_lock. */
static int create(const char *name, struct file **file)
{
	struct inode *inode;
	char *copy;

	if (!file_space_has_room())
		return -ENOSPC;
	inode = ramfs_inode_create(home->sb, S_IFREG | S_IRWXUGO, NULL);
	copy = inode ? kstrdup(name) : NULL;
	*file = NULL;
	if (copy) {
		dentry_set_name(&inode->dentry, home->sb->root, copy, strlen(copy));
		inode->dentry.deleted = true;
		*file = file_create(&PATH_OF(home, inode), O_RDWR | O_LARGEFILE);
	}
	if (*file)
		(*file)->ops = inode->fops;
	inode_put(inode);
	return *file ? 0 : -ENOMEM;
}

SYSCALL_DEFINE2(memfd_create, const char __user *, uname, unsigned int, flags)
{
	char name[NAME_MAX + 1] = PREFIX;
	const long room = sizeof(name) - strlen(PREFIX);
	struct file *file;
	long result;

	if (flags & ~(MFD_CLOEXEC | MFD_EXEC)) {
		syscall_unsupported("memfd_create: seals and huge pages");
		return -EINVAL;
	}
	result = strncpy_from_user(name + strlen(PREFIX), uname, room);
	if (result < 0 || result >= room)
		return result < 0 ? result : -EINVAL;
	mutex_lock(&namespace_lock);
	result = create(name, &file);
	mutex_unlock(&namespace_lock);
	return result ?: fd_install(file, flags & MFD_CLOEXEC);
}
