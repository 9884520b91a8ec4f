/* Places in the tree, and the walk that finds one by its name. */
#ifndef KERNEL_PATH_H
#define KERNEL_PATH_H

#include <kernel/file.h>

/* An inode by its own name: without references, and with them. */
#define PATH_OF(mount, inode) ((struct path){ (mount), (inode), &(inode)->dentry })
struct path path_get(struct mount *mount, struct inode *inode);
struct path path_copy(const struct path *path);
/* Makes an inode that is in no directory, owned by the current task. */
int path_create_anonymous(const char *name, unsigned mode, struct path *path);
/* Accepts an empty path, and leaves one. */
void path_put(struct path *path);
/* Writes an absolute name to PATH_MAX bytes, and returns its length. Context: namespace_lock. */
int path_format(const struct path *path, char *buffer);

/* A path name as a caller gives it: one of the two strings, relative to a descriptor. */
struct path_name {
	int dirfd;
	bool fits; /* `kernel` is known to be shorter than PATH_MAX */
	const char __user *user;
	const char *kernel;
};

#define USER_PATH(fd, string) ((struct path_name){ .dirfd = (fd), .user = (string) })
#define KERNEL_PATH(string) ((struct path_name){ .dirfd = AT_FDCWD, .kernel = (string) })

#define LOOKUP_FOLLOW 0x1   /* a symbolic link in the last component */
#define LOOKUP_EMPTY 0x2    /* an empty name means the descriptor itself */
#define LOOKUP_ENTRY 0x4    /* the caller works on the last name, and checks any trailing slash */
#define LOOKUP_REAL_IDS 0x8 /* as MAY_REAL_IDS */

struct lookup {
	struct path found;	 /* empty if the last component does not exist */
	struct path dir;	 /* where that component was sought */
	char name[NAME_MAX + 1]; /* that component; "" if the path has none */
	bool trailing_slash;

	/* The walk's own. */
	int dirfd;
	struct filename *copy; /* of a program's name */
	char *text;	       /* its own copy, if any; or the ERR_PTR of a bad name */
	const char *rest;      /* of the name */
	unsigned links;
};

/* Copies a user's name. Call it before taking namespace_lock; lookup_walk() reports its errors. */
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

/* The same copy, in the shape that tools read. */
struct filename {
	const char *name;
};

struct filename *getname(const char __user *filename); /* or an ERR_PTR */
void putname(struct filename *name);

#define STAT_FLAGS (AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT)

/* The LOOKUP_* flags for AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH. */
static inline unsigned lookup_flags(int at_flags)
{
	return (at_flags & AT_SYMLINK_NOFOLLOW ? 0 : LOOKUP_FOLLOW) |
	       (at_flags & AT_EMPTY_PATH ? LOOKUP_EMPTY : 0);
}

#endif
