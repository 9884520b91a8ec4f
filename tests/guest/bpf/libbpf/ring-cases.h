/* The ring buffer map and the perf event array. */
#include "helper-check.h"

#include <signal.h>
#include <sys/epoll.h>

#define RING_SIZE 4096UL

static volatile __u64 *map_consumer(void)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, MAP(ring), 0);

	CHECK(page != MAP_FAILED);
	return page;
}

static char *map_data(void)
{
	char *pages = mmap(NULL, PAGE + 2 * RING_SIZE, PROT_READ, MAP_SHARED, MAP(ring), PAGE);

	CHECK(pages != MAP_FAILED);
	return pages + PAGE;
}

static void ring_records_never_wrap(void)
{
	volatile __u64 *consumer = map_consumer();
	const char *data = map_data();

	for (int i = 0; i < 20; i++) {
		const char *record = data + *consumer % RING_SIZE;

		memset(shared->buffer, i, 999);
		CHECK(RUN(ring_output, 999) == 0);
		CHECK(*(const __u32 *)record == 999 && !memcmp(record + 8, shared->buffer, 999));
		CHECK(*(const __u64 *)(data - PAGE) == *consumer + 1008);
		*consumer += 1008;
	}
}

static void full_ring_refuses(void)
{
	for (int i = 0; i < 4; i++)
		CHECK(RUN(ring_output, 1016) == (i < 3 ? 0 : -EAGAIN));
	*map_consumer() = 1024;
	CHECK(RUN(ring_query, BPF_RB_AVAIL_DATA) == 2048 &&
	      RUN(ring_query, BPF_RB_CONS_POS) == 1024);
	CHECK(RUN(ring_query, BPF_RB_PROD_POS) == 3072 &&
	      RUN(ring_query, BPF_RB_RING_SIZE) == 4096);
	CHECK(RUN(ring_query, 4) == 0 && RUN(ring_output, 8, 4) == -EINVAL);
	CHECK(RUN(ring_output, 1016) == 0);
}

static void discarded_record_is_marked(void)
{
	CHECK(RUN(ring_discard, 1) == 0 && RUN(ring_discard, 0) == 1);
	CHECK(*(const __u32 *)map_data() == (BPF_RINGBUF_DISCARD_BIT | 8));
}

static void ring_wakes_its_reader(void)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	int set = epoll_create1(0);

	CHECK(epoll_ctl(set, EPOLL_CTL_ADD, MAP(ring), &event) == 0 && !is_readable(MAP(ring), 0));
	CHECK(epoll_wait(set, &event, 1, 0) == 0);
	CHECK(RUN(ring_output, 8, BPF_RB_NO_WAKEUP) == 0 && is_readable(MAP(ring), 0));
	CHECK(RUN(ring_output, 8) == 0 && epoll_wait(set, &event, 1, 20) == 0);
	CHECK(RUN(ring_output, 8, BPF_RB_FORCE_WAKEUP) == 0);
	CHECK(epoll_wait(set, &event, 1, PATIENCE_MS) == 1);
	*map_consumer() = 48;
	CHECK(!is_readable(MAP(ring), 0));
	CHECK(RUN(ring_output, 8) == 0 && epoll_wait(set, &event, 1, PATIENCE_MS) == 1);
}

static void only_the_consumer_page_is_writable(void)
{
	const int writable = PROT_READ | PROT_WRITE;
	char *data = map_data();

	CHECK_FAILS(mmap(NULL, 2 * PAGE, writable, MAP_SHARED, MAP(ring), 0), EPERM);
	CHECK_FAILS(mmap(NULL, PAGE, writable, MAP_SHARED, MAP(ring), PAGE), EPERM);
	CHECK_FAILS(mprotect(data, PAGE, writable), EACCES);
	CHECK_FAILS(mmap(NULL, 5 * PAGE, PROT_READ, MAP_SHARED, MAP(ring), 0), EINVAL);

	/* The mapping outlives the map, which goes while a wake-up is due. */
	CHECK(RUN(ring_output, 8) == 0);
	helper_cases_bpf__destroy(bpf);
	CHECK(*(const __u32 *)data == 8);
}

static void false_consumer_cannot_overlap_records(void)
{
	volatile __u64 *consumer = map_consumer();

	*consumer = 3000;
	CHECK(RUN(ring_reserve_twice, 0) == 1);
	*consumer = 1UL << 63;
	CHECK(RUN(ring_output, 8) == -EAGAIN);
	*consumer = 3008;
	CHECK(RUN(ring_output, 8) == 0);
}

static int count_record(void *count, void *data, size_t size)
{
	const __u64 *words = data;

	CHECK(size == 3 * sizeof(*words) && words[1] == ~words[0] && words[2] == words[0] * 3);
	++*(__u64 *)count;
	return 0;
}

static void racing_producers_lose_nothing_unseen(void)
{
	const int runs = 5000;
	__u64 received = 0;
	struct ring_buffer *ring = ring_buffer__new(MAP(ring), count_record, &received, NULL);
	struct bpf_link *timer = bpf_program__attach_perf_event(
		bpf->progs.send_from_interrupt,
		open_software(PERF_COUNT_SW_CPU_CLOCK, 200000, -1, 0));

	CHECK(ring && timer);
	for (int cpu = 0; cpu < 2; cpu++) {
		if (fork())
			continue;
		pin(0, cpu);
		for (int i = 0; i < runs; i++)
			RUN(send_once, 0);
		_exit(0);
	}
	for (int left = 2, status; left;) {
		CHECK(ring_buffer__poll(ring, 1) >= 0);
		if (waitpid(-1, &status, WNOHANG) > 0)
			CHECK(left-- && status == 0);
	}
	CHECK(bpf_link__destroy(timer) == 0 && ring_buffer__consume(ring) >= 0);
	CHECK(received == shared->sent && shared->sent + shared->refused > 2UL * runs);
}

static void bad_rings_are_refused(void)
{
	CHECK(create_map(BPF_MAP_TYPE_RINGBUF, 0, 0, 0) == -EINVAL);
	CHECK(create_map(BPF_MAP_TYPE_RINGBUF, 0, 0, PAGE / 2) == -EINVAL);
	CHECK(create_map(BPF_MAP_TYPE_RINGBUF, 0, 0, PAGE * 3) == -EINVAL);
	CHECK(create_map(BPF_MAP_TYPE_RINGBUF, 4, 4, PAGE) == -EINVAL);
	CHECK(create_map(BPF_MAP_TYPE_RINGBUF, 0, 0, 1U << 30) == -ENOMEM);
}

static int set_output(__u32 index, int fd)
{
	return bpf_map_update_elem(MAP(outputs), &index, &fd, BPF_ANY);
}

static void output_reaches_the_perf_ring(void)
{
	int fd = open_software(PERF_COUNT_SW_BPF_OUTPUT, 1, -1, 1);
	char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	const struct perf_event_header *header = (const void *)(pages + PAGE);

	pin(0, 1);
	strcpy(shared->buffer, "eleven long");
	CHECK(pages != MAP_FAILED && RUN(output, BPF_F_CURRENT_CPU, 12) == -ENOENT);
	CHECK(set_output(1, fd) == 0 && close(fd) == 0);
	CHECK(RUN(output, BPF_F_CURRENT_CPU, 12) == 0 && header->type == PERF_RECORD_SAMPLE);
	CHECK(*(const __u32 *)(header + 1) == 12 && !strcmp(pages + PAGE + 12, "eleven long"));
	for (int i = 0; i < 5; i++)
		CHECK(RUN(output, 1, 1000) == (i < 4 ? 0 : -ENOSPC));

	pin(0, 0);
	CHECK(RUN(output, 1, 12) == -EOPNOTSUPP);
	CHECK(RUN(output, 16, 12) == -E2BIG && RUN(output, 1UL << 60, 12) == -EINVAL);
	CHECK(bpf_map_delete_elem(MAP(outputs), &(__u32){ 1 }) == 0);
	CHECK(RUN(output, 1, 12) == -ENOENT);
}

static void outputs_can_be_replaced_under_a_writer(void)
{
	pid_t writer = fork();

	pin(0, writer ? 0 : 1);
	if (!writer) {
		for (;;)
			RUN(output, 1, 100);
	}
	for (int i = 0; i < 50; i++) {
		int fd = open_software(PERF_COUNT_SW_BPF_OUTPUT, 1, -1, 1);
		void *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		CHECK(pages != MAP_FAILED && set_output(1, fd) == 0);
		CHECK(is_readable(fd, PATIENCE_MS) && munmap(pages, 2 * PAGE) == 0 && !close(fd));
	}
	CHECK(kill(writer, SIGKILL) == 0 && status_of(writer) == SIGKILL);
}

static void bad_outputs_are_refused(void)
{
	CHECK(set_output(0, 999) == -EBADF && set_output(0, MAP(ring)) == -EBADF);
	CHECK(set_output(16, open_software(PERF_COUNT_SW_BPF_OUTPUT, 1, -1, 0)) == -E2BIG);
	CHECK(bpf_map_delete_elem(MAP(outputs), &(__u32){ 0 }) == -ENOENT);
	CHECK(create_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, 8, 1) == -EINVAL);
	CHECK(create_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, 4, 0) == -EINVAL);
	CHECK(set_output(0, open_software(PERF_COUNT_SW_CPU_CLOCK, 0, -1, 0)) == -EINVAL);
}
