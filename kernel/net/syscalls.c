/* The socket system calls: descriptors, and arguments in user memory. */
#include "socket.h"

#include <kernel/syscall.h>
#include <kernel/task.h>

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

static int name_from_user(struct sockaddr_in *name, const void __user *source, int length)
{
	if (length < (int)sizeof(*name) || length > SOCKADDR_MAX)
		return -EINVAL;
	return copy_from_user(name, source, sizeof(*name));
}

/* Stores as much as fits, and the whole length. A NULL name has length 0. */
static int name_to_user(const struct sockaddr_in *name, void __user *destination,
			int __user *length)
{
	int size = name ? sizeof(*name) : 0, room;

	if (get_user(room, length))
		return -EFAULT;
	if (room < 0)
		return -EINVAL;
	if (name && copy_to_user(destination, name, min(room, size)))
		return -EFAULT;
	return put_user(size, length);
}

/* Returns the protocol for the arguments of socket(2), or an error. */
static const struct protocol *choose_protocol(int family, int type, int number)
{
	type &= ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (type < 0 || type >= SOCK_TYPE_LIMIT)
		return ERR_PTR(-EINVAL);
	if (family != AF_INET)
		return ERR_PTR(-EAFNOSUPPORT);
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
		syscall_unsupported("socket: types other than SOCK_DGRAM and SOCK_RAW");
		return ERR_PTR(-ESOCKTNOSUPPORT);
	}
}

SYSCALL_DEFINE3(socket, int, family, int, type, int, protocol)
{
	const struct protocol *chosen = choose_protocol(family, type, protocol);

	if (IS_ERR(chosen))
		return PTR_ERR(chosen);
	return socket_create(chosen, protocol ? protocol : IPPROTO_UDP, type);
}

static int bind_name(struct socket *socket, const void __user *source, int length)
{
	struct sockaddr_in name;
	int err = name_from_user(&name, source, length);

	return err ? err : socket_bind(socket, &name);
}

SYSCALL_DEFINE3(bind, int, fd, struct sockaddr __user *, umyaddr, int, addrlen)
{
	return with_socket(fd, file, bind_name(file->private, umyaddr, addrlen));
}

static int connect_name(struct socket *socket, const struct sockaddr __user *source, int length)
{
	struct sockaddr_in name = { 0 };
	int err;

	/* To disconnect, the family alone is enough. */
	if (length < (int)sizeof(name.sin_family) || length > SOCKADDR_MAX)
		return -EINVAL;
	err = get_user(name.sin_family, &source->sa_family);
	if (!err && name.sin_family != AF_UNSPEC)
		err = name_from_user(&name, source, length);
	return err ? err : socket_connect(socket, &name);
}

SYSCALL_DEFINE3(connect, int, fd, struct sockaddr __user *, uservaddr, int, addrlen)
{
	return with_socket(fd, file, connect_name(file->private, uservaddr, addrlen));
}

static int get_name(struct socket *socket, bool of_peer, void __user *destination,
		    int __user *length)
{
	struct sockaddr_in name;
	int err = socket_get_name(socket, of_peer, &name);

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

/* If this succeeds, the vector must be freed. */
static int header_from_user(struct user_msghdr *header, const struct user_msghdr __user *source,
			    struct io_vector *vector, struct io *io)
{
	if (copy_from_user(header, source, sizeof(*header)))
		return -EFAULT;
	if (header->msg_name && header->msg_namelen < 0)
		return -EINVAL;
	if (header->msg_iovlen > IOV_MAX)
		return -EMSGSIZE;
	return io_vector_import(vector, io, header->msg_iov, header->msg_iovlen);
}

static long send_message(struct file *file, const struct user_msghdr __user *source, unsigned flags)
{
	struct message message = { .flags = flags };
	struct user_msghdr header;
	struct io_vector vector;
	long result = header_from_user(&header, source, &vector, &message.io);

	if (result)
		return result;
	if (header.msg_controllen) {
		syscall_unsupported("sendmsg: control messages");
		result = -EOPNOTSUPP;
	} else {
		result = send_to(file, &message, header.msg_namelen ? header.msg_name : NULL,
				 min(header.msg_namelen, SOCKADDR_MAX));
	}
	io_vector_free(&vector);
	return result;
}

SYSCALL_DEFINE3(sendmsg, int, fd, struct user_msghdr __user *, msg, unsigned int, flags)
{
	return with_socket(fd, file, send_message(file, msg, flags));
}

static long receive_message(struct file *file, struct user_msghdr __user *source, unsigned flags)
{
	struct message message = { .flags = flags };
	struct user_msghdr header;
	struct io_vector vector;
	long result = header_from_user(&header, source, &vector, &message.io);

	if (result)
		return result;
	result = receive_from(file, &message, header.msg_name, &source->msg_namelen);
	io_vector_free(&vector);
	if (result >= 0 && (put_user(message.truncated ? MSG_TRUNC : 0, &source->msg_flags) ||
			    put_user(0, &source->msg_controllen)))
		return -EFAULT;
	return result;
}

SYSCALL_DEFINE3(recvmsg, int, fd, struct user_msghdr __user *, msg, unsigned int, flags)
{
	return with_socket(fd, file, receive_message(file, msg, flags));
}

SYSCALL_DEFINE2(shutdown, int, fd, int, how)
{
	return with_socket(fd, file, socket_shutdown(file->private, how));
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
