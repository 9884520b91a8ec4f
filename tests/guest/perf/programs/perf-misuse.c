/* perf_event_open(2): bad requests, bad readers and races. */
#define _GNU_SOURCE
#include "../../programs/perf-check.h"

#define RACERS 4
#define RACE_ROUNDS 20

static void only_root_opens_events(void)
{
	struct perf_event_attr attr = tracepoint(FIRED), clock = software(PERF_COUNT_SW_CPU_CLOCK);

	clock.exclude_kernel = 1;
	CHECK(setuid(NOBODY) == 0);
	CHECK_FAILS(try_open(attr, SELF, ANY, NO_GROUP), EACCES);
	CHECK_FAILS(try_open(clock, SELF, ANY, NO_GROUP), EACCES);
}

#define CHECK_REFUSED(change, error)                                     \
	do {                                                             \
		struct perf_event_attr attr = sampling(PERF_SAMPLE_IP);  \
                                                                         \
		change;                                                  \
		CHECK_FAILS(try_open(attr, SELF, ANY, NO_GROUP), error); \
	} while (0)

static void bad_requests_are_refused(void)
{
	struct perf_event_attr good = tracepoint(FIRED);

	CHECK_FAILS(syscall(SYS_perf_event_open, NULL, SELF, ANY, NO_GROUP, 0UL), EFAULT);
	CHECK_FAILS(syscall(SYS_perf_event_open, &good, SELF, ANY, NO_GROUP, 0x100UL), EINVAL);
	CHECK_FAILS(try_open(good, ANY, ANY, NO_GROUP), EINVAL);
	CHECK_FAILS(try_open(good, ANY, 9999, NO_GROUP), EINVAL);
	CHECK_FAILS(try_open(good, 32000, ANY, NO_GROUP), ESRCH);
	CHECK_FAILS(try_open(good, SELF, ANY, STDOUT_FILENO), EBADF);
	CHECK_FAILS(control(OPEN(good, SELF, ANY, NO_GROUP), 0x24ff, 0), ENOTTY);
	CHECK_REFUSED(attr.config = 60000, EINVAL);
	CHECK_REFUSED(attr.type = 9999, ENOENT);
	CHECK_REFUSED(attr.reserved_flags = 1, EINVAL);
	CHECK_REFUSED(attr.sample_type = 1UL << 40, EINVAL);
	CHECK_REFUSED(attr.sample_type = PERF_SAMPLE_REGS_USER, EINVAL);
	CHECK_REFUSED((attr.sample_type = PERF_SAMPLE_REGS_USER,
		       attr.sample_regs_user = 1 << PERF_REG_X86_DS),
		      EINVAL);
	CHECK_REFUSED((attr.sample_type = PERF_SAMPLE_REGS_INTR,
		       attr.sample_regs_intr = 1 << PERF_REG_X86_64_MAX),
		      EINVAL);
	CHECK_REFUSED((attr.sample_type = PERF_SAMPLE_STACK_USER, attr.sample_stack_user = 12),
		      EINVAL);
	CHECK_REFUSED((attr.sample_type = PERF_SAMPLE_STACK_USER, attr.sample_stack_user = 1 << 16),
		      EINVAL);
	CHECK_REFUSED(attr.read_format = 1UL << 40, EINVAL);
	CHECK_REFUSED(attr.sample_period = 1UL << 63, EINVAL);
	CHECK_REFUSED((attr.freq = 1, attr.sample_freq = 10000000), EINVAL);
	CHECK_REFUSED((attr.sample_type = PERF_SAMPLE_CALLCHAIN, attr.sample_max_stack = 128),
		      EOVERFLOW);
}

static void attributes_of_any_age_are_read(void)
{
	struct {
		struct perf_event_attr attr;
		u64 future;
	} request = { tracepoint(FIRED), 0 };
	const u32 sizes[] = { 0, PERF_ATTR_SIZE_VER0, sizeof(request) };

	for (size_t i = 0; i < COUNT(sizes); i++) {
		request.attr.size = sizes[i];
		CHECK(syscall(SYS_perf_event_open, &request, SELF, ANY, NO_GROUP, 0UL) >= 0);
	}
	request.future = 1;
	CHECK_FAILS(syscall(SYS_perf_event_open, &request, SELF, ANY, NO_GROUP, 0UL), E2BIG);
	CHECK(request.attr.size == sizeof(request.attr));
}

/* Linux has these. */
static void unsupported_attributes_are_refused(void)
{
	CHECK_REFUSED((attr.type = PERF_TYPE_HARDWARE, attr.config = 0), ENOENT);
	CHECK_REFUSED(attr.sample_type = PERF_SAMPLE_BRANCH_STACK, EOPNOTSUPP);
	CHECK_REFUSED(attr.sample_type = PERF_SAMPLE_READ, EINVAL);
	CHECK_FAILS(control(OPEN(sampling(0), SELF, ANY, NO_GROUP), PERF_EVENT_IOC_REFRESH, 1),
		    EINVAL);
	CHECK_REFUSED(attr.namespaces = 1, EINVAL);
	CHECK_REFUSED(attr.build_id = 1, EINVAL);
	CHECK_REFUSED(attr.cgroup = 1, EINVAL);
	CHECK_REFUSED(attr.text_poke = 1, EINVAL);
}

static void bad_mappings_are_refused(void)
{
	struct perf_event_attr attr = sampling(PERF_SAMPLE_IP);
	int fd = OPEN(attr, SELF, ANY, NO_GROUP);

	CHECK_FAILS(try_map(fd, 4), EINVAL);
	CHECK_FAILS(mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE, fd, 0), EINVAL);
	CHECK_FAILS(mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, PAGE), EINVAL);
	CHECK_FAILS(try_map(fd, (1UL << 24) + 1), ENOMEM);
	map_ring(fd, 2);
	CHECK_FAILS(try_map(fd, 5), EINVAL);
	attr.inherit = 1;
	CHECK_FAILS(try_map(OPEN(attr, SELF, ANY, NO_GROUP), 2), EINVAL);
}

static void scribbling_spoils_only_that_ring(void)
{
	const u64 values[] = { 1, PAGE - 1, PAGE + 8, 1UL << 63, -8UL, -1UL, 0 };
	struct ring spoiled = map_ring(OPEN(sampling(PERF_SAMPLE_RAW), SELF, ANY, NO_GROUP), 1);
	struct ring intact = map_ring(OPEN(sampling(PERF_SAMPLE_RAW), SELF, ANY, NO_GROUP), 4);
	struct record record;

	for (size_t i = 0; i < COUNT(values); i++) {
		for (size_t word = 0; word < PAGE / sizeof(u64); word++)
			((volatile u64 *)spoiled.page)[word] = values[i];
		fire_times(200);
		poll_for(spoiled.fd, 0);
		for (long value = 0; value < 200; value++)
			CHECK(take(&intact, &record) && fired_value(record.bytes) == value);
	}
	CHECK(count_of(spoiled.fd) == 200 * COUNT(values));
}

static void mapping_outlives_the_descriptor(void)
{
	struct ring ring = map_ring(OPEN(sampling(PERF_SAMPLE_RAW), SELF, ANY, NO_GROUP), 1);

	CHECK(close(ring.fd) == 0);
	fire_times(5);
	CHECK(count_samples(&ring) == 5);
}

static struct perf_event_attr everything(struct perf_event_attr attr, u64 period)
{
	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
	attr.context_switch = 1;
	attr.inherit = attr.comm = attr.task = attr.mmap = attr.sample_id_all = 1;
	return attr;
}

static void fire_ten(void)
{
	fire_times(10);
}

static void record_forever(void)
{
	struct ring ring = map_ring(OPEN(everything(tracepoint(FIRED), 1), SELF, 0, NO_GROUP), 16);

	CHECK(set_filter(ring.fd, "pid > 2") == 0);
	OPEN(everything(software(PERF_COUNT_SW_CPU_CLOCK), MILLISECOND), SELF, 0, ring.fd);
	map_ring(OPEN(everything(tracepoint("sched/sched_switch"), 1), ANY, 1, NO_GROUP), 16);
	raise(SIGSTOP);
	for (;;)
		CHECK(exited_with(spawn(fire_ten), 0));
}

static void recorders_are_killed(void)
{
	for (int round = 0; round < 20; round++) {
		pid_t child = spawn(record_forever);

		CHECK(waitpid(child, NULL, WUNTRACED) == child && kill(child, SIGCONT) == 0);
		usleep(round * 200);
		kill_and_reap(child);
	}
}

static void branch(void)
{
	pid_t child = spawn(fire_ten);

	fire_ten();
	CHECK(exited_with(child, 0));
}

/* Events come and go on a child that is forking and exiting. */
static void race(void)
{
	struct perf_event_attr attr = everything(tracepoint(FIRED), 1);
	struct perf_event_attr clock = everything(software(PERF_COUNT_SW_CPU_CLOCK), MILLISECOND);

	for (int round = 0; round < RACE_ROUNDS; round++) {
		struct ring own = map_ring(OPEN(attr, SELF, round % 2, NO_GROUP), 1);
		pid_t child = spawn(branch);
		int late = try_open(round % 3 ? attr : clock, child, round % 2, NO_GROUP);

		CHECK(late >= 0 || errno == ESRCH);
		if (late >= 0) {
			CHECK(control(late, PERF_EVENT_IOC_SET_OUTPUT, own.fd) == 0);
			CHECK(control(late, PERF_EVENT_IOC_DISABLE, 0) == 0);
			CHECK(control(late, PERF_EVENT_IOC_ENABLE, 0) == 0);
		}
		CHECK(count_samples(&own) <= 40 || round % 3 == 0);
		close_ring(&own);
		CHECK(late < 0 || close(late) == 0);
		CHECK(exited_with(child, 0));
	}
}

static void races_lose_no_count(void)
{
	struct perf_event_attr attr = tracepoint(FIRED);
	pid_t racers[RACERS];
	int fd;

	attr.inherit = 1;
	fd = OPEN(attr, SELF, ANY, NO_GROUP);
	for (int i = 0; i < RACERS; i++)
		racers[i] = spawn(race);
	for (int i = 0; i < RACERS; i++)
		CHECK(exited_with(racers[i], 0));
	CHECK(count_of(fd) == RACERS * RACE_ROUNDS * 20);
}

/* Children write to rings from every CPU while this task reads them. */
static void fire_many(void)
{
	fire_times(3000);
}

static void concurrent_records_add_up(void)
{
	struct perf_event_attr attr = sampling(PERF_SAMPLE_RAW);
	int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
	struct tally tally = { 0 };
	struct ring rings[cpus];

	attr.inherit = 1;
	for (int cpu = 0; cpu < cpus; cpu++)
		rings[cpu] = map_ring(OPEN(attr, SELF, cpu, NO_GROUP), 1);
	for (int i = 0; i < RACERS; i++)
		spawn(fire_many);
	while (waitpid(-1, NULL, WNOHANG) >= 0) {
		for (int cpu = 0; cpu < cpus; cpu++)
			drain(&rings[cpu], &tally);
	}
	for (int cpu = 0; cpu < cpus; cpu++) {
		drain(&rings[cpu], &tally);
		pin(0, cpu);
		fire(0);
		drain(&rings[cpu], &tally);
	}
	CHECK(tally.samples + tally.lost == RACERS * 3000UL + cpus);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "only-root-opens-events", only_root_opens_events },
		{ "bad-requests-are-refused", bad_requests_are_refused },
		{ "attributes-of-any-age-are-read", attributes_of_any_age_are_read },
		{ "unsupported-attributes-are-refused", unsupported_attributes_are_refused },
		{ "bad-mappings-are-refused", bad_mappings_are_refused },
		{ "scribbling-spoils-only-that-ring", scribbling_spoils_only_that_ring },
		{ "mapping-outlives-the-descriptor", mapping_outlives_the_descriptor },
		{ "recorders-are-killed", recorders_are_killed },
		{ "races-lose-no-count", races_lose_no_count },
		{ "concurrent-records-add-up", concurrent_records_add_up },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
