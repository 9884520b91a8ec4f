/* UDP: ports, and the datagrams between them. */
#include "socket.h"

#include <kernel/init.h>
#include <kernel/task.h>

#define FIRST_UNPRIVILEGED_PORT 1024
#define FIRST_EPHEMERAL_PORT 32768U
#define EPHEMERAL_PORTS (61000 - FIRST_EPHEMERAL_PORT)
#define BUCKETS 256

#define UDP_MAX_PAYLOAD (IP_MAX_LENGTH - sizeof(struct ip_header) - sizeof(struct udp_header))
#define NO_CHECKSUM 0

/* net_lock: the sockets that have a port, the latest to bind first. */
static struct list_head buckets[BUCKETS];

static struct list_head *bucket_of(u16 port)
{
	return &buckets[port % BUCKETS];
}

static bool is_taken(struct endpoint local, bool share)
{
	const struct socket *other;

	list_for_each_entry(other, bucket_of(local.port), link) {
		/* Not its present address, which a disconnect may widen to this one. */
		u32 address = other->requested.address;

		if (other->local.port != local.port || (share && other->options.reuse_address))
			continue;
		if (address == local.address || address == INADDR_ANY ||
		    local.address == INADDR_ANY)
			return true;
	}
	return false;
}

/* Returns 0 if there is none. Ports go round, so that one just closed is not reused at once. */
static u16 find_free_port(u32 address)
{
	static unsigned last; /* net_lock */

	for (unsigned tried = 0; tried < EPHEMERAL_PORTS; tried++) {
		last = (last + 1) % EPHEMERAL_PORTS;
		if (!is_taken((struct endpoint){ address, FIRST_EPHEMERAL_PORT + last }, false))
			return FIRST_EPHEMERAL_PORT + last;
	}
	return 0;
}

static int udp_bind(struct socket *socket, struct endpoint local)
{
	if (local.port && local.port < FIRST_UNPRIVILEGED_PORT && !capable(CAP_NET_BIND_SERVICE))
		return -EACCES;
	if (socket->local.port)
		return -EINVAL;
	if (!local.port)
		local.port = find_free_port(local.address);
	if (!local.port || is_taken(local, socket->options.reuse_address))
		return -EADDRINUSE;
	socket->local = local;
	list_add(&socket->link, bucket_of(local.port));
	return 0;
}

static void udp_unbind(struct socket *socket)
{
	list_del(&socket->link);
	socket->local.port = 0;
}

/* Covers the addresses, the protocol and the length as well as the datagram. */
static be16 udp_checksum(const struct packet *packet, u32 source, u32 destination)
{
	u64 sum = (u64)htonl(source) + htonl(destination) + htons(IPPROTO_UDP) +
		  htons(packet->length);

	return net_checksum(packet->data, packet->length, sum);
}

static int udp_send(struct socket *socket __maybe_unused, struct packet *packet,
		    const struct flow *flow)
{
	struct udp_header *udp;

	if (packet->length > UDP_MAX_PAYLOAD)
		return -EMSGSIZE;
	udp = packet_push(packet, sizeof(*udp));
	*udp = (struct udp_header){
		.source = htons(flow->from.port),
		.destination = htons(flow->to.port),
		.length = htons(packet->length),
	};
	udp->checksum = udp_checksum(packet, flow->from.address, flow->to.address);
	if (udp->checksum == NO_CHECKSUM)
		udp->checksum = UINT16_MAX; /* the other way to write zero */
	ip_send(packet, flow);
	return 0;
}

static int specificity(const struct socket *socket)
{
	return socket->connected + (socket->local.address != INADDR_ANY);
}

static struct socket *find_receiver(struct endpoint from, struct endpoint to)
{
	struct socket *socket, *best = NULL;

	list_for_each_entry(socket, bucket_of(to.port), link) {
		if (socket_matches(socket, from, to) &&
		    (!best || specificity(socket) > specificity(best)))
			best = socket;
	}
	return best;
}

static void broadcast(const struct packet *packet)
{
	struct socket *socket;

	list_for_each_entry(socket, bucket_of(packet->to.port), link) {
		struct packet *copy;

		if (!socket_matches(socket, packet->from, packet->to))
			continue;
		copy = packet_copy(packet);
		if (copy)
			socket_enqueue(socket, copy);
	}
}

/* Checks the header and takes it off, leaving the ports in the packet's endpoints. */
static bool parse_header(struct packet *packet)
{
	const struct udp_header *udp = (const struct udp_header *)packet->data;

	if (packet->length < sizeof(*udp) || ntohs(udp->length) < sizeof(*udp) ||
	    ntohs(udp->length) > packet->length)
		return false;
	packet->length = ntohs(udp->length);
	if (udp->checksum != NO_CHECKSUM &&
	    udp_checksum(packet, packet->from.address, packet->to.address))
		return false;
	packet->from.port = ntohs(udp->source);
	packet->to.port = ntohs(udp->destination);
	packet_pull(packet, sizeof(*udp));
	return true;
}

static void deliver(struct packet *packet)
{
	struct socket *socket = find_receiver(packet->from, packet->to);

	if (socket)
		socket_enqueue(socket, packet_get(packet));
	else
		icmp_report_unreachable(packet, ICMP_PORT_UNREACHABLE);
}

void udp_receive(struct packet *packet)
{
	if (parse_header(packet)) {
		if (packet->to.address == LOOPBACK_BROADCAST)
			broadcast(packet);
		else
			deliver(packet);
	}
	packet_put(packet);
}

/* A socket without a peer could not tell which of its datagrams an error was about. */
void udp_report_error(const struct ip_header *ip, const struct udp_header *udp, int error)
{
	struct endpoint sender = { ntohl(ip->source), ntohs(udp->source) };
	struct endpoint target = { ntohl(ip->destination), ntohs(udp->destination) };
	struct socket *socket = find_receiver(target, sender);

	if (socket && socket->connected)
		socket_set_error(socket, error);
}

const struct protocol udp_protocol = {
	.uses_ports = true,
	.bind = udp_bind,
	.unbind = udp_unbind,
	.send = udp_send,
};

static int udp_init(void)
{
	for (size_t i = 0; i < BUCKETS; i++)
		INIT_LIST_HEAD(&buckets[i]);
	return 0;
}
initcall(udp_init);
