/*
 * A pipe's data is one run of bytes in a queue of pages: it starts at `offset` in the first and
 * ends in the last. A pipe exists while any file has its inode open. After a splice, `used` may
 * be more than `capacity`.
 *
 * inode->lock guards everything. Waiters and poll read single words without it, and every change
 * to one of those is followed by a wake-up.
 */
#ifndef FS_PIPE_H
#define FS_PIPE_H

#include <kernel/file.h>
#include <kernel/wait.h>

struct pipe_end {
	unsigned files;
	unsigned opens; /* ever, so that a waiting open sees even a partner that has left again */
};

struct pipe {
	struct list_head pages;
	size_t page_count;
	size_t offset, used, capacity;
	bool lent; /* a splice is writing the front bytes out, and other readers wait */
	struct pipe_end readers, writers;
	struct wait_queue changed;
};

static inline size_t pipe_room(const struct pipe *pipe)
{
	size_t capacity = READ_ONCE(pipe->capacity), used = READ_ONCE(pipe->used);

	return used < capacity ? capacity - used : 0;
}

static inline bool pipe_can_read(const struct pipe *pipe)
{
	return !READ_ONCE(pipe->lent) && (READ_ONCE(pipe->used) || !READ_ONCE(pipe->writers.files));
}

static inline bool pipe_can_write(const struct pipe *pipe, size_t size)
{
	return pipe_room(pipe) >= size || !READ_ONCE(pipe->readers.files);
}

/* The oldest bytes of a pipe that is not empty. Cuts *size down to those that lie together. */
const char *pipe_front(const struct pipe *pipe, size_t *size);
void pipe_consume(struct pipe *pipe, size_t size);

/*
 * Adds up to `size` bytes, whatever the capacity, and returns how many or an error. A new page
 * comes from `spare`, or from the allocator if that is NULL.
 */
long pipe_append(struct pipe *pipe, struct io *io, size_t size, struct list_head *spare);

#endif
