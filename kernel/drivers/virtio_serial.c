/*
 * Port 1 of a virtio console (Virtio 1.1, 5.3).
 *
 * The host command gives QEMU's device ioeventfd=off and a regular file, so the request is served
 * within the instruction that notifies it. One descriptor is therefore enough, no interrupt is
 * used, and the guest cannot see how long the host took. A request that is still pending
 * afterwards means that the file could not be written.
 */
#include <kernel/page.h>
#include <kernel/virtio.h>
#include <kernel/virtio_serial.h>
#include <uapi/errno.h>

#define VIRTIO_CONSOLE_ID 0x1003
#define VIRTIO_CONSOLE_MULTIPORT 0x2
#define PORT1_TRANSMIT_QUEUE 5

static struct virtio port = {
	.pci_id = VIRTIO_CONSOLE_ID,
	.queue = PORT1_TRANSMIT_QUEUE,
	.features = VIRTIO_CONSOLE_MULTIPORT,
};
static bool stuck;

int virtio_serial_start(void)
{
	return virtio_start(&port);
}

int virtio_serial_send(const void *bytes, size_t size)
{
	if (stuck)
		return -ENOSPC;
	port.descriptors[0] =
		(struct virtio_descriptor){ .address = virt_to_phys(bytes), .length = size };
	virtio_submit(&port, 0);
	stuck = __atomic_load_n(&port.used->index, __ATOMIC_ACQUIRE) != port.available->index;
	return stuck ? -ENOSPC : 0;
}
