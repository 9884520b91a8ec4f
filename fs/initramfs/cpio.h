/* A reader of cpio archives in the newc format. It needs nothing from the kernel. */
#ifndef FS_CPIO_H
#define FS_CPIO_H

#include <stddef.h>
#include <stdint.h>

struct cpio_reader {
	const char *data;
	size_t size;
	size_t offset;	   /* of the next header, or of the damage */
	unsigned archive;  /* how many trailers have been passed */
	int in_archive;	   /* a trailer is still to come */
	const char *error; /* why cpio_next() returned CPIO_DAMAGED */
};

struct cpio_entry {
	const char *name; /* NUL-terminated, within the archive */
	const char *data;
	uint32_t size;
	uint32_t ino, mode, uid, gid, nlink, mtime;
	uint32_t dev_major, dev_minor;	 /* with ino, they identify hard links within one archive */
	uint32_t rdev_major, rdev_minor; /* of a device node */
};

enum cpio_result {
	CPIO_ENTRY,
	CPIO_END,
	CPIO_DAMAGED,
};

/*
 * Reads the next entry of one or more archives, which zero bytes may separate. Start with a
 * reader that has only data and size set. Never looks behind reader->offset.
 */
enum cpio_result cpio_next(struct cpio_reader *reader, struct cpio_entry *entry);

#endif
