/* The Internet address family. */
#ifndef UAPI_IN_H
#define UAPI_IN_H

#include <uapi/socket.h>

/* Numbers in the network's byte order. */
typedef u16 be16;
typedef u32 be32;

#define IPPROTO_IP 0
#define IPPROTO_ICMP 1
#define IPPROTO_UDP 17
#define IPPROTO_RAW 255

#define IP_TOS 1
#define IP_TTL 2
#define IP_HDRINCL 3
#define IP_MULTICAST_IF 32
#define IP_MULTICAST_TTL 33

#define INADDR_ANY 0U

struct sockaddr_in {
	u16 sin_family;
	be16 sin_port;
	be32 sin_addr;
	u8 sin_zero[8];
};

_Static_assert(sizeof(struct sockaddr_in) == sizeof(struct sockaddr), "padded to the common size");

#endif
