/* A socket as a file, whatever its family. */
#include "socket.h"

#include <kernel/syscall.h>
#include <uapi/ioctl.h>

static unsigned message_flags(const struct file *file)
{
	return file->f_flags & O_NONBLOCK ? MSG_DONTWAIT : 0;
}

long socket_send(struct file *file, struct message *message)
{
	struct socket *socket = file->private;

	if (message->flags & MSG_OOB)
		return -EOPNOTSUPP;
	message->flags |= message_flags(file);
	return socket->family->send(socket, message);
}

long socket_receive(struct file *file, struct message *message)
{
	struct socket *socket = file->private;

	message->flags |= message_flags(file);
	return socket->family->receive(socket, message);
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

	return socket->family->poll(socket, table);
}

static long socket_ioctl(struct file *file, unsigned command, unsigned long arg)
{
	struct socket *socket = file->private;

	if (command == FIONREAD)
		return put_user(socket->family->readable_bytes(socket), (int __user *)arg);
	/* The loopback delivers at once. A local socket would have to count what it has sent. */
	if (command == TIOCOUTQ)
		return socket->protocol ? put_user(0, (int __user *)arg) : -EOPNOTSUPP;
	return interface_ioctl(command, (void __user *)arg);
}

static void socket_release(struct file *file)
{
	struct socket *socket = file->private;

	socket->family->release(socket);
}

static size_t socket_footprint(const struct file *file)
{
	const struct socket *socket = file->private;

	return socket->family->footprint ? socket->family->footprint(socket) : 0;
}

static const struct file_ops socket_ops = {
	.release = socket_release,
	.read = socket_read,
	.write = socket_write,
	.poll = socket_poll,
	.ioctl = socket_ioctl,
	.footprint = socket_footprint,
};

bool file_is_socket(const struct file *file)
{
	return file->ops == &socket_ops;
}

void socket_init(struct socket *socket, const struct family *family, int type)
{
	socket->family = family;
	socket->type = type;
	socket->options = default_socket_options;
	wait_queue_init(&socket->changed);
	INIT_LIST_HEAD(&socket->link);
	INIT_LIST_HEAD(&socket->queue);
}

int socket_install(struct socket *socket, int flags)
{
	struct file *file = file_create_anonymous("socket", S_IFSOCK | 0777, &socket_ops, socket,
						  O_RDWR | (flags & SOCK_NONBLOCK));

	if (file)
		return fd_install(file, flags & SOCK_CLOEXEC);
	socket->family->release(socket);
	return -ENOMEM;
}
