/* Files at the top of /proc, in Linux's forms and in those of <kernel/proc.h>. */
#ifndef LINUX_PROC_FS_H
#define LINUX_PROC_FS_H

#include <kernel/proc.h>

struct inode;
struct seq_file;

struct proc_ops {
	int (*proc_open)(struct inode *inode, struct file *file);
	ssize_t (*proc_read)(struct file *file, char __user *buffer, size_t size, loff_t *pos);
	ssize_t (*proc_write)(struct file *file, const char __user *buffer, size_t size,
			      loff_t *pos);
	loff_t (*proc_lseek)(struct file *file, loff_t offset, int whence);
	int (*proc_release)(struct inode *inode, struct file *file);
	long (*proc_ioctl)(struct file *file, unsigned int command, unsigned long argument);
};

/* Immutable. */
struct proc_dir_entry {
	const char *name;
	struct proc_ops ops;
	int (*show)(struct seq_file *seq, void *unused);
	void *data;
};

/* They give NULL on failure. There are no folders, so `parent` must be NULL. */
struct proc_dir_entry *proc_create_data(const char *name, umode_t mode,
					struct proc_dir_entry *parent, const struct proc_ops *ops,
					void *data);
struct proc_dir_entry *proc_create_single_data(const char *name, umode_t mode,
					       struct proc_dir_entry *parent,
					       int (*show)(struct seq_file *seq, void *unused),
					       void *data);
void remove_proc_entry(const char *name, struct proc_dir_entry *parent);
void *pde_data(const struct inode *inode);

static inline void proc_remove_entry(struct proc_dir_entry *entry)
{
	if (entry)
		proc_remove(entry->name);
}

#define proc_create_single(name, mode, parent, show) \
	proc_create_single_data(name, mode, parent, show, NULL)

#ifdef MODULE

/* Three arguments mean the form of <kernel/proc.h>, and four mean Linux's. */
#define proc_create(name, mode, ...) PROC_CREATE(name, mode, __VA_ARGS__)
#define PROC_CREATE(name, mode, third, ...) \
	PROC_CREATE_##__VA_OPT__(LINUX)(name, mode, third __VA_OPT__(, __VA_ARGS__, NULL))
#define PROC_CREATE_ (proc_create)
#define PROC_CREATE_LINUX proc_create_data

#define proc_remove(what) \
	_Generic(what, struct proc_dir_entry * : proc_remove_entry, default : proc_remove)(what)

#endif
#endif
