/*
 * Sockets. All carry datagrams; a protocol says how they are addressed and what header they get.
 *
 * A socket lives as long as its file. Packets find it through its protocol's lists, under
 * net_lock, and it leaves those under the same lock before it is freed. Waiters and poll read
 * single words without the lock, and a change that can end a wait is followed by a wake-up.
 */
#ifndef KERNEL_NET_SOCKET_H
#define KERNEL_NET_SOCKET_H

#include "net.h"

#include <kernel/file.h>
#include <kernel/wait.h>

struct socket;

struct protocol {
	int type;	 /* SOCK_* */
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
	const struct protocol *protocol; /* immutable */
	u8 ip_protocol;			 /* immutable */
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

/* One datagram on its way from or to a program. */
struct message {
	struct io io;
	unsigned flags;		 /* MSG_* */
	bool named;		 /* whether `name` is set */
	struct sockaddr_in name; /* the other end */
	bool truncated;		 /* received, and longer than `io` */
};

/* socket.c */

/* Returns a descriptor. `flags` are SOCK_NONBLOCK and SOCK_CLOEXEC. */
int socket_create(const struct protocol *protocol, u8 ip_protocol, int flags);
bool file_is_socket(const struct file *file);
long socket_send(struct file *file, struct message *message);
long socket_receive(struct file *file, struct message *message);
int socket_shutdown(struct socket *socket, int how);

/* queue.c. Context: net_lock. */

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

int socket_bind(struct socket *socket, const struct sockaddr_in *name);
int socket_connect(struct socket *socket, const struct sockaddr_in *name);
int socket_get_name(struct socket *socket, bool of_peer, struct sockaddr_in *name);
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
