/* The commands of ioctl(2) that a disk understands. */
#ifndef UAPI_BLOCK_H
#define UAPI_BLOCK_H

#define BLKROGET 0x125e
#define BLKGETSIZE 0x1260
#define BLKFLSBUF 0x1261
#define BLKSSZGET 0x1268
#define BLKPBSZGET 0x127b
#define BLKBSZGET 0x80081270
#define BLKGETSIZE64 0x80081272

#endif
