/* /dev/kmsg: one record of the kernel's log for each read or write. */
#include <kernel/device.h>
#include <kernel/init.h>
#include <kernel/log.h>
#include <kernel/poll.h>
#include <kernel/printk.h>
#include <kernel/signal.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/time.h>
#include <kernel/wait.h>

#define FACILITY_USER (1 << 3)

struct log_reader {
	u64 sequence;		 /* file->lock */
	char line[LOG_LINE_MAX]; /* file->lock */
};

/* Logs a line from user space, which may start with "<LEVEL>". */
static void log_write_user(const char *text, size_t length)
{
	char line[LOG_PREFIXED_MAX];
	unsigned int level = LOG_WARNING;
	const char *start = line;
	size_t digits;

	length = min(length, sizeof(line) - 1);
	if (length && text[length - 1] == '\n')
		length--;
	memcpy(line, text, length);
	line[length] = '\0';

	digits = line[0] == '<' ? strspn(line + 1, "0123456789") : 0;
	if (digits && line[1 + digits] == '>') {
		for (level = 0; *++start != '>';)
			level = level * 10 + (*start - '0');
		start++;
	}
	log_append(FACILITY_USER | (level & LEVEL_MASK), start);
}

/*
 * Formats record *sequence as /dev/kmsg does, and advances. Gives the length, -EAGAIN if it is not
 * there yet, -EINVAL if it does not fit, or -EPIPE if it was overwritten, and then skips ahead.
 */
static long log_read_record(u64 *sequence, char *buffer, size_t size)
{
	struct log_record record;
	int err = log_copy_record(*sequence, &record);
	size_t length;

	if (err == -EPIPE)
		*sequence = log_first_sequence();
	if (err)
		return err;

	length = snprintf(buffer, size, "%u,%lu,%lu,-;", record.priority, *sequence,
			  record.ns / NSEC_PER_USEC);
	for (const char *at = record.text; *at && length < size; at++) {
		bool plain = *at >= ' ' && *at <= '~' && *at != '\\';

		length +=
			snprintf(buffer + length, size - length, plain ? "%c" : "\\x%02x", (u8)*at);
	}
	if (length >= size)
		return -EINVAL;
	buffer[length++] = '\n';
	++*sequence;
	return (long)length;
}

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

	while ((result = read_record(file, io)) == -EAGAIN && !(file->f_flags & O_NONBLOCK)) {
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
