/* A root filesystem on the host: the kernel's own VFS and ramfs directories, with one mount. */
#ifndef FUZZ_FILES_H
#define FUZZ_FILES_H

#include <kernel/fs_context.h>
#include <kernel/mount.h>
#include <kernel/path_ops.h>
#include <kernel/task.h>

/* Makes an empty root, and this thread a task of root's that has it as its directory. */
void files_mount(void);
void files_unmount(void);

const char *files_contents(const struct inode *inode);

#endif
