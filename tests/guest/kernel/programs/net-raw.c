/* Raw sockets, and through them IPv4 and ICMP. */
#define _GNU_SOURCE
#include "net-check.h"

#include <net/if.h>
#include <netinet/ip_icmp.h>
#include <netinet/udp.h>

#define EXPERIMENTAL_PROTOCOL 253

struct echo {
	struct icmphdr icmp;
	char data[5]; /* an odd length, for the checksum's sake */
} __attribute__((packed));

struct echo_packet {
	struct iphdr ip;
	struct echo echo;
} __attribute__((packed));

static uint16_t checksum(const void *data, size_t length)
{
	uint16_t words[sizeof(struct echo_packet)] = { 0 };
	unsigned sum = 0;

	memcpy(words, data, length);
	for (size_t i = 0; i < COUNT(words); i++)
		sum += words[i];
	while (sum > UINT16_MAX)
		sum = (sum & UINT16_MAX) + (sum >> 16);
	return ~sum;
}

static struct echo echo_request(void)
{
	struct echo echo = { { .type = ICMP_ECHO, .un.echo = { 12, 34 } }, "" };

	memcpy(echo.data, "data!", sizeof(echo.data));
	echo.icmp.checksum = checksum(&echo, sizeof(echo));
	return echo;
}

static void send_local(int fd, const void *data, size_t size)
{
	CHECK(send_to(fd, data, size, endpoint(LOCALHOST, 0)) == (long)size);
}

static struct echo_packet receive_echo(int fd, int type)
{
	struct echo_packet packet;

	CHECK(recv(fd, &packet, sizeof(packet), MSG_TRUNC) == sizeof(packet));
	CHECK(packet.ip.version == 4 && ntohs(packet.ip.tot_len) == sizeof(packet));
	CHECK(!checksum(&packet, sizeof(packet.ip)));
	CHECK(!checksum(&packet.echo, sizeof(packet.echo)));
	CHECK(packet.echo.icmp.type == type && !memcmp(packet.echo.data, "data!", 5));
	CHECK(packet.echo.icmp.un.echo.id == 12 && packet.echo.icmp.un.echo.sequence == 34);
	return packet;
}

static void echo(void)
{
	int fd = open_socket(SOCK_RAW, IPPROTO_ICMP), other = open_socket(SOCK_RAW, IPPROTO_ICMP);
	struct sockaddr_in target = endpoint("127.1.2.3", 0);
	struct echo request = echo_request();
	struct echo_packet reply;

	CHECK(set_option(fd, IPPROTO_IP, IP_TTL, 7) == 0);
	CHECK(send_to(fd, &request, sizeof(request), target) == sizeof(request));
	CHECK(receive_echo(fd, ICMP_ECHO).ip.ttl == 7);
	reply = receive_echo(fd, ICMP_ECHOREPLY);
	CHECK(reply.ip.ttl == 64 && reply.ip.saddr == target.sin_addr.s_addr && is_empty(fd));
	receive_echo(other, ICMP_ECHO);
	receive_echo(other, ICMP_ECHOREPLY);
}

static void damaged_icmp(void)
{
	int fd = open_socket(SOCK_RAW, IPPROTO_ICMP);
	struct echo request = echo_request();

	for (size_t size = sizeof(request.icmp); size < sizeof(request); size++) {
		send_local(fd, &request, size);
		CHECK(recv(fd, NULL, 0, MSG_TRUNC) == (long)(sizeof(struct iphdr) + size));
		CHECK(is_empty(fd));
	}
}

static void own_header(void)
{
	int fd = open_socket(SOCK_RAW, IPPROTO_RAW), icmp = open_socket(SOCK_RAW, IPPROTO_ICMP);
	struct sockaddr_in target = endpoint(LOCALHOST, 0);
	struct echo_packet packet = {
		{ .version = 4,
		  .ihl = 5,
		  .ttl = 9,
		  .protocol = IPPROTO_ICMP,
		  .daddr = target.sin_addr.s_addr },
		echo_request(),
	};

	send_local(fd, &packet, sizeof(packet));
	CHECK(receive_echo(icmp, ICMP_ECHO).ip.ttl == 9);
	receive_echo(icmp, ICMP_ECHOREPLY);

	CHECK_FAILS(send_to(fd, &packet, sizeof(packet.ip) - 1, target), EINVAL);
	packet.ip.ihl = 15;
	CHECK_FAILS(send_to(fd, &packet, sizeof(packet), target), EINVAL);
	packet.ip.ihl = 5;
	packet.ip.version = 5;
	send_local(fd, &packet, sizeof(packet));
	packet.ip.version = 4;
	packet.ip.frag_off = htons(IP_MF);
	send_local(fd, &packet, sizeof(packet));
	CHECK(is_empty(icmp));
}

static void damaged_udp(void)
{
	int fd = open_socket(SOCK_RAW, IPPROTO_UDP), server = bound_udp();
	struct {
		struct udphdr udp;
		char data[4];
	} datagram = { { .uh_dport = name_of(server).sin_port }, "abc" };

	send_local(fd, &datagram, sizeof(datagram.udp) - 1);
	datagram.udp.uh_ulen = htons(sizeof(datagram.udp) - 1);
	send_local(fd, &datagram, sizeof(datagram));
	datagram.udp.uh_ulen = htons(sizeof(datagram) + 1);
	send_local(fd, &datagram, sizeof(datagram));
	datagram.udp.uh_ulen = htons(sizeof(datagram.udp) + 2);
	datagram.udp.uh_sum = 1;
	send_local(fd, &datagram, sizeof(datagram));
	CHECK(is_empty(server));
	datagram.udp.uh_sum = 0;
	send_local(fd, &datagram, sizeof(datagram));
	CHECK(receives(server, "ab"));
}

static void unreachable(void)
{
	int icmp = open_socket(SOCK_RAW, IPPROTO_ICMP);
	int fd = open_socket(SOCK_RAW, EXPERIMENTAL_PROTOCOL);
	struct {
		struct iphdr ip;
		struct icmphdr icmp;
		struct iphdr quoted;
		char rest[1000];
	} report = { 0 };

	CHECK(send_to(bound_udp(), &report, 1000, endpoint(LOCALHOST, 9)) == 1000);
	CHECK(read(icmp, &report, sizeof(report)) == 576 && report.quoted.protocol == IPPROTO_UDP);
	CHECK(report.icmp.type == ICMP_DEST_UNREACH && report.icmp.code == ICMP_PORT_UNREACH);

	CHECK(bind_to(fd, endpoint("127.0.0.2", 0)) == 0); /* so it does not take its own packet */
	send_local(fd, "x", 1);
	CHECK(read(icmp, &report, sizeof(report)) == 49);
	CHECK(report.icmp.type == ICMP_DEST_UNREACH && report.icmp.code == ICMP_PROT_UNREACH);
}

static void privileges(void)
{
	struct ifreq request = { .ifr_name = "lo" };
	int fd;

	become_nobody();
	CHECK_FAILS(socket(AF_INET, SOCK_RAW, IPPROTO_ICMP), EPERM);
	fd = open_socket(SOCK_DGRAM, 0);
	CHECK_FAILS(bind_to(fd, endpoint(LOCALHOST, 1023)), EACCES);
	CHECK(bind_to(fd, endpoint(LOCALHOST, 1024)) == 0);
	CHECK_FAILS(ioctl(fd, SIOCSIFFLAGS, &request), EPERM);
	CHECK(ioctl(fd, SIOCGIFFLAGS, &request) == 0 && request.ifr_flags & IFF_UP);
}

static const struct test_case cases[] = {
	{ "echo", echo },
	{ "damaged-icmp", damaged_icmp },
	{ "own-header", own_header },
	{ "damaged-udp", damaged_udp },
	{ "unreachable", unreachable },
	{ "privileges", privileges },
};

int main(int argc, char **argv)
{
	return run_case(argc, argv, cases, COUNT(cases));
}
