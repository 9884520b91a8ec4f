/* Files that come and go at the top of /proc. Context: task. */
#ifndef KERNEL_PROC_H
#define KERNEL_PROC_H

#include <kernel/text.h>

/*
 * Gives 0, -EEXIST, -EINVAL for a name that no such file can have, or -ENOMEM. A mode of 0 is 0444.
 * If `ops` lies in a module, the file opens only while that is live, and holds it while open.
 */
int proc_create(const char *name, unsigned mode, const struct file_ops *ops);

/* Those who have the file open can go on using it. */
void proc_remove(const char *name);

struct module;
struct proc_dir_entry;

/* What both forms of proc_create() come to. It gives its copy of `details`, or an ERR_PTR. */
struct proc_dir_entry *proc_add(unsigned mode, const struct file_ops *ops,
				const struct proc_dir_entry *details);
const struct proc_dir_entry *proc_entry_of(const struct inode *inode);

/* Removes the files whose `ops` lie in a module that is going, with a warning for each. */
void proc_remove_left_by(const struct module *module);

#endif
