/* UDP, and what is common to all sockets. */
#define _GNU_SOURCE
#include "net-check.h"

#include <sys/time.h>

#define MAX_PAYLOAD 65507
#define UNMAPPED ((void *)8)

static char big[MAX_PAYLOAD + 1], copy[MAX_PAYLOAD + 1];
static int shared_fd;

static void round_trip(void)
{
	int server = bound_udp(), client = open_socket(SOCK_DGRAM, 0);
	struct sockaddr_in from;
	socklen_t length = sizeof(from);

	CHECK(name_of(client).sin_port == 0);
	CHECK(send_to(client, "question", 8, name_of(server)) == 8);
	CHECK(recvfrom(server, copy, sizeof(copy), 0, (struct sockaddr *)&from, &length) == 8);
	CHECK(same(from, endpoint(LOCALHOST, ntohs(name_of(client).sin_port))));
	CHECK(send_to(server, "answer", 6, from) == 6 && receives(client, "answer"));
}

static void boundaries(void)
{
	int server = bound_udp(), client = udp_connected_to(server), next = 0;

	CHECK(write(client, "first", 5) == 5 && send(client, "", 0, 0) == 0);
	CHECK(write(client, "third", 5) == 5);
	CHECK(recv(server, copy, 2, MSG_PEEK | MSG_TRUNC) == 5);
	CHECK(ioctl(server, FIONREAD, &next) == 0 && next == 5);
	CHECK(read(server, copy, 2) == 2 && receives(server, "") && receives(server, "third"));
	CHECK(is_empty(server));

	for (size_t i = 0; i < sizeof(big); i++)
		big[i] = (char)(i % 251);
	CHECK_FAILS(write(client, big, MAX_PAYLOAD + 1), EMSGSIZE);
	CHECK(write(client, big, MAX_PAYLOAD) == MAX_PAYLOAD);
	CHECK(read(server, copy, sizeof(copy)) == MAX_PAYLOAD && !memcmp(big, copy, MAX_PAYLOAD));
}

static void vectors(void)
{
	int server = bound_udp(), client = bound_udp();
	struct sockaddr_in name = name_of(server);
	struct iovec pieces[20];
	struct msghdr message = { .msg_name = &name,
				  .msg_namelen = sizeof(name),
				  .msg_iov = pieces,
				  .msg_iovlen = COUNT(pieces) };

	for (size_t i = 0; i < COUNT(pieces); i++)
		pieces[i] = (struct iovec){ i % 2 ? "b" : "a", 1 };
	CHECK(sendmsg(client, &message, 0) == COUNT(pieces));
	pieces[0] = (struct iovec){ copy + 2, 3 };
	pieces[1] = (struct iovec){ copy, 2 };
	message.msg_iovlen = 2;
	CHECK(recvmsg(server, &message, 0) == 5 && !strcmp(copy, "baaba"));
	CHECK(message.msg_flags == MSG_TRUNC && same(name, name_of(client)));
}

static void binding(void)
{
	int first = bound_udp(), second = open_socket(SOCK_DGRAM, 0);
	int port = ntohs(name_of(first).sin_port);

	CHECK_FAILS(bind_to(first, endpoint(LOCALHOST, 0)), EINVAL);
	CHECK_FAILS(bind_to(second, endpoint(LOCALHOST, port)), EADDRINUSE);
	CHECK_FAILS(bind_to(second, endpoint("0.0.0.0", port)), EADDRINUSE);
	CHECK_FAILS(bind_to(second, endpoint("192.0.2.1", port)), EADDRNOTAVAIL);
	CHECK(bind_to(second, endpoint("127.0.0.2", port)) == 0);
	CHECK(send_to(first, "two", 3, name_of(second)) == 3);
	CHECK(receives(second, "two") && is_empty(first));
	CHECK(close(first) == 0);
	CHECK(bind_to(open_socket(SOCK_DGRAM, 0), endpoint(LOCALHOST, port)) == 0);
}

static void broadcast(void)
{
	struct sockaddr_in all = endpoint("127.255.255.255", 7000);
	int fds[2], sender = open_socket(SOCK_DGRAM, 0);

	for (size_t i = 0; i < COUNT(fds); i++) {
		fds[i] = open_socket(SOCK_DGRAM, 0);
		CHECK(set_option(fds[i], SOL_SOCKET, SO_REUSEADDR, 1) == 0);
		CHECK(bind_to(fds[i], endpoint("0.0.0.0", 7000)) == 0);
	}
	CHECK_FAILS(send_to(sender, "all", 3, all), EACCES);
	CHECK(set_option(sender, SOL_SOCKET, SO_BROADCAST, 1) == 0);
	CHECK(send_to(sender, "all", 3, all) == 3);
	CHECK(receives(fds[0], "all") && receives(fds[1], "all"));
}

static void connecting(void)
{
	int server = bound_udp(), stranger = bound_udp(), client = udp_connected_to(server);
	struct sockaddr_in peer, nobody = { .sin_family = AF_UNSPEC };
	socklen_t length = sizeof(peer);

	CHECK(getpeername(client, (struct sockaddr *)&peer, &length) == 0);
	CHECK(same(peer, name_of(server)));
	CHECK(send_to(stranger, "no", 2, name_of(client)) == 2);
	CHECK(send_to(server, "yes", 3, name_of(client)) == 3 && receives(client, "yes"));
	CHECK(connect_to(client, nobody) == 0 && connect_to(client, nobody) == 0);
	CHECK(same(name_of(client), endpoint("0.0.0.0", 0)));
	CHECK_FAILS(getpeername(client, (struct sockaddr *)&peer, &length), ENOTCONN);
	CHECK_FAILS(write(client, "x", 1), EDESTADDRREQ);
}

static void closed_port(void)
{
	int server = bound_udp(), client = udp_connected_to(server), unconnected = bound_udp();
	struct sockaddr_in name = name_of(server);

	CHECK(close(server) == 0);
	CHECK(write(client, "x", 1) == 1 && poll_now(client, POLLIN) == POLLERR);
	CHECK_FAILS(read(client, copy, 1), ECONNREFUSED);
	CHECK(is_empty(client) && write(client, "x", 1) == 1);
	CHECK_FAILS(write(client, "x", 1), ECONNREFUSED);
	CHECK(write(client, "x", 1) == 1 && option(client, SOL_SOCKET, SO_ERROR) == ECONNREFUSED);
	CHECK(option(client, SOL_SOCKET, SO_ERROR) == 0);
	CHECK(send_to(unconnected, "x", 1, name) == 1 && is_empty(unconnected));
}

static void poll_then_receive(void)
{
	struct pollfd entry = { shared_fd, POLLIN, 0 };

	CHECK(poll(&entry, 1, -1) == 1 && entry.revents == POLLIN && receives(shared_fd, "wake"));
}

static void receive_the_end(void)
{
	CHECK(receives(shared_fd, ""));
}

static void waiting(void)
{
	struct timeval limit = { 0, 1000 };
	int server = shared_fd = bound_udp(), client = udp_connected_to(server);
	pid_t child;

	CHECK(poll_now(server, POLLIN | POLLOUT) == POLLOUT);
	await_state(child = spawn(poll_then_receive), 'S');
	CHECK(write(client, "wake", 4) == 4 && status_of(child) == 0);

	shared_fd = client;
	await_state(child = spawn(receive_the_end), 'S');
	CHECK(shutdown(client, SHUT_RDWR) == 0 && status_of(child) == 0);
	CHECK(poll_now(client, POLLIN) == (POLLIN | POLLHUP));
	CHECK_FAILS(send(client, "x", 1, MSG_NOSIGNAL), EPIPE);

	shared_fd = server;
	await_state(child = spawn(receive_the_end), 'S');
	CHECK(kill(child, SIGTERM) == 0 && status_of(child) == SIGTERM);

	CHECK(setsockopt(server, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) == 0);
	CHECK_FAILS(read(server, copy, 1), EAGAIN);
	CHECK_FAILS(read(open_socket(SOCK_DGRAM | SOCK_NONBLOCK, 0), copy, 1), EAGAIN);
}

static void full_queue(void)
{
	int server = bound_udp(), client = udp_connected_to(server), held = 0, number;

	CHECK(set_option(server, SOL_SOCKET, SO_RCVBUF, 4096) == 0);
	CHECK(option(server, SOL_SOCKET, SO_RCVBUF) == 8192);
	for (number = 0; number < 100; number++)
		CHECK(write(client, &number, sizeof(number)) == sizeof(number));
	while (recv(server, &number, sizeof(number), MSG_DONTWAIT) > 0)
		CHECK(number == held++);
	CHECK(held > 1 && held < 32);
	CHECK(write(client, "room", 4) == 4 && receives(server, "room"));
}

/* As on Linux's loopback device, a datagram has left the send buffer when the call returns. */
static void send_buffer_never_fills(void)
{
	static char data[30000];
	int server = bound_udp(), client = udp_connected_to(server);

	CHECK(set_option(client, SOL_SOCKET, SO_SNDBUF, 0) == 0);
	CHECK(option(client, SOL_SOCKET, SO_SNDBUF) < (int)sizeof(data));
	for (int i = 0; i < 20; i++)
		CHECK(send(client, data, sizeof(data), MSG_DONTWAIT) == sizeof(data));
}

/* Offers the queues more than the 64 MiB of the smallest machine. */
static void hoarding(void)
{
	int client = open_socket(SOCK_DGRAM, 0), reader = bound_udp();

	for (int i = 0; i < 300; i++) {
		struct sockaddr_in name = name_of(bound_udp());

		for (int j = 0; j < 4; j++)
			CHECK(send_to(client, big, MAX_PAYLOAD, name) == MAX_PAYLOAD);
	}
	CHECK(send_to(client, "small", 5, name_of(reader)) == 5 && receives(reader, "small"));
}

static void bad_arguments(void)
{
	int server = bound_udp(), client = udp_connected_to(server);
	struct sockaddr_in name = name_of(server);
	struct msghdr message = { .msg_iov = UNMAPPED, .msg_iovlen = 1 };
	socklen_t negative = -1;

	CHECK_FAILS(socket(AF_INET, SOCK_DGRAM, IPPROTO_TCP), EPROTONOSUPPORT);
	CHECK_FAILS(socket(AF_INET, 99, 0), EINVAL);
	CHECK_FAILS(socket(999, SOCK_DGRAM, 0), EAFNOSUPPORT);
	CHECK_FAILS(bind_to(-1, name), EBADF);
	CHECK_FAILS(bind_to(STDOUT_FILENO, name), ENOTSOCK);
	CHECK_FAILS(connect(client, (struct sockaddr *)&name, sizeof(name) - 1), EINVAL);
	CHECK_FAILS(connect(client, (struct sockaddr *)big, 129), EINVAL);
	CHECK_FAILS(connect(client, UNMAPPED, sizeof(name)), EFAULT);
	CHECK_FAILS(getsockname(client, (struct sockaddr *)&name, &negative), EINVAL);
	CHECK_FAILS(getsockname(client, (struct sockaddr *)&name, UNMAPPED), EFAULT);
	CHECK_FAILS(send_to(client, "x", 1, endpoint(LOCALHOST, 0)), EINVAL);
	CHECK_FAILS(send(client, UNMAPPED, 1, 0), EFAULT);
	CHECK_FAILS(sendmsg(client, &message, 0), EFAULT);
	message.msg_iovlen = 1025;
	CHECK_FAILS(sendmsg(client, &message, 0), EMSGSIZE);
	CHECK_FAILS(setsockopt(client, SOL_SOCKET, SO_RCVBUF, UNMAPPED, sizeof(int)), EFAULT);
	CHECK_FAILS(setsockopt(client, SOL_SOCKET, SO_RCVBUF, big, 1), EINVAL);
	CHECK_FAILS(set_option(client, SOL_SOCKET, 999, 1), ENOPROTOOPT);
	CHECK_FAILS(set_option(client, IPPROTO_IP, IP_TTL, 256), EINVAL);
	CHECK_FAILS(shutdown(client, 3), EINVAL);
	CHECK_FAILS(lseek(client, 0, SEEK_SET), ESPIPE);
	CHECK(is_empty(server) && write(client, "x", 1) == 1);
	CHECK_FAILS(recv(server, UNMAPPED, 1, 0), EFAULT);
}

/* Closes sockets with packets in them, while other CPUs send to the same port. */
static void churn_one_port(void)
{
	struct sockaddr_in name = endpoint(LOCALHOST, 7001);

	for (int i = 0; i < 300; i++) {
		int fd = open_socket(SOCK_DGRAM, 0);

		CHECK(set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) == 0 && bind_to(fd, name) == 0);
		CHECK(send_to(fd, big, 1000, name) == 1000);
		CHECK(recv(fd, copy, sizeof(copy), MSG_PEEK | MSG_DONTWAIT) == 1000 ||
		      errno == EAGAIN);
		CHECK_FAILS(send_to(fd, big, 1000, endpoint(LOCALHOST, 0)), EINVAL);
		CHECK(send_to(fd, big, 1000, endpoint(LOCALHOST, 7002)) == 1000);
		CHECK(close(fd) == 0);
	}
}

static void churn(void)
{
	pid_t children[4];

	open_socket(SOCK_RAW, IPPROTO_ICMP); /* collects the reports about the closed port */
	for (size_t i = 0; i < COUNT(children); i++)
		children[i] = spawn(churn_one_port);
	for (size_t i = 0; i < COUNT(children); i++)
		CHECK(status_of(children[i]) == 0);
}

static const struct test_case cases[] = {
	{ "round-trip", round_trip },
	{ "boundaries", boundaries },
	{ "vectors", vectors },
	{ "binding", binding },
	{ "broadcast", broadcast },
	{ "connecting", connecting },
	{ "closed-port", closed_port },
	{ "waiting", waiting },
	{ "full-queue", full_queue },
	{ "send-buffer-never-fills", send_buffer_never_fills },
	{ "hoarding", hoarding },
	{ "bad-arguments", bad_arguments },
	{ "churn", churn },
};

int main(int argc, char **argv)
{
	return run_case(argc, argv, cases, COUNT(cases));
}
