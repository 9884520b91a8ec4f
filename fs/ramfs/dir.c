/*
 * Directories in memory. An entry holds a reference to its inode, which is all that keeps an
 * unused file alive. Entries are in a list, oldest first, for reading, and in a hash table that
 * grows with the directory, for lookups. namespace_lock guards both.
 */
#include <kernel/file_space.h>
#include <kernel/mm.h>
#include <kernel/printk.h>
#include <kernel/ramfs.h>
#include <kernel/string.h>
#include <kernel/task.h>
#include <kernel/vm_object.h>

#define FIRST_BUCKET_COUNT 4
#define ENTRIES_PER_BUCKET 2

/* At least an inode, the copy of its name, and an empty directory's or file's structure. */
#define INODE_COST 640

struct entry {
	struct list_head link;
	struct entry *next_in_bucket;
	struct inode *inode;
	u64 key;
	char name[];
};

struct directory {
	struct list_head entries;
	struct entry **buckets;
	size_t bucket_count, entry_count;
	u64 next_key;
};

static const struct inode_ops directory_inode_ops;
static u64 last_ino;		  /* namespace_lock */
static unsigned long inode_count; /* atomic */

/* These two keep the account of file space, and pass NULL through. */
static void *charged(void *block)
{
	if (block)
		file_space_charge((long)ksize(block));
	return block;
}

static void free_charged(void *block)
{
	if (block)
		file_space_charge(-(long)ksize(block));
	kfree(block);
}

static struct entry **bucket_of(const struct inode *dir, const char *name)
{
	const struct directory *directory = dir->private;

	return &directory->buckets[inode_default_number(dir, name) % directory->bucket_count];
}

/* Returns the pointer that leads to the entry, or the NULL one that ends its bucket. */
static struct entry **find(const struct inode *dir, const char *name)
{
	struct entry **slot = bucket_of(dir, name);

	while (*slot && strcmp((*slot)->name, name) != 0)
		slot = &(*slot)->next_in_bucket;
	return slot;
}

static void hash_entry(const struct inode *dir, struct entry *entry)
{
	struct entry **bucket = bucket_of(dir, entry->name);

	entry->next_in_bucket = *bucket;
	*bucket = entry;
}

/* If there is no memory for more buckets, lookups merely get slower. */
static void grow_table(const struct inode *dir)
{
	struct directory *directory = dir->private;
	struct entry **buckets = kcalloc(directory->bucket_count * 2, sizeof(struct entry *));
	struct entry *entry;

	if (!buckets)
		return;
	free_charged(directory->buckets);
	directory->buckets = charged(buckets);
	directory->bucket_count *= 2;
	list_for_each_entry(entry, &directory->entries, link)
		hash_entry(dir, entry);
}

static struct entry *entry_create(const char *name)
{
	size_t size = strlen(name) + 1;
	struct entry *entry = charged(kmalloc(sizeof(*entry) + size));

	if (entry)
		memcpy(entry->name, name, size);
	return entry;
}

static void insert(struct inode *dir, struct entry *entry, struct inode *inode)
{
	struct directory *directory = dir->private;

	if (++directory->entry_count > directory->bucket_count * ENTRIES_PER_BUCKET)
		grow_table(dir);
	entry->inode = inode_get(inode);
	entry->key = directory->next_key++;
	list_add_tail(&entry->link, &directory->entries);
	hash_entry(dir, entry);

	/* A directory's own "." is one more link to it, and its ".." is one to its parent. */
	inode->i_nlink += S_ISDIR(inode->i_mode) ? 2 : 1;
	dir->i_nlink += S_ISDIR(inode->i_mode);
	inode_mark_modified(dir);
	inode->ctime = dir->ctime;
}

/* The VFS has found the name, under the same hold of its lock. */
static struct entry **find_known(const struct inode *dir, const char *name)
{
	struct entry **slot = find(dir, name);

	KASSERT(*slot);
	return slot;
}

static void remove(struct inode *dir, const char *name)
{
	struct directory *directory = dir->private;
	struct entry **slot = find_known(dir, name), *entry = *slot;
	struct inode *inode = entry->inode;

	*slot = entry->next_in_bucket;
	list_del(&entry->link);
	directory->entry_count--;
	free_charged(entry);

	inode->i_nlink -= S_ISDIR(inode->i_mode) ? 2 : 1;
	dir->i_nlink -= S_ISDIR(inode->i_mode);
	inode_mark_modified(dir);
	inode->ctime = dir->ctime;
	inode_put(inode);
}

void ramfs_inode_release(struct inode *inode __maybe_unused)
{
	__atomic_sub_fetch(&inode_count, 1, __ATOMIC_RELAXED);
	file_space_charge(-INODE_COST);
}

static const struct inode_ops bare_inode_ops = { .release = ramfs_inode_release };

static int symlink_readlink(struct inode *link, char *buffer)
{
	strlcpy(buffer, link->private, PATH_MAX);
	return 0;
}

static void symlink_release(struct inode *link)
{
	free_charged(link->private);
	ramfs_inode_release(link);
}

static const struct inode_ops symlink_inode_ops = {
	.readlink = symlink_readlink,
	.release = symlink_release,
};

static struct directory *directory_create(void)
{
	struct directory *directory = kzalloc(sizeof(*directory));

	if (!directory)
		return NULL;
	INIT_LIST_HEAD(&directory->entries);
	directory->bucket_count = FIRST_BUCKET_COUNT;
	directory->buckets = charged(kcalloc(directory->bucket_count, sizeof(struct entry *)));
	if (!directory->buckets) {
		kfree(directory);
		return NULL;
	}
	return directory;
}

/* Gives a new inode what its type needs. Its operations come last: they free the rest. */
static bool equip(struct inode *inode, const char *target)
{
	switch (inode->i_mode & S_IFMT) {
	case S_IFREG:
		inode->contents = vm_object_create_stored();
		if (!inode->contents)
			return false;
		inode->fops = &ramfs_file_ops;
		inode->ops = &ramfs_file_inode_ops;
		return true;
	case S_IFDIR:
		inode->private = directory_create();
		if (!inode->private)
			return false;
		inode->ops = &directory_inode_ops;
		return true;
	case S_IFLNK:
		KASSERT(target);
		inode->private = charged(kstrdup(target));
		inode->i_size = (s64)strlen(target);
		inode->ops = &symlink_inode_ops;
		return inode->private;
	default:
		return true;
	}
}

struct inode *ramfs_inode_create(struct super_block *sb, unsigned mode, const char *target)
{
	struct inode *inode = inode_create(sb, mode, &bare_inode_ops, NULL);

	if (!inode)
		return NULL;
	__atomic_add_fetch(&inode_count, 1, __ATOMIC_RELAXED);
	file_space_charge(INODE_COST);
	if (!equip(inode, target)) {
		inode_put(inode);
		return NULL;
	}
	inode->i_ino = ++last_ino;
	inode->i_nlink = 0;
	inode->i_uid.val = current->cred->fsuid.val;
	inode->i_gid.val = current->cred->fsgid.val;
	return inode;
}

static int ramfs_lookup(struct inode *dir, const char *name, struct inode **found)
{
	struct entry *entry = *find(dir, name);

	if (!entry)
		return -ENOENT;
	*found = inode_get(entry->inode);
	return 0;
}

static int ramfs_readdir(struct inode *dir, struct dir_cursor *cursor)
{
	struct directory *directory = dir->private;
	struct entry *entry;

	list_for_each_entry(entry, &directory->entries, link) {
		if (!dir_emit_at(cursor, entry->key, entry->name, entry->inode->i_mode,
				 entry->inode->i_ino))
			break;
	}
	return 0;
}

static int add_name(struct inode *dir, const char *name, struct inode *inode)
{
	struct entry *entry = entry_create(name);

	if (!entry)
		return -ENOSPC;
	insert(dir, entry, inode);
	return 0;
}

static int ramfs_link(struct inode *dir, const char *name, struct inode *inode)
{
	return file_space_has_room() ? add_name(dir, name, inode) : -ENOSPC;
}

static int ramfs_create(struct inode *dir, const char *name, unsigned mode, unsigned rdev,
			const char *target)
{
	struct inode *inode =
		file_space_has_room() ? ramfs_inode_create(dir->i_sb, mode, target) : NULL;
	/* Left to the first lookup, this copy would come out of the reserves. */
	char *copy = inode ? kstrdup(name) : NULL;
	int err;

	if (!copy) {
		inode_put(inode);
		return -ENOSPC;
	}
	dentry_set_name(&inode->dentry, dir, copy, strlen(copy));
	inode->i_rdev = dev_pack(rdev);
	if (dir->i_mode & S_ISGID) {
		inode->i_gid.val = dir->i_gid.val;
		if (S_ISDIR(mode))
			inode->i_mode |= S_ISGID;
	}
	err = add_name(dir, name, inode);
	inode_put(inode);
	return err;
}

static int ramfs_mkdir(struct inode *dir, const char *name, unsigned mode)
{
	return ramfs_create(dir, name, mode, 0, NULL);
}

static bool has_entries(const struct inode *inode)
{
	return S_ISDIR(inode->i_mode) && ((struct directory *)inode->private)->entry_count;
}

static int ramfs_remove(struct inode *dir, const char *name, struct inode *victim)
{
	if (has_entries(victim))
		return -ENOTEMPTY;
	remove(dir, name);
	return 0;
}

static int ramfs_rename(struct inode *from, const char *from_name, struct inode *to,
			const char *to_name)
{
	const struct entry *replaced = *find(to, to_name);
	struct entry *entry;

	if (replaced && has_entries(replaced->inode))
		return -ENOTEMPTY;
	/* A longer name takes more memory, as a new one does. */
	if (!replaced && strlen(to_name) > strlen(from_name) && !file_space_has_room())
		return -ENOSPC;
	entry = entry_create(to_name);
	if (!entry)
		return -ENOSPC;
	if (replaced)
		remove(to, to_name);
	insert(to, entry, (*find_known(from, from_name))->inode);
	remove(from, from_name);
	return 0;
}

static void directory_release(struct inode *dir)
{
	struct directory *directory = dir->private;

	free_charged(directory->buckets);
	kfree(directory);
	ramfs_inode_release(dir);
}

static const struct inode_ops directory_inode_ops = {
	.lookup = ramfs_lookup,
	.readdir = ramfs_readdir,
	.mkdir = ramfs_mkdir,
	.rmdir = ramfs_remove,
	.create = ramfs_create,
	.link = ramfs_link,
	.unlink = ramfs_remove,
	.rename = ramfs_rename,
	.release = directory_release,
};

int ramfs_fill(struct super_block *sb)
{
	sb->root = ramfs_inode_create(sb, S_IFDIR | 0755, NULL);
	if (!sb->root)
		return -ENOMEM;
	sb->root->i_nlink = 2;
	return 0;
}

static int tmpfs_fill(struct super_block *sb)
{
	int err = ramfs_fill(sb);

	if (!err)
		sb->root->i_mode |= S_IRWXUGO | S_ISVTX;
	return err;
}

static void move_entries(struct inode *dir, struct list_head *list)
{
	struct directory *directory = dir->private;

	while (!list_empty(&directory->entries))
		list_move_tail(directory->entries.next, list);
}

/* Nothing can reach the tree any more. A list of work stands in for recursion. */
static void ramfs_destroy(struct super_block *sb)
{
	LIST_HEAD(doomed);

	move_entries(sb->root, &doomed);
	while (!list_empty(&doomed)) {
		struct entry *entry = list_first_entry(&doomed, struct entry, link);

		list_del(&entry->link);
		if (S_ISDIR(entry->inode->i_mode))
			move_entries(entry->inode, &doomed);
		inode_put(entry->inode);
		free_charged(entry);
	}
}

/* Every instance shows the same figures. Blocks and inodes come out of the same space. */
void ramfs_statfs(struct statfs *statfs)
{
	size_t left = file_space_left(true);

	statfs->f_blocks = (file_space_used() + left) / PAGE_SIZE;
	statfs->f_bfree = left / PAGE_SIZE;
	statfs->f_bavail = file_space_left(false) / PAGE_SIZE;
	statfs->f_ffree = statfs->f_bfree * PAGE_SIZE / INODE_COST;
	statfs->f_files = statfs->f_ffree + __atomic_load_n(&inode_count, __ATOMIC_RELAXED);
}

struct filesystem ramfs_type = {
	.name = "ramfs",
	.magic = RAMFS_MAGIC,
	.stores_inodes = true,
	.fill = ramfs_fill,
	.destroy = ramfs_destroy,
};

struct filesystem tmpfs_type = {
	.name = "tmpfs",
	.magic = TMPFS_MAGIC,
	.stores_inodes = true,
	.fill = tmpfs_fill,
	.destroy = ramfs_destroy,
};
