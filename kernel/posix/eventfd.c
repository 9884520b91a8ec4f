/* eventfd: a counter that writes add to and reads empty, or count down if it is a semaphore. */
#include <kernel/file.h>
#include <kernel/poll.h>
#include <kernel/slab.h>
#include <kernel/syscall.h>
#include <kernel/wait.h>
#include <uapi/eventfd.h>

#define COUNT_MAX (~0UL - 1)

struct eventfd {
	u64 count;	/* atomic */
	bool semaphore; /* immutable */
	struct wait_queue changed;
};

static bool replace_count(struct eventfd *eventfd, u64 old, u64 count)
{
	return __atomic_compare_exchange_n(&eventfd->count, &old, count, false, __ATOMIC_SEQ_CST,
					   __ATOMIC_RELAXED);
}

static bool try_take(struct eventfd *eventfd, u64 *taken)
{
	u64 count;

	do {
		count = READ_ONCE(eventfd->count);
		if (!count)
			return false;
		*taken = eventfd->semaphore ? 1 : count;
	} while (!replace_count(eventfd, count, count - *taken));
	return true;
}

static bool try_add(struct eventfd *eventfd, u64 value)
{
	u64 count;

	do {
		count = READ_ONCE(eventfd->count);
		if (value > COUNT_MAX - count)
			return false;
	} while (!replace_count(eventfd, count, count + value));
	return true;
}

static long eventfd_read(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	struct eventfd *eventfd = file->private;
	u64 value;
	int err;

	if (io->size < sizeof(value))
		return -EINVAL;
	if (READ_ONCE(file->f_flags) & O_NONBLOCK)
		err = try_take(eventfd, &value) ? 0 : -EAGAIN;
	else
		err = wait_event_interruptible(&eventfd->changed, try_take(eventfd, &value));
	if (err)
		return err;
	wake_up_events(&eventfd->changed, POLL_WRITABLE);
	return io_copy_out(io, &value, sizeof(value)) ? -EFAULT : (long)sizeof(value);
}

static long eventfd_write(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	struct eventfd *eventfd = file->private;
	u64 value;
	int err;

	if (io->size != sizeof(value))
		return -EINVAL;
	if (io_copy_in(io, &value, sizeof(value)))
		return -EFAULT;
	if (value > COUNT_MAX)
		return -EINVAL;
	if (READ_ONCE(file->f_flags) & O_NONBLOCK)
		err = try_add(eventfd, value) ? 0 : -EAGAIN;
	else
		err = wait_event_interruptible(&eventfd->changed, try_add(eventfd, value));
	if (err)
		return err;
	wake_up_events(&eventfd->changed, POLL_READABLE);
	return sizeof(value);
}

static unsigned eventfd_poll(struct file *file, struct poll_table *table)
{
	struct eventfd *eventfd = file->private;
	u64 count;

	poll_wait(table, &eventfd->changed);
	count = READ_ONCE(eventfd->count);
	return (count ? POLLIN : 0) | (count < COUNT_MAX ? POLLOUT : 0);
}

static void eventfd_release(struct file *file)
{
	kfree(file->private);
}

static const struct file_ops eventfd_ops = {
	.release = eventfd_release,
	.read = eventfd_read,
	.write = eventfd_write,
	.poll = eventfd_poll,
};

static int eventfd_create(unsigned count, int flags)
{
	struct eventfd *eventfd;
	struct file *file;

	if (flags & ~(EFD_SEMAPHORE | EFD_NONBLOCK | EFD_CLOEXEC))
		return -EINVAL;
	eventfd = kmalloc(sizeof(*eventfd));
	if (!eventfd)
		return -ENOMEM;
	*eventfd = (struct eventfd){ .count = count, .semaphore = flags & EFD_SEMAPHORE };
	wait_queue_init(&eventfd->changed);
	file = file_create_anonymous("anon_inode:[eventfd]", 0600, &eventfd_ops, eventfd,
				     O_RDWR | (flags & EFD_NONBLOCK));
	if (!file) {
		kfree(eventfd);
		return -ENOMEM;
	}
	return fd_install(file, flags & EFD_CLOEXEC);
}

SYSCALL_DEFINE1(eventfd, unsigned int, count)
{
	return eventfd_create(count, 0);
}

SYSCALL_DEFINE2(eventfd2, unsigned int, count, int, flags)
{
	return eventfd_create(count, flags);
}
