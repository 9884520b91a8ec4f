/* Sends ICMP echo requests, and times the replies. */
#include <arpa/inet.h>
#include <errno.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <netinet/ip_icmp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

const char synopsis[] = "[-q] [-c COUNT] [-s SIZE] [-i SECONDS] [-W SECONDS] HOST";

#define HOSTS_FILE "/etc/hosts"
#define NS_PER_SECOND 1000000000L
#define NS_PER_US 1000
#define US_PER_MS 1000
#define LONGEST_WAIT_SECONDS 1000000000L
#define MAX_SIZE (IP_MAXPACKET - (long)sizeof(struct iphdr) - ICMP_MINLEN)
#define SEQUENCE_NUMBERS 65536

static struct {
	long count; /* 0 for no end */
	long size;
	long interval, linger; /* nanoseconds */
	bool quiet;
} options = { .size = 56, .interval = NS_PER_SECOND, .linger = 10 * NS_PER_SECOND };

static struct {
	long sent, received;
	long shortest, longest, sum; /* microseconds */
} totals;

static long sent_at[SEQUENCE_NUMBERS]; /* 0 unless that request awaits its reply */
static uint16_t identifier;
static volatile sig_atomic_t interrupted;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static long duration_argument(const char *text)
{
	struct timespec time;

	if (!parse_duration(text, &time) || time.tv_sec > LONGEST_WAIT_SECONDS)
		die("%s: not a duration", text);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static void parse_options(int argc, char **argv)
{
	for (int letter; (letter = next_option(argc, argv, "c:s:i:W:q")) != -1;) {
		if (letter == 'c')
			options.count = count_argument(optarg);
		else if (letter == 's')
			options.size = count_argument(optarg);
		else if (letter == 'i')
			options.interval = duration_argument(optarg);
		else if (letter == 'W')
			options.linger = duration_argument(optarg);
		else
			options.quiet = true;
	}
	if (argc - optind != 1)
		die_usage();
	if (options.size > MAX_SIZE)
		die("a packet holds at most %ld bytes of data", MAX_SIZE);
}

/* getaddrinfo() would spend seconds on a name server, and there can be none. */
static struct in_addr resolve(const char *host)
{
	static const char blanks[] = " \t";
	struct buffer hosts = { 0 };
	struct in_addr address;
	char *rest, *line;

	if (inet_aton(host, &address))
		return address;
	read_file(HOSTS_FILE, &hosts);
	for (rest = hosts.data; (line = strsep(&rest, "\n"));) {
		const char *word;

		line[strcspn(line, "#")] = '\0';
		word = strtok(line, blanks);
		if (!word || !inet_aton(word, &address))
			continue;
		while ((word = strtok(NULL, blanks))) {
			if (!strcmp(word, host)) {
				buffer_free(&hosts);
				return address;
			}
		}
	}
	die("%s: unknown host", host);
}

static uint16_t checksum(const unsigned char *bytes, size_t length)
{
	unsigned long sum = 0;

	for (size_t i = 0; i < length; i++)
		sum += i % 2 ? bytes[i] : bytes[i] << 8;
	while (sum > UINT16_MAX)
		sum = (sum & UINT16_MAX) + (sum >> 16);
	return htons(~sum);
}

static void send_request(int fd, const struct sockaddr_in *target)
{
	static union {
		struct icmphdr icmp;
		unsigned char bytes[ICMP_MINLEN + MAX_SIZE];
	} request;
	size_t length = ICMP_MINLEN + options.size;
	uint16_t sequence = totals.sent++;

	request.icmp =
		(struct icmphdr){ .type = ICMP_ECHO, .un.echo = { identifier, htons(sequence) } };
	request.icmp.checksum = checksum(request.bytes, length);
	sent_at[sequence] = now();
	if (sendto(fd, &request, length, 0, (const struct sockaddr *)target, sizeof(*target)) < 0)
		die("%s: %m", inet_ntoa(target->sin_addr));
}

static void print_ms(const char *before, long us, const char *after)
{
	printf("%s%ld.%03ld%s", before, us / US_PER_MS, us % US_PER_MS, after);
}

static void count_reply(long us)
{
	if (!totals.received++ || us < totals.shortest)
		totals.shortest = us;
	if (us > totals.longest)
		totals.longest = us;
	totals.sum += us;
}

/* Returns whether there was a packet. The socket sees all ICMP, even this program's requests. */
static bool receive_packet(int fd)
{
	static union {
		struct iphdr ip;
		unsigned char bytes[IP_MAXPACKET];
	} packet;
	long length = recv(fd, &packet, sizeof(packet), MSG_DONTWAIT), us;
	size_t header_length = packet.ip.ihl * sizeof(uint32_t);
	struct icmphdr icmp;
	uint16_t sequence;

	if (length < 0)
		return false;
	length -= (long)header_length;
	memcpy(&icmp, packet.bytes + header_length, sizeof(icmp));
	sequence = ntohs(icmp.un.echo.sequence);
	if (length < ICMP_MINLEN || icmp.type != ICMP_ECHOREPLY || icmp.un.echo.id != identifier ||
	    !sent_at[sequence])
		return true;
	us = (now() - sent_at[sequence]) / NS_PER_US;
	sent_at[sequence] = 0;
	count_reply(us);
	if (!options.quiet) {
		printf("%ld bytes from %s: seq=%u ttl=%u", length,
		       inet_ntoa((struct in_addr){ packet.ip.saddr }), sequence, packet.ip.ttl);
		print_ms(" time=", us, " ms\n");
	}
	return true;
}

static bool all_answered(void)
{
	return options.count && totals.received == options.count;
}

/* SIGINT is let through only here, so that none can slip in between the test and the wait. */
static void receive_until(int fd, long deadline, const sigset_t *mask)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };
	long left;

	do {
		struct timespec wait = { 0 };

		while (receive_packet(fd))
			continue;
		if (all_answered())
			return;
		left = deadline - now();
		if (left > 0)
			wait = (struct timespec){ left / NS_PER_SECOND, left % NS_PER_SECOND };
		if (ppoll(&entry, 1, &wait, mask) < 0 && errno != EINTR)
			die("poll: %m");
	} while (left > 0 && !interrupted);
}

static void print_summary(const char *host)
{
	printf("\n--- %s ping statistics ---\n", host);
	printf("%ld packets transmitted, %ld packets received, %ld%% packet loss\n", totals.sent,
	       totals.received, (totals.sent - totals.received) * 100 / totals.sent);
	if (!totals.received)
		return;
	print_ms("round-trip min/avg/max = ", totals.shortest, "/");
	print_ms("", totals.sum / totals.received, "/");
	print_ms("", totals.longest, " ms\n");
}

static void interrupt(int number)
{
	interrupted = number;
}

int main(int argc, char **argv)
{
	struct sockaddr_in target = { .sin_family = AF_INET };
	sigset_t blocked, mask;
	bool last;
	int fd;

	parse_options(argc, argv);
	target.sin_addr = resolve(argv[optind]);
	identifier = htons(getpid());
	fd = socket(AF_INET, SOCK_RAW, IPPROTO_ICMP);
	if (fd < 0)
		die("cannot open a raw socket: %m");
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGINT);
	sigprocmask(SIG_BLOCK, &blocked, &mask);
	signal(SIGINT, interrupt);

	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("PING %s (%s): %ld data bytes\n", argv[optind], inet_ntoa(target.sin_addr),
	       options.size);
	do {
		send_request(fd, &target);
		last = options.count && totals.sent == options.count;
		receive_until(fd, now() + (last ? options.linger : options.interval), &mask);
	} while (!last && !interrupted);
	print_summary(argv[optind]);
	return totals.received == 0;
}
