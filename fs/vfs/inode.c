/* The life of an inode, and who may use it. */
#include <kernel/hash.h>
#include <kernel/mount.h>
#include <kernel/refs.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/task.h>
#include <kernel/time.h>

#define OWNER_SHIFT 6
#define GROUP_SHIFT 3

static DEFINE_KMEM_CACHE(inode_cache, "inode", struct inode);

static const struct inode_ops no_inode_ops;
static const char root_name[] = "/";

struct inode *inode_create(struct super_block *sb, unsigned mode, const struct inode_ops *ops,
			   const struct file_ops *fops)
{
	struct inode *inode = kmem_cache_alloc(&inode_cache, ALLOC_ZERO);

	if (!inode)
		return NULL;
	inode->dentry = (struct dentry){ { strlen(root_name), root_name }, &inode->dentry, inode };
	inode->refs = 1;
	inode->i_sb = sb;
	inode->ops = ops ? ops : &no_inode_ops;
	inode->fops = fops;
	inode->i_mode = mode;
	/* For a directory, 1 tells find(1) that the subdirectories have not been counted. */
	inode->i_nlink = 1;
	inode_mark_modified(inode);
	inode->atime = inode->mtime;
	return inode;
}

struct inode *inode_get(struct inode *inode)
{
	refs_get(&inode->refs);
	return inode;
}

static void free_name(struct inode *inode)
{
	if (inode->dentry.d_name.name != root_name &&
	    inode->dentry.d_name.name != inode->short_name)
		kfree(inode->dentry.d_name.name);
}

void inode_put(struct inode *inode)
{
	/* A loop, because the chain of parents can be deeper than any stack. */
	while (inode && refs_put(&inode->refs)) {
		struct inode *parent = inode_parent(inode);

		if (inode->ops->release)
			inode->ops->release(inode);
		free_name(inode);
		kmem_cache_free(&inode_cache, inode);
		inode = parent;
	}
}

/* Takes over a name from kmalloc() or short_name. `parent` may be NULL. Context: namespace_lock. */
void inode_set_name(struct inode *inode, struct inode *parent, char *name)
{
	struct inode *old_parent = inode_parent(inode);

	free_name(inode);
	inode->dentry.d_name = (struct qstr){ strlen(name), name };
	inode->dentry.d_parent = parent ? &inode_get(parent)->dentry : &inode->dentry;
	inode->deleted = false;
	inode_put(old_parent);
}

/* An inode made on demand must have the same number each time: mount points are known by it. */
u64 inode_default_number(const struct inode *dir, const char *name)
{
	u64 hash = fnv_add(FNV_BASIS, dir->i_ino);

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
	u32 uid = real ? cred->uid.val : cred->fsuid.val;
	unsigned granted = inode->i_mode;

	if (uid == inode->i_uid.val) {
		granted >>= OWNER_SHIFT;
	} else if ((real ? cred->gid.val : cred->fsgid.val) == inode->i_gid.val ||
		   cred_lists_group(cred, inode->i_gid.val)) {
		granted >>= GROUP_SHIFT;
	}
	if (!(wanted & ~granted & (MAY_READ | MAY_WRITE | MAY_EXEC)))
		return 0;
	if (wanted & MAY_EXEC && !S_ISDIR(inode->i_mode) && !(inode->i_mode & S_IXUGO))
		return -EACCES;
	return (real ? uid == 0 : capable(CAP_DAC_OVERRIDE)) ? 0 : -EACCES;
}

/* Also heeds the mount's flags. */
int path_permission(const struct path *path, unsigned wanted)
{
	unsigned mode = path->inode->i_mode, flags = READ_ONCE(path->mount->flags);

	if (wanted & MAY_WRITE && flags & MS_RDONLY && (S_ISREG(mode) || S_ISDIR(mode)))
		return -EROFS;
	if (wanted & MAY_EXEC && flags & MS_NOEXEC && S_ISREG(mode))
		return -EACCES;
	return inode_permission(path->inode, wanted);
}
