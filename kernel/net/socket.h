/*
 * Sockets. A family carries out the calls. Those of AF_INET all carry datagrams, and a protocol
 * says how these are addressed and what header they get. local.h describes AF_UNIX.
 *
 * An AF_INET socket lives as long as its file. Packets find it through its protocol's lists, under
 * net_lock, and it leaves those under the same lock before it is freed. Waiters and poll read
 * single words without the lock, and a change that can end a wait is followed by a wake-up.
 */
#ifndef KERNEL_NET_SOCKET_H
#define KERNEL_NET_SOCKET_H

#include "net.h"

#include <kernel/file.h>
#include <kernel/time.h>
#include <kernel/wait.h>

struct message;
struct socket;

/* An address of any family. */
struct socket_name {
	int length;
	union {
		u16 family;
		struct sockaddr_in inet;
		struct sockaddr_un local;
		char bytes[SOCKADDR_MAX];
	};
};

/* Context of all these: task, with no lock held. */
struct family {
	int number; /* AF_* */
	int (*bind)(struct socket *socket, const struct socket_name *name);
	int (*connect)(struct socket *socket, const struct socket_name *name, bool may_wait);
	int (*get_name)(struct socket *socket, bool of_peer, struct socket_name *name);
	long (*send)(struct socket *socket, struct message *message);
	long (*receive)(struct socket *socket, struct message *message);
	int (*shutdown)(struct socket *socket, int how);
	unsigned (*poll)(struct socket *socket, struct poll_table *table);
	int (*readable_bytes)(struct socket *socket);
	size_t (*footprint)(const struct socket *socket); /* optional; must not sleep */
	void (*release)(struct socket *socket);
};

extern const struct family local_family;

struct protocol {
	bool uses_ports; /* so a destination needs one */

	/* Context of all these: net_lock. */

	/* Optional: a new socket starts to receive. */
	void (*open)(struct socket *socket);
	/* Gives the socket a local endpoint. Port 0 asks for any that is free. */
	int (*bind)(struct socket *socket, struct endpoint local);
	/* Optional: gives back a port. */
	void (*unbind)(struct socket *socket);
	/* Sends the data in the packet. Consumes it, unless it returns an error. */
	int (*send)(struct socket *socket, struct packet *packet, const struct flow *flow);
};

extern const struct protocol raw_protocol, udp_protocol;

/* What setsockopt sets. */
struct socket_options {
	int reuse_address, broadcast, header_included, bound_to_device;
	int receive_buffer, send_buffer;
	int ttl, tos, multicast_ttl;
	be32 multicast_source;
	u64 receive_timeout, send_timeout; /* nanoseconds, or NO_TIMEOUT */
};

#define NO_TIMEOUT UINT64_MAX

struct socket {
	/* immutable */
	const struct family *family;
	int type;			 /* SOCK_* */
	const struct protocol *protocol; /* of AF_INET */
	u8 ip_protocol;

	struct wait_queue changed;

	/* net_lock */
	struct list_head link; /* in one of the protocol's lists, or in none */
	struct endpoint local, peer;
	struct endpoint requested; /* what bind named, and a disconnect goes back to */
	bool connected;
	struct socket_options options;
	struct list_head queue;

	/* write: net_lock; read: anywhere */
	unsigned queued; /* the footprints of the packets in the queue */
	int error;	 /* a positive errno, reported once */
	bool read_shut, write_shut;
};

/* Data on its way from or to a program. */
struct message {
	struct io io;
	unsigned flags;		 /* MSG_* */
	bool named;		 /* whether `name` is set */
	struct socket_name name; /* the other end */
	bool truncated;		 /* received, and longer than `io` */
};

static inline u64 socket_deadline(u64 timeout)
{
	return timeout == NO_TIMEOUT ? NO_DEADLINE : clock_ns() + timeout;
}

/* A restart after a signal would begin a timeout anew. */
static inline int socket_wait_result(int err, u64 deadline)
{
	if (err == -ETIMEDOUT)
		return -EAGAIN;
	return err && deadline != NO_DEADLINE ? -EINTR : err;
}

/* Gives 0 once `condition` holds, or else the error for the system call. */
#define socket_wait(queue, condition, deadline) \
	socket_wait_result(wait_event_interruptible_until(queue, condition, deadline), deadline)

/* socket.c */

/* For a socket that is all zeroes. */
void socket_init(struct socket *socket, const struct family *family, int type);
/* Returns a descriptor, or releases the socket. `flags` are SOCK_NONBLOCK and SOCK_CLOEXEC. */
int socket_install(struct socket *socket, int flags);
bool file_is_socket(const struct file *file);
long socket_send(struct file *file, struct message *message);
long socket_receive(struct file *file, struct message *message);

/* inet.c and local.c. Those that make one socket return as socket_install(). */

int inet_create(int type, int protocol, int flags);
int local_create(int type, int flags);
int local_create_pair(int type, int flags, int fds[2]);
/* These two give -EOPNOTSUPP for a socket without connections. */
int local_listen(struct socket *socket, int backlog);
int local_accept(struct socket *socket, bool may_wait, int flags, struct socket_name *peer);

/* queue.c */

/* The bytes that the queues of a family may hold together. */
size_t socket_memory_share(void);
/* Whether a reader has no need to wait. */
bool socket_has_news(const struct socket *socket);
/* What poll reports, but for room to send. */
unsigned socket_poll_input(const struct socket *socket);

/* Context of the rest: net_lock. */

/* Consumes the packet, which is dropped if there is no room. */
void socket_enqueue(struct socket *socket, struct packet *packet);
/* The oldest packet, or NULL. It stays in the queue. */
struct packet *socket_peek(const struct socket *socket);
/* Drops the queue's reference to its oldest packet. */
void socket_dequeue(struct socket *socket);
void socket_set_error(struct socket *socket, int error);
/* Clears the error and returns it as a negative errno, or 0. */
int socket_take_error(struct socket *socket);

/* address.c */

int inet_bind(struct socket *socket, const struct socket_name *name);
int inet_connect(struct socket *socket, const struct socket_name *name, bool may_wait);
int inet_get_name(struct socket *socket, bool of_peer, struct socket_name *name);
/* Addresses a datagram to `name`, or to the peer if that is NULL. Context: net_lock. */
int socket_route(struct socket *socket, const struct sockaddr_in *name, struct flow *flow);
/* Whether the socket's addresses admit a packet. Context: net_lock. */
bool socket_matches(const struct socket *socket, struct endpoint from, struct endpoint to);

/* options.c */

extern const struct socket_options default_socket_options;

int socket_set_option(struct socket *socket, int level, int name, const void __user *value,
		      int length);
int socket_get_option(struct socket *socket, int level, int name, void __user *value,
		      int __user *length);

#endif
