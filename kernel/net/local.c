/* The life of a local socket, and its connections. local.h has the invariants. */
#include "local.h"

#include <kernel/fd_table.h>
#include <kernel/mm.h>
#include <kernel/path.h>
#include <kernel/poll.h>
#include <kernel/refs.h>
#include <kernel/slab.h>

#define MAX_BACKLOG 4096U

static DEFINE_KMEM_CACHE(local_cache, "local_socket", struct local_socket);

static struct local_socket *local_alloc(int type)
{
	struct local_socket *local = kmem_cache_alloc(&local_cache, ALLOC_ZERO);

	if (!local)
		return NULL;
	socket_init(&local->socket, &local_family, type);
	local->refs = 1;
	local->name = (struct socket_name){ sizeof(local->name.family), .family = AF_UNIX };
	INIT_LIST_HEAD(&local->arrivals);
	return local;
}

struct local_socket *local_get(struct local_socket *local)
{
	refs_get(&local->refs);
	return local;
}

void local_put(struct local_socket *local)
{
	if (local && refs_put(&local->refs))
		kmem_cache_free(&local_cache, local);
}

int local_create(int type, int flags)
{
	struct local_socket *local = local_alloc(type);

	return local ? socket_install(&local->socket, flags) : -ENOMEM;
}

static void pair_up(struct local_socket *one, struct local_socket *other)
{
	one->peer = local_get(other);
	other->peer = local_get(one);
}

/* Context: net_lock. */
static void shut(struct local_socket *local, bool reading, bool writing)
{
	if (reading)
		WRITE_ONCE(local->socket.read_shut, true);
	if (writing)
		WRITE_ONCE(local->socket.write_shut, true);
	local_wake_all(local);
}

static int local_shutdown(struct socket *socket, int how)
{
	struct local_socket *local = local_of(socket);

	mutex_lock(&net_lock);
	shut(local, how != SHUT_WR, how != SHUT_RD);
	if (local->peer && has_connections(local))
		shut(local->peer, how != SHUT_RD, how != SHUT_WR);
	mutex_unlock(&net_lock);
	return 0;
}

/* Context: net_lock. */
static struct local_socket *take_arrival(struct local_socket *listener)
{
	struct local_socket *first;

	if (!listener->arrival_count)
		return NULL;
	first = list_first_entry(&listener->arrivals, struct local_socket, arrival_link);
	list_del(&first->arrival_link);
	WRITE_ONCE(listener->arrival_count, listener->arrival_count - 1);
	wake_up_events(&listener->socket.changed, POLL_WRITABLE);
	return first;
}

/* The peer of a connection learns if something of its own was never taken. Context: net_lock. */
static void close_socket(struct local_socket *local, bool abandons)
{
	struct local_socket *peer = local->peer;

	WRITE_ONCE(local->closed, true);
	list_del(&local->socket.link);
	local_drop_queue(local);
	shut(local, true, true);
	if (peer && has_connections(local)) {
		if (abandons)
			socket_set_error(&peer->socket, ECONNRESET);
		shut(peer, true, true);
	}
	local->peer = NULL;
	local_put(peer);
}

static void local_release(struct socket *socket)
{
	struct local_socket *local = local_of(socket), *arrival;

	mutex_lock(&net_lock);
	close_socket(local, socket->queued);
	while ((arrival = take_arrival(local))) {
		close_socket(arrival, true);
		local_put(arrival);
	}
	mutex_unlock(&net_lock);
	path_put(&local->path);
	local_put(local);
}

int local_create_pair(int type, int flags, int fds[2])
{
	struct local_socket *one = local_alloc(type), *other = local_alloc(type);

	if (!one || !other) {
		local_put(one);
		local_put(other);
		return -ENOMEM;
	}
	pair_up(one, other);
	fds[0] = socket_install(&one->socket, flags);
	if (fds[0] < 0) {
		local_release(&other->socket);
		return fds[0];
	}
	fds[1] = socket_install(&other->socket, flags);
	if (fds[1] < 0)
		fd_close(fds[0]);
	return min(fds[1], 0);
}

int local_listen(struct socket *socket, int backlog)
{
	struct local_socket *local = local_of(socket);
	int err = -EINVAL;

	if (socket->family != &local_family || !has_connections(local))
		return -EOPNOTSUPP;
	mutex_lock(&net_lock);
	if (!list_empty(&socket->link) && !local->peer) {
		WRITE_ONCE(local->backlog, min((unsigned)backlog, MAX_BACKLOG));
		WRITE_ONCE(local->listening, true);
		wake_up(&socket->changed);
		err = 0;
	}
	mutex_unlock(&net_lock);
	return err;
}

int local_accept(struct socket *socket, bool may_wait, int flags, struct socket_name *peer)
{
	struct local_socket *listener = local_of(socket), *arrival = NULL;
	u64 deadline = socket_deadline(READ_ONCE(socket->options.receive_timeout));
	int err;

	if (socket->family != &local_family || !has_connections(listener))
		return -EOPNOTSUPP;
	err = READ_ONCE(listener->listening) ? fd_prepare() : -EINVAL;
	while (!err) {
		mutex_lock(&net_lock);
		arrival = take_arrival(listener);
		if (arrival)
			*peer = arrival->peer->name;
		mutex_unlock(&net_lock);
		if (arrival)
			return socket_install(&arrival->socket, flags);
		if (!may_wait)
			return -EAGAIN;
		if (READ_ONCE(socket->read_shut))
			return -EINVAL;
		err = socket_wait(&socket->changed,
				  READ_ONCE(listener->arrival_count) ||
					  READ_ONCE(socket->read_shut),
				  deadline);
	}
	return err;
}

/* As on Linux, one more than the backlog may wait. */
static bool is_full(const struct local_socket *listener)
{
	return READ_ONCE(listener->arrival_count) > READ_ONCE(listener->backlog) &&
	       !READ_ONCE(listener->socket.read_shut);
}

/* Makes the server's end of a connection, which may be sent to at once. Context: net_lock. */
static int arrive(struct local_socket *client, struct local_socket *listener)
{
	struct local_socket *server;

	if (!listener->listening || listener->socket.read_shut)
		return -ECONNREFUSED;
	if (client->peer || client->listening)
		return client->peer ? -EISCONN : -EINVAL;
	if (is_full(listener))
		return -EAGAIN;
	server = local_alloc(client->socket.type);
	if (!server)
		return -ENOMEM;
	server->name = listener->name;
	pair_up(client, server);
	list_add_tail(&server->arrival_link, &listener->arrivals);
	WRITE_ONCE(listener->arrival_count, listener->arrival_count + 1);
	wake_up_events(&listener->socket.changed, POLL_READABLE);
	wake_up(&client->socket.changed);
	return 0;
}

static int connect_to_listener(struct local_socket *client, struct local_socket *listener,
			       bool may_wait)
{
	u64 deadline = socket_deadline(READ_ONCE(client->socket.options.send_timeout));
	int err;

	oom_make_room();
	do {
		mutex_lock(&net_lock);
		err = arrive(client, listener);
		mutex_unlock(&net_lock);
		if (err != -EAGAIN || !may_wait)
			return err;
		err = socket_wait(&listener->socket.changed, !is_full(listener), deadline);
	} while (!err);
	return err;
}

/* For datagrams. NULL disconnects. */
static int set_peer(struct local_socket *local, struct local_socket *peer)
{
	int err = 0;

	mutex_lock(&net_lock);
	if (peer && peer->peer && peer->peer != local) {
		err = -EPERM;
	} else {
		local_put(local->peer);
		local->peer = peer ? local_get(peer) : NULL;
		local_wake_all(local);
	}
	mutex_unlock(&net_lock);
	return err;
}

static int local_connect(struct socket *socket, const struct socket_name *name, bool may_wait)
{
	struct local_socket *local = local_of(socket), *target;
	int err;

	if (name->family == AF_UNSPEC && !has_connections(local))
		return set_peer(local, NULL);
	target = local_find(name, socket->type);
	if (IS_ERR(target))
		return (int)PTR_ERR(target);
	err = has_connections(local) ? connect_to_listener(local, target, may_wait)
				     : set_peer(local, target);
	local_put(target);
	return err;
}

/* However short memory is, each connection that awaits accept() can hold a chunk. */
static size_t local_footprint(const struct socket *socket)
{
	return READ_ONCE(socket->queued) +
	       (size_t)READ_ONCE(local_of(socket)->arrival_count) * STREAM_CHUNK_SIZE;
}

const struct family local_family = {
	.number = AF_UNIX,
	.bind = local_bind,
	.connect = local_connect,
	.get_name = local_get_name,
	.send = local_send,
	.receive = local_receive,
	.shutdown = local_shutdown,
	.poll = local_poll,
	.readable_bytes = local_readable_bytes,
	.footprint = local_footprint,
	.release = local_release,
};
