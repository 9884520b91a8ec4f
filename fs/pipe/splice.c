/*
 * splice and sendfile. No byte leaves its source until nothing can keep it from its target:
 *
 * - Into a pipe, room and pages are found before the source is read. The source may block, so the
 *   pipe is not locked meanwhile; if another writer uses the room up, the pipe overfills.
 * - Out of a pipe, the bytes are lent to the target, and only those that it took are consumed.
 * - Between two other files, the source must have positions, and moves on by what was written.
 *   Or it sends its units itself, to a target that never waits.
 */
#include "pipe.h"

#include <kernel/fd_table.h>
#include <kernel/mm.h>
#include <kernel/poll.h>
#include <kernel/syscall.h>

#define SPLICE_F_MOVE 1
#define SPLICE_F_NONBLOCK 2
#define SPLICE_F_MORE 4
#define SPLICE_F_GIFT 8

#define SPLICE_FLAGS (SPLICE_F_MOVE | SPLICE_F_NONBLOCK | SPLICE_F_MORE | SPLICE_F_GIFT)
#define COPY_CHUNK (16 * KiB)

struct splice_end {
	struct file *file;
	s64 __user *user_offset; /* or NULL, for the file's own position */
	s64 offset;
};

struct splice {
	struct splice_end in, out;
	size_t size;
	bool may_block; /* on a pipe, or in splice_read */
};

static bool is_pipe(const struct file *file)
{
	return file->ops == &pipe_ops;
}

static s64 *position(struct splice_end *end)
{
	return end->user_offset ? &end->offset : &end->file->f_pos;
}

static long write_out(struct splice *splice, const void *bytes, size_t size)
{
	struct file *file = splice->out.file;
	struct io io = io_on_kernel(bytes, size);

	return file->ops->write(file, &io, position(&splice->out));
}

/* Returns the target pipe's room, once it is at least `needed`. */
static long wait_for_room(const struct splice *splice, size_t needed)
{
	struct pipe *pipe = splice->out.file->f_inode->pipe;
	int err = 0;

	while (!err) {
		size_t room = pipe_room(pipe);

		if (!READ_ONCE(pipe->readers.files)) {
			signal_raise(SIGPIPE);
			return -EPIPE;
		}
		/* An empty pipe takes one unit, however small the pipe is. */
		if (room >= needed || !READ_ONCE(pipe->used))
			return (long)max(room, needed);
		if (!splice->may_block)
			return -EAGAIN;
		err = wait_event_interruptible(&pipe->changed, pipe_can_write(pipe, needed) ||
								       !READ_ONCE(pipe->used));
	}
	return err;
}

static void free_pages_of(struct list_head *pages)
{
	while (!list_empty(pages)) {
		struct page *page = list_first_entry(pages, struct page, link);

		list_del(&page->link);
		page_put(page);
	}
}

static int reserve_pages(struct list_head *pages, size_t size)
{
	for (size_t reserved = 0; reserved < size; reserved += PAGE_SIZE) {
		struct page *page = page_alloc(0, ALLOC_USER);

		if (!page)
			return -ENOMEM;
		list_add_tail(&page->link, pages);
	}
	return 0;
}

/* With `spare` pages for all the bytes it cannot fail. Returns how many went in, or an error. */
static long fill_pipe(struct inode *inode, const void *bytes, size_t size, struct list_head *spare)
{
	struct io io = io_on_kernel(bytes, size);
	long result = 0;

	mutex_lock(&inode->lock);
	while (io.size && result >= 0)
		result = pipe_append(inode->pipe, &io, io.size, spare);
	mutex_unlock(&inode->lock);
	wake_up_events(&inode->pipe->changed, POLL_READABLE);
	return io.size < size ? (long)(size - io.size) : result;
}

static long read_in(struct splice *splice, void *buffer, size_t size)
{
	struct file *file = splice->in.file;
	struct io io = io_on_kernel(buffer, size);

	if (file->ops->splice_read)
		return file->ops->splice_read(file, &io, splice->may_block);
	return file->ops->read(file, &io, position(&splice->in));
}

static long file_to_pipe(struct splice *splice)
{
	struct file *source = splice->in.file;
	struct list_head spare = LIST_HEAD_INIT(spare);
	size_t unit = source->ops->splice_unit ? source->ops->splice_unit(source) : 1, size;
	char *buffer;
	long result;

	if (!source->ops->splice_read && !(source->ops->is_stream && source->ops->read))
		return -EINVAL;
	result = splice->size < unit ? -EINVAL : wait_for_room(splice, unit);
	if (result < 0)
		return result;
	size = min(splice->size, (size_t)result) / unit * unit;
	buffer = kmalloc(size);
	result = buffer ? reserve_pages(&spare, size) : -ENOMEM;
	if (!result)
		result = read_in(splice, buffer, size);
	if (result > 0)
		result = fill_pipe(splice->out.file->f_inode, buffer, result, &spare);
	free_pages_of(&spare);
	kfree(buffer);
	return result;
}

static int wait_for_data(const struct splice *splice)
{
	struct pipe *pipe = splice->in.file->f_inode->pipe;

	if (!splice->may_block)
		return pipe_can_read(pipe) ? 0 : -EAGAIN;
	return wait_event_interruptible(&pipe->changed, pipe_can_read(pipe));
}

/* Lends the front of the pipe to the target, with the lock dropped. Context: the source's lock. */
static long lend_front(struct splice *splice, size_t size)
{
	struct inode *inode = splice->in.file->f_inode;
	const char *bytes = pipe_front(inode->pipe, &size);
	long result;

	WRITE_ONCE(inode->pipe->lent, true);
	mutex_unlock(&inode->lock);
	if (is_pipe(splice->out.file))
		result = fill_pipe(splice->out.file->f_inode, bytes, size, NULL);
	else
		result = write_out(splice, bytes, size);
	mutex_lock(&inode->lock);
	WRITE_ONCE(inode->pipe->lent, false);
	if (result > 0)
		pipe_consume(inode->pipe, result);
	return result;
}

/* Moves what the pipe holds now, up to `size`. Returns false if another reader came first. */
static bool drain_pipe(struct splice *splice, size_t size, long *moved)
{
	struct inode *inode = splice->in.file->f_inode;
	long done = 0, result = 1;

	mutex_lock(&inode->lock);
	if (!pipe_can_read(inode->pipe)) {
		mutex_unlock(&inode->lock);
		return false;
	}
	size = min(size, inode->pipe->used);
	while ((size_t)done < size && result > 0) {
		result = lend_front(splice, size - done);
		done += max(result, 0L);
	}
	mutex_unlock(&inode->lock);
	wake_up(&inode->pipe->changed);
	*moved = done ? done : min(result, 0L);
	return true;
}

static bool takes_stream(const struct file *file)
{
	return file->ops->is_stream && file->ops->write && !(READ_ONCE(file->f_flags) & O_APPEND);
}

static long pipe_to_any(struct splice *splice)
{
	struct file *target = splice->out.file;
	long result;

	if (is_pipe(target) ? target->f_inode == splice->in.file->f_inode : !takes_stream(target))
		return -EINVAL;
	do {
		result = wait_for_data(splice);
		if (!result)
			result = is_pipe(target) ? wait_for_room(splice, 1) : LONG_MAX;
	} while (result > 0 && !drain_pipe(splice, min(splice->size, (size_t)result), &result));
	return result;
}

static long file_to_file(struct splice *splice)
{
	struct file *source = splice->in.file;
	s64 *from = position(&splice->in);
	long done = 0, result;
	char *buffer;

	if (!source->ops->is_stream || !source->ops->read || !source->ops->llseek ||
	    !takes_stream(splice->out.file))
		return -EINVAL;
	buffer = kmalloc(COPY_CHUNK);
	if (!buffer)
		return -ENOMEM;
	do {
		struct io io = io_on_kernel(buffer, min_t(size_t, splice->size - done, COPY_CHUNK));
		s64 start = READ_ONCE(*from);

		result = source->ops->read(source, &io, &(s64){ start });
		if (result > 0)
			result = write_out(splice, buffer, result);
		if (result > 0) {
			WRITE_ONCE(*from, start + result);
			done += result;
		}
	} while (result > 0 && (size_t)done < splice->size && !signal_pending());
	kfree(buffer);
	return done ? done : result;
}

static int read_offset(struct splice_end *end)
{
	if (!end->user_offset)
		return 0;
	if (!end->file->ops->llseek)
		return is_pipe(end->file) ? -ESPIPE : -EINVAL;
	/* Stored back at once, so that a read-only offset is refused before any byte moves. */
	if (get_user(end->offset, end->user_offset) || put_user(end->offset, end->user_offset))
		return -EFAULT;
	return end->offset < 0 ? -EINVAL : 0;
}

static int write_offset(const struct splice_end *end)
{
	return end->user_offset ? put_user(end->offset, end->user_offset) : 0;
}

static bool is_nonblocking_pipe(const struct file *file)
{
	return is_pipe(file) && READ_ONCE(file->f_flags) & O_NONBLOCK;
}

static long route_splice(struct splice *splice)
{
	if (is_pipe(splice->in.file))
		return pipe_to_any(splice);
	return is_pipe(splice->out.file) ? file_to_pipe(splice) : -EINVAL;
}

static long route_sendfile(struct splice *splice)
{
	return is_pipe(splice->out.file) ? file_to_pipe(splice) : file_to_file(splice);
}

static long check_and_move(struct splice *splice, long (*route)(struct splice *splice))
{
	struct file *in = splice->in.file, *out = splice->out.file;
	long result;

	if (!in || !out || !file_readable(in) || !file_writable(out))
		return -EBADF;
	result = read_offset(&splice->in);
	if (!result)
		result = read_offset(&splice->out);
	if (result || !splice->size)
		return result;
	splice->size = min_t(size_t, splice->size, MAX_TRANSFER);
	if (is_nonblocking_pipe(in) || is_nonblocking_pipe(out))
		splice->may_block = false;
	result = route(splice);
	return write_offset(&splice->in) || write_offset(&splice->out) ? -EFAULT : result;
}

static long move(int from, int to, struct splice *splice, long (*route)(struct splice *splice))
{
	struct borrowed_file in = fd_borrow(from), out = fd_borrow(to);
	long result;

	splice->in.file = in.file;
	splice->out.file = out.file;
	result = check_and_move(splice, route);
	fd_return(out);
	fd_return(in);
	return result;
}

SYSCALL_DEFINE6(splice, int, fd_in, loff_t __user *, off_in, int, fd_out, loff_t __user *, off_out,
		size_t, len, unsigned int, flags)
{
	struct splice splice = {
		.in.user_offset = off_in,
		.out.user_offset = off_out,
		.size = len,
		.may_block = !(flags & SPLICE_F_NONBLOCK),
	};

	/* The other flags are hints. */
	return flags & ~SPLICE_FLAGS ? -EINVAL : move(fd_in, fd_out, &splice, route_splice);
}

SYSCALL_DEFINE4(sendfile64, int, out_fd, int, in_fd, loff_t __user *, offset, size_t, count)
{
	struct splice splice = { .in.user_offset = offset, .size = count, .may_block = true };

	return move(in_fd, out_fd, &splice, route_sendfile);
}
