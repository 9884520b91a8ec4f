/*
 * Inodes, filesystems and mounts.
 *
 * There is no cache of names. A path walk asks each directory's lookup operation, which returns
 * a stored inode (ramfs) or makes one on the spot (pseudo-filesystems). An inode refers to the
 * directory it was found in, so a parent's `private` outlives its children.
 *
 * Lock order: file->lock, namespace_lock, inode->lock, a descriptor table's lock, an address
 * space's lock. User memory is never touched under namespace_lock.
 */
#ifndef KERNEL_FS_H
#define KERNEL_FS_H

#include <kernel/list.h>
#include <kernel/mutex.h>
#include <kernel/types.h>
#include <uapi/fcntl.h>
#include <uapi/stat.h>

struct change;
struct dir_cursor;
struct file_ops;
struct inode;
struct mount;
struct pipe;
struct text;
struct vm_object;

/* A place in the tree. Holds a reference to each member. */
struct path {
	struct mount *mount;
	struct inode *inode;
	struct dentry *dentry; /* the name by which the inode was reached */
};

/*
 * A name in a directory, under namespace_lock. Each inode has one inside it. That of any other
 * hard link is an alias, which lasts while paths refer to it. Both own their name and a reference
 * to their parent.
 */
struct dentry {
	struct qstr {
		u32 len;
		const char *name; /* "/" for a root */
	} d_name;
	struct dentry *d_parent; /* itself, for a root or an anonymous file */
	struct inode *d_inode;	 /* NULL if the entry is yet to be made */
	bool deleted;		 /* the name has been removed */
	unsigned refs;		 /* aliases_lock: of an alias */
	struct list_head alias;	 /* aliases_lock: the ring of the inode's dentries */
};

/*
 * Every operation is optional. All run in task context and may sleep; all but truncate and
 * release run under namespace_lock, after the permission checks, and must not walk paths.
 * A name is one NUL-terminated component, never "." or "..".
 */
struct inode_ops {
	/* Returns 0 and a reference in *found, or -ENOENT. */
	int (*lookup)(struct inode *dir, const char *name, struct inode **found);
	/* Offers entries to dir_emit() or dir_emit_at() until they end or it returns false. */
	int (*readdir)(struct inode *dir, struct dir_cursor *cursor);
	/* The name is known not to exist. */
	int (*mkdir)(struct inode *dir, const char *name, unsigned mode);
	/* victim is what lookup has just returned for the name. */
	int (*rmdir)(struct inode *dir, const char *name, struct inode *victim);
	/* Makes anything but a directory; target is the text of a symbolic link, else NULL. */
	int (*create)(struct inode *dir, const char *name, unsigned mode, unsigned rdev,
		      const char *target);
	int (*link)(struct inode *dir, const char *name, struct inode *inode);
	int (*unlink)(struct inode *dir, const char *name, struct inode *victim);
	/* Replaces what to_name holds, if anything. */
	int (*rename)(struct inode *from, const char *from_name, struct inode *to,
		      const char *to_name);
	/* Writes a link's text and a NUL to a buffer of PATH_MAX bytes. */
	int (*readlink)(struct inode *link, char *buffer);
	/* For a link that leads to an object rather than to a name, as /proc/PID/fd/N does. */
	int (*follow)(struct inode *link, struct path *target);
	/* Without it, O_TRUNC and truncate(2) succeed and do nothing. */
	int (*truncate)(struct inode *inode, s64 size);
	/* The last reference has gone: free what `private` holds. */
	void (*release)(struct inode *inode);
};

/* One instance of a filesystem, which may be mounted in several places. */
struct super_block {
	const struct filesystem *type; /* immutable */
	unsigned s_dev;		       /* immutable */
	struct inode *root;	       /* immutable once mounted */
	unsigned refs;		       /* atomic: mounts */
};

struct inode {
	struct dentry dentry;
	unsigned refs;		     /* atomic */
	struct super_block *i_sb;    /* immutable */
	const struct inode_ops *ops; /* immutable; never NULL */
	const struct file_ops *fops; /* immutable; for regular and anonymous files */
	void *private;		     /* the filesystem's */
	unsigned long index;	     /* the filesystem's */
	u64 i_ino;		     /* immutable; if lookup leaves it 0, a hash of the path */
	unsigned i_rdev;	     /* immutable */
	struct vm_object *contents;  /* immutable; of a regular file that is stored */

	/* namespace_lock */
	umode_t i_mode;
	kuid_t i_uid;
	kgid_t i_gid;
	unsigned i_nlink;
	char short_name[32]; /* holds the dentry's name, if lookup gave one that fits */

	/* Written under lock; single words, which stat reads without it. */
	struct mutex lock;
	s64 i_size;
	s64 atime, mtime, ctime; /* nanoseconds since the epoch */
	struct pipe *pipe;	 /* of a FIFO that is open */
};

/* NULL for a root or an anonymous file. */
static inline struct inode *inode_parent(const struct inode *inode)
{
	return inode->dentry.d_parent == &inode->dentry ? NULL : inode->dentry.d_parent->d_inode;
}

/* i_rdev and s_dev are packed as inside Linux, and not as MKDEV() packs a number for programs. */
#define DEV_MINOR_BITS 20

static inline unsigned dev_pack(unsigned number)
{
	return MAJOR(number) << DEV_MINOR_BITS | MINOR(number);
}

static inline unsigned dev_unpack(unsigned dev)
{
	return MKDEV(dev >> DEV_MINOR_BITS, dev % (1U << DEV_MINOR_BITS));
}

struct filesystem {
	const char *name;
	unsigned long magic; /* statfs's f_type */
	bool single;	     /* every mount shows the same instance, which is never destroyed */
	bool stores_inodes;  /* so chmod, chown and utimes last; else they are refused */
	/* Sets sb->root to a directory from inode_create(). */
	int (*fill)(struct super_block *sb);
	/* Optional: empties an instance that is no longer mounted or used. */
	void (*destroy)(struct super_block *sb);

	/* Optional, and under namespace_lock: chmod and chown, if it stores no inodes. */
	int (*change)(struct inode *inode, const struct change *change);
	/* Likewise, for one that is single: takes mount's options, all or none, and lists them. */
	int (*set_options)(const char *options);
	void (*show_options)(struct text *text);

	/* The VFS's own; namespace_lock. */
	struct list_head link;
	struct super_block *instance; /* if single */
};

/* Guards the whole tree: directories, owners and modes, mounts and working directories. */
extern struct mutex namespace_lock;

/* Context: task. */
void filesystem_register(struct filesystem *type);

/* Returns an inode owned by root with one reference, or NULL. ops and fops may be NULL. */
struct inode *inode_create(struct super_block *sb, unsigned mode, const struct inode_ops *ops,
			   const struct file_ops *fops);
struct inode *inode_get(struct inode *inode);
/* Context: task; may sleep. */
void inode_put(struct inode *inode);

#define MAY_EXEC 1
#define MAY_WRITE 2
#define MAY_READ 4
#define MAY_REAL_IDS 8 /* check with the real user and group, as access(2) does */

int inode_permission(const struct inode *inode, unsigned wanted);
int path_permission(const struct path *path, unsigned wanted);
void dentry_set_name(struct dentry *dentry, struct inode *parent, char *name, size_t length);
struct dentry *dentry_find(struct inode *inode, struct inode *dir, const char *name);
struct dentry *dentry_get(struct dentry *dentry);
void dentry_put(struct dentry *dentry);
u64 inode_default_number(const struct inode *dir, const char *name);
struct stat inode_stat(const struct inode *inode);
void inode_mark_modified(struct inode *inode);

/*
 * Offers the next entry of a directory. A readdir operation starts from its first entry on every
 * call; the cursor skips those already returned, and supplies "." and "..". Only the type in
 * mode matters. Returns false when the reader's buffer is full.
 */
bool dir_emit(struct dir_cursor *cursor, const char *name, unsigned mode);

/*
 * The same for a directory that changes while it is read. Each entry keeps its key for life, and
 * keys are offered in rising order. ino is the inode's number, or 0 for the default.
 */
bool dir_emit_at(struct dir_cursor *cursor, u64 key, const char *name, unsigned mode, u64 ino);

/* Mounts the root filesystem, and gives the first task its descriptor table and context. */
void fs_init(void);

/*
 * Unpacks cpio archives, at a physical address, into the root filesystem. The memory must be
 * reserved; its whole pages go to the allocator as they are consumed. Prints the cause of a
 * failure. Context: a task with an fs_context.
 */
int initramfs_unpack(u64 physical, size_t size);

/* Opens the console as descriptors 0, 1 and 2 of the current task. */
int fs_open_console(void);

#endif
