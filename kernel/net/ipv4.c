/* IPv4, for one network. Every packet fits the device, so none is fragmented or reassembled. */
#include "net.h"

#include <uapi/errno.h>

#define IP_VERSION 4
#define IP_WORD 4U
#define IP_DONT_FRAGMENT 0x4000
#define IP_MORE_FRAGMENTS 0x2000
#define IP_FRAGMENT_OFFSET 0x1fff

_Static_assert(sizeof(struct ip_header) == 20, "an IPv4 header without options");
_Static_assert(IP_MAX_LENGTH <= LOOPBACK_MTU, "nothing needs fragments");

static u16 last_id; /* net_lock */

unsigned ip_header_length(const void *data, size_t length)
{
	const struct ip_header *ip = data;
	unsigned claimed;

	if (length < sizeof(*ip))
		return 0;
	claimed = (ip->version_and_words & 0xf) * IP_WORD;
	return claimed >= sizeof(*ip) && claimed <= length ? claimed : 0;
}

int ip_route(u32 *source, u32 *destination, bool may_broadcast)
{
	if (*source == INADDR_ANY || *source == LOOPBACK_BROADCAST)
		*source = LOOPBACK_ADDRESS;
	if (*destination == INADDR_ANY)
		*destination = *source;
	if (!ip_is_local(*destination))
		return -ENETUNREACH;
	return *destination == LOOPBACK_BROADCAST && !may_broadcast ? -EACCES : 0;
}

void ip_send_with_header(struct packet *packet, const struct flow *flow)
{
	struct ip_header *ip = (struct ip_header *)packet->data;

	if (!ip->source)
		ip->source = htonl(flow->from.address);
	if (!ip->id)
		ip->id = htons(++last_id);
	ip->length = htons(packet->length);
	ip->checksum = 0;
	ip->checksum = net_checksum(ip, ip_header_length(ip, packet->length), 0);
	loopback_transmit(packet);
}

void ip_send(struct packet *packet, const struct flow *flow)
{
	struct ip_header *ip = packet_push(packet, sizeof(*ip));

	*ip = (struct ip_header){
		.version_and_words = IP_VERSION << 4 | sizeof(*ip) / IP_WORD,
		.tos = flow->tos,
		.fragment = htons(IP_DONT_FRAGMENT),
		.ttl = flow->ttl,
		.protocol = flow->protocol,
		.destination = htonl(flow->to.address),
	};
	ip_send_with_header(packet, flow);
}

/* A raw socket can send any header at all. */
static bool is_acceptable(const struct packet *packet, unsigned header_length)
{
	const struct ip_header *ip = packet->ip;

	return header_length && ip->version_and_words >> 4 == IP_VERSION &&
	       !net_checksum(ip, header_length, 0) && ntohs(ip->length) == packet->length &&
	       !(ntohs(ip->fragment) & (IP_MORE_FRAGMENTS | IP_FRAGMENT_OFFSET)) &&
	       ip_is_local(ntohl(ip->destination));
}

void ip_receive(struct packet *packet)
{
	unsigned header_length = ip_header_length(packet->data, packet->length);
	bool taken;

	packet->ip = (struct ip_header *)packet->data;
	if (!is_acceptable(packet, header_length)) {
		packet_put(packet);
		return;
	}
	packet->from = (struct endpoint){ .address = ntohl(packet->ip->source) };
	packet->to = (struct endpoint){ .address = ntohl(packet->ip->destination) };
	taken = raw_deliver(packet);
	packet_pull(packet, header_length);
	switch (packet->ip->protocol) {
	case IPPROTO_ICMP:
		icmp_receive(packet);
		break;
	case IPPROTO_UDP:
		udp_receive(packet);
		break;
	default:
		if (!taken)
			icmp_report_unreachable(packet, ICMP_PROTOCOL_UNREACHABLE);
		packet_put(packet);
	}
}
