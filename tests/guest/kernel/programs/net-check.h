/* What the network test programs share. */
#ifndef NET_CHECK_H
#define NET_CHECK_H

#include "file-check.h"

#include <arpa/inet.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#define LOCALHOST "127.0.0.1"
#define NAME(address) (struct sockaddr *)&(address), sizeof(address)

static inline struct sockaddr_in endpoint(const char *address, int port)
{
	return (struct sockaddr_in){ AF_INET, htons(port), { inet_addr(address) }, { 0 } };
}

static inline bool same(struct sockaddr_in a, struct sockaddr_in b)
{
	return !memcmp(&a, &b, sizeof(a));
}

static inline struct sockaddr_in name_of(int fd)
{
	struct sockaddr_in name;
	socklen_t length = sizeof(name);

	CHECK(getsockname(fd, (struct sockaddr *)&name, &length) == 0 && length == sizeof(name));
	return name;
}

static inline int open_socket(int type, int protocol)
{
	int fd = socket(AF_INET, type, protocol);

	CHECK(fd >= 0);
	return fd;
}

static inline int bind_to(int fd, struct sockaddr_in name)
{
	return bind(fd, NAME(name));
}

static inline int connect_to(int fd, struct sockaddr_in name)
{
	return connect(fd, NAME(name));
}

static inline long send_to(int fd, const void *data, size_t size, struct sockaddr_in name)
{
	return sendto(fd, data, size, 0, NAME(name));
}

static inline int bound_udp(void)
{
	int fd = open_socket(SOCK_DGRAM, 0);

	CHECK(bind_to(fd, endpoint(LOCALHOST, 0)) == 0);
	return fd;
}

static inline int udp_connected_to(int server)
{
	int fd = open_socket(SOCK_DGRAM, 0);

	CHECK(connect_to(fd, name_of(server)) == 0);
	return fd;
}

static inline bool receives(int fd, const char *text)
{
	char data[64];

	return recv(fd, data, sizeof(data), 0) == (long)strlen(text) &&
	       !memcmp(data, text, strlen(text));
}

static inline bool is_empty(int fd)
{
	return recv(fd, NULL, 0, MSG_DONTWAIT) == -1 && errno == EAGAIN;
}

static inline int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

static inline int option(int fd, int level, int name)
{
	int value = 0;
	socklen_t length = sizeof(value);

	CHECK(getsockopt(fd, level, name, &value, &length) == 0 && length == sizeof(value));
	return value;
}

#endif
