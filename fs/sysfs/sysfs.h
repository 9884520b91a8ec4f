/* What the files of sysfs share. */
#ifndef FS_SYSFS_H
#define FS_SYSFS_H

#include <kernel/node.h>

extern const struct node sysfs_cpu_nodes[];
int sysfs_cpus_lookup(struct inode *dir, const char *name, struct inode **found);
int sysfs_cpus_readdir(struct inode *dir, struct dir_cursor *cursor);

#endif
