/* References to places in the tree, and their names. */
#include <kernel/mount.h>
#include <kernel/path.h>
#include <kernel/string.h>

#define DELETED_SUFFIX " (deleted)"

struct path path_get(struct mount *mount, struct inode *inode)
{
	return path_copy(&PATH_OF(mount, inode));
}

struct path path_copy(const struct path *path)
{
	return (struct path){ mount_get(path->mount), inode_get(path->inode),
			      dentry_get(path->dentry) };
}

void path_put(struct path *path)
{
	if (!path->inode)
		return;
	dentry_put(path->dentry);
	inode_put(path->inode);
	mount_put(path->mount);
	*path = (struct path){ 0 };
}

int path_from_fd(int fd, struct path *path)
{
	struct file *file = fd_get(fd);

	if (!file)
		return -EBADF;
	*path = path_copy(&file->f_path);
	file_put(file);
	return 0;
}

static bool prepend(const char *buffer, char **start, const char *string)
{
	size_t length = strlen(string);

	if (length > (size_t)(*start - buffer))
		return false;
	*start -= length;
	memcpy(*start, string, length);
	return true;
}

int path_format(const struct path *path, char *buffer)
{
	char *end = buffer + PATH_MAX - 1, *start = end;
	struct path at = *path;

	if (!inode_parent(at.inode) && at.inode != at.mount->sb->root)
		return (int)strlcpy(buffer, at.dentry->d_name.name,
				    PATH_MAX); /* an anonymous file */

	*end = '\0';
	if (at.dentry->deleted)
		prepend(buffer, &start, DELETED_SUFFIX);
	while (inode_parent(at.inode) || at.mount->point.inode) {
		if (!inode_parent(at.inode)) {
			at = at.mount->point;
			continue;
		}
		if (!prepend(buffer, &start, at.dentry->d_name.name) ||
		    !prepend(buffer, &start, "/"))
			return -ENAMETOOLONG;
		at = PATH_OF(at.mount, at.dentry->d_parent->d_inode);
	}
	if (start == end)
		prepend(buffer, &start, "/");
	memmove(buffer, start, end - start + 1);
	return (int)(end - start);
}
