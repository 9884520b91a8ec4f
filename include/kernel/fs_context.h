/* A task's working directory and umask. */
#ifndef KERNEL_FS_CONTEXT_H
#define KERNEL_FS_CONTEXT_H

#include <kernel/file.h>

struct fs_context {
	unsigned refs;	 /* atomic */
	unsigned umask;	 /* atomic */
	struct path cwd; /* namespace_lock */
};

struct fs_context *fs_context_create(void);
/* Returns a reference to another task's context, or NULL if it has exited. */
struct fs_context *fs_context_of(struct task_struct *task);
unsigned apply_umask(unsigned mode);

#endif
