/* The life of an inode and its names, and who may use it. */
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

static DEFINE_MUTEX(aliases_lock);
static const struct inode_ops no_inode_ops;
static const char root_name[] = "/";

static void dentry_init(struct dentry *dentry, struct inode *inode)
{
	*dentry = (struct dentry){ { strlen(root_name), root_name }, dentry, inode, .refs = 1 };
	INIT_LIST_HEAD(&dentry->alias);
}

struct inode *inode_create(struct super_block *sb, unsigned mode, const struct inode_ops *ops,
			   const struct file_ops *fops)
{
	struct inode *inode = kmem_cache_alloc(&inode_cache, ALLOC_ZERO);

	if (!inode)
		return NULL;
	dentry_init(&inode->dentry, inode);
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

/* Returns the parent, if there is one, for the caller to put. */
static struct inode *release_name(struct dentry *dentry)
{
	if (dentry->d_name.name != root_name && dentry->d_name.name != dentry->d_inode->short_name)
		kfree(dentry->d_name.name);
	return dentry->d_parent == dentry ? NULL : dentry->d_parent->d_inode;
}

void inode_put(struct inode *inode)
{
	/* A loop, because the chain of parents can be deeper than any stack. */
	while (inode && refs_put(&inode->refs)) {
		struct inode *parent;

		if (inode->ops->release)
			inode->ops->release(inode);
		parent = release_name(&inode->dentry);
		kmem_cache_free(&inode_cache, inode);
		inode = parent;
	}
}

/* Takes over a name from kmalloc() or short_name. `parent` may be NULL. Context: namespace_lock. */
void dentry_set_name(struct dentry *dentry, struct inode *parent, char *name, size_t length)
{
	struct inode *old_parent = release_name(dentry);

	dentry->d_name = (struct qstr){ length, name };
	dentry->d_parent = parent ? &inode_get(parent)->dentry : dentry;
	inode_put(old_parent);
}

static bool has_name(const struct dentry *dentry, const struct inode *dir, const char *name)
{
	return dentry->d_parent == &dir->dentry && !dentry->deleted &&
	       !strcmp(dentry->d_name.name, name);
}

static struct dentry *find_alias(struct inode *inode, const struct inode *dir, const char *name)
{
	struct dentry *alias, *found = NULL;

	mutex_lock(&aliases_lock);
	list_for_each_entry(alias, &inode->dentry.alias, alias) {
		if (has_name(alias, dir, name)) {
			found = alias;
			found->refs++;
		}
	}
	mutex_unlock(&aliases_lock);
	return found;
}

/* For an inode that lookup gave. Returns a reference, or NULL. Context: namespace_lock. */
struct dentry *dentry_find(struct inode *inode, struct inode *dir, const char *name)
{
	struct dentry *dentry = &inode->dentry;
	bool named = inode_parent(inode);
	size_t size = strlen(name) + 1;
	char *copy;

	if (named && (S_ISDIR(inode->i_mode) || has_name(dentry, dir, name)))
		return dentry;
	if (named && (dentry = find_alias(inode, dir, name)))
		return dentry;
	copy = !named && size <= sizeof(inode->short_name) ? inode->short_name : kmalloc(size);
	if (copy && named && (dentry = kmalloc(sizeof(*dentry)))) {
		dentry_init(dentry, inode);
		mutex_lock(&aliases_lock);
		list_add(&dentry->alias, &inode->dentry.alias);
		mutex_unlock(&aliases_lock);
	}
	if (!copy || !dentry) {
		kfree(copy);
		return NULL;
	}
	dentry_set_name(dentry, dir, memcpy(copy, name, size), size - 1);
	return dentry;
}

/* Returns whether that was an alias's last reference. An inode's own dentry has no count. */
static bool add_refs(struct dentry *dentry, int change)
{
	bool last;

	if (dentry == &dentry->d_inode->dentry)
		return false;
	mutex_lock(&aliases_lock);
	dentry->refs += change;
	last = !dentry->refs;
	if (last)
		list_del(&dentry->alias);
	mutex_unlock(&aliases_lock);
	return last;
}

struct dentry *dentry_get(struct dentry *dentry)
{
	add_refs(dentry, 1);
	return dentry;
}

/* The caller holds a reference to the inode. */
void dentry_put(struct dentry *dentry)
{
	if (add_refs(dentry, -1)) {
		inode_put(release_name(dentry));
		kfree(dentry);
	}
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
