/*
 * Directories in memory. An entry holds a reference to its inode, which is all that keeps an
 * unused file alive. Entries are in a list, oldest first, for reading, and in a hash table that
 * grows with the directory, for lookups. namespace_lock guards both.
 */
#include "../internal.h"
#include "ramfs.h"

#include <kernel/mm.h>
#include <kernel/printk.h>
#include <kernel/string.h>
#include <kernel/vm_object.h>

#define FIRST_BUCKET_COUNT 4
#define ENTRIES_PER_BUCKET 2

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
static u64 last_ino; /* namespace_lock */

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
	kfree(directory->buckets);
	directory->buckets = buckets;
	directory->bucket_count *= 2;
	list_for_each(entry, &directory->entries, link)
		hash_entry(dir, entry);
}

static struct entry *entry_create(const char *name)
{
	size_t size = strlen(name) + 1;
	struct entry *entry = kmalloc(sizeof(*entry) + size);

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
	inode->nlink += S_ISDIR(inode->mode) ? 2 : 1;
	dir->nlink += S_ISDIR(inode->mode);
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
	kfree(entry);

	inode->nlink -= S_ISDIR(inode->mode) ? 2 : 1;
	dir->nlink -= S_ISDIR(inode->mode);
	inode_mark_modified(dir);
	inode->ctime = dir->ctime;
	inode_put(inode);
}

static int symlink_readlink(struct inode *link, char *buffer)
{
	strlcpy(buffer, link->private, PATH_MAX);
	return 0;
}

static void symlink_release(struct inode *link)
{
	kfree(link->private);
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
	list_init(&directory->entries);
	directory->bucket_count = FIRST_BUCKET_COUNT;
	directory->buckets = kcalloc(directory->bucket_count, sizeof(struct entry *));
	if (!directory->buckets) {
		kfree(directory);
		return NULL;
	}
	return directory;
}

/* Gives a new inode what its type needs. Its operations come last: they free the rest. */
static bool equip(struct inode *inode, const char *target)
{
	switch (inode->mode & S_IFMT) {
	case S_IFREG:
		inode->contents = vm_object_create(0);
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
		inode->private = kstrdup(target);
		inode->size = (s64)strlen(target);
		inode->ops = &symlink_inode_ops;
		return inode->private;
	default:
		return true;
	}
}

static struct inode *ramfs_inode_create(struct superblock *sb, unsigned mode, const char *target)
{
	struct inode *inode = inode_create(sb, mode, NULL, NULL);

	if (!inode)
		return NULL;
	if (!equip(inode, target)) {
		inode_put(inode);
		return NULL;
	}
	inode->ino = ++last_ino;
	inode->nlink = 0;
	inode->uid = current->cred.euid;
	inode->gid = current->cred.egid;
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

	list_for_each(entry, &directory->entries, link) {
		if (!dir_emit_at(cursor, entry->key, entry->name, entry->inode->mode,
				 entry->inode->ino))
			break;
	}
	return 0;
}

static int ramfs_link(struct inode *dir, const char *name, struct inode *inode)
{
	/* Names are kernel memory that outlives its maker, so they must not use up the reserves. */
	struct entry *entry = mem_can_spare(1) ? entry_create(name) : NULL;

	if (!entry)
		return -ENOSPC;
	insert(dir, entry, inode);
	return 0;
}

static int ramfs_create(struct inode *dir, const char *name, unsigned mode, unsigned rdev,
			const char *target)
{
	struct inode *inode = ramfs_inode_create(dir->sb, mode, target);
	/* Left to the first lookup, this copy would come out of the reserves. */
	char *copy = inode ? kstrdup(name) : NULL;
	int err;

	if (!copy) {
		inode_put(inode);
		return -ENOSPC;
	}
	inode_set_name(inode, dir, copy);
	inode->rdev = rdev;
	if (dir->mode & S_ISGID) {
		inode->gid = dir->gid;
		if (S_ISDIR(mode))
			inode->mode |= S_ISGID;
	}
	err = ramfs_link(dir, name, inode);
	inode_put(inode);
	return err;
}

static int ramfs_mkdir(struct inode *dir, const char *name, unsigned mode)
{
	return ramfs_create(dir, name, mode, 0, NULL);
}

static bool has_entries(const struct inode *inode)
{
	return S_ISDIR(inode->mode) && ((struct directory *)inode->private)->entry_count;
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
	if (!replaced && strlen(to_name) > strlen(from_name) && !mem_can_spare(1))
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

	kfree(directory->buckets);
	kfree(directory);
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

int ramfs_fill(struct superblock *sb)
{
	sb->root = ramfs_inode_create(sb, S_IFDIR | 0755, NULL);
	if (!sb->root)
		return -ENOMEM;
	sb->root->nlink = 2;
	return 0;
}

static int tmpfs_fill(struct superblock *sb)
{
	int err = ramfs_fill(sb);

	if (!err)
		sb->root->mode |= S_IRWXUGO | S_ISVTX;
	return err;
}

static void move_entries(struct inode *dir, struct list_head *list)
{
	struct directory *directory = dir->private;

	while (!list_empty(&directory->entries))
		list_move_tail(directory->entries.next, list);
}

/* Nothing can reach the tree any more. A list of work stands in for recursion. */
static void ramfs_destroy(struct superblock *sb)
{
	LIST_HEAD(doomed);

	move_entries(sb->root, &doomed);
	while (!list_empty(&doomed)) {
		struct entry *entry = list_first_entry(&doomed, struct entry, link);

		list_del(&entry->link);
		if (S_ISDIR(entry->inode->mode))
			move_entries(entry->inode, &doomed);
		inode_put(entry->inode);
		kfree(entry);
	}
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
