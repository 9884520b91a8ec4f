/* The memory of a transfer, where it is not one piece of the user's; see <kernel/io.h>. */
#include <kernel/io.h>
#include <kernel/slab.h>
#include <kernel/string.h>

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
	static const u8 zeroes[1024];

	for (size_t done = 0; done < size; done += sizeof(zeroes))
		if (io_copy_out(io, zeroes, min(size - done, sizeof(zeroes))))
			return -EFAULT;
	return 0;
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
