/* Raw sockets, which send the payload of an IP packet and receive it with its header. */
#include "socket.h"

static LIST_HEAD(raw_sockets); /* net_lock */

bool raw_deliver(const struct packet *packet)
{
	struct socket *socket;
	bool wanted = false;

	list_for_each_entry(socket, &raw_sockets, link) {
		struct packet *copy;

		if (socket->ip_protocol != packet->ip->protocol ||
		    !socket_matches(socket, packet->from, packet->to))
			continue;
		wanted = true;
		copy = packet_copy(packet);
		if (copy)
			socket_enqueue(socket, copy);
	}
	return wanted;
}

static void raw_open(struct socket *socket)
{
	socket->local.port = socket->ip_protocol; /* which is how getsockname shows it */
	socket->options.header_included = socket->ip_protocol == IPPROTO_RAW;
	list_add_tail(&socket->link, &raw_sockets);
}

static int raw_bind(struct socket *socket, struct endpoint local)
{
	if (socket->connected)
		return -EINVAL;
	socket->local.address = local.address;
	return 0;
}

static int raw_send(struct socket *socket, struct packet *packet, const struct flow *flow)
{
	if (socket->options.header_included) {
		if (!ip_header_length(packet->data, packet->length))
			return -EINVAL;
		ip_send_with_header(packet, flow);
		return 0;
	}
	if (packet->length > IP_MAX_LENGTH - sizeof(struct ip_header))
		return -EMSGSIZE;
	ip_send(packet, flow);
	return 0;
}

const struct protocol raw_protocol = {
	.open = raw_open,
	.bind = raw_bind,
	.send = raw_send,
};
