/* For the cases that run the programs of helper-cases.bpf.c. */
#ifndef HELPER_CHECK_H
#define HELPER_CHECK_H

#define _GNU_SOURCE
#include "../../programs/task-check.h"
#include "helper-cases.skel.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define PAGE 4096UL
#define PATIENCE_MS 10000
#define JUNK 0x55

static struct helper_cases_bpf *bpf;
static struct helper_cases_bpf__bss *shared;

#define MAP(name) bpf_map__fd(bpf->maps.name)
#define RUN(name, ...) run(bpf->progs.name, (const __u64[3]){ __VA_ARGS__ })

static inline long run(const struct bpf_program *program, const __u64 arguments[3])
{
	LIBBPF_OPTS(bpf_test_run_opts, options);

	shared->first = arguments[0];
	shared->second = arguments[1];
	shared->third = arguments[2];
	CHECK(bpf_prog_test_run_opts(bpf_program__fd(program), &options) == 0);
	return shared->result;
}

static inline int open_software(__u64 config, __u64 period, pid_t task, int cpu)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = config,
					.sample_period = period,
					.sample_type = PERF_SAMPLE_RAW };
	int fd = (int)syscall(SYS_perf_event_open, &attr, task, cpu, -1, 0UL);

	CHECK(fd >= 0);
	return fd;
}

static inline bool is_readable(int fd, int milliseconds)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, milliseconds) == 1;
}

static inline int create_map(enum bpf_map_type type, int key, int value, unsigned entries)
{
	return bpf_map_create(type, NULL, key, value, entries, NULL);
}

static inline void spoil_buffer(void)
{
	memset(shared->buffer, JUNK, sizeof(shared->buffer));
}

/* Whether the buffer holds `text`, then zeros up to `size`, and is untouched beyond. */
static inline bool buffer_is(const char *text, size_t size)
{
	bool same = true;

	for (size_t i = 0; i < sizeof(shared->buffer); i++)
		same &= shared->buffer[i] == (i >= size ? JUNK : *text ? *text++ : '\0');
	spoil_buffer();
	return same;
}

#endif
