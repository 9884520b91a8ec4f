/*
 * Regular files in memory. The contents are a vm_object, the same that mappings show, so reads,
 * writes and mappings always agree. inode->lock makes each read, write and truncation atomic, and
 * with it the move of a position that several tasks share.
 */
#include <kernel/ramfs.h>
#include <kernel/string.h>
#include <kernel/task.h>
#include <kernel/vm_object.h>
#include <uapi/ioctl.h>

/* How much of a transfer lies in the page of pos. */
static size_t in_page(s64 pos, size_t size)
{
	return min(size, PAGE_SIZE - PAGE_OFFSET(pos));
}

static void set_size(struct inode *inode, s64 size)
{
	vm_object_resize(inode->contents, size);
	WRITE_ONCE(inode->i_size, size);
}

static int read_page(struct inode *inode, struct io *io, s64 pos, size_t size)
{
	struct page *page = vm_object_find_page(inode->contents, pos >> PAGE_SHIFT);
	int err;

	if (!page)
		return io_clear(io, size);
	err = io_copy_out(io, (char *)page_address(page) + PAGE_OFFSET(pos), size);
	page_put(page);
	return err;
}

static long ramfs_read(struct file *file, struct io *io, s64 *pos)
{
	struct inode *inode = file->f_inode;
	s64 start, at;
	int err = 0;

	mutex_lock(&inode->lock);
	start = READ_ONCE(*pos);
	for (at = start; io->size && at < inode->i_size && !fatal_signal_pending();) {
		size_t size = in_page(at, min_t(size_t, io->size, inode->i_size - at));

		err = read_page(inode, io, at, size);
		if (err)
			break;
		at += (s64)size;
	}
	*pos = at;
	mutex_unlock(&inode->lock);
	return at > start ? at - start : err;
}

static int write_page(struct inode *inode, struct io *io, s64 pos, size_t size)
{
	struct page *page;
	char *destination;
	int err;

	if (pos >= VM_OBJECT_MAX_SIZE)
		return -EFBIG;
	page = vm_object_get_page(inode->contents, pos >> PAGE_SHIFT);
	if (!page)
		return -ENOSPC;
	destination = (char *)page_address(page) + PAGE_OFFSET(pos);
	err = io_copy_in(io, destination, size);
	if (err && pos + (s64)size > inode->i_size) {
		/* What lies past the end must read as zeroes when the file grows. */
		size_t kept = max(inode->i_size - pos, 0L);

		memset(destination + kept, 0, size - kept);
	}
	page_put(page);
	return err;
}

static int refuse_past_limit(void)
{
	signal_raise(SIGXFSZ);
	return -EFBIG;
}

static long ramfs_write(struct file *file, struct io *io, s64 *pos)
{
	unsigned long limit = current_rlimit(RLIMIT_FSIZE);
	struct inode *inode = file->f_inode;
	s64 start, at;
	int err = 0;

	mutex_lock(&inode->lock);
	start = file->f_flags & O_APPEND ? inode->i_size : READ_ONCE(*pos);
	if (io->size && (u64)start >= limit)
		err = refuse_past_limit();
	for (at = start; io->size && (u64)at < limit && !fatal_signal_pending();) {
		size_t size = in_page(at, min(io->size, limit - at));

		err = write_page(inode, io, at, size);
		if (err)
			break;
		at += (s64)size;
	}
	if (at > start) {
		if (at > inode->i_size)
			set_size(inode, at);
		inode_mark_modified(inode);
		*pos = at;
	}
	mutex_unlock(&inode->lock);
	return at > start ? at - start : err;
}

int ramfs_append(struct inode *inode, const void *data, size_t size)
{
	size_t done = 0;

	mutex_lock(&inode->lock);
	while (done < size) {
		s64 at = inode->i_size + (s64)done;
		size_t part = in_page(at, size - done);
		struct page *page = vm_object_get_page(inode->contents, at >> PAGE_SHIFT);

		if (!page)
			break;
		memcpy((char *)page_address(page) + PAGE_OFFSET(at), (const char *)data + done,
		       part);
		page_put(page);
		done += part;
	}
	set_size(inode, inode->i_size + (s64)done);
	mutex_unlock(&inode->lock);
	return done == size ? 0 : -ENOSPC;
}

static s64 ramfs_llseek(struct file *file, s64 offset, int whence)
{
	mutex_lock(&file->f_inode->lock);
	offset = file_llseek(file, offset, whence);
	mutex_unlock(&file->f_inode->lock);
	return offset;
}

static long ramfs_ioctl(struct file *file, unsigned command, unsigned long arg)
{
	s64 left = READ_ONCE(file->f_inode->i_size) - READ_ONCE(file->f_pos);

	if (command != FIONREAD)
		return -ENOTTY;
	return put_user((int)clamp(left, 0L, (long)INT_MAX), (int __user *)arg);
}

static struct vm_object *ramfs_mmap(struct file *file, struct map_request *request __maybe_unused)
{
	return file->f_inode->contents;
}

const struct file_ops ramfs_file_ops = {
	.read = ramfs_read,
	.write = ramfs_write,
	.llseek = ramfs_llseek,
	.ioctl = ramfs_ioctl,
	.mmap = ramfs_mmap,
	.is_stream = true,
};

static int ramfs_truncate(struct inode *inode, s64 size)
{
	if (size > READ_ONCE(inode->i_size) && (u64)size > current_rlimit(RLIMIT_FSIZE))
		return refuse_past_limit();
	if (size > VM_OBJECT_MAX_SIZE)
		return -EFBIG;
	mutex_lock(&inode->lock);
	set_size(inode, size);
	inode_mark_modified(inode);
	mutex_unlock(&inode->lock);
	return 0;
}

static void ramfs_release(struct inode *inode)
{
	vm_object_put(inode->contents);
	ramfs_inode_release(inode);
}

const struct inode_ops ramfs_file_inode_ops = {
	.truncate = ramfs_truncate,
	.release = ramfs_release,
};
