/* The filesystem that keeps everything in memory: the root, tmpfs and devtmpfs. */
#ifndef KERNEL_RAMFS_H
#define KERNEL_RAMFS_H

#include <kernel/file.h>

extern struct filesystem ramfs_type, tmpfs_type;
extern const struct inode_ops ramfs_file_inode_ops;
extern const struct file_ops ramfs_file_ops;

/* Gives an instance its empty root directory, of mode 0755. */
int ramfs_fill(struct super_block *sb);

/* Makes an inode with no links, or returns NULL. Context: namespace_lock. */
struct inode *ramfs_inode_create(struct super_block *sb, unsigned mode, const char *target);

/* The end of every release operation. */
void ramfs_inode_release(struct inode *inode);

/* Fills in the counts of blocks and inodes. */
void ramfs_statfs(struct statfs *statfs);

/* Adds kernel memory to the end of a regular file. */
int ramfs_append(struct inode *inode, const void *data, size_t size);

#endif
