/*
 * The way out for `tracekern exec`: /dev/hostout, /dev/hosterr and /dev/hoststatus.
 *
 * Each is one of QEMU's isa-debugcon devices, an I/O port whose every byte goes straight to the
 * host, with no terminal and no kernel messages in between. The ports have no state and take no
 * interrupts. A write returns once the host has the bytes, and the machine stalls while the host
 * is not reading. A node exists only if its port does.
 */
#include <arch/io.h>
#include <kernel/device.h>
#include <kernel/init.h>
#include <kernel/io.h>
#include <kernel/mutex.h>
#include <kernel/task.h>
#include <uapi/stat.h>

#define FIRST_PORT 0xe9	       /* as in tools/tracekern/execute.py */
#define DEBUGCON_READBACK 0xe9 /* what reading a port gives; an absent one gives 0xff */
#define FIRST_MINOR 240	       /* Linux leaves 240 to 254 for local use */
#define CHUNK_SIZE 256

static long hostport_write(struct file *file, struct io *io, s64 *pos);

static const struct file_ops hostport_ops = { .write = hostport_write };

/* On consecutive ports. */
static const struct device hostports[] = {
	{ "hostout", MKDEV(MISC_MAJOR, FIRST_MINOR), 0600, &hostport_ops },
	{ "hosterr", MKDEV(MISC_MAJOR, FIRST_MINOR + 1), 0600, &hostport_ops },
	{ "hoststatus", MKDEV(MISC_MAJOR, FIRST_MINOR + 2), 0600, &hostport_ops },
};

/* Keeps each write in one piece among those of other tasks. */
static DEFINE_MUTEX(hostport_lock);

static u16 hostport_number(const struct device *device)
{
	return FIRST_PORT + (device - hostports);
}

static long hostport_write(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	u16 port = hostport_number(file->private);
	long written = 0;
	int err = 0;

	mutex_lock(&hostport_lock);
	while (io->size) {
		u8 chunk[CHUNK_SIZE];
		size_t size = min(io->size, sizeof(chunk));

		err = io_copy_in(io, chunk, size);
		if (err)
			break;
		for (size_t i = 0; i < size; i++)
			outb(port, chunk[i]);
		written += size;
		if (fatal_signal_pending())
			break;
	}
	mutex_unlock(&hostport_lock);
	return written ? written : err;
}

static int hostport_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(hostports); i++) {
		if (inb(hostport_number(&hostports[i])) == DEBUGCON_READBACK)
			device_register(&hostports[i]);
	}
	return 0;
}
initcall(hostport_init);
