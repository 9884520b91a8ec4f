/* /dev/hostdata: framed bulk data for the host command. The node exists only if its port does. */
#include <kernel/device.h>
#include <kernel/init.h>
#include <kernel/io.h>
#include <kernel/mutex.h>
#include <kernel/virtio_serial.h>
#include <uapi/hostdata.h>

#define HOSTDATA_MINOR 243 /* after those of hostport.c */
#define FRAME_ORDER 8

_Static_assert(sizeof(struct hostdata_frame) == 8, "spool.py reads this layout");
_Static_assert(sizeof(struct hostdata_frame) + HOSTDATA_FRAME_MAX <= PAGE_SIZE << FRAME_ORDER,
	       "a frame fits its buffer");

static DEFINE_MUTEX(hostdata_lock);
static struct hostdata_frame *frame; /* hostdata_lock, as are the port and `failed` */
static bool failed;		     /* the device may still read the frame */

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

static int send_frame(u16 channel, struct io *io, size_t size)
{
	int err = failed ? -ENOSPC : io_copy_in(io, frame + 1, size);

	if (err)
		return err;
	*frame = (struct hostdata_frame){ HOSTDATA_VERSION, channel, size };
	err = virtio_serial_send(frame, sizeof(*frame) + size);
	failed = err;
	return err;
}

static long hostdata_write(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	size_t size = min(io->size, (size_t)HOSTDATA_FRAME_MAX);
	int err;

	mutex_lock(&hostdata_lock);
	err = send_frame((unsigned long)READ_ONCE(file->private), io, size);
	mutex_unlock(&hostdata_lock);
	return err ? err : (long)size;
}

static const struct file_ops hostdata_ops = {
	.open = hostdata_open,
	.write = hostdata_write,
	.ioctl = hostdata_ioctl,
	.writes_at_once = true,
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
	return 0;
}
initcall(hostdata_init);
