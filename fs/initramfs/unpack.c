/*
 * Unpacks the boot loader's archives into the root filesystem. A later entry replaces an earlier
 * one of the same name, except that directories merge. The archive's memory is freed behind the
 * reader, so unpacking needs little more than the archive's own size.
 */
#include "cpio.h"

#include <kernel/mm.h>
#include <kernel/path_ops.h>
#include <kernel/printk.h>
#include <kernel/ramfs.h>
#include <kernel/string.h>
#include <kernel/time.h>

#define COPY_STEP (256 * KiB)
#define IMPLIED_DIRECTORY_MODE 0755

/*
 * A file with several names, of which at least one has been seen. Later entries may replace those,
 * so this counts as one more link to it.
 */
struct linked_file {
	struct list_head link;
	unsigned archive;
	u32 ino, dev_major, dev_minor;
	struct path path;
};

struct unpacker {
	struct cpio_reader reader;
	struct cpio_entry entry;
	char *name;	      /* a copy of the entry's, which outlives the archive's memory */
	phys_addr_t released; /* the archive's memory below this is free */
	struct list_head linked_files;
};

static void release_up_to(struct unpacker *unpacker, const char *position)
{
	phys_addr_t end = ALIGN_DOWN(virt_to_phys(position), PAGE_SIZE);

	if (end <= unpacker->released)
		return;
	page_release_range(unpacker->released, end);
	unpacker->released = end;
}

static bool has_links(const struct cpio_entry *entry)
{
	return entry->nlink > 1 && !S_ISDIR(entry->mode) && !S_ISLNK(entry->mode);
}

/* Returns the entry's file, or NULL if this entry is its first. */
static const struct path *earlier_file(const struct unpacker *unpacker)
{
	const struct cpio_entry *entry = &unpacker->entry;
	const struct linked_file *file;

	if (!has_links(entry))
		return NULL;
	list_for_each_entry(file, &unpacker->linked_files, link) {
		if (file->archive == unpacker->reader.archive && file->ino == entry->ino &&
		    file->dev_major == entry->dev_major && file->dev_minor == entry->dev_minor)
			return &file->path;
	}
	return NULL;
}

static int remember_file(struct unpacker *unpacker, const struct path *path)
{
	const struct cpio_entry *entry = &unpacker->entry;
	struct linked_file *file = kmalloc(sizeof(*file));

	if (!file)
		return -ENOMEM;
	file->archive = unpacker->reader.archive;
	file->ino = entry->ino;
	file->dev_major = entry->dev_major;
	file->dev_minor = entry->dev_minor;
	file->path = path_get(path->mount, path->inode);
	path->inode->i_nlink++;
	list_add(&file->link, &unpacker->linked_files);
	return 0;
}

static void forget_file(struct linked_file *file)
{
	file->path.inode->i_nlink--;
	path_put(&file->path);
	kfree(file);
}

static int create_symlink(struct path_name name, const struct cpio_entry *entry)
{
	char *target;
	int err;

	if (entry->size >= PATH_MAX)
		return -ENAMETOOLONG;
	if (!entry->size || !entry->data[0])
		return -EINVAL;
	target = kstrndup(entry->data, entry->size);
	if (!target)
		return -ENOMEM;
	err = fs_create(name, S_IFLNK | S_IRWXUGO, 0, target);
	kfree(target);
	return err;
}

static int try_create(struct unpacker *unpacker)
{
	const struct cpio_entry *entry = &unpacker->entry;
	struct path_name name = KERNEL_PATH(unpacker->name);
	const struct path *earlier = earlier_file(unpacker);
	unsigned mode = entry->mode & (S_IFMT | S_IALLUGO);

	if (earlier)
		return fs_link(earlier, name);
	if (S_ISLNK(mode))
		return create_symlink(name, entry);
	if (S_ISCHR(mode) || S_ISBLK(mode))
		return fs_create(name, mode, MKDEV(entry->rdev_major, entry->rdev_minor), NULL);
	if (S_ISREG(mode) || S_ISDIR(mode) || S_ISFIFO(mode) || S_ISSOCK(mode))
		return fs_create(name, mode, 0, NULL);
	return -EINVAL;
}

/* Errors are ignored: if a parent is missing, creating the entry itself fails. */
static void create_parents(char *name)
{
	for (char *slash = strchr(name + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		fs_create(KERNEL_PATH(name), S_IFDIR | IMPLIED_DIRECTORY_MODE, 0, NULL);
		*slash = '/';
	}
}

static int create(struct unpacker *unpacker)
{
	struct path_name name = KERNEL_PATH(unpacker->name);
	int err = try_create(unpacker);

	if (err == -ENOENT) {
		create_parents(unpacker->name);
		return try_create(unpacker);
	}
	if (err != -EEXIST)
		return err;
	err = fs_unlink(name);
	if (err == -EISDIR) {
		if (S_ISDIR(unpacker->entry.mode))
			return 0;
		err = fs_rmdir(name);
	}
	return err ? err : try_create(unpacker);
}

static int copy_data(struct unpacker *unpacker, struct inode *inode)
{
	const struct cpio_entry *entry = &unpacker->entry;
	int err = 0;

	/* Some writers repeat the data with every name of a file. */
	if (inode->i_size)
		err = inode->ops->truncate(inode, 0);
	for (size_t done = 0, size; done < entry->size && !err; done += size) {
		size = min(entry->size - done, COPY_STEP);
		err = ramfs_append(inode, entry->data + done, size);
		release_up_to(unpacker, entry->data + done + size);
	}
	return err;
}

static int unpack_entry(struct unpacker *unpacker)
{
	const struct cpio_entry *entry = &unpacker->entry;
	struct inode *inode;
	struct path path;
	int err;

	if (strlcpy(unpacker->name, entry->name, PATH_MAX) >= PATH_MAX)
		return -ENAMETOOLONG;
	err = create(unpacker);
	if (!err)
		err = path_resolve(KERNEL_PATH(unpacker->name), 0, &path);
	if (err)
		return err;
	inode = path.inode;
	if ((inode->i_mode ^ entry->mode) & S_IFMT)
		err = -EINVAL; /* a hard link to a file of another type */
	else if (S_ISREG(inode->i_mode) && entry->size)
		err = copy_data(unpacker, inode);
	if (!err && has_links(entry) && !earlier_file(unpacker))
		err = remember_file(unpacker, &path);
	if (!err) {
		/* No other task exists yet, so these need no lock. */
		inode->i_mode = entry->mode & (S_IFMT | S_IALLUGO);
		inode->i_uid.val = entry->uid;
		inode->i_gid.val = entry->gid;
		inode->mtime = (s64)(entry->mtime * NSEC_PER_SEC);
		inode->atime = inode->mtime;
	}
	path_put(&path);
	return err;
}

static const char *describe(int err)
{
	switch (err) {
	case -ENOMEM:
	case -ENOSPC:
		return "out of memory";
	case -EINVAL:
		return "its type or link target is not valid";
	case -ENAMETOOLONG:
		return "its name or link target is too long";
	case -ENOENT:
	case -ENOTDIR:
	case -ELOOP:
		return "its path does not lead to a directory";
	default:
		return "something else is in its place";
	}
}

static int unpack_entries(struct unpacker *unpacker)
{
	struct cpio_reader *reader = &unpacker->reader;
	enum cpio_result result;

	while ((result = cpio_next(reader, &unpacker->entry)) == CPIO_ENTRY) {
		int err = unpack_entry(unpacker);

		if (err) {
			pr_emerg("initramfs: cannot unpack \"%.100s\": %s", unpacker->name,
				 describe(err));
			return err;
		}
		release_up_to(unpacker, reader->data + reader->offset);
	}
	if (result == CPIO_END)
		return 0;
	pr_emerg("initramfs: the archive is damaged at byte %zu: %s", reader->offset,
		 reader->error);
	return -EINVAL;
}

int initramfs_unpack(u64 physical, size_t size)
{
	struct unpacker unpacker = {
		.reader = { .data = phys_to_virt(physical), .size = size },
		.name = kmalloc(PATH_MAX),
		.released = PAGE_ALIGN(physical),
		.linked_files = LIST_HEAD_INIT(unpacker.linked_files),
	};
	struct linked_file *file, *next;
	int err = unpacker.name ? unpack_entries(&unpacker) : -ENOMEM;

	release_up_to(&unpacker, unpacker.reader.data + size);
	list_for_each_entry_safe(file, next, &unpacker.linked_files, link)
		forget_file(file);
	kfree(unpacker.name);
	return err;
}
