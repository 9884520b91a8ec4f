/* /dev/hostdata: framed bulk data for the host command. The node exists only if its port does. */
#include <kernel/device.h>
#include <kernel/hostdata.h>
#include <kernel/init.h>
#include <kernel/io.h>
#include <kernel/mutex.h>
#include <kernel/virtio_serial.h>

#define HOSTDATA_MINOR 243 /* after those of hostport.c */
#define FRAME_ORDER 8

_Static_assert(sizeof(struct hostdata_frame) == 8, "spool.py reads this layout");
_Static_assert(sizeof(struct hostdata_frame) + HOSTDATA_FRAME_MAX <= PAGE_SIZE << FRAME_ORDER,
	       "a frame fits its buffer");

static DEFINE_MUTEX(hostdata_lock);
static struct hostdata_frame *frame; /* hostdata_lock, as are the port and `failed` */
static bool failed;		     /* the device may still read the frame */

int hostdata_send(u16 channel, long (*fill)(void *bytes, void *context), void *context)
{
	long result;

	mutex_lock(&hostdata_lock);
	result = failed ? -ENOSPC : fill(frame + 1, context);
	if (result > 0) {
		*frame = (struct hostdata_frame){ HOSTDATA_VERSION, channel, result };
		failed = virtio_serial_send(frame, sizeof(*frame) + result);
		result = failed ? -ENOSPC : result;
	}
	mutex_unlock(&hostdata_lock);
	return (int)result;
}

/* An open file keeps its channel's number in place of a pointer. */
static int hostdata_open(struct file *file)
{
	file->private = NULL;
	return 0;
}

static long hostdata_ioctl(struct file *file, unsigned command, unsigned long channel)
{
	if (command != HOSTDATA_SET_CHANNEL)
		return -ENOTTY;
	if (channel != (u16)channel)
		return -EINVAL;
	WRITE_ONCE(file->private, (void *)channel);
	return 0;
}

static long fill_from_io(void *bytes, void *context)
{
	struct io *io = context;
	size_t size = min(io->size, (size_t)HOSTDATA_FRAME_MAX);

	return io_copy_in(io, bytes, size) ?: (long)size;
}

static long hostdata_write(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	return hostdata_send((unsigned long)READ_ONCE(file->private), fill_from_io, io);
}

static const struct file_ops hostdata_ops = {
	.open = hostdata_open,
	.write = hostdata_write,
	.ioctl = hostdata_ioctl,
};

static const struct device hostdata = { "hostdata", MKDEV(MISC_MAJOR, HOSTDATA_MINOR), 0600,
					&hostdata_ops };

static int hostdata_init(void)
{
	int err = virtio_serial_start();
	struct page *pages;

	if (err)
		return err == -ENODEV ? 0 : err;
	pages = page_alloc(FRAME_ORDER, 0);
	if (!pages)
		return -ENOMEM;
	frame = page_address(pages);
	device_register(&hostdata);
	hosttrace_init();
	return 0;
}
initcall(hostdata_init);
