/*
 * The user memory of one read or write, in one piece or in the several of readv and writev.
 * A file sees a single stream of bytes either way, so one writev is one write.
 */
#ifndef KERNEL_IO_H
#define KERNEL_IO_H

#include <kernel/compiler.h>
#include <kernel/types.h>
#include <kernel/uaccess.h>
#include <uapi/errno.h>

/* Longer transfers are cut, so that every result fits an int. */
#define MAX_TRANSFER (INT_MAX & ~(PAGE_SIZE - 1))

struct iovec {
	void __user *iov_base;
	size_t iov_len;
};

struct io {
	size_t size;		  /* bytes left in all pieces together */
	char __user *base;	  /* the next byte */
	size_t span;		  /* bytes left at base */
	const struct iovec *next; /* the pieces after this one; unset if span == size */
};

/*
 * An io over kernel memory has no span and no next piece, which keeps it off the inline paths. An
 * io of size 0 avoids them too, since they would refuse its address.
 */
static inline struct io io_on_kernel(const void *bytes, size_t size)
{
	return (struct io){ .size = size, .base = (char __user *)bytes };
}

#define IOVECS_ON_STACK 8

/* The kernel's copy of a program's array of pieces. */
struct io_vector {
	struct iovec *pieces;
	struct iovec few[IOVECS_ON_STACK];
};

/* Points io at count (<= IOV_MAX) pieces. On success, free the vector after io's last use. */
int io_vector_import(struct io_vector *vector, struct io *io, const struct iovec __user *source,
		     size_t count);
void io_vector_free(struct io_vector *vector);

int io_gather(struct io *io, void *to, size_t size);
int io_scatter(struct io *io, const void *from, size_t size);

/* Gives the next size (<= io->size) bytes of a read as zeroes. */
int io_clear(struct io *io, size_t size);

static inline void io_advance(struct io *io, size_t size)
{
	io->base += size;
	io->span -= size;
	io->size -= size;
}

/* Takes the next size (<= io->size) bytes of a write. Returns 0 or -EFAULT. May sleep. */
static inline int io_copy_in(struct io *io, void *to, size_t size)
{
	if (unlikely(size - 1 >= io->span))
		return io_gather(io, to, size);
	if (copy_from_user(to, io->base, size))
		return -EFAULT;
	io_advance(io, size);
	return 0;
}

/* Gives the next size (<= io->size) bytes of a read. Returns 0 or -EFAULT. May sleep. */
static inline int io_copy_out(struct io *io, const void *from, size_t size)
{
	if (unlikely(size - 1 >= io->span))
		return io_scatter(io, from, size);
	if (copy_to_user(io->base, from, size))
		return -EFAULT;
	io_advance(io, size);
	return 0;
}

#endif
