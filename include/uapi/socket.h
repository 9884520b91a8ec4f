/* Sockets: what is common to all address families. */
#ifndef UAPI_SOCKET_H
#define UAPI_SOCKET_H

#include <kernel/compiler.h>
#include <uapi/fcntl.h>

#define AF_UNSPEC 0
#define AF_UNIX 1
#define AF_INET 2

#define SOCK_STREAM 1
#define SOCK_DGRAM 2
#define SOCK_RAW 3
#define SOCK_SEQPACKET 5
#define SOCK_TYPE_LIMIT 11 /* every type is below this */
#define SOCK_NONBLOCK O_NONBLOCK
#define SOCK_CLOEXEC O_CLOEXEC

#define SHUT_RD 0
#define SHUT_WR 1
#define SHUT_RDWR 2

#define MSG_OOB 0x0001
#define MSG_PEEK 0x0002
#define MSG_TRUNC 0x0020
#define MSG_DONTWAIT 0x0040
#define MSG_WAITALL 0x0100
#define MSG_ERRQUEUE 0x2000
#define MSG_NOSIGNAL 0x4000
#define MSG_MORE 0x8000

#define SOL_SOCKET 1

#define SO_REUSEADDR 2
#define SO_TYPE 3
#define SO_ERROR 4
#define SO_BROADCAST 6
#define SO_SNDBUF 7
#define SO_RCVBUF 8
#define SO_RCVTIMEO 20
#define SO_SNDTIMEO 21
#define SO_BINDTODEVICE 25
#define SO_PROTOCOL 38
#define SO_DOMAIN 39

#define SOCKADDR_MAX 128 /* no family has a longer address */

struct sockaddr {
	u16 sa_family;
	char sa_data[14];
};

struct sockaddr_un {
	u16 sun_family;
	char sun_path[108];
};

struct user_msghdr {
	void __user *msg_name;
	int msg_namelen;
	struct iovec __user *msg_iov;
	size_t msg_iovlen;
	void __user *msg_control;
	size_t msg_controllen;
	unsigned msg_flags;
};

_Static_assert(sizeof(struct user_msghdr) == 56, "struct msghdr on x86_64");

#endif
