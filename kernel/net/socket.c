/* A socket as a file: its life, and moving datagrams between it and a program. */
#include "socket.h"

#include <kernel/poll.h>
#include <kernel/signal.h>
#include <kernel/slab.h>
#include <kernel/syscall.h>
#include <kernel/time.h>
#include <uapi/ioctl.h>

static DEFINE_KMEM_CACHE(socket_cache, "socket", struct socket);

static int send_packet(struct socket *socket, struct packet *packet, const struct message *message)
{
	struct flow flow;
	int err = socket_route(socket, message->named ? &message->name : NULL, &flow);

	if (!err)
		err = socket_take_error(socket);
	if (!err && socket->write_shut)
		err = -EPIPE;
	return err ? err : socket->protocol->send(socket, packet, &flow);
}

long socket_send(struct file *file, struct message *message)
{
	size_t length = message->io.size;
	struct packet *packet;
	int err;

	if (length > IP_MAX_LENGTH)
		return -EMSGSIZE;
	if (message->flags & MSG_OOB)
		return -EOPNOTSUPP;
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
		err = send_packet(file->private, packet, message);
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

static bool has_news(const struct socket *socket)
{
	return READ_ONCE(socket->queued) || READ_ONCE(socket->error) ||
	       READ_ONCE(socket->read_shut);
}

/* As take_packet(), but waits. Returns NULL at the end of a socket that is shut for reading. */
static struct packet *wait_for_packet(struct socket *socket, bool peek)
{
	u64 timeout = READ_ONCE(socket->options.receive_timeout);
	u64 deadline = timeout == NO_TIMEOUT ? NO_DEADLINE : clock_ns() + timeout;

	for (;;) {
		int err = wait_event_interruptible_until(&socket->changed, has_news(socket),
							 deadline);
		struct packet *packet;

		if (err == -ETIMEDOUT)
			return ERR_PTR(-EAGAIN);
		if (err) /* A restart would begin the timeout anew. */
			return ERR_PTR(timeout == NO_TIMEOUT ? err : -EINTR);
		packet = take_packet(socket, peek);
		if (packet != ERR_PTR(-EAGAIN))
			return packet;
		if (READ_ONCE(socket->read_shut))
			return NULL;
	}
}

long socket_receive(struct file *file, struct message *message)
{
	bool peek = message->flags & MSG_PEEK;
	struct packet *packet;
	size_t size;
	long result;

	if (message->flags & MSG_ERRQUEUE)
		return -EAGAIN; /* only IP_RECVERR would fill that queue */
	if (message->flags & MSG_DONTWAIT || file->f_flags & O_NONBLOCK)
		packet = take_packet(file->private, peek);
	else
		packet = wait_for_packet(file->private, peek);
	if (!packet || IS_ERR(packet))
		return PTR_ERR(packet);

	size = min_t(size_t, message->io.size, packet->length);
	message->named = true;
	message->name = endpoint_to_sockaddr(packet->from);
	message->truncated = size < packet->length;
	result = io_copy_out(&message->io, packet->data, size);
	if (!result)
		result = (long)(message->flags & MSG_TRUNC ? packet->length : size);
	packet_put(packet);
	return result;
}

/* As on Linux, it takes effect even when it fails with ENOTCONN. */
int socket_shutdown(struct socket *socket, int how)
{
	int err;

	if (how != SHUT_RD && how != SHUT_WR && how != SHUT_RDWR)
		return -EINVAL;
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

static long socket_read(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	return io->size ? socket_receive(file, &(struct message){ .io = *io }) : 0;
}

static long socket_write(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	return socket_send(file, &(struct message){ .io = *io });
}

static unsigned socket_poll(struct file *file, struct poll_table *table)
{
	struct socket *socket = file->private;
	unsigned state = POLL_WRITABLE;

	poll_wait(table, &socket->changed);
	if (READ_ONCE(socket->queued))
		state |= POLL_READABLE;
	if (READ_ONCE(socket->error))
		state |= POLLERR;
	if (READ_ONCE(socket->read_shut))
		state |= POLL_READABLE | POLLRDHUP | (READ_ONCE(socket->write_shut) ? POLLHUP : 0);
	return state;
}

static int next_length(const struct socket *socket)
{
	const struct packet *packet;
	int length;

	mutex_lock(&net_lock);
	packet = socket_peek(socket);
	length = packet ? (int)packet->length : 0;
	mutex_unlock(&net_lock);
	return length;
}

static long socket_ioctl(struct file *file, unsigned command, unsigned long arg)
{
	if (command == FIONREAD)
		return put_user(next_length(file->private), (int __user *)arg);
	if (command == TIOCOUTQ)
		return put_user(0, (int __user *)arg); /* nothing waits to be sent */
	return interface_ioctl(command, (void __user *)arg);
}

static void socket_release(struct file *file)
{
	struct socket *socket = file->private;

	mutex_lock(&net_lock);
	list_del(&socket->link);
	while (socket->queued)
		socket_dequeue(socket);
	mutex_unlock(&net_lock);
	kmem_cache_free(&socket_cache, socket);
}

static const struct file_ops socket_ops = {
	.release = socket_release,
	.read = socket_read,
	.write = socket_write,
	.poll = socket_poll,
	.ioctl = socket_ioctl,
};

bool file_is_socket(const struct file *file)
{
	return file->ops == &socket_ops;
}

int socket_create(const struct protocol *protocol, u8 ip_protocol, int flags)
{
	struct socket *socket = kmem_cache_alloc(&socket_cache, ALLOC_ZERO);
	struct file *file;

	if (!socket)
		return -ENOMEM;
	socket->protocol = protocol;
	socket->ip_protocol = ip_protocol;
	socket->options = default_socket_options;
	wait_queue_init(&socket->changed);
	INIT_LIST_HEAD(&socket->link);
	INIT_LIST_HEAD(&socket->queue);
	file = file_create_anonymous("socket", S_IFSOCK | 0777, &socket_ops, socket,
				     O_RDWR | (flags & SOCK_NONBLOCK));
	if (!file) {
		kmem_cache_free(&socket_cache, socket);
		return -ENOMEM;
	}
	if (protocol->open) {
		mutex_lock(&net_lock);
		protocol->open(socket);
		mutex_unlock(&net_lock);
	}
	return fd_install(file, flags & SOCK_CLOEXEC);
}
