/* ICMP: answers to echo requests, and reports of packets that nothing took. */
#include "net.h"

#include <kernel/string.h>
#include <uapi/errno.h>

#define ICMP_ECHO_REPLY 0
#define ICMP_UNREACHABLE 3
#define ICMP_ECHO 8

/* A report quotes as much of the packet as keeps it within the size that every host accepts. */
#define REPORT_MAX_LENGTH 576
#define TOS_INTERNETWORK_CONTROL 0xc0

struct icmp_header {
	u8 type, code;
	be16 checksum;
	be32 rest;
};

static bool may_answer(const struct packet *packet)
{
	return packet->to.address != LOOPBACK_BROADCAST &&
	       packet->from.address != LOOPBACK_BROADCAST && ip_is_local(packet->from.address);
}

/* Sends a message of `header` and `body` back to where `cause` came from. */
static void answer(const struct packet *cause, struct icmp_header header, const void *body,
		   size_t length, u8 tos)
{
	const struct flow flow = {
		.from = cause->to,
		.to = cause->from,
		.protocol = IPPROTO_ICMP,
		.ttl = IP_DEFAULT_TTL,
		.tos = tos,
	};
	struct packet *packet = may_answer(cause) ? packet_alloc(length) : NULL;
	struct icmp_header *icmp;

	if (!packet)
		return;
	memcpy(packet->data, body, length);
	icmp = packet_push(packet, sizeof(*icmp));
	*icmp = header;
	icmp->checksum = net_checksum(icmp, packet->length, 0);
	ip_send(packet, &flow);
}

void icmp_report_unreachable(const struct packet *packet, u8 code)
{
	const struct icmp_header header = { .type = ICMP_UNREACHABLE, .code = code };
	size_t room = REPORT_MAX_LENGTH - sizeof(struct ip_header) - sizeof(header);

	answer(packet, header, packet->ip, min_t(size_t, ntohs(packet->ip->length), room),
	       TOS_INTERNETWORK_CONTROL);
}

/* The packet's data is the quotation. */
static void pass_on_report(const struct packet *packet, u8 code)
{
	const struct ip_header *ip = (const struct ip_header *)packet->data;
	unsigned header_length = ip_header_length(ip, packet->length);
	const struct udp_header *udp = (const struct udp_header *)(packet->data + header_length);

	if (!header_length || ip->protocol != IPPROTO_UDP ||
	    packet->length - header_length < sizeof(*udp))
		return;
	if (code == ICMP_PORT_UNREACHABLE)
		udp_report_error(ip, udp, ECONNREFUSED);
	else if (code == ICMP_PROTOCOL_UNREACHABLE)
		udp_report_error(ip, udp, ENOPROTOOPT);
}

void icmp_receive(struct packet *packet)
{
	const struct icmp_header *icmp = (const struct icmp_header *)packet->data;

	if (packet->length >= sizeof(*icmp) && !net_checksum(icmp, packet->length, 0)) {
		struct icmp_header reply = { ICMP_ECHO_REPLY, icmp->code, 0, icmp->rest };

		packet_pull(packet, sizeof(*icmp));
		if (icmp->type == ICMP_ECHO)
			answer(packet, reply, packet->data, packet->length, packet->ip->tos);
		else if (icmp->type == ICMP_UNREACHABLE)
			pass_on_report(packet, icmp->code);
	}
	packet_put(packet);
}
