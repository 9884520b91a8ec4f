/* Virtio devices on PCI bus 0, through the legacy interface (Virtio 1.1, 2.6 and 4.1.4.8). */
#ifndef KERNEL_VIRTIO_H
#define KERNEL_VIRTIO_H

#include <kernel/types.h>

/* I/O ports, from the device's first. */
enum virtio_register {
	VIRTIO_DEVICE_FEATURES = 0,
	VIRTIO_DRIVER_FEATURES = 4,
	VIRTIO_QUEUE_FRAME = 8,
	VIRTIO_QUEUE_SIZE = 12,
	VIRTIO_QUEUE_SELECT = 14,
	VIRTIO_QUEUE_NOTIFY = 16,
	VIRTIO_STATUS = 18,
	VIRTIO_INTERRUPT_STATUS = 19,
	VIRTIO_CONFIGURATION = 20,
};

struct virtio_descriptor {
	u64 address;
	u32 length;
	u16 flags, next;
};

/* A device, and the one queue of it that is used. Its driver provides any locking. */
struct virtio {
	u16 pci_id, queue; /* set by the driver, as are the next two */
	u32 features;	   /* those wanted; once started, those agreed */
	bool interrupts;
	u8 irq;
	u16 ports, size;
	struct virtio_descriptor *descriptors;
	struct {
		u16 flags, index, ring[];
	} * available;
	struct {
		u16 flags, index;
		struct {
			u32 head, length;
		} ring[];
	} * used;
};

/* Starts the first device with that id. Returns 0, -ENODEV or -ENOMEM. Context: an initcall. */
int virtio_start(struct virtio *device);

/* Hands over the chain of descriptors that starts at `head`. */
void virtio_submit(struct virtio *device, u16 head);

#endif
