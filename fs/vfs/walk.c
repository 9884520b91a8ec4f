/*
 * From a path name to an inode.
 *
 * A walk holds namespace_lock from start to end, so what it finds is still true when the caller
 * acts on it. It never recurses: the text of a symbolic link is spliced in front of the rest of
 * the name.
 */
#include <kernel/fs_context.h>
#include <kernel/mount.h>
#include <kernel/path_ops.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/task.h>

#define MAX_LINKS_FOLLOWED 40

char *path_copy_from_user(const char __user *string)
{
	char *copy = kmalloc(PATH_MAX);
	long length;

	if (!copy)
		return ERR_PTR(-ENOMEM);
	length = strncpy_from_user(copy, string, PATH_MAX);
	if (length >= 0 && length < PATH_MAX)
		return copy;
	kfree(copy);
	return ERR_PTR(length < 0 ? length : -ENAMETOOLONG);
}

static __linux_name struct filename *getname_flags(const char __user *filename)
{
	char *copy = path_copy_from_user(filename);
	struct filename *name;

	if (IS_ERR(copy))
		return ERR_CAST(copy);
	name = kmalloc(sizeof(*name));
	if (!name) {
		kfree(copy);
		return ERR_PTR(-ENOMEM);
	}
	name->name = copy;
	return name;
}

__linux_name struct filename *getname(const char __user *filename)
{
	return getname_flags(filename);
}

void putname(struct filename *name)
{
	kfree(name->name);
	kfree(name);
}

void lookup_init(struct lookup *lookup, struct path_name name)
{
	struct filename *copy = name.kernel ? NULL : getname_flags(name.user);

	lookup->found = (struct path){ 0 };
	lookup->dir = (struct path){ 0 };
	lookup->name[0] = '\0';
	lookup->trailing_slash = false;
	lookup->dirfd = name.dirfd;
	if (name.kernel && !name.fits && strnlen(name.kernel, PATH_MAX) == PATH_MAX)
		lookup->text = ERR_PTR(-ENAMETOOLONG);
	else
		lookup->text = IS_ERR(copy) ? ERR_CAST(copy) : NULL;
	lookup->copy = IS_ERR(copy) ? NULL : copy;
	lookup->rest = lookup->copy ? copy->name : name.kernel ?: "";
	lookup->links = 0;
}

void lookup_release(struct lookup *lookup)
{
	path_put(&lookup->found);
	path_put(&lookup->dir);
	if (lookup->copy)
		putname(lookup->copy);
	if (!IS_ERR(lookup->text))
		kfree(lookup->text);
}

/* Moves to the root of the topmost mount here, if there is any. */
static void enter_mounts(struct path *path)
{
	struct mount *mount;

	while (S_ISDIR(path->inode->i_mode) && (mount = mount_on(path))) {
		path_put(path);
		*path = path_get(mount, mount->sb->root);
	}
}

static struct path parent_of(struct path at)
{
	while (!inode_parent(at.inode) && at.mount->point.inode)
		at = at.mount->point;
	at = path_get(at.mount, inode_parent(at.inode) ? inode_parent(at.inode) : at.inode);
	enter_mounts(&at);
	return at;
}

static int find_child(const struct path *dir, const char *name, struct path *found)
{
	struct dentry *dentry;
	struct inode *child;
	int err;

	if (!dir->inode->ops->lookup)
		return -ENOENT;
	err = dir->inode->ops->lookup(dir->inode, name, &child);
	if (err)
		return err;
	dentry = dentry_find(child, dir->inode, name);
	if (!dentry) {
		inode_put(child);
		return -ENOMEM;
	}
	if (!child->i_ino)
		child->i_ino = inode_default_number(dir->inode, name);
	*found = (struct path){ mount_get(dir->mount), child, dentry };
	enter_mounts(found);
	return 0;
}

int lookup_retry(struct lookup *lookup)
{
	return find_child(&lookup->dir, lookup->name, &lookup->found);
}

struct dentry lookup_new_dentry(const struct lookup *lookup)
{
	return (struct dentry){ { strlen(lookup->name), lookup->name },
				.d_parent = lookup->dir.dentry };
}

/* Takes one component, and looks for it in what the previous one found. */
static int step(struct lookup *lookup, unsigned flags)
{
	size_t length = 0;
	int err;

	while (lookup->rest[length] && lookup->rest[length] != '/')
		length++;
	if (!lookup->found.inode)
		return -ENOENT;
	if (!S_ISDIR(lookup->found.inode->i_mode))
		return -ENOTDIR;
	err = inode_permission(lookup->found.inode,
			       MAY_EXEC | (flags & LOOKUP_REAL_IDS ? MAY_REAL_IDS : 0));
	if (err)
		return err;
	if (length > NAME_MAX)
		return -ENAMETOOLONG;

	memcpy(lookup->name, lookup->rest, length);
	lookup->name[length] = '\0';
	lookup->rest += length;
	lookup->trailing_slash = *lookup->rest == '/';
	path_put(&lookup->dir);
	lookup->dir = lookup->found;
	lookup->found = (struct path){ 0 };

	if (length == 1 && lookup->name[0] == '.')
		lookup->found = path_copy(&lookup->dir);
	else if (length == 2 && !strcmp(lookup->name, ".."))
		lookup->found = parent_of(lookup->dir);
	else
		err = lookup_retry(lookup);
	return err == -ENOENT ? 0 : err;
}

static bool should_follow(const struct lookup *lookup, unsigned flags)
{
	if (!lookup->found.inode || !S_ISLNK(lookup->found.inode->i_mode))
		return false;
	if (flags & LOOKUP_FOLLOW || lookup->rest[strspn(lookup->rest, "/")])
		return true;
	return lookup->trailing_slash && !(flags & LOOKUP_ENTRY);
}

/* Puts the link's text before the rest of the name, and gives the place to go on from. */
static int splice_link(struct lookup *lookup, struct inode *link, struct path *start)
{
	size_t rest_size = strlen(lookup->rest) + 1;
	char *text = kmalloc(PATH_MAX + rest_size - 1);
	int err;

	if (!text)
		return -ENOMEM;
	err = link->ops->readlink(link, text);
	if (err < 0) {
		kfree(text);
		return err;
	}
	*start = path_copy(text[0] == '/' ? &root_path : &lookup->dir);
	memcpy(text + strlen(text), lookup->rest, rest_size);
	kfree(lookup->text);
	lookup->text = text;
	lookup->rest = text;
	return 0;
}

static int follow_link(struct lookup *lookup)
{
	struct inode *link = lookup->found.inode;
	struct path next;
	int err;

	if (++lookup->links > MAX_LINKS_FOLLOWED)
		return -ELOOP;
	err = link->ops->follow ? link->ops->follow(link, &next) : splice_link(lookup, link, &next);
	if (err)
		return err;
	path_put(&lookup->found);
	lookup->found = next;
	lookup->name[0] = '\0';
	return 0;
}

static int start_walk(struct lookup *lookup, unsigned flags)
{
	const struct path *start = &root_path;

	if (IS_ERR(lookup->text))
		return (int)PTR_ERR(lookup->text);
	if (!lookup->rest[0] && !(flags & LOOKUP_EMPTY))
		return -ENOENT;
	if (lookup->rest[0] != '/') {
		if (lookup->dirfd != AT_FDCWD)
			return path_from_fd(lookup->dirfd, &lookup->found);
		start = &current->fs->cwd;
	}
	lookup->found = path_copy(start);
	return 0;
}

int lookup_walk(struct lookup *lookup, unsigned flags)
{
	int err = start_walk(lookup, flags);

	while (!err) {
		while (*lookup->rest == '/')
			lookup->rest++;
		if (!*lookup->rest)
			break;
		err = step(lookup, flags);
		if (!err && should_follow(lookup, flags))
			err = follow_link(lookup);
	}
	if (!err && lookup->trailing_slash && !(flags & LOOKUP_ENTRY) && lookup->found.inode &&
	    !S_ISDIR(lookup->found.inode->i_mode))
		return -ENOTDIR;
	return err;
}

int path_resolve(struct path_name name, unsigned flags, struct path *path)
{
	struct lookup lookup;
	int err;

	lookup_init(&lookup, name);
	mutex_lock(&namespace_lock);
	err = lookup_walk(&lookup, flags);
	mutex_unlock(&namespace_lock);
	if (!err && !lookup.found.inode)
		err = -ENOENT;
	if (!err) {
		*path = lookup.found;
		lookup.found = (struct path){ 0 };
	}
	lookup_release(&lookup);
	return err;
}
