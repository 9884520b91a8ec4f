/* File modes, and what stat(2), statfs(2) and getdents64(2) return. */
#ifndef UAPI_STAT_H
#define UAPI_STAT_H

#include <stdint.h>

#define S_IFMT 0170000
#define S_IFSOCK 0140000
#define S_IFLNK 0120000
#define S_IFREG 0100000
#define S_IFBLK 0060000
#define S_IFDIR 0040000
#define S_IFCHR 0020000
#define S_IFIFO 0010000
#define S_ISUID 04000
#define S_ISGID 02000
#define S_ISVTX 01000
#define S_IXGRP 00010
#define S_IRUGO 0444
#define S_IWUGO 0222
#define S_IXUGO 00111
#define S_IRWXUGO 00777
#define S_IALLUGO 07777

#define S_ISSOCK(mode) (((mode)&S_IFMT) == S_IFSOCK)
#define S_ISLNK(mode) (((mode)&S_IFMT) == S_IFLNK)
#define S_ISREG(mode) (((mode)&S_IFMT) == S_IFREG)
#define S_ISBLK(mode) (((mode)&S_IFMT) == S_IFBLK)
#define S_ISDIR(mode) (((mode)&S_IFMT) == S_IFDIR)
#define S_ISCHR(mode) (((mode)&S_IFMT) == S_IFCHR)
#define S_ISFIFO(mode) (((mode)&S_IFMT) == S_IFIFO)

/* A device number as mknod(2) and stat(2) carry it. */
#define MKDEV(major, minor) (((minor)&0xffU) | ((major)&0xfffU) << 8 | ((minor) & ~0xffU) << 12)
#define MAJOR(dev) ((dev) >> 8 & 0xfffU)
#define MINOR(dev) (((dev)&0xffU) | ((dev) >> 12 & ~0xffU))

#define UTIME_NOW ((1L << 30) - 1)
#define UTIME_OMIT ((1L << 30) - 2)

struct stat_time {
	int64_t sec;
	int64_t nsec;
};

struct stat {
	uint64_t st_dev;
	uint64_t st_ino;
	uint64_t st_nlink;
	uint32_t st_mode;
	uint32_t st_uid;
	uint32_t st_gid;
	uint32_t padding;
	uint64_t st_rdev;
	int64_t st_size;
	int64_t st_blksize;
	int64_t st_blocks; /* of 512 bytes */
	struct stat_time st_atime, st_mtime, st_ctime;
	uint64_t reserved[3];
};
_Static_assert(sizeof(struct stat) == 144, "struct stat is ABI");

struct statfs {
	int64_t f_type;
	int64_t f_bsize;
	uint64_t f_blocks, f_bfree, f_bavail;
	uint64_t f_files, f_ffree;
	uint64_t f_fsid;
	int64_t f_namelen;
	int64_t f_frsize;
	int64_t f_flags;
	int64_t reserved[4];
};
_Static_assert(sizeof(struct statfs) == 120, "struct statfs is ABI");

#define ST_VALID 0x20 /* f_flags is filled in */

#define RAMFS_MAGIC 0x858458f6
#define TMPFS_MAGIC 0x01021994
#define PROC_SUPER_MAGIC 0x9fa0
#define SYSFS_MAGIC 0x62656572
#define DEBUGFS_MAGIC 0x64626720
#define TRACEFS_MAGIC 0x74726163
#define ANON_INODE_FS_MAGIC 0x09041934

struct linux_dirent64 {
	uint64_t d_ino;
	int64_t d_off;
	uint16_t d_reclen;
	uint8_t d_type;
	char d_name[];
};

#define MODE_TO_DIRENT_TYPE(mode) (((mode)&S_IFMT) >> 12)

#endif
