/* For the cases on perf_event_open(2): an event that fires on request, and a reader of the ring. */
#ifndef PERF_CHECK_H
#define PERF_CHECK_H

#include "../../../include/uapi/perf_event.h"
#include "task-check.h"

#include <poll.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;

#define PAGE 4096UL
#define MILLISECOND 1000000UL
#define SELF 0
#define ANY (-1) /* task or CPU */
#define NO_GROUP (-1)

/* The event that fire() causes. Its field `pid` holds the value, at this offset. */
#define FIRED "syscalls/sys_enter_getpgid"
#define FIRED_VALUE_OFFSET 16

static inline void fire(long value)
{
	syscall(SYS_getpgid, value);
}

/* With the values from 0 up. */
static inline void fire_times(long times)
{
	for (long i = 0; i < times; i++)
		fire(i);
}

static inline u64 now(clockid_t clock)
{
	struct timespec time;

	CHECK(clock_gettime(clock, &time) == 0);
	return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static inline void compute_for(u64 nanoseconds)
{
	u64 end = now(CLOCK_THREAD_CPUTIME_ID) + nanoseconds;

	while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
		for (volatile int i = 0; i < 2000; i++)
			continue;
	}
}

static inline struct perf_event_attr tracepoint(const char *name)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .size = sizeof(attr) };
	char path[128], text[16] = "";
	int fd;

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	fd = open(path, O_RDONLY);
	CHECK(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 && close(fd) == 0);
	attr.config = strtoul(text, NULL, 10);
	return attr;
}

static inline struct perf_event_attr software(u64 config)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(struct perf_event_attr),
					 .config = config };
}

/* Samples every fire(). */
static inline struct perf_event_attr sampling(u64 sample_type)
{
	struct perf_event_attr attr = tracepoint(FIRED);

	attr.sample_period = 1;
	attr.sample_type = sample_type;
	return attr;
}

static inline int try_open(struct perf_event_attr attr, pid_t task, int cpu, int group)
{
	return (int)syscall(SYS_perf_event_open, &attr, task, cpu, group, 0UL);
}

#define OPEN(attr, task, cpu, group) opened(try_open(attr, task, cpu, group), __LINE__)

static inline int opened(int fd, int line)
{
	check(fd >= 0, line, "perf_event_open");
	return fd;
}

/* musl's ioctl() takes the request as an int. */
static inline long control(int fd, unsigned long request, unsigned long argument)
{
	return syscall(SYS_ioctl, fd, request, argument);
}

static inline long set_filter(int fd, const char *filter)
{
	return control(fd, PERF_EVENT_IOC_SET_FILTER, (unsigned long)filter);
}

static inline u64 id_of(int fd)
{
	u64 id = 0;

	CHECK(control(fd, PERF_EVENT_IOC_ID, (unsigned long)&id) == 0);
	return id;
}

static inline u64 count_of(int fd)
{
	u64 values[4] = { 0 };

	CHECK(read(fd, values, sizeof(values)) >= (ssize_t)sizeof(u64));
	return values[0];
}

static inline int poll_for(int fd, int milliseconds)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };

	CHECK(poll(&entry, 1, milliseconds) >= 0);
	return entry.revents;
}

/* A child that has stopped itself, and runs `body` after finish(). */
static inline pid_t spawn_stopped(void (*body)(void))
{
	pid_t child = fork();

	if (child == 0) {
		raise(SIGSTOP);
		body();
		_exit(0);
	}
	CHECK(child > 0 && waitpid(child, NULL, WUNTRACED) == child);
	return child;
}

static inline void finish(pid_t child)
{
	CHECK(kill(child, SIGCONT) == 0 && exited_with(child, 0));
}

struct ring {
	int fd;
	struct perf_event_mmap_page *page;
	size_t size; /* of the data */
};

struct record {
	struct perf_event_header header;
	union {
		u64 words[PAGE / sizeof(u64)];
		u32 halves[PAGE / sizeof(u32)];
		char bytes[PAGE];
	};
};

static inline void *try_map(int fd, size_t pages)
{
	return mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

static inline struct ring map_ring(int fd, size_t data_pages)
{
	struct ring ring = { fd, try_map(fd, data_pages + 1), data_pages * PAGE };

	CHECK(ring.page != MAP_FAILED);
	CHECK(ring.page->data_offset == PAGE && ring.page->data_size == ring.size);
	return ring;
}

static inline void close_ring(const struct ring *ring)
{
	CHECK(munmap(ring->page, PAGE + ring->size) == 0 && close(ring->fd) == 0);
}

static inline void copy_from_ring(const struct ring *ring, u64 position, void *to, size_t size)
{
	const char *data = (const char *)ring->page + PAGE;

	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = data[(position + i) & (ring->size - 1)];
}

static inline bool take(const struct ring *ring, struct record *record)
{
	u64 head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	u64 tail = ring->page->data_tail;
	size_t size;

	if (head == tail)
		return false;
	copy_from_ring(ring, tail, record, sizeof(record->header));
	size = record->header.size;
	CHECK(size >= sizeof(record->header) && size % sizeof(u64) == 0);
	CHECK(size <= head - tail && size <= sizeof(*record));
	copy_from_ring(ring, tail, record, size);
	__atomic_store_n(&ring->page->data_tail, tail + size, __ATOMIC_RELEASE);
	return true;
}

/* Skips records of other types. */
static inline bool take_next(const struct ring *ring, u32 type, struct record *record)
{
	while (take(ring, record)) {
		if (record->header.type == type)
			return true;
	}
	return false;
}

/* `raw` is where a sample has the size of its raw data. */
static inline long fired_value(const void *raw)
{
	long value;

	memcpy(&value, (const char *)raw + sizeof(u32) + FIRED_VALUE_OFFSET, sizeof(value));
	return value;
}

struct tally {
	u64 samples, lost;
};

static inline void drain(const struct ring *ring, struct tally *tally)
{
	struct record record;

	while (take(ring, &record)) {
		if (record.header.type == PERF_RECORD_SAMPLE)
			tally->samples++;
		else if (record.header.type == PERF_RECORD_LOST)
			tally->lost += record.words[1];
	}
}

static inline u64 count_samples(const struct ring *ring)
{
	struct tally tally = { 0 };

	drain(ring, &tally);
	return tally.samples;
}

#endif
