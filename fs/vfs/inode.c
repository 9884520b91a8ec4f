/* The life of an inode, and who may use it. */
#include <kernel/hash.h>
#include <kernel/mount.h>
#include <kernel/refs.h>
#include <kernel/slab.h>
#include <kernel/task.h>
#include <kernel/time.h>

#define OWNER_SHIFT 6
#define GROUP_SHIFT 3

static DEFINE_KMEM_CACHE(inode_cache, "inode", struct inode);

static const struct inode_ops no_inode_ops;

struct inode *inode_create(struct superblock *sb, unsigned mode, const struct inode_ops *ops,
			   const struct file_ops *fops)
{
	struct inode *inode = kmem_cache_zalloc(&inode_cache);

	if (!inode)
		return NULL;
	inode->refs = 1;
	inode->sb = sb;
	inode->ops = ops ? ops : &no_inode_ops;
	inode->fops = fops;
	inode->mode = mode;
	/* For a directory, 1 tells find(1) that the subdirectories have not been counted. */
	inode->nlink = 1;
	inode_mark_modified(inode);
	inode->atime = inode->mtime;
	return inode;
}

struct inode *inode_get(struct inode *inode)
{
	refs_get(&inode->refs);
	return inode;
}

void inode_put(struct inode *inode)
{
	/* A loop, because the chain of parents can be deeper than any stack. */
	while (inode && refs_put(&inode->refs)) {
		struct inode *parent = inode->parent;

		if (inode->ops->release)
			inode->ops->release(inode);
		kfree(inode->name);
		kmem_cache_free(&inode_cache, inode);
		inode = parent;
	}
}

/* Takes over the name, which is from kmalloc(). Context: namespace_lock. */
void inode_set_name(struct inode *inode, struct inode *parent, char *name)
{
	struct inode *old_parent = inode->parent;

	kfree(inode->name);
	inode->name = name;
	inode->parent = inode_get(parent);
	inode->deleted = false;
	inode_put(old_parent);
}

/* An inode made on demand must have the same number each time: mount points are known by it. */
u64 inode_default_number(const struct inode *dir, const char *name)
{
	u64 hash = fnv_add(FNV_BASIS, dir->ino);

	for (; *name; name++)
		hash = fnv_add(hash, (u8)*name);
	return hash;
}

void inode_mark_modified(struct inode *inode)
{
	inode->mtime = (s64)realtime_ns();
	inode->ctime = inode->mtime;
}

int inode_permission(const struct inode *inode, unsigned wanted)
{
	const struct cred *cred = current->cred;
	bool real = wanted & MAY_REAL_IDS;
	u32 uid = real ? cred->uid.val : cred->euid.val;
	unsigned granted = inode->mode;

	if (uid == 0) {
		granted = MAY_READ | MAY_WRITE;
		if (S_ISDIR(inode->mode) || inode->mode & S_IXUGO)
			granted |= MAY_EXEC;
	} else if (uid == inode->uid) {
		granted >>= OWNER_SHIFT;
	} else if ((real ? cred->gid.val : cred->egid.val) == inode->gid ||
		   cred_lists_group(cred, inode->gid)) {
		granted >>= GROUP_SHIFT;
	}
	return wanted & ~granted & (MAY_READ | MAY_WRITE | MAY_EXEC) ? -EACCES : 0;
}

/* Also heeds the mount's flags. */
int path_permission(const struct path *path, unsigned wanted)
{
	unsigned mode = path->inode->mode, flags = READ_ONCE(path->mount->flags);

	if (wanted & MAY_WRITE && flags & MS_RDONLY && (S_ISREG(mode) || S_ISDIR(mode)))
		return -EROFS;
	if (wanted & MAY_EXEC && flags & MS_NOEXEC && S_ISREG(mode))
		return -EACCES;
	return inode_permission(path->inode, wanted);
}
