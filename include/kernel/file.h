/* Open files, descriptor tables, and the working directory and umask of a task. */
#ifndef KERNEL_FILE_H
#define KERNEL_FILE_H

#include <kernel/fs.h>
#include <kernel/io.h>
#include <kernel/table.h>

struct epoll_watch;
struct fd_table;
struct file;
struct flock;
struct fs_context;
struct poll_table;
struct task_struct;
struct text;
struct vm_object;

/* No descriptor is this high, whatever RLIMIT_NOFILE says. */
#define FD_LIMIT_MAX 65536

/* All zeroes if the kernel only wants to read the contents. */
struct map_request {
	s64 offset;
	size_t size;
	bool shared;
	int prot;
	int max_prot; /* what mprotect() may ask for later; the file may clear bits */
};

/*
 * Every operation is optional, runs in task context with no lock held, and may sleep. Several
 * tasks can be in the operations of one file at once; file->lock is there for them to use.
 */
struct file_ops {
	/* file->f_flags still has O_CREAT and O_TRUNC here. If this fails, release is not called.
	 */
	int (*open)(struct file *file);
	void (*release)(struct file *file);
	/*
	 * Return the number of bytes moved. io->size may be 0. pos is &file->f_pos, or the offset
	 * of pread or pwrite; a file that has positions advances it.
	 */
	long (*read)(struct file *file, struct io *io, s64 *pos);
	long (*write)(struct file *file, struct io *io, s64 *pos);
	/* Without it, lseek, pread and pwrite fail with ESPIPE. */
	s64 (*llseek)(struct file *file, s64 offset, int whence);
	/* See <kernel/poll.h>. Without it, a file is always ready. */
	unsigned (*poll)(struct file *file, struct poll_table *table);
	/* Returns -ENOTTY for a command that it does not know. */
	long (*ioctl)(struct file *file, unsigned command, unsigned long arg);
	/*
	 * Names the object that a mapping shows, which lives as long as the file. NULL means
	 * anonymous memory, and an ERR_PTR refuses. Without it, mmap fails with ENODEV.
	 */
	struct vm_object *(*mmap)(struct file *file, struct map_request *request);
	/* The mapping that mmap agreed to could not be made. */
	void (*mmap_failed)(struct file *file);
	/* Makes what was written durable. A file in memory needs none. */
	int (*fsync)(struct file *file);
	/* Its bytes may be cut anywhere, so splice and sendfile may call read and write. */
	bool is_stream;
	/* Both or neither, for a source that splices whole units; io->size is a multiple of one. */
	size_t (*splice_unit)(struct file *file);
	long (*splice_read)(struct file *file, struct io *io, bool may_block);
	/* Roughly how many bytes closing it would free. Must not sleep. */
	size_t (*footprint)(const struct file *file);
};

#define FMODE_READ 0x1
#define FMODE_WRITE 0x2
#define FMODE_CREATED 0x100000 /* by the call that opened it */

struct file {
	const struct file_ops *ops; /* immutable once open; never NULL */
	unsigned f_mode;	    /* FMODE_*; immutable once open */
	unsigned f_flags;	    /* O_*; one word, which fcntl changes atomically */
	unsigned refs;		    /* atomic */
	s64 f_pos;		    /* the operations' */
	void *private;		    /* the operations' */
	union {			    /* immutable */
		struct {
			struct mount *f_mount;
			struct inode *f_inode;
		};
		struct path f_path;
	};
	struct mutex lock;
	struct text *text;	     /* lock; see <kernel/text.h> */
	size_t text_size;	     /* write: lock; what `text` takes up */
	struct epoll_watch *watches; /* a layer's, as is the next */
	struct flock *flock;
};

static inline bool file_readable(const struct file *file)
{
	return file->f_mode & FMODE_READ;
}

static inline bool file_writable(const struct file *file)
{
	return file->f_mode & FMODE_WRITE;
}

/* TABLE_ENTRY(file_hook): the last file_put() of any file calls it, before the file's release. */
struct file_hook {
	void (*closing)(struct file *file);
};

extern const struct file_ops no_file_ops, directory_ops, pipe_ops;

long pipe_fcntl(struct file *file, unsigned command, unsigned long arg);

/* The file has no operations yet. Returns NULL without memory. */
struct file *file_create(const struct path *path, unsigned flags);
struct file *file_get(struct file *file);
/* Context: task; may sleep, but never takes namespace_lock. */
void file_put(struct file *file);

/* An llseek operation: positions are arithmetic, and the end is inode->i_size. */
s64 file_llseek(struct file *file, s64 offset, int whence);

/* Opens a regular file that the current task may execute. name is a kernel string. */
int file_open_exec(const char *name, struct file **file);
/* Reads a mappable file into kernel memory. Returns the bytes read, fewer at its end. */
long file_read_kernel(struct file *file, void *buffer, size_t size, s64 offset);
/* Writes its path to a buffer of PATH_MAX bytes. Gives the length, or -ENAMETOOLONG. */
int file_format_path(const struct file *file, char *buffer);
/* Whether the mount allows the file to be mapped for execution. */
bool file_may_map_exec(const struct file *file);

/*
 * Makes a file that is in no directory, or returns NULL. name is what /proc/PID/fd shows; flags
 * has the access mode. ops->open is not called; ops->release is, at the last file_put().
 */
struct file *file_create_anonymous(const char *name, unsigned mode, const struct file_ops *ops,
				   void *private, unsigned flags);

/* Returns the lowest free descriptor. Takes over the reference, and drops it on failure. */
int fd_install(struct file *file, bool close_on_exec);
/* Returns a reference to the file behind a descriptor of the current task, or NULL. */
struct file *fd_get(int fd);

/* These return NULL without memory. The puts may sleep, and accept NULL. */
struct fd_table *fd_table_clone(struct fd_table *table, bool share);
void fd_table_put(struct fd_table *table);

/* The bytes that a task's open files hold. It may sleep, but closes nothing. */
size_t fd_table_footprint(struct task_struct *task);

struct fs_context *fs_context_clone(struct fs_context *context, bool share);
void fs_context_put(struct fs_context *context);

/* Gives the current task a table of its own. execve calls it while it can still fail. */
int fd_table_unshare(void);
void fd_table_close_on_exec(void);

/* Drops an exiting task's table and context, safely against readers of /proc. May sleep. */
void fs_task_exit(struct task_struct *task);

#endif
