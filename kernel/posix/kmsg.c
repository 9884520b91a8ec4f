/* /dev/kmsg: one record of the kernel's log for each read or write. */
#include <kernel/device.h>
#include <kernel/init.h>
#include <kernel/poll.h>
#include <kernel/printk.h>
#include <kernel/signal.h>
#include <kernel/slab.h>
#include <kernel/wait.h>

struct log_reader {
	u64 sequence;		 /* file->lock */
	char line[LOG_LINE_MAX]; /* file->lock */
};

static int kmsg_open(struct file *file)
{
	struct log_reader *reader = kmalloc(sizeof(*reader));

	if (!reader)
		return -ENOMEM;
	reader->sequence = log_first_sequence();
	file->private = reader;
	return 0;
}

static void kmsg_release(struct file *file)
{
	kfree(file->private);
}

static long read_record(struct file *file, struct io *io)
{
	struct log_reader *reader = file->private;
	long result;

	mutex_lock(&file->lock);
	result = log_read_record(&reader->sequence, reader->line,
				 min(io->size, sizeof(reader->line)));
	if (result > 0 && io_copy_out(io, reader->line, result))
		result = -EFAULT;
	mutex_unlock(&file->lock);
	return result;
}

static bool has_record(const struct file *file)
{
	const struct log_reader *reader = file->private;

	return log_readable(READ_ONCE(reader->sequence));
}

static long kmsg_read(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	long result;

	while ((result = read_record(file, io)) == -EAGAIN && !(file->flags & O_NONBLOCK)) {
		result = wait_event_interruptible(&log_readers, has_record(file));
		if (result)
			break;
	}
	return result;
}

static long kmsg_write(struct file *file __maybe_unused, struct io *io, s64 *pos __maybe_unused)
{
	char line[LOG_LINE_MAX];
	size_t size = io->size;

	if (size > sizeof(line))
		return -EINVAL;
	if (io_copy_in(io, line, size))
		return -EFAULT;
	if (size)
		log_write_user(line, size);
	return (long)size;
}

static s64 kmsg_llseek(struct file *file, s64 offset, int whence)
{
	struct log_reader *reader = file->private;

	if (offset)
		return -ESPIPE;
	if (whence != SEEK_SET && whence != SEEK_DATA && whence != SEEK_END)
		return -EINVAL;
	mutex_lock(&file->lock);
	reader->sequence = whence == SEEK_END ? log_next_sequence() : log_first_sequence();
	mutex_unlock(&file->lock);
	return 0;
}

static unsigned kmsg_poll(struct file *file, struct poll_table *table)
{
	poll_wait(table, &log_readers);
	return POLL_WRITABLE | (has_record(file) ? POLL_READABLE : 0);
}

static const struct file_ops kmsg_ops = {
	.open = kmsg_open,
	.release = kmsg_release,
	.read = kmsg_read,
	.write = kmsg_write,
	.llseek = kmsg_llseek,
	.poll = kmsg_poll,
};

/* Only for root, as the log holds real kernel addresses. */
static const struct device kmsg_device = { "kmsg", MKDEV(MEMORY_MAJOR, 11), 0600, &kmsg_ops };

static int kmsg_init(void)
{
	device_register(&kmsg_device);
	return 0;
}
initcall(kmsg_init);
