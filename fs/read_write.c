/* read, write, lseek and their relatives. */
#include "fd_table.h"

#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/syscall.h>

enum direction {
	READING,
	WRITING
};

/* Returns the size of the next piece of a transfer of size bytes. */
static size_t next_span(struct io *io, size_t size)
{
	while (!io->span) {
		io->base = io->next->iov_base;
		io->span = io->next->iov_len;
		io->next++;
	}
	return min(size, io->span);
}

static bool is_on_kernel(const struct io *io)
{
	return io->size && !io->span && !io->next;
}

static void *take_kernel_bytes(struct io *io, size_t size)
{
	io->base += size;
	io->size -= size;
	return (char *)io->base - size;
}

int io_gather(struct io *io, void *to, size_t size)
{
	if (is_on_kernel(io)) {
		memcpy(to, take_kernel_bytes(io, size), size);
		return 0;
	}
	for (size_t done = 0, span; done < size; done += span) {
		span = next_span(io, size - done);
		if (copy_from_user((char *)to + done, io->base, span))
			return -EFAULT;
		io_advance(io, span);
	}
	return 0;
}

int io_scatter(struct io *io, const void *from, size_t size)
{
	if (is_on_kernel(io)) {
		memcpy(take_kernel_bytes(io, size), from, size);
		return 0;
	}
	for (size_t done = 0, span; done < size; done += span) {
		span = next_span(io, size - done);
		if (copy_to_user(io->base, (const char *)from + done, span))
			return -EFAULT;
		io_advance(io, span);
	}
	return 0;
}

int io_clear(struct io *io, size_t size)
{
	if (is_on_kernel(io)) {
		memset(take_kernel_bytes(io, size), 0, size);
		return 0;
	}
	for (size_t done = 0, span; done < size; done += span) {
		span = next_span(io, size - done);
		if (clear_user(io->base, span))
			return -EFAULT;
		io_advance(io, span);
	}
	return 0;
}

/* Inlined, with its constant arguments, so that write(2) tests only what applies to it. */
static __always_inline long transfer_file(struct file *file, enum direction direction,
					  struct io *io, s64 *offset)
{
	long (*operation)(struct file * file, struct io * io, s64 * pos);

	if (unlikely(!file))
		return -EBADF;
	if (offset && !file->ops->llseek)
		return -ESPIPE;
	if (unlikely(!(direction == WRITING ? file->writable : file->readable)))
		return -EBADF;
	operation = direction == WRITING ? file->ops->write : file->ops->read;
	if (unlikely(!operation))
		return -EINVAL;
	return operation(file, io, offset ? offset : &file->pos);
}

/* offset is NULL to use the file's own position. */
static __always_inline long transfer(unsigned fd, enum direction direction, struct io *io,
				     s64 *offset)
{
	struct borrowed_file borrowed;
	long result;

	if (offset && *offset < 0)
		return -EINVAL;
	borrowed = fd_borrow(fd);
	result = transfer_file(borrowed.file, direction, io, offset);
	fd_return(borrowed);
	return result;
}

static __always_inline long transfer_buffer(unsigned fd, enum direction direction,
					    const char __user *buffer, size_t size, s64 *offset)
{
	struct io io;

	if (unlikely(size > MAX_TRANSFER)) {
		if (!access_ok(buffer, size))
			return -EFAULT;
		size = MAX_TRANSFER;
	}
	io.size = size;
	io.base = (char __user *)buffer;
	io.span = size;
	return transfer(fd, direction, &io, offset);
}

SYSCALL_DEFINE3(read, unsigned int, fd, char __user *, buf, size_t, count)
{
	return transfer_buffer(fd, READING, buf, count, NULL);
}

SYSCALL_DEFINE3(write, unsigned int, fd, const char __user *, buf, size_t, count)
{
	return transfer_buffer(fd, WRITING, buf, count, NULL);
}

SYSCALL_DEFINE4(pread64, unsigned int, fd, char __user *, buf, size_t, count, loff_t, pos)
{
	return transfer_buffer(fd, READING, buf, count, &pos);
}

SYSCALL_DEFINE4(pwrite64, unsigned int, fd, const char __user *, buf, size_t, count, loff_t, pos)
{
	return transfer_buffer(fd, WRITING, buf, count, &pos);
}

static int io_from_pieces(struct io *io, struct iovec *pieces, size_t count)
{
	*io = (struct io){ .next = pieces };
	for (size_t i = 0; i < count; i++) {
		if (pieces[i].iov_len > LONG_MAX)
			return -EINVAL;
		pieces[i].iov_len = min(pieces[i].iov_len, MAX_TRANSFER - io->size);
		io->size += pieces[i].iov_len;
	}
	if (io->size)
		next_span(io, io->size);
	return 0;
}

void io_vector_free(struct io_vector *vector)
{
	if (vector->pieces != vector->few)
		kfree(vector->pieces);
}

int io_vector_import(struct io_vector *vector, struct io *io, const struct iovec __user *source,
		     size_t count)
{
	size_t size = count * sizeof(*source);
	int err;

	vector->pieces = size > sizeof(vector->few) ? kmalloc(size) : vector->few;
	if (!vector->pieces)
		return -ENOMEM;
	err = copy_from_user(vector->pieces, source, size);
	if (!err)
		err = io_from_pieces(io, vector->pieces, count);
	if (err)
		io_vector_free(vector);
	return err;
}

static long transfer_vector(unsigned fd, enum direction direction,
			    const struct iovec __user *source, size_t count, s64 *offset)
{
	struct io_vector vector;
	struct io io;
	long result;

	if (count > IOV_MAX)
		return -EINVAL;
	result = io_vector_import(&vector, &io, source, count);
	if (result)
		return result;
	result = transfer(fd, direction, &io, offset);
	io_vector_free(&vector);
	return result;
}

SYSCALL_DEFINE3(readv, unsigned long, fd, const struct iovec __user *, vec, unsigned long, vlen)
{
	return transfer_vector(fd, READING, vec, vlen, NULL);
}

SYSCALL_DEFINE3(writev, unsigned long, fd, const struct iovec __user *, vec, unsigned long, vlen)
{
	return transfer_vector(fd, WRITING, vec, vlen, NULL);
}

SYSCALL_DEFINE5(preadv, unsigned long, fd, const struct iovec __user *, vec, unsigned long, vlen,
		unsigned long, pos_l, unsigned long, pos_h)
{
	(void)pos_h; /* the upper half of the offset only where a long has 32 bits */
	return transfer_vector(fd, READING, vec, vlen, &(s64){ (s64)pos_l });
}

SYSCALL_DEFINE5(pwritev, unsigned long, fd, const struct iovec __user *, vec, unsigned long, vlen,
		unsigned long, pos_l, unsigned long, pos_h)
{
	(void)pos_h;
	return transfer_vector(fd, WRITING, vec, vlen, &(s64){ (s64)pos_l });
}

SYSCALL_DEFINE3(lseek, unsigned int, fd, off_t, offset, unsigned int, whence)
{
	struct borrowed_file borrowed = fd_borrow(fd);
	struct file *file = borrowed.file;
	long result;

	if (!file || file->flags & O_PATH)
		result = -EBADF;
	else if (whence > SEEK_HOLE)
		result = -EINVAL;
	else
		result = file->ops->llseek ? file->ops->llseek(file, offset, (int)whence) : -ESPIPE;
	fd_return(borrowed);
	return result;
}

/* Every file is wholly in memory, so good advice changes nothing. */
SYSCALL_DEFINE4(fadvise64, int, fd, loff_t, offset, size_t, len, int, advice)
{
	struct file *file = fd_get(fd);
	int err = 0;

	(void)offset;
	if (!file)
		return -EBADF;
	if (file->flags & O_PATH)
		err = -EBADF;
	else if (S_ISFIFO(file->inode->mode))
		err = -ESPIPE;
	else if ((s64)len < 0 || advice < 0 || advice > POSIX_FADV_NOREUSE)
		err = -EINVAL;
	file_put(file);
	return err;
}
