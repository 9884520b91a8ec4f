/* What the files of the VFS share. */
#ifndef FS_INTERNAL_H
#define FS_INTERNAL_H

#include <kernel/file.h>
#include <kernel/refs.h>
#include <kernel/task.h>
#include <uapi/mount.h>

/* Guards the whole tree: directories, owners and modes, mounts and working directories. */
extern struct mutex namespace_lock;

/* inode.c */

#define MAY_EXEC 1
#define MAY_WRITE 2
#define MAY_READ 4
#define MAY_REAL_IDS 8 /* judge by the real user and group, as access(2) does */

int inode_permission(const struct inode *inode, unsigned wanted);
int path_permission(const struct path *path, unsigned wanted);
void inode_set_name(struct inode *inode, struct inode *parent, char *name);
u64 inode_default_number(const struct inode *dir, const char *name);
void inode_mark_modified(struct inode *inode);

/* mount.c */

struct mount {
	unsigned refs;	       /* atomic; being in the tree counts as one */
	struct superblock *sb; /* immutable */
	char *source;	       /* immutable */
	unsigned flags;	       /* write: namespace_lock; MS_* */
	struct path point;     /* namespace_lock; empty for the root, and once unmounted */
	struct list_head link; /* namespace_lock */
};

extern struct path root_path; /* immutable after fs_init() */

struct mount *mount_get(struct mount *mount);
void mount_put(struct mount *mount);
struct mount *mount_on(const struct path *point);
bool is_mount_point(const struct inode *inode);
int mount_root(struct filesystem *type);
/* Returns a mount that is in no tree. */
int mount_create(struct filesystem *type, const char *source, struct mount **result);
int mounts_show(struct file *file, struct text *text);
int filesystems_show(struct file *file, struct text *text);

/* path.c */

struct path path_get(struct mount *mount, struct inode *inode);
/* Accepts an empty path, and leaves one. */
void path_put(struct path *path);
/* Writes an absolute name to PATH_MAX bytes, and returns its length. Context: namespace_lock. */
int path_format(const struct path *path, char *buffer);

static inline struct path file_path(const struct file *file)
{
	return (struct path){ file->mount, file->inode };
}

/* walk.c */

/* A path name as a caller gives it: one of the two strings, relative to a descriptor. */
struct path_name {
	int dirfd;
	const char __user *user;
	const char *kernel;
};

#define USER_PATH(fd, string) ((struct path_name){ .dirfd = (fd), .user = (string) })
#define KERNEL_PATH(string) ((struct path_name){ .dirfd = AT_FDCWD, .kernel = (string) })

#define LOOKUP_FOLLOW 0x1   /* a symbolic link in the last component */
#define LOOKUP_EMPTY 0x2    /* an empty name means the descriptor itself */
#define LOOKUP_ENTRY 0x4    /* the caller works on the last name, and judges a trailing slash */
#define LOOKUP_REAL_IDS 0x8 /* as MAY_REAL_IDS */

struct lookup {
	struct path found;	 /* empty if the last component does not exist */
	struct path dir;	 /* where that component was sought */
	char name[NAME_MAX + 1]; /* that component; "" if the path has none */
	bool trailing_slash;

	/* The walk's own. */
	int dirfd;
	char *text;	  /* or the ERR_PTR of a name that could not be copied */
	const char *rest; /* of text */
	unsigned links;
};

/* Copies the name. Call it before taking namespace_lock; lookup_walk() reports its errors. */
void lookup_init(struct lookup *lookup, struct path_name name);
/* Succeeds also if only the last component is missing. Context: namespace_lock. */
int lookup_walk(struct lookup *lookup, unsigned flags);
/* Looks for the last component again, after it was created. Context: namespace_lock. */
int lookup_retry(struct lookup *lookup);
void lookup_release(struct lookup *lookup);
/* Finds something that exists. */
int path_resolve(struct path_name name, unsigned flags, struct path *path);
/* Finds what a descriptor has open. */
int path_from_fd(int fd, struct path *path);
/* Returns a copy for kfree(), or an ERR_PTR. */
char *path_copy_from_user(const char __user *string);

/* The LOOKUP_* flags for AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH. */
static inline unsigned lookup_flags(int at_flags)
{
	return (at_flags & AT_SYMLINK_NOFOLLOW ? 0 : LOOKUP_FOLLOW) |
	       (at_flags & AT_EMPTY_PATH ? LOOKUP_EMPTY : 0);
}

/* context.c */

struct fs_context {
	unsigned refs;	 /* atomic */
	unsigned umask;	 /* atomic */
	struct path cwd; /* namespace_lock */
};

struct fs_context *fs_context_create(void);
/* Returns a reference to another task's context, or NULL if it has exited. */
struct fs_context *fs_context_of(struct task_struct *task);
unsigned apply_umask(unsigned mode);

/* create.c, remove.c. The umask is the caller's business. */

int lookup_create(struct lookup *lookup, unsigned mode, unsigned rdev, const char *target);
int fs_create(struct path_name name, unsigned mode, unsigned rdev, const char *target);
int fs_link(const struct path *old, struct path_name to);
int fs_unlink(struct path_name name);
int fs_rmdir(struct path_name name);

/* file.c, open.c, readdir.c, pipe.c, dev/device.c */

extern const struct file_ops no_file_ops, directory_ops, pipe_ops;

/* The file has no operations yet. Returns NULL without memory. */
struct file *file_create(const struct path *path, unsigned flags);
/* Makes an inode that is in no directory, owned by the current task. */
int path_create_anonymous(const char *name, unsigned mode, struct path *path);
int fs_open(struct path_name name, unsigned flags, unsigned mode, struct file **file);
long pipe_fcntl(struct file *file, unsigned command, unsigned long arg);
const struct device *device_find(unsigned number);
int devtmpfs_init(void);

/* epoll.c and flock.c: for the last file_put() of a file that has watches, or a lock. */
void epoll_forget(struct file *file);
void flock_drop(struct file *file);

#endif
