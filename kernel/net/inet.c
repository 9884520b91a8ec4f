/* An AF_INET socket: its life, and moving datagrams between it and a program. */
#include "socket.h"

#include <kernel/poll.h>
#include <kernel/slab.h>
#include <kernel/syscall.h>
#include <kernel/task.h>

static DEFINE_KMEM_CACHE(socket_cache, "socket", struct socket);

static int send_packet(struct socket *socket, struct packet *packet, const struct message *message)
{
	struct flow flow;
	int err = socket_route(socket, message->named ? &message->name.inet : NULL, &flow);

	if (!err)
		err = socket_take_error(socket);
	if (!err && socket->write_shut)
		err = -EPIPE;
	return err ? err : socket->protocol->send(socket, packet, &flow);
}

static long inet_send(struct socket *socket, struct message *message)
{
	size_t length = message->io.size;
	struct packet *packet;
	int err;

	if (message->named && message->name.length < (int)sizeof(message->name.inet))
		return -EINVAL;
	if (length > IP_MAX_LENGTH)
		return -EMSGSIZE;
	if (message->flags & MSG_MORE) {
		syscall_unsupported("send: MSG_MORE");
		return -EOPNOTSUPP;
	}
	packet = packet_alloc(length);
	if (!packet)
		return -ENOBUFS;
	err = io_copy_in(&message->io, packet->data, length);
	if (!err) {
		mutex_lock(&net_lock);
		err = send_packet(socket, packet, message);
		mutex_unlock(&net_lock);
	}
	if (err)
		packet_put(packet);
	return err ? err : (long)length;
}

/* Returns a reference to the next packet, or an error: -EAGAIN if there is neither. */
static struct packet *take_packet(struct socket *socket, bool peek)
{
	struct packet *packet;
	int err;

	mutex_lock(&net_lock);
	err = socket_take_error(socket);
	packet = socket_peek(socket);
	if (err || !packet) {
		packet = ERR_PTR(err ? err : -EAGAIN);
	} else {
		packet_get(packet);
		if (!peek)
			socket_dequeue(socket);
	}
	mutex_unlock(&net_lock);
	return packet;
}

/* As take_packet(), but waits. Returns NULL at the end of a socket that is shut for reading. */
static struct packet *wait_for_packet(struct socket *socket, bool peek)
{
	u64 deadline = socket_deadline(READ_ONCE(socket->options.receive_timeout));

	for (;;) {
		int err = socket_wait(&socket->changed, socket_has_news(socket), deadline);
		struct packet *packet;

		if (err)
			return ERR_PTR(err);
		packet = take_packet(socket, peek);
		if (packet != ERR_PTR(-EAGAIN))
			return packet;
		if (READ_ONCE(socket->read_shut))
			return NULL;
	}
}

static long inet_receive(struct socket *socket, struct message *message)
{
	bool peek = message->flags & MSG_PEEK;
	struct packet *packet;
	size_t size;
	long result;

	if (message->flags & MSG_ERRQUEUE)
		return -EAGAIN; /* only IP_RECVERR would fill that queue */
	if (message->flags & MSG_DONTWAIT)
		packet = take_packet(socket, peek);
	else
		packet = wait_for_packet(socket, peek);
	if (!packet || IS_ERR(packet))
		return PTR_ERR(packet);

	size = min_t(size_t, message->io.size, packet->length);
	message->named = true;
	message->name.length = sizeof(message->name.inet);
	message->name.inet = endpoint_to_sockaddr(packet->from);
	message->truncated = size < packet->length;
	result = io_copy_out(&message->io, packet->data, size);
	if (!result)
		result = (long)(message->flags & MSG_TRUNC ? packet->length : size);
	packet_put(packet);
	return result;
}

/* As on Linux, it takes effect even when it fails with ENOTCONN. */
static int inet_shutdown(struct socket *socket, int how)
{
	int err;

	mutex_lock(&net_lock);
	if (how != SHUT_WR)
		WRITE_ONCE(socket->read_shut, true);
	if (how != SHUT_RD)
		WRITE_ONCE(socket->write_shut, true);
	err = socket->connected ? 0 : -ENOTCONN;
	mutex_unlock(&net_lock);
	wake_up(&socket->changed);
	return err;
}

static unsigned inet_poll(struct socket *socket, struct poll_table *table)
{
	poll_wait(table, &socket->changed);
	return POLL_WRITABLE | socket_poll_input(socket);
}

static int next_length(struct socket *socket)
{
	const struct packet *packet;
	int length;

	mutex_lock(&net_lock);
	packet = socket_peek(socket);
	length = packet ? (int)packet->length : 0;
	mutex_unlock(&net_lock);
	return length;
}

static void inet_release(struct socket *socket)
{
	mutex_lock(&net_lock);
	list_del(&socket->link);
	while (socket->queued)
		socket_dequeue(socket);
	mutex_unlock(&net_lock);
	kmem_cache_free(&socket_cache, socket);
}

static const struct family inet_family = {
	.number = AF_INET,
	.bind = inet_bind,
	.connect = inet_connect,
	.get_name = inet_get_name,
	.send = inet_send,
	.receive = inet_receive,
	.shutdown = inet_shutdown,
	.poll = inet_poll,
	.readable_bytes = next_length,
	.release = inet_release,
};

/* Returns the protocol for the arguments of socket(2), or an error. */
static const struct protocol *choose_protocol(int type, int number)
{
	if (number < 0 || number > IPPROTO_RAW)
		return ERR_PTR(-EINVAL);
	switch (type) {
	case SOCK_DGRAM:
		return !number || number == IPPROTO_UDP ? &udp_protocol : ERR_PTR(-EPROTONOSUPPORT);
	case SOCK_RAW:
		if (!number)
			return ERR_PTR(-EPROTONOSUPPORT);
		return capable(CAP_NET_RAW) ? &raw_protocol : ERR_PTR(-EPERM);
	default:
		syscall_unsupported("socket: AF_INET types other than SOCK_DGRAM and SOCK_RAW");
		return ERR_PTR(-ESOCKTNOSUPPORT);
	}
}

int inet_create(int type, int protocol, int flags)
{
	const struct protocol *chosen = choose_protocol(type, protocol);
	struct socket *socket;

	if (IS_ERR(chosen))
		return (int)PTR_ERR(chosen);
	socket = kmem_cache_alloc(&socket_cache, ALLOC_ZERO);
	if (!socket)
		return -ENOMEM;
	socket_init(socket, &inet_family, type);
	socket->protocol = chosen;
	socket->ip_protocol = protocol ? protocol : IPPROTO_UDP;
	if (chosen->open) {
		mutex_lock(&net_lock);
		chosen->open(socket);
		mutex_unlock(&net_lock);
	}
	return socket_install(socket, flags);
}
