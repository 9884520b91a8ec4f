/* /dev/null, zero, full, random and urandom. */
#include <kernel/device.h>
#include <kernel/init.h>
#include <kernel/random.h>
#include <kernel/task.h>

#define RANDOM_CHUNK 256UL

static long read_nothing(struct file *file __maybe_unused, struct io *io __maybe_unused,
			 s64 *pos __maybe_unused)
{
	return 0;
}

/* These sources never end, so a signal must be able to end a long read. */
static long read_endlessly(struct io *io, size_t step, int (*give)(struct io *io, size_t size))
{
	long done = 0;

	while (io->size && !(done && signal_pending())) {
		size_t size = min(io->size, step);

		if (give(io, size))
			return done ? done : -EFAULT;
		done += (long)size;
	}
	return done;
}

static long read_zeroes(struct file *file __maybe_unused, struct io *io, s64 *pos __maybe_unused)
{
	return read_endlessly(io, PAGE_SIZE, io_clear);
}

static int give_random(struct io *io, size_t size)
{
	char bytes[RANDOM_CHUNK];

	random_bytes(bytes, size);
	return io_copy_out(io, bytes, size);
}

static long read_random(struct file *file __maybe_unused, struct io *io, s64 *pos __maybe_unused)
{
	return read_endlessly(io, RANDOM_CHUNK, give_random);
}

static long write_random(struct file *file __maybe_unused, struct io *io, s64 *pos __maybe_unused)
{
	char bytes[RANDOM_CHUNK];
	long done = 0;

	while (io->size && !(done && signal_pending())) {
		size_t size = min(io->size, sizeof(bytes));

		if (io_copy_in(io, bytes, size))
			return done ? done : -EFAULT;
		random_mix(bytes, size);
		done += (long)size;
	}
	return done;
}

static long write_away(struct file *file __maybe_unused, struct io *io, s64 *pos __maybe_unused)
{
	return (long)io->size;
}

static long write_full(struct file *file __maybe_unused, struct io *io __maybe_unused,
		       s64 *pos __maybe_unused)
{
	return -ENOSPC;
}

static s64 stay_at_zero(struct file *file __maybe_unused, s64 offset __maybe_unused,
			int whence __maybe_unused)
{
	return 0;
}

static struct vm_object *map_anonymous(struct file *file __maybe_unused,
				       struct map_request *request __maybe_unused)
{
	return NULL;
}

static const struct file_ops null_ops = {
	.read = read_nothing,
	.write = write_away,
	.llseek = stay_at_zero,
	.is_stream = true,
};

static const struct file_ops zero_ops = {
	.read = read_zeroes,
	.write = write_away,
	.llseek = stay_at_zero,
	.mmap = map_anonymous,
	.is_stream = true,
};

static const struct file_ops full_ops = {
	.read = read_zeroes,
	.write = write_full,
	.llseek = stay_at_zero,
	.is_stream = true,
};

static const struct file_ops random_ops = {
	.read = read_random,
	.write = write_random,
	.llseek = stay_at_zero,
	.is_stream = true,
};

static const struct device memory_devices[] = {
	{ "null", MKDEV(MEMORY_MAJOR, 3), 0666, &null_ops },
	{ "zero", MKDEV(MEMORY_MAJOR, 5), 0666, &zero_ops },
	{ "full", MKDEV(MEMORY_MAJOR, 7), 0666, &full_ops },
	{ "random", MKDEV(MEMORY_MAJOR, 8), 0666, &random_ops },
	{ "urandom", MKDEV(MEMORY_MAJOR, 9), 0666, &random_ops },
};

static int memory_devices_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(memory_devices); i++)
		device_register(&memory_devices[i]);
	return 0;
}
initcall(memory_devices_init);
