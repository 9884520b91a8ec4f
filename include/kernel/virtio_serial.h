/* The sending half of one virtio-serial port. The caller lets one task in at a time. */
#ifndef KERNEL_VIRTIO_SERIAL_H
#define KERNEL_VIRTIO_SERIAL_H

#include <kernel/types.h>

/* Returns 0, -ENODEV if the machine has no such device, or -ENOMEM. Context: an initcall. */
int virtio_serial_start(void);

/*
 * Sends physically contiguous bytes. Returns 0 once the host has them all, or -ENOSPC, for this
 * and every later call, if it did not take them.
 */
int virtio_serial_send(const void *bytes, size_t size);

#endif
