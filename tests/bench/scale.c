/*
 * scale idle|enable|growth: the measurements beside tracebench's, printed as it prints its own.
 *
 *   idle    a null system call and a context switch, with nothing enabled
 *   enable  enabling every event at once
 *   growth  an event's cost, and that with ten times the buffer, the events or the tracepoints
 */
#include "measure.h"
#include <time.h>

enum {
	ENABLE_ROUNDS = 9,
	BASE_KIB = 16384,
	BASE_EVENTS = 20000,
	BASE_TRACEPOINTS = 20,
	GROWTH = 10
};

static void idle_costs(void)
{
	pid_t peer = start_peer();

	report("null_syscall", cost(null_syscall), 1, "");
	report("switch", cost(ping_pong) / 2, 1, "");
	kill(peer, SIGKILL);
}

static double microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* With recording off, so that the time is that of enabling alone. */
static void enable_costs(void)
{
	put("tracing_on", "0");
	for (int round = 0; round < ENABLE_ROUNDS; round++) {
		double start = microseconds();
		int done = put("events/enable", "1");
		double spent = microseconds() - start;
		long sites = number_after("../patching", "sites: ");

		report("enable_us", spent, done, "enable refused the write");
		if (sites > 0) {
			report("sites", (double)sites, 1, "");
			report("gathering_us",
			       (double)number_after("../patching", "gathering_ns: ") / 1e3, 1, "");
			report("holding_us",
			       (double)number_after("../patching", "holding_ns: ") / 1e3, 1, "");
		}
		put("events/enable", "0");
	}
}

/* Enables system calls' events, other than those of the calls that are made while measuring. */
static int enable_others(int count)
{
	FILE *available = fopen("available_events", "r");
	char name[128], path[160];

	put("events/enable", "0");
	while (available && count && fscanf(available, "%127s", name) == 1) {
		if (strncmp(name, "syscalls:", strlen("syscalls:")) != 0 || strstr(name, "_kill"))
			continue;
		*strchr(name, ':') = '/';
		count -= snprintf(path, sizeof(path), "events/%s/enable", name) > 0 &&
			 put(path, "1");
	}
	return available && !fclose(available) && !count;
}

static double signal_cost(long events)
{
	uint64_t start = ticks();

	for (long i = 0; i < events; i++)
		send_signal();
	return (double)(ticks() - start) / (double)events;
}

/* Per event. Also gives the KiB that the reader holds once it has begun. */
static double read_cost(const char *path, long events, long *held_kib)
{
	long free_kib = number_after("/proc/meminfo", "MemFree:");
	int fd = open(path, O_RDONLY | O_NONBLOCK);
	uint64_t start = ticks(), spent;

	read(fd, text, sizeof(text));
	spent = ticks() - start;
	*held_kib = free_kib - number_after("/proc/meminfo", "MemFree:");
	start = ticks();
	while (read(fd, text, sizeof(text)) > 0)
		continue;
	spent += ticks() - start;
	close(fd);
	return (double)spent / (double)events;
}

static void growth_case(const char *name, long kib, long events, int tracepoints)
{
	char size[32];
	int ready = snprintf(size, sizeof(size), "%ld", kib) > 0 && put("buffer_size_kb", size) &&
		    enable_others(tracepoints - 1);
	double off = signal_cost(events), on, iterating, consuming;
	long written, held_kib, unused;

	put(SIGNAL_EVENT "enable", "1");
	put("trace", "");
	on = signal_cost(events);
	put("events/enable", "0");
	written = recorded();
	iterating = read_cost("trace", written, &held_kib);
	consuming = read_cost("trace_pipe", written, &unused);
	if (ready && written >= events && !recorded())
		printf("%s %.1f %.1f %.1f %ld\n", name, on - off, iterating, consuming, held_kib);
	else
		printf("%s - the events were not all recorded and read\n", name);
}

static void growth_costs(void)
{
	memset(text, 0, sizeof(text)); /* so that its pages are not counted as a reader's */
	growth_case("base", BASE_KIB, BASE_EVENTS, BASE_TRACEPOINTS);
	growth_case("buffer", (long)BASE_KIB * GROWTH, BASE_EVENTS, BASE_TRACEPOINTS);
	growth_case("events", BASE_KIB, (long)BASE_EVENTS * GROWTH, BASE_TRACEPOINTS);
	growth_case("tracepoints", BASE_KIB, BASE_EVENTS, BASE_TRACEPOINTS * GROWTH);
}

int main(int argc, char **argv)
{
	const char *part = argc == 2 ? argv[1] : "";

	self = getpid();
	if (chdir("/sys/kernel/debug/tracing"))
		return 1;
	if (!strcmp(part, "idle"))
		idle_costs();
	else if (!strcmp(part, "enable"))
		enable_costs();
	else if (!strcmp(part, "growth"))
		growth_costs();
	else
		return 2;
	return 0;
}
