/*
 * Reading directories. A directory's position is the lowest key that has not been returned. "."
 * and ".." have the first two, and the filesystem's keys follow.
 */
#include <kernel/fd_table.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/syscall.h>

enum {
	KEY_DOT,
	KEY_DOT_DOT,
	KEY_FIRST_ENTRY
};

struct dir_cursor {
	const struct inode *dir;
	u64 position;
	u64 offered; /* entries so far, which is the key that dir_emit() gives the next one */
	char *buffer;
	size_t used, size;
	bool full;
};

static bool emit(struct dir_cursor *cursor, u64 key, const char *name, unsigned mode, u64 ino)
{
	struct linux_dirent64 *record = (void *)(cursor->buffer + cursor->used);
	size_t length, size;

	if (cursor->full || key < cursor->position)
		return !cursor->full;
	length = strlen(name);
	size = ALIGN_UP(offsetof(struct linux_dirent64, d_name) + length + 1, sizeof(u64));
	if (size > cursor->size - cursor->used) {
		cursor->full = true;
		return false;
	}
	memset(record, 0, size);
	record->d_ino = ino ? ino : inode_default_number(cursor->dir, name);
	record->d_off = (s64)key + 1;
	record->d_reclen = size;
	record->d_type = MODE_TO_DIRENT_TYPE(mode);
	memcpy(record->d_name, name, length);
	cursor->used += size;
	cursor->position = key + 1;
	return true;
}

bool dir_emit_at(struct dir_cursor *cursor, u64 key, const char *name, unsigned mode, u64 ino)
{
	return emit(cursor, KEY_FIRST_ENTRY + key, name, mode, ino);
}

bool dir_emit(struct dir_cursor *cursor, const char *name, unsigned mode)
{
	return dir_emit_at(cursor, cursor->offered++, name, mode, 0);
}

static int fill_buffer(struct inode *dir, struct dir_cursor *cursor)
{
	int err = 0;

	mutex_lock(&namespace_lock);
	if (dir->dentry.deleted) {
		err = -ENOENT;
	} else {
		emit(cursor, KEY_DOT, ".", S_IFDIR, dir->i_ino);
		emit(cursor, KEY_DOT_DOT, "..", S_IFDIR, dir->dentry.d_parent->d_inode->i_ino);
		if (dir->ops->readdir)
			err = dir->ops->readdir(dir, cursor);
	}
	mutex_unlock(&namespace_lock);
	if (err < 0)
		return err;
	return cursor->full && !cursor->used ? -EINVAL : 0;
}

static long read_entries(struct file *file, void __user *destination, size_t size)
{
	struct dir_cursor cursor = { .dir = file->f_inode,
				     .size = min(size, KMALLOC_MAX_CONTIGUOUS) };
	int err;

	if (file->ops != &directory_ops)
		return file->f_flags & O_PATH ? -EBADF : -ENOTDIR;
	if (!size)
		return -EINVAL;
	cursor.buffer = kmalloc(cursor.size);
	if (!cursor.buffer)
		return -ENOMEM;
	mutex_lock(&file->lock);
	cursor.position = READ_ONCE(file->f_pos);
	err = fill_buffer(file->f_inode, &cursor);
	if (!err)
		err = copy_to_user(destination, cursor.buffer, cursor.used);
	if (!err)
		file->f_pos = (s64)cursor.position;
	mutex_unlock(&file->lock);
	kfree(cursor.buffer);
	return err ? err : (long)cursor.used;
}

SYSCALL_DEFINE3(getdents64, unsigned int, fd, struct linux_dirent64 __user *, dirent, unsigned int,
		count)
{
	struct borrowed_file borrowed = fd_borrow(fd);
	long result = borrowed.file ? read_entries(borrowed.file, dirent, count) : -EBADF;

	fd_return(borrowed);
	return result;
}

static long directory_read(struct file *file __maybe_unused, struct io *io __maybe_unused,
			   s64 *pos __maybe_unused)
{
	return -EISDIR;
}

const struct file_ops directory_ops = { .read = directory_read, .llseek = file_llseek };
