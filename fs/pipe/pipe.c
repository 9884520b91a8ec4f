/* Pipes and FIFOs. pipe.h has the invariants. */
#include "pipe.h"

#include <kernel/fd_table.h>
#include <kernel/mm.h>
#include <kernel/path.h>
#include <kernel/poll.h>
#include <kernel/syscall.h>
#include <uapi/ioctl.h>

#define DEFAULT_CAPACITY (64 * KiB)
#define MAX_CAPACITY (1 * MiB)

/* A read end that has never had a writer does not report a hang-up. */
static bool has_hung_up(const struct file *file, const struct pipe *pipe)
{
	return !READ_ONCE(pipe->writers.files) &&
	       READ_ONCE(pipe->writers.opens) != (unsigned long)file->private;
}

static struct page *first_page(const struct pipe *pipe)
{
	return list_first_entry(&pipe->pages, struct page, link);
}

static void drop_first_page(struct pipe *pipe)
{
	struct page *page = first_page(pipe);

	list_del(&page->link);
	WRITE_ONCE(pipe->page_count, pipe->page_count - 1);
	page_put(page);
}

const char *pipe_front(const struct pipe *pipe, size_t *size)
{
	*size = min(*size, pipe->used);
	*size = min(*size, PAGE_SIZE - pipe->offset);
	return (char *)page_address(first_page(pipe)) + pipe->offset;
}

void pipe_consume(struct pipe *pipe, size_t size)
{
	pipe->offset += size;
	WRITE_ONCE(pipe->used, pipe->used - size);
	if (pipe->offset == PAGE_SIZE && pipe->page_count > 1) {
		drop_first_page(pipe);
		pipe->offset = 0;
	}
	if (!pipe->used)
		pipe->offset = 0; /* the last page is kept for the next write */
}

/* Moves some bytes to the reader; the pipe is not empty. */
static long take(struct pipe *pipe, struct io *io)
{
	size_t size = io->size;
	const char *bytes = pipe_front(pipe, &size);

	if (io_copy_out(io, bytes, size))
		return -EFAULT;
	pipe_consume(pipe, size);
	return (long)size;
}

long pipe_append(struct pipe *pipe, struct io *io, size_t size, struct list_head *spare)
{
	size_t end = pipe->offset + pipe->used;
	struct page *page;

	if (end == pipe->page_count * PAGE_SIZE) {
		if (spare) {
			page = list_first_entry(spare, struct page, link);
			list_del(&page->link);
		} else {
			page = page_alloc(0, ALLOC_USER);
		}
		if (!page)
			return -ENOMEM;
		list_add_tail(&page->link, &pipe->pages);
		WRITE_ONCE(pipe->page_count, pipe->page_count + 1);
	}
	page = list_last_entry(&pipe->pages, struct page, link);
	size = min(size, PAGE_SIZE - PAGE_OFFSET(end));
	if (io_copy_in(io, (char *)page_address(page) + PAGE_OFFSET(end), size))
		return -EFAULT;
	WRITE_ONCE(pipe->used, pipe->used + size);
	return (long)size;
}

static long pipe_read(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	struct inode *inode = file->f_inode;
	struct pipe *pipe = inode->pipe;
	long done = 0, result = 0;

	mutex_lock(&inode->lock);
	while (io->size && !result && !pipe_can_read(pipe)) {
		mutex_unlock(&inode->lock);
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		result = wait_event_interruptible(&pipe->changed, pipe_can_read(pipe));
		mutex_lock(&inode->lock);
	}
	while (io->size && result >= 0 && pipe->used) {
		result = take(pipe, io);
		done += max(result, 0L);
	}
	mutex_unlock(&inode->lock);
	if (!done)
		return result;
	wake_up_events(&pipe->changed, POLL_WRITABLE);
	return done;
}

static long pipe_write(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	struct inode *inode = file->f_inode;
	struct pipe *pipe = inode->pipe;
	/* A small write waits until all of it fits, so that no other can split it. */
	bool atomic = io->size <= PIPE_BUF;
	long done = 0, result = 0;

	oom_make_room();
	mutex_lock(&inode->lock);
	while (io->size && result >= 0) {
		size_t needed = atomic ? io->size : 1;

		if (!pipe->readers.files) {
			signal_raise(SIGPIPE);
			result = -EPIPE;
		} else if (pipe_room(pipe) >= needed) {
			result = pipe_append(pipe, io, min(io->size, pipe_room(pipe)), NULL);
			done += max(result, 0L);
		} else if (file->f_flags & O_NONBLOCK) {
			result = -EAGAIN;
		} else {
			mutex_unlock(&inode->lock);
			wake_up_events(&pipe->changed, POLL_READABLE);
			result = wait_event_interruptible(&pipe->changed,
							  pipe_can_write(pipe, needed));
			mutex_lock(&inode->lock);
		}
	}
	mutex_unlock(&inode->lock);
	if (!done)
		return result;
	wake_up_events(&pipe->changed, POLL_READABLE);
	return done;
}

static unsigned pipe_poll(struct file *file, struct poll_table *table)
{
	struct pipe *pipe = file->f_inode->pipe;
	unsigned state = 0;

	poll_wait(table, &pipe->changed);
	/* In this order, so that a hang-up is never seen without the data written before it. */
	if (file_readable(file) && has_hung_up(file, pipe))
		state |= POLLHUP;
	if (file_readable(file) && READ_ONCE(pipe->used) && !READ_ONCE(pipe->lent))
		state |= POLL_READABLE;
	if (file_writable(file) && pipe_room(pipe) >= PIPE_BUF)
		state |= POLL_WRITABLE;
	if (file_writable(file) && !READ_ONCE(pipe->readers.files))
		state |= POLLERR;
	return state;
}

static long pipe_ioctl(struct file *file, unsigned command, unsigned long arg)
{
	if (command != FIONREAD)
		return -ENOTTY;
	return put_user((int)READ_ONCE(file->f_inode->pipe->used), (int __user *)arg);
}

long pipe_fcntl(struct file *file, unsigned command, unsigned long arg)
{
	struct pipe *pipe = file->f_inode->pipe;
	size_t capacity = PAGE_SIZE;
	long result = -EBUSY;

	if (command == F_GETPIPE_SZ)
		return (long)READ_ONCE(pipe->capacity);
	if (arg > MAX_CAPACITY)
		return -EPERM;
	while (capacity < arg)
		capacity *= 2;
	mutex_lock(&file->f_inode->lock);
	if (pipe->used <= capacity) {
		WRITE_ONCE(pipe->capacity, capacity);
		result = (long)capacity;
	}
	mutex_unlock(&file->f_inode->lock);
	wake_up(&pipe->changed);
	return result;
}

static void pipe_release(struct file *file)
{
	struct inode *inode = file->f_inode;
	struct pipe *pipe = inode->pipe;

	mutex_lock(&inode->lock);
	WRITE_ONCE(pipe->readers.files, pipe->readers.files - file_readable(file));
	WRITE_ONCE(pipe->writers.files, pipe->writers.files - file_writable(file));
	if (pipe->readers.files || pipe->writers.files) {
		wake_up(&pipe->changed);
	} else {
		while (pipe->page_count)
			drop_first_page(pipe);
		kfree(pipe);
		inode->pipe = NULL;
	}
	mutex_unlock(&inode->lock);
}

static void join_end(struct pipe_end *end)
{
	WRITE_ONCE(end->files, end->files + 1);
	WRITE_ONCE(end->opens, end->opens + 1);
}

/* Adds a file to the inode's pipe. Context: inode->lock. */
static int join(struct file *file)
{
	struct pipe *pipe = file->f_inode->pipe;

	if (!pipe) {
		pipe = kzalloc(sizeof(*pipe));
		if (!pipe)
			return -ENOMEM;
		INIT_LIST_HEAD(&pipe->pages);
		pipe->capacity = DEFAULT_CAPACITY;
		wait_queue_init(&pipe->changed);
		file->f_inode->pipe = pipe;
	}
	/* For has_hung_up(): the writers that had come and gone before this file. */
	file->private = (void *)(unsigned long)(pipe->writers.opens - pipe->writers.files);
	if (file_readable(file))
		join_end(&pipe->readers);
	if (file_writable(file))
		join_end(&pipe->writers);
	wake_up(&pipe->changed);
	return 0;
}

static int pipe_open(struct file *file)
{
	struct inode *inode = file->f_inode;
	const struct pipe_end *partner;
	struct pipe_end seen;
	bool named = inode->i_sb->type->stores_inodes; /* rather than reached through /proc */
	int err;

	if (!file_readable(file) && !file_writable(file))
		return -EINVAL;
	mutex_lock(&inode->lock);
	if (named && !file_readable(file) && file->f_flags & O_NONBLOCK &&
	    !(inode->pipe && inode->pipe->readers.files))
		err = -ENXIO;
	else
		err = join(file);
	if (err) {
		mutex_unlock(&inode->lock);
		return err;
	}
	partner = file_readable(file) ? &inode->pipe->writers : &inode->pipe->readers;
	seen = *partner;
	mutex_unlock(&inode->lock);

	if (!named || seen.files || file->f_flags & O_NONBLOCK)
		return 0;
	err = wait_event_interruptible(&inode->pipe->changed,
				       READ_ONCE(partner->opens) != seen.opens);
	if (err)
		pipe_release(file);
	return err;
}

static size_t pipe_footprint(const struct file *file)
{
	const struct pipe *pipe = file->f_inode->pipe;
	unsigned ends = READ_ONCE(pipe->readers.files) + READ_ONCE(pipe->writers.files);

	return READ_ONCE(pipe->page_count) * PAGE_SIZE / max(ends, 1U);
}

const struct file_ops pipe_ops = {
	.open = pipe_open,
	.release = pipe_release,
	.read = pipe_read,
	.write = pipe_write,
	.poll = pipe_poll,
	.ioctl = pipe_ioctl,
	.footprint = pipe_footprint,
};

/* Returns a descriptor for one end. */
static int install_end(const struct path *path, unsigned flags)
{
	struct file *file = file_create(path, flags & ~O_CLOEXEC);
	int err;

	if (!file)
		return -ENOMEM;
	err = pipe_open(file);
	if (err) {
		file_put(file);
		return err;
	}
	file->ops = &pipe_ops;
	return fd_install(file, flags & O_CLOEXEC);
}

static int create_pipe(int __user *destination, int flags)
{
	struct path path;
	int fds[2], err;

	if (flags & ~(O_CLOEXEC | O_NONBLOCK))
		return -EINVAL;
	err = path_create_anonymous("pipe", S_IFIFO | 0600, &path);
	if (err)
		return err;
	fds[0] = install_end(&path, flags | O_RDONLY);
	fds[1] = fds[0] < 0 ? fds[0] : install_end(&path, flags | O_WRONLY);
	path_put(&path);
	err = fds[1] < 0 ? fds[1] : copy_to_user(destination, fds, sizeof(fds));
	for (size_t i = 0; err && i < ARRAY_SIZE(fds); i++) {
		if (fds[i] >= 0)
			fd_close(fds[i]);
	}
	return err;
}

SYSCALL_DEFINE1(pipe, int __user *, fildes)
{
	return create_pipe(fildes, 0);
}

SYSCALL_DEFINE2(pipe2, int __user *, fildes, int, flags)
{
	return create_pipe(fildes, flags);
}
