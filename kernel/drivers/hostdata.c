/*
 * /dev/hostdata: framed bulk data for the host command, through port 1 of a virtio console
 * (Virtio 1.1, 5.3). The node exists only if that port does.
 *
 * The host command gives QEMU's device ioeventfd=off and a regular file, so a request is served
 * within the instruction that notifies it. One descriptor is therefore enough, no interrupt is
 * used, and the guest cannot see how long the host took. A request that is still pending
 * afterwards means that the file could not be written.
 */
#include <kernel/device.h>
#include <kernel/hostdata.h>
#include <kernel/init.h>
#include <kernel/io.h>
#include <kernel/mutex.h>
#include <kernel/virtio.h>
#include <trace/port.h>

#define VIRTIO_CONSOLE_ID 0x1003
#define VIRTIO_CONSOLE_MULTIPORT 0x2
#define PORT1_TRANSMIT_QUEUE 5
#define NOBODY MAX_CPUS
#define PATIENCE_NS 1000000000 /* A holder sends one frame, but the host may stall it. */
#define HOSTDATA_MINOR 243     /* after those of hostport.c */
#define FRAME_ORDER 8

_Static_assert(sizeof(struct hostdata_frame) == 8, "spool.py reads this layout");
_Static_assert(sizeof(struct hostdata_frame) + HOSTDATA_FRAME_MAX <= PAGE_SIZE << FRAME_ORDER,
	       "a frame fits its buffer");

static struct virtio port = {
	.pci_id = VIRTIO_CONSOLE_ID,
	.queue = PORT1_TRANSMIT_QUEUE,
	.features = VIRTIO_CONSOLE_MULTIPORT,
};
static unsigned int holder = NOBODY; /* atomic: the CPU that has the port */
static unsigned long holder_flags;   /* the holder */
static bool failed;		     /* the holder */

static DEFINE_MUTEX(frame_lock);
static struct hostdata_frame *task_frame; /* frame_lock */

/* Not a spinlock, which can be traced and calls text_patch_poll(). The waiter may be an NMI. */
__notrace bool hostdata_take_port(bool may_wait)
{
	unsigned long flags = irq_save();
	u64 deadline = trace_port_clock() + PATIENCE_NS;

	while (!__sync_bool_compare_and_swap(&holder, NOBODY, cpu_id())) {
		if (!may_wait && (READ_ONCE(holder) == cpu_id() || trace_port_clock() > deadline)) {
			irq_restore(flags);
			return false;
		}
		cpu_relax();
	}
	holder_flags = flags;
	return true;
}

__notrace int hostdata_send_and_release(struct hostdata_frame *frame, u16 channel, size_t length)
{
	unsigned long flags = holder_flags;

	if (length && !failed) {
		*frame = (struct hostdata_frame){ HOSTDATA_VERSION, channel, length };
		port.descriptors[0] = (struct virtio_descriptor){
			.address = virt_to_phys(frame),
			.length = sizeof(*frame) + length,
		};
		virtio_submit(&port, 0);
		failed = READ_ONCE(port.used->index) != port.available->index;
	}

	int result = failed ? -ENOSPC : (int)length;

	__atomic_store_n(&holder, NOBODY, __ATOMIC_RELEASE);
	irq_restore(flags);
	return result;
}

int hostdata_send(u16 channel, long (*fill)(void *bytes, void *context), void *context)
{
	long result;

	mutex_lock(&frame_lock);
	result = fill(task_frame + 1, context);
	if (result > 0 && hostdata_take_port(true))
		result = hostdata_send_and_release(task_frame, channel, result);
	mutex_unlock(&frame_lock);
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
	int err = virtio_start(&port);
	struct page *pages;

	if (err)
		return err == -ENODEV ? 0 : err;
	pages = page_alloc(FRAME_ORDER + 1, 0);
	if (!pages)
		return -ENOMEM;
	task_frame = page_address(pages);
	device_register(&hostdata);
	hosttrace_init(page_address(pages + (1 << FRAME_ORDER)));
	return 0;
}
initcall(hostdata_init);
