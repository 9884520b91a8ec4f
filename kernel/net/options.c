/* Socket options. A value crosses to and from user memory whole, outside net_lock. */
#include "socket.h"

#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/time.h>
#include <uapi/if.h>

/* Linux's sizes. A request is doubled, to allow for bookkeeping. */
#define DEFAULT_BUFFER 212992
#define MIN_RECEIVE_BUFFER 2304
#define MIN_SEND_BUFFER 4608

#define DEFAULT_MULTICAST_TTL 1
#define USE_DEFAULT (-1)

const struct socket_options default_socket_options = {
	.receive_buffer = DEFAULT_BUFFER,
	.send_buffer = DEFAULT_BUFFER,
	.ttl = IP_DEFAULT_TTL,
	.multicast_ttl = DEFAULT_MULTICAST_TTL,
	.receive_timeout = NO_TIMEOUT,
	.send_timeout = NO_TIMEOUT,
};

struct option_value {
	size_t length;
	union {
		int number;
		be32 addresses[2];
		struct timeval time;
		char name[IFNAMSIZ];
	};
};

static int unknown_option(void)
{
	syscall_unsupported("a socket option");
	return -ENOPROTOOPT;
}

static int buffer_size(unsigned request, int least)
{
	return max(2 * (int)min_t(unsigned, request, DEFAULT_BUFFER), least);
}

/* Zero means no limit, and a negative time no waiting. */
static int set_timeout(u64 *timeout, const struct option_value *value)
{
	const struct timeval *time = &value->time;
	u64 ns = 0;

	if (value->length < sizeof(*time))
		return -EINVAL;
	if (timeval_to_ns(&(struct timeval){ max(time->tv_sec, 0L), time->tv_usec }, &ns))
		return -EDOM;
	if (time->tv_sec < 0)
		WRITE_ONCE(*timeout, 0);
	else
		WRITE_ONCE(*timeout, ns ? ns : NO_TIMEOUT);
	return 0;
}

static int set_device(struct socket_options *options, const char *name)
{
	if (*name && strcmp(name, LOOPBACK_NAME) != 0)
		return -ENODEV;
	options->bound_to_device = *name != '\0';
	return 0;
}

static int set_socket_option(struct socket *socket, int name, const struct option_value *value)
{
	struct socket_options *options = &socket->options;

	if (name == SO_BINDTODEVICE)
		return set_device(options, value->name);
	if (value->length < sizeof(value->number))
		return -EINVAL;
	switch (name) {
	case SO_REUSEADDR:
		options->reuse_address = value->number != 0;
		return 0;
	case SO_BROADCAST:
		options->broadcast = value->number != 0;
		return 0;
	case SO_RCVBUF:
		options->receive_buffer = buffer_size(value->number, MIN_RECEIVE_BUFFER);
		return 0;
	case SO_SNDBUF:
		options->send_buffer = buffer_size(value->number, MIN_SEND_BUFFER);
		return 0;
	case SO_RCVTIMEO:
		return set_timeout(&options->receive_timeout, value);
	case SO_SNDTIMEO:
		return set_timeout(&options->send_timeout, value);
	default:
		return unknown_option();
	}
}

static int set_ttl(int *ttl, int number, int least, int standard)
{
	if (number != USE_DEFAULT && (number < least || number > UINT8_MAX))
		return -EINVAL;
	*ttl = number == USE_DEFAULT ? standard : number;
	return 0;
}

/* The value is an address, or a struct ip_mreq or ip_mreqn, which have it after the group's. */
static int set_multicast_source(struct socket_options *options, const struct option_value *value)
{
	be32 source = value->addresses[value->length >= sizeof(value->addresses)];

	if (value->length < sizeof(source))
		return -EINVAL;
	if (source && !ip_is_local(ntohl(source)))
		return -EADDRNOTAVAIL;
	options->multicast_source = source;
	return 0;
}

static int set_ip_option(struct socket *socket, int name, const struct option_value *value)
{
	/* At this level a single byte will do for a number. */
	int number = value->length < sizeof(number) ? (u8)value->number : value->number;
	struct socket_options *options = &socket->options;

	if (!value->length)
		return -EINVAL;
	switch (name) {
	case IP_TOS:
		options->tos = (u8)number;
		return 0;
	case IP_TTL:
		return set_ttl(&options->ttl, number, 1, IP_DEFAULT_TTL);
	case IP_HDRINCL:
		if (socket->protocol != &raw_protocol)
			return -ENOPROTOOPT;
		options->header_included = number != 0;
		return 0;
	case IP_MULTICAST_TTL:
		return set_ttl(&options->multicast_ttl, number, 0, DEFAULT_MULTICAST_TTL);
	case IP_MULTICAST_IF:
		return set_multicast_source(options, value);
	default:
		return unknown_option();
	}
}

int socket_set_option(struct socket *socket, int level, int name, const void __user *value,
		      int length)
{
	struct option_value copy = { .length = min_t(size_t, length, sizeof(copy.name)),
				     .name = "" };
	int err;

	if (length < 0)
		return -EINVAL;
	if (copy_from_user(copy.name, value, copy.length))
		return -EFAULT;
	mutex_lock(&net_lock);
	if (level == SOL_SOCKET)
		err = set_socket_option(socket, name, &copy);
	else if (socket->family->number != AF_INET)
		err = -EOPNOTSUPP;
	else if (level == IPPROTO_IP)
		err = set_ip_option(socket, name, &copy);
	else
		err = unknown_option();
	mutex_unlock(&net_lock);
	return err;
}

static int give_number(struct option_value *value, int number)
{
	*value = (struct option_value){ sizeof(number), .number = number };
	return 0;
}

static int give_timeout(struct option_value *value, u64 timeout)
{
	value->length = sizeof(value->time);
	value->time = ns_to_timeval(timeout == NO_TIMEOUT ? 0 : timeout);
	return 0;
}

static int get_socket_option(struct socket *socket, int name, struct option_value *value)
{
	const struct socket_options *options = &socket->options;

	switch (name) {
	case SO_DOMAIN:
		return give_number(value, socket->family->number);
	case SO_TYPE:
		return give_number(value, socket->type);
	case SO_PROTOCOL:
		return give_number(value, socket->ip_protocol);
	case SO_ERROR:
		return give_number(value, -socket_take_error(socket));
	case SO_REUSEADDR:
		return give_number(value, options->reuse_address);
	case SO_BROADCAST:
		return give_number(value, options->broadcast);
	case SO_RCVBUF:
		return give_number(value, options->receive_buffer);
	case SO_SNDBUF:
		return give_number(value, options->send_buffer);
	case SO_RCVTIMEO:
		return give_timeout(value, options->receive_timeout);
	case SO_SNDTIMEO:
		return give_timeout(value, options->send_timeout);
	case SO_BINDTODEVICE:
		*value =
			(struct option_value){ options->bound_to_device ? sizeof(LOOPBACK_NAME) : 0,
					       .name = LOOPBACK_NAME };
		return 0;
	default:
		return unknown_option();
	}
}

static int get_ip_option(const struct socket_options *options, int name, struct option_value *value)
{
	switch (name) {
	case IP_TOS:
		return give_number(value, options->tos);
	case IP_TTL:
		return give_number(value, options->ttl);
	case IP_HDRINCL:
		return give_number(value, options->header_included);
	case IP_MULTICAST_TTL:
		return give_number(value, options->multicast_ttl);
	case IP_MULTICAST_IF:
		return give_number(value, (int)options->multicast_source);
	default:
		return unknown_option();
	}
}

int socket_get_option(struct socket *socket, int level, int name, void __user *value,
		      int __user *length)
{
	struct option_value copy = { 0 };
	int room, err;

	if (get_user(room, length))
		return -EFAULT;
	if (room < 0)
		return -EINVAL;
	mutex_lock(&net_lock);
	if (level == SOL_SOCKET)
		err = get_socket_option(socket, name, &copy);
	else if (level == IPPROTO_IP && socket->family->number == AF_INET)
		err = get_ip_option(&socket->options, name, &copy);
	else
		err = -EOPNOTSUPP;
	mutex_unlock(&net_lock);
	if (err)
		return err;
	room = min(room, (int)copy.length);
	return copy_to_user(value, copy.name, room) ? -EFAULT : put_user(room, length);
}
