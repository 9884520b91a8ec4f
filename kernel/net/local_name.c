/* The names of local sockets: a node in a filesystem, or abstract bytes that start with a NUL. */
#include "local.h"

#include <kernel/fs_context.h>
#include <kernel/path_ops.h>
#include <kernel/string.h>

#define PATH_OFFSET ((int)offsetof(struct sockaddr_un, sun_path))

static LIST_HEAD(bound_sockets); /* net_lock */

static bool is_valid(const struct socket_name *name)
{
	return name->family == AF_UNIX && name->length > PATH_OFFSET &&
	       name->length <= (int)sizeof(name->local);
}

/* A name's bytes past its length are zero, so even the longest path ends. "" if it is abstract. */
static const char *path_of(const struct socket_name *name)
{
	return name->bytes + PATH_OFFSET;
}

/* By the inode if there is one, or else by the abstract name and type. Context: net_lock. */
static struct local_socket *find_bound(const struct socket_name *name, int type,
				       const struct inode *inode)
{
	struct local_socket *local;

	list_for_each_entry(local, &bound_sockets, socket.link) {
		if (local->path.inode != inode)
			continue;
		if (inode || (local->socket.type == type && local->name.length == name->length &&
			      !memcmp(local->name.bytes, name->bytes, name->length)))
			return local;
	}
	return NULL;
}

static int create_node(const char *text, struct path *path)
{
	int err = fs_create(KERNEL_PATH(text), S_IFSOCK | apply_umask(S_IRWXUGO), 0, NULL);

	if (err)
		return err == -EEXIST ? -EADDRINUSE : err;
	return path_resolve(KERNEL_PATH(text), 0, path);
}

/* Takes over the path, unless it fails. */
static int publish(struct local_socket *local, const struct socket_name *name, struct path *path)
{
	int err = -EADDRINUSE;

	mutex_lock(&net_lock);
	if (!find_bound(name, local->socket.type, path->inode)) {
		local->name = *name;
		if (path->inode)
			local->name.length = PATH_OFFSET + (int)strlen(path_of(name)) + 1;
		local->path = *path;
		*path = (struct path){ 0 };
		list_add(&local->socket.link, &bound_sockets);
		err = 0;
	}
	mutex_unlock(&net_lock);
	return err;
}

int local_bind(struct socket *socket, const struct socket_name *name)
{
	struct local_socket *local = local_of(socket);
	struct path path = { 0 };
	int err = 0;

	if (!is_valid(name))
		return -EINVAL;
	mutex_lock(&local->busy);
	if (local->name.length > PATH_OFFSET)
		err = -EINVAL;
	else if (*path_of(name))
		err = create_node(path_of(name), &path);
	if (!err)
		err = publish(local, name, &path);
	mutex_unlock(&local->busy);
	path_put(&path);
	return err;
}

static int find_node(const char *text, struct path *path)
{
	int err = path_resolve(KERNEL_PATH(text), LOOKUP_FOLLOW, path);

	if (err)
		return err;
	mutex_lock(&namespace_lock);
	err = inode_permission(path->inode, MAY_WRITE);
	mutex_unlock(&namespace_lock);
	return err;
}

struct local_socket *local_find(const struct socket_name *name, int type)
{
	struct local_socket *found = NULL;
	struct path path = { 0 };
	int err = is_valid(name) ? 0 : -EINVAL;

	if (!err && *path_of(name))
		err = find_node(path_of(name), &path);
	if (!err) {
		mutex_lock(&net_lock);
		found = find_bound(name, type, path.inode);
		if (found && found->socket.type == type)
			local_get(found);
		else
			err = found ? -EPROTOTYPE : -ECONNREFUSED;
		mutex_unlock(&net_lock);
	}
	path_put(&path);
	return err ? ERR_PTR(err) : found;
}

int local_get_name(struct socket *socket, bool of_peer, struct socket_name *name)
{
	const struct local_socket *named;

	mutex_lock(&net_lock);
	named = of_peer ? local_of(socket)->peer : local_of(socket);
	if (named)
		*name = named->name;
	mutex_unlock(&net_lock);
	return named ? 0 : -ENOTCONN;
}
