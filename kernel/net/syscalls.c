/* The socket system calls: descriptors, and arguments in user memory. */
#include "socket.h"

#include <kernel/fd_table.h>
#include <kernel/syscall.h>

#define SOCK_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)

/* Evaluates `call`, which may use `file`, if the descriptor is a socket's. */
#define with_socket(fd, file, call)                      \
	({                                               \
		struct file *file = socket_file_get(fd); \
		long result_ = PTR_ERR(file);            \
		if (!IS_ERR(file)) {                     \
			result_ = (call);                \
			file_put(file);                  \
		}                                        \
		result_;                                 \
	})

static struct file *socket_file_get(int fd)
{
	struct file *file = fd_get(fd);
	int err;

	if (!file)
		return ERR_PTR(-EBADF);
	if (file_is_socket(file))
		return file;
	err = file->f_flags & O_PATH ? -EBADF : -ENOTSOCK;
	file_put(file);
	return ERR_PTR(err);
}

/* The rest of the name is zeroes. */
static int name_from_user(struct socket_name *name, const void __user *source, int length)
{
	if (length < 0 || length > SOCKADDR_MAX)
		return -EINVAL;
	*name = (struct socket_name){ length, .bytes = "" };
	return copy_from_user(name->bytes, source, length);
}

/* Stores as much as fits, and the whole length. A NULL name has length 0. */
static int name_to_user(const struct socket_name *name, void __user *destination,
			int __user *length)
{
	int size = name ? name->length : 0, room;

	if (get_user(room, length))
		return -EFAULT;
	if (room < 0)
		return -EINVAL;
	if (name && copy_to_user(destination, name->bytes, min(room, size)))
		return -EFAULT;
	return put_user(size, length);
}

/* `type` has no flags. AF_INET checks the rest itself. */
static int check_kind(int family, int type, int protocol)
{
	if (type < 0 || type >= SOCK_TYPE_LIMIT)
		return -EINVAL;
	if (family != AF_UNIX)
		return family == AF_INET ? 0 : -EAFNOSUPPORT;
	if (protocol && protocol != AF_UNIX)
		return -EPROTONOSUPPORT;
	if (type != SOCK_STREAM && type != SOCK_DGRAM && type != SOCK_SEQPACKET)
		return -ESOCKTNOSUPPORT;
	return 0;
}

SYSCALL_DEFINE3(socket, int, family, int, type, int, protocol)
{
	int kind = type & ~SOCK_FLAGS, err = check_kind(family, kind, protocol);

	if (err)
		return err;
	return family == AF_UNIX ? local_create(kind, type) : inet_create(kind, protocol, type);
}

SYSCALL_DEFINE4(socketpair, int, family, int, type, int, protocol, int __user *, usockvec)
{
	int kind = type & ~SOCK_FLAGS, err = check_kind(family, kind, protocol), fds[2];

	if (!err)
		err = family == AF_UNIX ? local_create_pair(kind, type, fds) : -EOPNOTSUPP;
	if (err || !copy_to_user(usockvec, fds, sizeof(fds)))
		return err;
	fd_close(fds[0]);
	fd_close(fds[1]);
	return -EFAULT;
}

static int bind_name(struct socket *socket, const void __user *source, int length)
{
	struct socket_name name;

	return name_from_user(&name, source, length) ?: socket->family->bind(socket, &name);
}

SYSCALL_DEFINE3(bind, int, fd, struct sockaddr __user *, umyaddr, int, addrlen)
{
	return with_socket(fd, file, bind_name(file->private, umyaddr, addrlen));
}

static int connect_name(struct file *file, const void __user *source, int length)
{
	struct socket *socket = file->private;
	struct socket_name name;

	if (length < (int)sizeof(name.family))
		return -EINVAL;
	return name_from_user(&name, source, length)
		       ?: socket->family->connect(socket, &name, !(file->f_flags & O_NONBLOCK));
}

SYSCALL_DEFINE3(connect, int, fd, struct sockaddr __user *, uservaddr, int, addrlen)
{
	return with_socket(fd, file, connect_name(file, uservaddr, addrlen));
}

SYSCALL_DEFINE2(listen, int, fd, int, backlog)
{
	return with_socket(fd, file, local_listen(file->private, backlog));
}

static int accept_connection(struct file *file, void __user *name, int __user *length, int flags)
{
	struct socket_name peer;
	int fd, err;

	if (flags & ~SOCK_FLAGS)
		return -EINVAL;
	fd = local_accept(file->private, !(file->f_flags & O_NONBLOCK), flags, &peer);
	err = fd >= 0 && name ? name_to_user(&peer, name, length) : 0;
	if (err)
		fd_close(fd);
	return err ? err : fd;
}

SYSCALL_DEFINE3(accept, int, fd, struct sockaddr __user *, upeer_sockaddr, int __user *,
		upeer_addrlen)
{
	return with_socket(fd, file, accept_connection(file, upeer_sockaddr, upeer_addrlen, 0));
}

SYSCALL_DEFINE4(accept4, int, fd, struct sockaddr __user *, upeer_sockaddr, int __user *,
		upeer_addrlen, int, flags)
{
	return with_socket(fd, file, accept_connection(file, upeer_sockaddr, upeer_addrlen, flags));
}

static int get_name(struct socket *socket, bool of_peer, void __user *destination,
		    int __user *length)
{
	struct socket_name name;
	int err = socket->family->get_name(socket, of_peer, &name);

	return err ? err : name_to_user(&name, destination, length);
}

SYSCALL_DEFINE3(getsockname, int, fd, struct sockaddr __user *, usockaddr, int __user *,
		usockaddr_len)
{
	return with_socket(fd, file, get_name(file->private, false, usockaddr, usockaddr_len));
}

SYSCALL_DEFINE3(getpeername, int, fd, struct sockaddr __user *, usockaddr, int __user *,
		usockaddr_len)
{
	return with_socket(fd, file, get_name(file->private, true, usockaddr, usockaddr_len));
}

static long send_to(struct file *file, struct message *message, const void __user *name, int length)
{
	int err = name ? name_from_user(&message->name, name, length) : 0;

	message->named = name != NULL;
	return err ? err : socket_send(file, message);
}

static long receive_from(struct file *file, struct message *message, void __user *name,
			 int __user *length)
{
	long result = socket_receive(file, message);
	int err = 0;

	if (result >= 0 && name)
		err = name_to_user(message->named ? &message->name : NULL, name, length);
	return err ? err : result;
}

SYSCALL_DEFINE6(sendto, int, fd, void __user *, buff, size_t, len, unsigned int, flags,
		struct sockaddr __user *, addr, int, addr_len)
{
	struct message message = { .io = { .size = len, .base = buff, .span = len },
				   .flags = flags };

	return with_socket(fd, file, send_to(file, &message, addr, addr_len));
}

SYSCALL_DEFINE6(recvfrom, int, fd, void __user *, ubuf, size_t, size, unsigned int, flags,
		struct sockaddr __user *, addr, int __user *, addr_len)
{
	struct message message = { .io = { .size = size, .base = ubuf, .span = size },
				   .flags = flags };

	return with_socket(fd, file, receive_from(file, &message, addr, addr_len));
}

typedef long transfer_fn(struct file *file, struct message *message,
			 const struct user_msghdr *header, struct user_msghdr __user *source);

/* Gives `transfer` the message that a program's header describes. */
static long with_header(struct file *file, struct user_msghdr __user *source, unsigned flags,
			transfer_fn *transfer)
{
	struct message message = { .flags = flags };
	struct user_msghdr header;
	struct io_vector vector;
	long result;

	if (copy_from_user(&header, source, sizeof(header)))
		return -EFAULT;
	if (header.msg_name && header.msg_namelen < 0)
		return -EINVAL;
	if (header.msg_iovlen > IOV_MAX)
		return -EMSGSIZE;
	result = io_vector_import(&vector, &message.io, header.msg_iov, header.msg_iovlen);
	if (result)
		return result;
	result = transfer(file, &message, &header, source);
	io_vector_free(&vector);
	return result;
}

static long send_message(struct file *file, struct message *message,
			 const struct user_msghdr *header,
			 struct user_msghdr __user *source __maybe_unused)
{
	if (header->msg_controllen) {
		syscall_unsupported("sendmsg: control messages");
		return -EOPNOTSUPP;
	}
	return send_to(file, message, header->msg_namelen ? header->msg_name : NULL,
		       min(header->msg_namelen, SOCKADDR_MAX));
}

SYSCALL_DEFINE3(sendmsg, int, fd, struct user_msghdr __user *, msg, unsigned int, flags)
{
	return with_socket(fd, file, with_header(file, msg, flags, send_message));
}

static long receive_message(struct file *file, struct message *message,
			    const struct user_msghdr *header, struct user_msghdr __user *source)
{
	long result = receive_from(file, message, header->msg_name, &source->msg_namelen);

	if (result >= 0 && (put_user(message->truncated ? MSG_TRUNC : 0, &source->msg_flags) ||
			    put_user(0, &source->msg_controllen)))
		return -EFAULT;
	return result;
}

SYSCALL_DEFINE3(recvmsg, int, fd, struct user_msghdr __user *, msg, unsigned int, flags)
{
	return with_socket(fd, file, with_header(file, msg, flags, receive_message));
}

static int shut_down(struct socket *socket, int how)
{
	if (how != SHUT_RD && how != SHUT_WR && how != SHUT_RDWR)
		return -EINVAL;
	return socket->family->shutdown(socket, how);
}

SYSCALL_DEFINE2(shutdown, int, fd, int, how)
{
	return with_socket(fd, file, shut_down(file->private, how));
}

SYSCALL_DEFINE5(setsockopt, int, fd, int, level, int, optname, char __user *, optval, int, optlen)
{
	return with_socket(fd, file,
			   socket_set_option(file->private, level, optname, optval, optlen));
}

SYSCALL_DEFINE5(getsockopt, int, fd, int, level, int, optname, char __user *, optval, int __user *,
		optlen)
{
	return with_socket(fd, file,
			   socket_get_option(file->private, level, optname, optval, optlen));
}
