/*
 * Descriptor tables.
 *
 * Every change is made under the table's lock, and only by a task that uses the table. So a task
 * that is its table's only user may read it without the lock, and may use a file from it without
 * a reference: nobody else can close that file, or begin to share the table, during its system
 * call. A reader from /proc merely makes the table look shared for a moment.
 */
#ifndef KERNEL_FD_TABLE_H
#define KERNEL_FD_TABLE_H

#include <kernel/file.h>
#include <kernel/task.h>

struct fd_slot {
	struct file *file; /* holds a reference; NULL if the descriptor is free */
	bool close_on_exec;
};

struct fd_table {
	unsigned refs; /* atomic */
	struct mutex lock;
	unsigned capacity;     /* lock */
	unsigned first_free;   /* lock; no lower descriptor is free */
	struct fd_slot *slots; /* lock */
};

/* A file that stays open until fd_return(), within one system call. */
struct borrowed_file {
	struct file *file; /* NULL for a bad descriptor */
	bool referenced;
};

/* TABLE_ENTRY(descriptor_hooks), with both. Context: task, holding no lock. */
struct descriptor_hooks {
	/* For a command of fcntl that the base lacks. Returns -ENOSYS if it does too. */
	long (*control)(struct file *file, unsigned fd, unsigned command, unsigned long arg);
	/* The current task has closed or replaced a descriptor, but not by exiting. */
	void (*closed)(struct file *file);
};

struct fd_table *fd_table_create(void);
/* Returns a reference to another task's table, or NULL if it has exited. */
struct fd_table *fd_table_of(struct task_struct *task);
struct file *fd_table_get_file(struct fd_table *table, unsigned fd);
/* Returns the first open descriptor that is at least fd, or -1. */
int fd_table_next(struct fd_table *table, unsigned fd);

/* These work on the current task's table. */
unsigned fd_limit(void);
int fd_prepare(
	void); /* after which one fd_install() succeeds, unless another thread takes the slot */
int fd_install_from(struct file *file, unsigned lowest, bool close_on_exec);
int fd_close(unsigned fd);
int fd_get_flags(unsigned fd);
int fd_set_flags(unsigned fd, unsigned flags);

static inline struct borrowed_file fd_borrow(unsigned fd)
{
	struct fd_table *table = current->files;

	if (unlikely(__atomic_load_n(&table->refs, __ATOMIC_ACQUIRE) > 1))
		return (struct borrowed_file){ fd_table_get_file(table, fd), true };
	return (struct borrowed_file){ fd < table->capacity ? table->slots[fd].file : NULL, false };
}

static inline void fd_return(struct borrowed_file borrowed)
{
	if (unlikely(borrowed.referenced) && borrowed.file)
		file_put(borrowed.file);
}

#endif
