/* statx(2). */
#ifndef UAPI_STATX_H
#define UAPI_STATX_H

#include <uapi/stat.h>

#define STATX_BASIC_STATS 0x7ffU /* all that struct stat has */
#define STATX_RESERVED 0x80000000U
#define AT_STATX_SYNC_TYPE 0x6000 /* two flags, which exclude each other */

/* Its times have 32 bits of nanoseconds and 32 of zeroes, which makes them a stat_time. */
struct statx {
	uint32_t stx_mask;
	uint32_t stx_blksize;
	uint64_t stx_attributes;
	uint32_t stx_nlink, stx_uid, stx_gid;
	uint16_t stx_mode, padding;
	uint64_t stx_ino, stx_size, stx_blocks;
	uint64_t stx_attributes_mask;
	struct stat_time stx_atime, stx_btime, stx_ctime, stx_mtime;
	uint32_t stx_rdev_major, stx_rdev_minor;
	uint32_t stx_dev_major, stx_dev_minor;
	uint64_t reserved[14];
};
_Static_assert(sizeof(struct statx) == 256, "struct statx is ABI");

#endif
