/*
 * Local sockets (AF_UNIX). A sender puts chunks of data straight into the receiver's queue.
 *
 * A socket is closed with its file, but its memory lasts while another has it as peer, or a task
 * waits to send to it. Closing drops its own reference to its peer, so pairs do not keep each
 * other.
 *
 * Lock order: a socket's `busy`, then the filesystems' locks or net_lock.
 */
#ifndef KERNEL_NET_LOCAL_H
#define KERNEL_NET_LOCAL_H

#include "socket.h"

/* The most that one chunk of a stream takes up. */
#define STREAM_CHUNK_SIZE (16 * KiB)

struct local_socket {
	struct socket socket; /* `link` is in the list of bound sockets, `queue` has chunks */
	unsigned refs;	      /* atomic */
	struct mutex busy;    /* held to bind, and to read: only its holder takes chunks away */

	/* net_lock */
	struct local_socket *peer; /* a reference; with connections, immutable once set */
	struct socket_name name;   /* only the family, until it is bound */
	struct path path;	   /* of the name, unless that is abstract */
	struct list_head arrivals; /* a listener's connections that await accept() */
	struct list_head arrival_link;

	/* write: net_lock; read: anywhere */
	unsigned arrival_count, backlog;
	bool listening, closed;
};

static inline struct local_socket *local_of(const struct socket *socket)
{
	return container_of(socket, struct local_socket, socket);
}

static inline bool has_connections(const struct local_socket *local)
{
	return local->socket.type != SOCK_DGRAM;
}

/* local.c */

struct local_socket *local_get(struct local_socket *local);
void local_put(struct local_socket *local); /* accepts NULL */

/* local_name.c */

int local_bind(struct socket *socket, const struct socket_name *name);
int local_get_name(struct socket *socket, bool of_peer, struct socket_name *name);
/* Returns a reference to the socket of this name and type, or an error. */
struct local_socket *local_find(const struct socket_name *name, int type);

/* local_data.c */

long local_send(struct socket *socket, struct message *message);
long local_receive(struct socket *socket, struct message *message);
unsigned local_poll(struct socket *socket, struct poll_table *table);
int local_readable_bytes(struct socket *socket);
/* Context of these: net_lock. */
void local_drop_queue(struct local_socket *local);
/* Wakes all who wait at the socket, or to send to it. */
void local_wake_all(struct local_socket *local);

#endif
