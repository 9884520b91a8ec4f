/* read, write, lseek and their relatives. */
#include <kernel/fd_table.h>
#include <kernel/syscall.h>

enum direction {
	READING,
	WRITING
};

/* Inlined, with its constant arguments, so that write(2) tests only what applies to it. */
static __always_inline long transfer(struct file *file, enum direction direction, struct io *io,
				     s64 *pos)
{
	long (*operation)(struct file * file, struct io * io, s64 * pos);

	if (unlikely(!(direction == WRITING ? file_writable(file) : file_readable(file))))
		return -EBADF;
	operation = direction == WRITING ? file->ops->write : file->ops->read;
	if (unlikely(!operation))
		return -EINVAL;
	return operation(file, io, pos);
}

static __always_inline long transfer_bytes(struct file *file, enum direction direction,
					   const char __user *buffer, size_t size, s64 *pos)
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
	return transfer(file, direction, &io, pos);
}

static __linux_name ssize_t vfs_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	return transfer_bytes(file, READING, buf, count, pos);
}

static __linux_name ssize_t vfs_write(struct file *file, const char __user *buf, size_t count,
				      loff_t *pos)
{
	return transfer_bytes(file, WRITING, buf, count, pos);
}

/* Here and below, offset is NULL to use the file's own position. */
static __always_inline int check_file(const struct file *file, const s64 *offset)
{
	if (offset && *offset < 0)
		return -EINVAL;
	if (unlikely(!file))
		return -EBADF;
	return offset && !file->ops->llseek ? -ESPIPE : 0;
}

static __always_inline long transfer_buffer(unsigned fd, enum direction direction,
					    const char __user *buffer, size_t size, s64 *offset)
{
	struct borrowed_file borrowed = fd_borrow(fd);
	struct file *file = borrowed.file;
	long result = check_file(file, offset);

	if (!result && direction == WRITING)
		result = vfs_write(file, buffer, size, offset ?: &file->f_pos);
	else if (!result)
		result = vfs_read(file, (char __user *)buffer, size, offset ?: &file->f_pos);
	fd_return(borrowed);
	return result;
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

static long transfer_vector(unsigned fd, enum direction direction,
			    const struct iovec __user *source, size_t count, s64 *offset)
{
	struct borrowed_file borrowed;
	struct io_vector vector;
	struct io io;
	long result;

	if (count > IOV_MAX)
		return -EINVAL;
	result = io_vector_import(&vector, &io, source, count);
	if (result)
		return result;
	borrowed = fd_borrow(fd);
	result =
		check_file(borrowed.file, offset)
			?: transfer(borrowed.file, direction, &io, offset ?: &borrowed.file->f_pos);
	fd_return(borrowed);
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

	if (!file || file->f_flags & O_PATH)
		result = -EBADF;
	else if (whence > SEEK_HOLE)
		result = -EINVAL;
	else
		result = file->ops->llseek ? file->ops->llseek(file, offset, (int)whence) : -ESPIPE;
	fd_return(borrowed);
	return result;
}
