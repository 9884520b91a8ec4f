/* References to places in the tree, and their names. */
#include <kernel/mount.h>
#include <kernel/path.h>
#include <kernel/string.h>

#define DELETED_SUFFIX " (deleted)"

struct path path_get(struct mount *mount, struct inode *inode)
{
	return (struct path){ mount_get(mount), .inode = inode_get(inode) };
}

void path_put(struct path *path)
{
	if (!path->inode)
		return;
	inode_put(path->inode);
	mount_put(path->mount);
	*path = (struct path){ 0 };
}

int path_from_fd(int fd, struct path *path)
{
	struct file *file = fd_get(fd);

	if (!file)
		return -EBADF;
	*path = path_get(file->f_path.mount, file->f_inode);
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
	if (at.inode->deleted)
		prepend(buffer, &start, DELETED_SUFFIX);
	while (inode_parent(at.inode) || at.mount->point.inode) {
		if (!inode_parent(at.inode)) {
			at = at.mount->point;
			continue;
		}
		if (!prepend(buffer, &start, at.dentry->d_name.name) ||
		    !prepend(buffer, &start, "/"))
			return -ENAMETOOLONG;
		at.dentry = at.dentry->d_parent;
	}
	if (start == end)
		prepend(buffer, &start, "/");
	memmove(buffer, start, end - start + 1);
	return (int)(end - start);
}

int file_format_path(const struct file *file, char *buffer)
{
	struct path path = file->f_path;
	int length;

	mutex_lock(&namespace_lock);
	length = path_format(&path, buffer);
	mutex_unlock(&namespace_lock);
	return length;
}
