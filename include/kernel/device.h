/* Devices that have a node in /dev. */
#ifndef KERNEL_DEVICE_H
#define KERNEL_DEVICE_H

#include <kernel/file.h>

#define MEMORY_MAJOR 1
#define SERIAL_MAJOR 4
#define TTY_MAJOR 5
#define MISC_MAJOR 10

#define SERIAL_DEVICE MKDEV(SERIAL_MAJOR, 64)
#define TTY_DEVICE MKDEV(TTY_MAJOR, 0)
#define CONSOLE_DEVICE MKDEV(TTY_MAJOR, 1)

struct device {
	const char *name; /* in /dev */
	unsigned number;  /* from MKDEV() */
	unsigned mode;	  /* permission bits, and S_IFBLK for a disk */
	const struct file_ops *fops;
};

/*
 * Adds a device, which must never be freed, and its node in devtmpfs. An open file finds it at
 * file->private until its operations store something else there. Context: an initcall.
 */
void device_register(const struct device *device);
/* The device that a node stands for, or NULL. */
const struct device *device_find(const struct inode *node);

int devtmpfs_init(void);

#endif
