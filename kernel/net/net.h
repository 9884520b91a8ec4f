/*
 * The network stack below the sockets: packets, the loopback device, IPv4 and ICMP.
 *
 * All of it runs in the task that sends, under net_lock, which is never held while user memory
 * is touched. A packet, and any answer to it, has been delivered by the time that lock is dropped.
 * Addresses and ports are in the host's byte order, except in fields of type be16 and be32.
 */
#ifndef KERNEL_NET_NET_H
#define KERNEL_NET_NET_H

#include <kernel/list.h>
#include <kernel/mutex.h>
#include <uapi/in.h>

extern struct mutex net_lock;

#define htons(value) __builtin_bswap16(value)
#define ntohs(value) __builtin_bswap16(value)
#define htonl(value) __builtin_bswap32(value)
#define ntohl(value) __builtin_bswap32(value)

struct endpoint {
	u32 address;
	u16 port;
};

static inline struct sockaddr_in endpoint_to_sockaddr(struct endpoint endpoint)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons(endpoint.port),
				     .sin_addr = htonl(endpoint.address) };
}

/* packet.c */

/* One layer at a time owns a packet. Once it is in a socket's queue, it no longer changes. */
struct packet {
	struct list_head link; /* net_lock */
	unsigned refs;	       /* atomic: the owner, and readers that are peeking */
	unsigned footprint;    /* immutable: the memory that it takes, roughly */
	u8 *data;
	unsigned length;
	struct ip_header *ip;	  /* set by ip_receive() */
	struct endpoint from, to; /* likewise; udp_receive() adds the ports */
	u8 buffer[] __aligned(8);
};

/* Has `length` (<= IP_MAX_LENGTH) bytes of data, and room for all headers. NULL without memory. */
struct packet *packet_alloc(size_t length);
/* A new packet with the same data and endpoints, or NULL. */
struct packet *packet_copy(const struct packet *packet);
struct packet *packet_get(struct packet *packet);
void packet_put(struct packet *packet);

/* Makes room for a header in front of the data, and returns it. */
static inline void *packet_push(struct packet *packet, unsigned size)
{
	packet->data -= size;
	packet->length += size;
	return packet->data;
}

/* Takes off a header, which the caller has checked to be there. */
static inline void packet_pull(struct packet *packet, unsigned size)
{
	packet->data += size;
	packet->length -= size;
}

/* The Internet checksum of the data, continuing from `sum`. It is 0 for data that is intact. */
be16 net_checksum(const void *data, size_t length, u64 sum);

/* loopback.c */

#define LOOPBACK_NAME "lo"
#define LOOPBACK_INDEX 1
#define LOOPBACK_MTU 65536
#define LOOPBACK_ADDRESS 0x7f000001U
#define LOOPBACK_NETMASK 0xff000000U
#define LOOPBACK_BROADCAST (LOOPBACK_ADDRESS | ~LOOPBACK_NETMASK)

bool loopback_is_up(void);
void loopback_set_up(bool up);
/* Consumes an IP packet. Context: net_lock. */
void loopback_transmit(struct packet *packet);

/* interface.c */

long interface_ioctl(unsigned command, void __user *argument);

/* ipv4.c */

#define IP_MAX_LENGTH 65535
#define IP_DEFAULT_TTL 64

struct ip_header {
	u8 version_and_words; /* the header's length, in words of 4 bytes, is the lower half */
	u8 tos;
	be16 length, id, fragment;
	u8 ttl, protocol;
	be16 checksum;
	be32 source, destination;
};

/* All that the headers of an outgoing packet say. */
struct flow {
	struct endpoint from, to;
	u8 protocol, ttl, tos;
};

static inline bool ip_is_local(u32 address)
{
	return !((address ^ LOOPBACK_ADDRESS) & LOOPBACK_NETMASK);
}

/* The length of the IPv4 header at the start of the data, or 0 if a whole one is not there. */
unsigned ip_header_length(const void *data, size_t length);
/* Fills in the addresses that are INADDR_ANY. Returns 0, -ENETUNREACH or -EACCES. */
int ip_route(u32 *source, u32 *destination, bool may_broadcast);

/* These consume the packet, as do all functions named _send or _receive. Context: net_lock. */
void ip_send(struct packet *packet, const struct flow *flow);
/* For a packet that begins with a whole header, of which the sender may leave parts 0. */
void ip_send_with_header(struct packet *packet, const struct flow *flow);
void ip_receive(struct packet *packet);

/* icmp.c */

#define ICMP_PROTOCOL_UNREACHABLE 2
#define ICMP_PORT_UNREACHABLE 3

void icmp_receive(struct packet *packet);
/* Tells the sender of a received packet that nothing took it. The packet stays the caller's. */
void icmp_report_unreachable(const struct packet *packet, u8 code);

/* udp.c */

struct udp_header {
	be16 source, destination, length, checksum;
};

void udp_receive(struct packet *packet);
/* ICMP has reported an error, a positive errno, for the datagram that had these headers. */
void udp_report_error(const struct ip_header *ip, const struct udp_header *udp, int error);

/* raw.c */

/* Offers each raw socket a copy of a whole IP packet. Returns whether any is meant to have it. */
bool raw_deliver(const struct packet *packet);

#endif
