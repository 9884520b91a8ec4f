/* Local sockets. Every case passes on Linux too. */
#define _GNU_SOURCE
#include "../../programs/task-check.h"

#include <poll.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define NAME(name) (struct sockaddr *)&(name), sizeof(name)

static struct sockaddr_un path = { AF_UNIX, "/tmp/local-socket" };
static struct sockaddr_un abstract = { AF_UNIX, "\0local" };
static char buffer[1 << 20];
static int ends[2];

static void make_pair(int type)
{
	CHECK(socketpair(AF_UNIX, type, 0, ends) == 0);
}

static int bound(int type, const struct sockaddr_un *name)
{
	int fd = socket(AF_UNIX, type, 0);

	unlink(name->sun_path);
	CHECK(bind(fd, NAME(*name)) == 0);
	return fd;
}

static int events_of(int fd)
{
	struct pollfd request = { fd, POLLIN | POLLOUT | POLLRDHUP, 0 };

	CHECK(poll(&request, 1, 0) >= 0);
	return request.revents;
}

static void fill(int fd)
{
	while (send(fd, buffer, 1000, MSG_DONTWAIT) > 0)
		;
	CHECK(errno == EAGAIN && !(events_of(fd) & POLLOUT));
}

static void drain(int fd)
{
	while (recv(fd, buffer, sizeof(buffer), MSG_DONTWAIT) > 0)
		;
}

static void streams(void)
{
	int count;

	make_pair(SOCK_STREAM | SOCK_CLOEXEC);
	CHECK(fcntl(ends[1], F_GETFD) == FD_CLOEXEC && events_of(ends[1]) == POLLOUT);
	CHECK(write(ends[0], "abc", 3) == 3 && write(ends[0], "def", 3) == 3);
	CHECK(ioctl(ends[1], FIONREAD, &count) == 0 && count == 6);
	CHECK(read(ends[1], buffer, 2) == 2 && recv(ends[1], buffer, 9, MSG_PEEK) == 4);
	CHECK(read(ends[1], buffer, 9) == 4 && !memcmp(buffer, "cdef", 4));
	CHECK_FAILS(recv(ends[1], buffer, 1, MSG_DONTWAIT), EAGAIN);
	CHECK_FAILS(write(ends[0], (void *)8, 1), EFAULT);
	CHECK(shutdown(ends[0], SHUT_WR) == 0 && read(ends[1], buffer, 1) == 0);
	CHECK(events_of(ends[1]) == (POLLIN | POLLOUT | POLLRDHUP));
	CHECK_FAILS(send(ends[0], "x", 1, MSG_NOSIGNAL), EPIPE);
	CHECK(write(ends[1], "x", 1) == 1 && close(ends[0]) == 0);
	CHECK(events_of(ends[1]) & POLLHUP);
	CHECK_FAILS(read(ends[1], buffer, 1), ECONNRESET);
	CHECK(read(ends[1], buffer, 1) == 0);
}

static void send_pattern(void)
{
	for (size_t i = 0; i < sizeof(buffer); i++)
		buffer[i] = (char)(i % 251);
	CHECK(close(ends[1]) == 0 && write(ends[0], buffer, sizeof(buffer)) == sizeof(buffer));
	for (;;)
		CHECK(write(ends[0], buffer, 1000) == 1000 || errno == EPIPE ||
		      errno == ECONNRESET);
}

static void long_stream(void)
{
	pid_t child;

	make_pair(SOCK_STREAM);
	child = spawn(send_pattern);
	CHECK(recv(ends[1], buffer, sizeof(buffer), MSG_WAITALL) == sizeof(buffer));
	for (size_t i = 0; i < sizeof(buffer); i++)
		CHECK(buffer[i] == (char)(i % 251));
	await_state(child, 'S');
	CHECK(close(ends[1]) == 0 && killed_by(child, SIGPIPE));
}

static void messages(void)
{
	for (int i = 0; i < 2; i++) {
		make_pair(i ? SOCK_SEQPACKET : SOCK_DGRAM);
		CHECK(write(ends[0], "abc", 3) == 3 && write(ends[0], "", 0) == 0);
		CHECK(write(ends[0], "def", 3) == 3);
		CHECK(recv(ends[1], buffer, 1, MSG_TRUNC) == 3 && read(ends[1], buffer, 9) == 0);
		CHECK(read(ends[1], buffer, 9) == 3 && buffer[0] == 'd');
		CHECK_FAILS(write(ends[0], buffer, sizeof(buffer)), EMSGSIZE);
		CHECK(close(ends[1]) == 0);
		CHECK_FAILS(send(ends[0], "x", 1, MSG_NOSIGNAL), i ? EPIPE : ECONNREFUSED);
	}
}

static void room_wakes_a_sender(void)
{
	struct timeval limit = { 0, 1000 };

	for (int i = 0; i < 2; i++) {
		struct epoll_event event = { .events = EPOLLOUT | EPOLLET };
		int set = epoll_create1(0);

		make_pair(i ? SOCK_STREAM : SOCK_DGRAM);
		fill(ends[0]);
		CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) == 0);
		CHECK_FAILS(write(ends[0], buffer, 1000), EAGAIN);
		CHECK(!epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event));
		CHECK(epoll_wait(set, &event, 1, 0) == 0);
		drain(ends[1]);
		CHECK(epoll_wait(set, &event, 1, 0) == 1);
	}
}

static void greet(void)
{
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	CHECK(connect(fd, NAME(path)) == 0 && write(fd, "hi", 2) == 2);
}

static void connections(void)
{
	int listener = bound(SOCK_STREAM, &path), server;
	int client = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	int late = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	struct sockaddr_un name;
	socklen_t length = sizeof(name);
	pid_t child;

	CHECK_FAILS(connect(client, NAME(path)), ECONNREFUSED);
	CHECK_FAILS(accept(listener, NULL, NULL), EINVAL);
	CHECK_FAILS(write(client, "x", 1), ENOTCONN);
	CHECK(listen(listener, 0) == 0 && events_of(listener) == 0);
	CHECK(connect(client, NAME(path)) == 0 && events_of(listener) == POLLIN);
	CHECK_FAILS(connect(late, NAME(path)), EAGAIN);
	child = spawn(greet);
	await_state(child, 'S');
	server = accept4(listener, (struct sockaddr *)&name, &length, SOCK_NONBLOCK);
	CHECK(length == sizeof(sa_family_t) && exited_with(child, 0));
	CHECK_FAILS(read(server, buffer, 1), EAGAIN);
	length = sizeof(name);
	CHECK(getpeername(client, (struct sockaddr *)&name, &length) == 0);
	CHECK(length == offsetof(struct sockaddr_un, sun_path) + strlen(path.sun_path) + 1);
	CHECK(!strcmp(name.sun_path, path.sun_path));
	server = accept(listener, NULL, NULL);
	CHECK(read(server, buffer, 9) == 2 && read(server, buffer, 1) == 0);
	CHECK_FAILS(connect(client, NAME(path)), EISCONN);
	CHECK(connect(late, NAME(path)) == 0 && close(listener) == 0);
	CHECK_FAILS(read(late, buffer, 1), ECONNRESET);
	CHECK_FAILS(connect(socket(AF_UNIX, SOCK_STREAM, 0), NAME(path)), ECONNREFUSED);
	CHECK(unlink(path.sun_path) == 0);
}

static void be_refused(void)
{
	become_nobody();
	CHECK_FAILS(sendto(socket(AF_UNIX, SOCK_DGRAM, 0), "x", 1, 0, NAME(path)), EACCES);
}

static void names(void)
{
	int server = bound(SOCK_DGRAM, &path), client = bound(SOCK_DGRAM, &abstract);
	int other = socket(AF_UNIX, SOCK_DGRAM, 0);
	struct sockaddr_un name;
	socklen_t length = sizeof(name);
	struct stat status;

	CHECK(stat(path.sun_path, &status) == 0 && S_ISSOCK(status.st_mode));
	CHECK(chmod(path.sun_path, 0755) == 0 && exited_with(spawn(be_refused), 0));
	CHECK_FAILS(bind(other, NAME(path)), EADDRINUSE);
	CHECK_FAILS(bind(other, NAME(abstract)), EADDRINUSE);
	CHECK_FAILS(connect(socket(AF_UNIX, SOCK_STREAM, 0), NAME(path)), EPROTOTYPE);
	CHECK_FAILS(listen(server, 1), EOPNOTSUPP);
	CHECK(sendto(client, "ask", 3, 0, NAME(path)) == 3);
	CHECK(recvfrom(server, buffer, 9, 0, (struct sockaddr *)&name, &length) == 3);
	CHECK(sendto(server, "ok", 2, 0, (struct sockaddr *)&name, length) == 2);
	CHECK(read(client, buffer, 9) == 2 && connect(client, NAME(path)) == 0);
	CHECK_FAILS(sendto(other, "x", 1, 0, NAME(abstract)), EPERM);
	CHECK(unlink(path.sun_path) == 0 && write(client, "x", 1) == 1);
	CHECK_FAILS(connect(other, NAME(path)), ENOENT);
	CHECK(close(client) == 0 && bind(other, NAME(abstract)) == 0);
}

/* Together they could hold more than a small machine has. */
static void hoarding(void)
{
	for (int i = 0; i < 400; i++) {
		make_pair(SOCK_STREAM);
		CHECK(send(ends[0], buffer, sizeof(buffer), MSG_DONTWAIT) > 0);
	}
}

static const struct test_case cases[] = {
	{ "streams", streams },		{ "long-stream", long_stream },
	{ "messages", messages },	{ "room-wakes-a-sender", room_wakes_a_sender },
	{ "connections", connections }, { "names", names },
	{ "hoarding", hoarding },
};

int main(int argc, char **argv)
{
	return run_case(argc, argv, cases, COUNT(cases));
}
