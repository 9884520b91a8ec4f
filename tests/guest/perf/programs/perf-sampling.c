/* perf_event_open(2): samples and the other records, and the ring that carries them. */
#define _GNU_SOURCE
#include "../../programs/perf-check.h"

#include <sys/prctl.h>

#define WAKE_LIMIT_MS 20000
#define SILENCE_MS 30 /* longer than a wake-up is deferred */
#define KERNEL_START (1UL << 63)

static struct ring own_ring(struct perf_event_attr attr, size_t pages)
{
	return map_ring(OPEN(attr, SELF, ANY, NO_GROUP), pages);
}

static void sample_has_the_chosen_fields(void)
{
	struct perf_event_attr attr =
		sampling(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			 PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
			 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW);
	struct {
		u64 identifier, ip;
		s32 pid, tid;
		u64 time, id, stream_id, cpu, period;
		u32 raw_size;
		u16 type, flags;
		s32 common_pid;
	} sample;
	struct record record;
	struct ring ring;
	u64 before;

	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	ring = own_ring(attr, 1);
	pin(0, 1);
	before = now(CLOCK_MONOTONIC);
	fire(4321);
	CHECK(take(&ring, &record) && record.header.type == PERF_RECORD_SAMPLE);
	memcpy(&sample, record.bytes, sizeof(sample));
	CHECK(sample.identifier == id_of(ring.fd) && sample.id == sample.identifier);
	CHECK(sample.stream_id == sample.id && sample.ip && sample.cpu == 1);
	CHECK(sample.pid == getpid() && sample.tid == getpid() && sample.common_pid == getpid());
	CHECK(sample.time >= before && sample.time <= now(CLOCK_MONOTONIC));
	CHECK(sample.period == 1 && sample.type == attr.config);
	CHECK(fired_value(&record.words[8]) == 4321);
	CHECK(record.header.size == 9 * sizeof(u64) + sizeof(u32) + sample.raw_size);
	CHECK(!take(&ring, &record));
}

static void period_thins_the_samples(void)
{
	struct perf_event_attr attr = sampling(PERF_SAMPLE_RAW);
	struct record record;
	struct ring ring;
	u64 period = 0;

	attr.sample_period = 10;
	ring = own_ring(attr, 1);
	fire_times(30);
	for (long value = 9; value < 30; value += 10)
		CHECK(take(&ring, &record) && fired_value(record.bytes) == value);
	CHECK(!take(&ring, &record) && count_of(ring.fd) == 30);
	CHECK_FAILS(control(ring.fd, PERF_EVENT_IOC_PERIOD, (unsigned long)&period), EINVAL);
	period = 2;
	CHECK(control(ring.fd, PERF_EVENT_IOC_PERIOD, (unsigned long)&period) == 0);
	fire_times(20); /* Linux finishes the old period first. */
	CHECK(count_samples(&ring) > 2);
	fire_times(20);
	CHECK(count_samples(&ring) == 10);
}

static void call_chain_starts_in_the_kernel(void)
{
	struct perf_event_attr attr = tracepoint("signal/signal_generate");
	struct ring whole, cut;
	struct record record;

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
	attr.exclude_callchain_user = 1;
	whole = own_ring(attr, 1);
	attr.sample_max_stack = 2;
	cut = own_ring(attr, 1);
	CHECK(kill(getpid(), SIGURG) == 0 && take(&whole, &record));
	CHECK(record.header.misc == PERF_RECORD_MISC_KERNEL && record.words[1] > 3);
	CHECK(record.words[2] == (u64)PERF_CONTEXT_KERNEL && record.words[3] == record.words[0]);
	for (u64 i = 1; i < record.words[1]; i++)
		CHECK(record.words[2 + i] >= KERNEL_START);
	CHECK(take(&cut, &record) && record.words[1] == 3);
}

static void user_chain_ends_at_a_false_frame(void)
{
	struct perf_event_attr attr = sampling(PERF_SAMPLE_CALLCHAIN);
	u64 outer[] = { 0, PERF_CONTEXT_KERNEL }, inner[] = { (u64)outer, 0x401234 };
	long number = SYS_getpgid;
	struct record record;
	struct ring ring;

	attr.exclude_callchain_kernel = 1;
	ring = own_ring(attr, 1);
	__asm__ volatile("xchg %%rbx, %%rbp; syscall; xchg %%rbx, %%rbp"
			 : "+a"(number)
			 : "b"(inner), "D"(0L)
			 : "rcx", "r11", "memory");
	CHECK(take(&ring, &record) && record.words[0] == 3);
	CHECK(record.words[1] == PERF_CONTEXT_USER && record.words[3] == inner[1]);
}

static void records_wrap_around(void)
{
	struct ring ring = own_ring(sampling(PERF_SAMPLE_RAW), 1);
	struct record record;

	for (long round = 0; round < 40; round++) {
		for (long i = 0; i < 37; i++)
			fire(round << 8 | i);
		for (long i = 0; i < 37; i++)
			CHECK(take(&ring, &record) &&
			      fired_value(record.bytes) == (round << 8 | i));
	}
	CHECK(ring.page->data_head > 10 * ring.size && !take(&ring, &record));
}

static void losses_add_up(void)
{
	struct perf_event_attr attr = sampling(PERF_SAMPLE_RAW);
	struct tally tally = { 0 };
	struct ring ring;
	u64 values[2];

	attr.read_format = PERF_FORMAT_LOST;
	ring = own_ring(attr, 1);
	for (int round = 0; round < 3; round++) {
		fire_times(1000);
		drain(&ring, &tally);
	}
	fire(0); /* A loss is reported ahead of the next record that fits. */
	drain(&ring, &tally);
	CHECK(tally.lost > 2000 && tally.samples + tally.lost == 3001);
	CHECK(read(ring.fd, values, sizeof(values)) == sizeof(values));
	CHECK(values[0] == 3001 && values[1] == tally.lost);
}

static void read_only_ring_overwrites(void)
{
	struct ring ring = { .fd = OPEN(sampling(PERF_SAMPLE_RAW), SELF, ANY, NO_GROUP),
			     .size = PAGE };
	struct record record;
	u64 size;

	ring.page = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, ring.fd, 0);
	CHECK(ring.page != MAP_FAILED);
	fire(0);
	size = ring.page->data_head;
	fire_times(1000);
	CHECK(ring.page->data_head == 1001 * size);
	copy_from_ring(&ring, 1000 * size, &record, size);
	CHECK(fired_value(record.bytes) == 999);
}

static void expect_wake_up_at(struct perf_event_attr attr, long samples)
{
	struct ring ring = own_ring(attr, 1);

	fire_times(samples - 1);
	CHECK(poll_for(ring.fd, SILENCE_MS) == 0);
	fire(0);
	CHECK(poll_for(ring.fd, WAKE_LIMIT_MS) == POLLIN);
	CHECK(count_samples(&ring) == (u64)samples && poll_for(ring.fd, 0) == 0);
	close_ring(&ring);
}

static void reader_wakes_when_it_asked(void)
{
	struct perf_event_attr attr = sampling(PERF_SAMPLE_TIME | PERF_SAMPLE_TID);
	const long sample_size = 24;

	expect_wake_up_at(attr, PAGE / 2 / sample_size + 1);
	attr.wakeup_events = 5;
	expect_wake_up_at(attr, 5);
	attr.watermark = 1;
	attr.wakeup_watermark = 9 * sample_size + 1;
	expect_wake_up_at(attr, 10);
}

static void fire_once(void)
{
	fire(0);
}

static void exit_hangs_up(void)
{
	pid_t child = spawn_stopped(fire_once);
	struct ring ring = map_ring(OPEN(sampling(PERF_SAMPLE_TID), child, ANY, NO_GROUP), 1);

	CHECK(poll_for(ring.fd, 0) == 0 && kill(child, SIGCONT) == 0);
	CHECK(poll_for(ring.fd, WAKE_LIMIT_MS) & POLLHUP);
	CHECK(exited_with(child, 0) && count_samples(&ring) == 1);
}

static void events_share_a_ring(void)
{
	struct perf_event_attr attr = sampling(PERF_SAMPLE_ID);
	struct ring ring = own_ring(attr, 1);
	int second = OPEN(attr, SELF, ANY, NO_GROUP);
	struct record one, other;

	CHECK(control(second, PERF_EVENT_IOC_SET_OUTPUT, ring.fd) == 0);
	fire(0);
	CHECK(take(&ring, &one) && take(&ring, &other) && one.words[0] != other.words[0]);
	CHECK(one.words[0] + other.words[0] == id_of(ring.fd) + id_of(second));
	CHECK(control(second, PERF_EVENT_IOC_SET_OUTPUT, -1) == 0);
	fire(0);
	CHECK(count_samples(&ring) == 1);
	CHECK_FAILS(control(OPEN(attr, ANY, 1, NO_GROUP), PERF_EVENT_IOC_SET_OUTPUT, ring.fd),
		    EINVAL);
}

static void paused_ring_loses_records(void)
{
	struct ring ring = own_ring(sampling(PERF_SAMPLE_TID), 1);
	struct tally tally = { 0 };

	CHECK(control(ring.fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1) == 0);
	fire_times(3);
	CHECK(control(ring.fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0) == 0);
	fire(0);
	drain(&ring, &tally);
	CHECK(tally.samples == 1 && tally.lost == 3);
}

static struct perf_event_attr backward(void)
{
	struct perf_event_attr attr = sampling(PERF_SAMPLE_RAW);

	attr.write_backward = 1;
	return attr;
}

static void backward_ring_starts_at_the_newest(void)
{
	struct ring ring = { .fd = OPEN(backward(), SELF, ANY, NO_GROUP), .size = PAGE };
	struct record record;
	u64 size;

	ring.page = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, ring.fd, 0);
	CHECK(ring.page != MAP_FAILED);
	fire(0);
	size = -ring.page->data_head;
	fire_times(1000);
	CHECK(control(ring.fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1) == 0);
	fire(0);
	CHECK(-ring.page->data_head == 1001 * size);
	for (u64 age = 0; age < PAGE / size; age++) {
		copy_from_ring(&ring, ring.page->data_head + age * size, &record, size);
		CHECK(record.header.size == size && fired_value(record.bytes) == 999 - (long)age);
	}
	CHECK_FAILS(
		control(OPEN(sampling(0), SELF, ANY, NO_GROUP), PERF_EVENT_IOC_SET_OUTPUT, ring.fd),
		EINVAL);
}

static void writable_backward_ring_stops_at_its_tail(void)
{
	struct ring ring = own_ring(backward(), 1);
	struct record record;
	u64 full, kept;

	fire_times(1000);
	full = ring.page->data_head;
	copy_from_ring(&ring, full, &record, sizeof(record.header));
	kept = -full / record.header.size;
	CHECK(kept == (PAGE - 1) / record.header.size);
	ring.page->data_tail = full;
	fire(77);
	copy_from_ring(&ring, ring.page->data_head, &record, full - ring.page->data_head);
	CHECK(fired_value(record.bytes) == 77);
	copy_from_ring(&ring, ring.page->data_head + record.header.size, &record, 3 * sizeof(u64));
	CHECK(record.header.type == PERF_RECORD_LOST && record.words[1] == 1000 - kept);
}

static void fire_with_stack_at(void *stack, long value)
{
	long number = SYS_getpgid;

	__asm__ volatile("xchg %%rbx, %%rsp; syscall; xchg %%rbx, %%rsp"
			 : "+a"(number)
			 : "b"(stack), "D"(value)
			 : "rcx", "r11", "memory");
}

static void sample_has_registers_and_stack(void)
{
	struct perf_event_attr attr = sampling(PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER |
					       PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC);
	u64 *page =
		mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	u64 *end = page + PAGE / sizeof(u64);
	struct {
		u64 abi, di, sp, size, stack[4], copied, source;
	} back;
	struct record record;
	struct ring ring, largest;

	CHECK(page != MAP_FAILED && munmap(end, PAGE) == 0);
	for (int i = 1; i <= 5; i++)
		end[-i] = i;
	attr.sample_regs_user = 1 << PERF_REG_X86_DI | 1 << PERF_REG_X86_SP;
	attr.sample_stack_user = sizeof(back.stack);
	ring = own_ring(attr, 1);
	for (u64 left = 0; left <= 5; left++) {
		fire_with_stack_at(end - left, 4321);
		CHECK(take(&ring, &record));
		CHECK(record.header.size ==
		      sizeof(record.header) + sizeof(u32) + record.halves[0] + sizeof(back));
		memcpy(&back, record.bytes + sizeof(u32) + record.halves[0], sizeof(back));
		CHECK(back.abi == PERF_SAMPLE_REGS_ABI_64 && back.di == 4321);
		CHECK(back.sp == (u64)(end - left) && back.size == sizeof(back.stack));
		CHECK(back.copied == (left < 4 ? left : 4) * sizeof(u64) &&
		      back.source == PERF_MEM_NA);
		for (u64 i = 0; i < 4; i++)
			CHECK(back.stack[i] == (i < left ? left - i : 0));
	}

	attr.sample_stack_user = 0xfff8;
	largest = own_ring(attr, 32);
	fire(0);
	CHECK(largest.page->data_head == 0xfff8);
}

static void fault_has_its_address_and_registers(void)
{
	struct perf_event_attr attr = software(PERF_COUNT_SW_PAGE_FAULTS);
	char *page = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct record record;
	struct ring ring;

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_INTR;
	attr.sample_regs_intr = 1 << PERF_REG_X86_DX | 1 << PERF_REG_X86_IP;
	ring = own_ring(attr, 1);
	__asm__ volatile("movb $1, 5(%0)" : : "d"(page) : "memory");
	do
		CHECK(take(&ring, &record));
	while (record.words[1] != (u64)page + 5);
	CHECK(record.words[2] == PERF_SAMPLE_REGS_ABI_64 && record.words[3] == (u64)page);
	CHECK(record.words[4] == record.words[0]);
}

static void spin(void)
{
	for (;;)
		continue;
}

/* Shares a CPU with a task that never sleeps, until it has both slept and been preempted. */
static void switches_are_recorded(void)
{
	const u16 slept = PERF_RECORD_MISC_SWITCH_OUT,
		  preempted = slept | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	struct perf_event_attr attr = software(PERF_COUNT_SW_DUMMY);
	bool has_slept = false, was_preempted = false, to_rival = false, from_rival = false;
	struct record out, in;
	struct ring own, wide;
	u32 rival, self = getpid();

	attr.context_switch = attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TID;
	pin(0, 1);
	rival = spawn(spin);
	wide = map_ring(OPEN(attr, ANY, 1, NO_GROUP), 16);
	own = own_ring(attr, 4);
	while (!has_slept || !was_preempted || !to_rival || !from_rival) {
		if (!has_slept)
			usleep(1000);
		while (take(&own, &out)) {
			CHECK(out.header.type == PERF_RECORD_SWITCH && out.halves[1] == self);
			CHECK(take(&own, &in) && in.header.type == PERF_RECORD_SWITCH &&
			      !in.header.misc);
			CHECK(out.header.misc == slept || out.header.misc == preempted);
			has_slept |= out.header.misc == slept;
			was_preempted |= out.header.misc == preempted;
		}
		while (take(&wide, &out)) {
			CHECK(out.header.type == PERF_RECORD_SWITCH_CPU_WIDE && take(&wide, &in));
			CHECK(out.words[0] == in.words[1] && out.words[1] == in.words[0]);
			CHECK(!in.header.misc &&
			      (out.halves[3] != rival || out.header.misc == preempted));
			to_rival |= out.halves[1] == rival;
			from_rival |= out.halves[3] == rival;
		}
	}
	kill_and_reap(rival);
}

static void rename_and_exec(void)
{
	CHECK(prctl(PR_SET_NAME, "renamed") == 0);
	execl("/proc/self/exe", "perf-sampling", "--exit", NULL);
	_exit(1);
}

static void life_of_a_child_is_recorded(void)
{
	struct perf_event_attr attr = software(PERF_COUNT_SW_DUMMY);
	u64 code = (u64)rename_and_exec;
	struct record record;
	struct ring ring;
	u32 child;

	attr.inherit = attr.comm = attr.comm_exec = attr.task = attr.mmap = attr.mmap2 = 1;
	attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER;
	pin(0, 1);
	ring = map_ring(OPEN(attr, SELF, 1, NO_GROUP), 4);
	child = spawn(rename_and_exec);
	CHECK(exited_with(child, 0));

	CHECK(take(&ring, &record) && record.header.type == PERF_RECORD_FORK);
	CHECK(record.halves[0] == child && record.halves[1] == (u32)getpid());
	CHECK(take(&ring, &record) && record.header.type == PERF_RECORD_COMM);
	CHECK(!record.header.misc && !strcmp(record.bytes + 8, "renamed"));
	CHECK(record.halves[4] == child && record.words[3] == id_of(ring.fd));
	CHECK(take(&ring, &record) && record.header.type == PERF_RECORD_COMM);
	CHECK(record.header.misc == PERF_RECORD_MISC_COMM_EXEC && !strcmp(record.bytes + 8, "exe"));
	CHECK(take(&ring, &record) && record.header.type == PERF_RECORD_MMAP2);
	CHECK(record.halves[0] == child && code - record.words[1] < record.words[2]);
	CHECK(record.halves[14] == (PROT_READ | PROT_EXEC));
	CHECK(record.bytes[64] == '/' && strstr(record.bytes + 64, "/perf-sampling"));
	CHECK(take_next(&ring, PERF_RECORD_EXIT, &record) && record.halves[0] == child);
	CHECK(!take(&ring, &record));
}

static void only_code_mappings_are_recorded(void)
{
	struct perf_event_attr attr = software(PERF_COUNT_SW_DUMMY);
	struct record record;
	struct ring ring;
	void *memory;

	attr.mmap = 1;
	ring = own_ring(attr, 1);
	memory = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(memory != MAP_FAILED && !take(&ring, &record));
	CHECK(mprotect(memory, PAGE, PROT_READ | PROT_EXEC) == 0);
	CHECK(take(&ring, &record) && record.header.type == PERF_RECORD_MMAP);
	CHECK(record.words[1] == (u64)memory && record.words[2] == PAGE);
	CHECK(!strcmp(record.bytes + 32, "//anon"));
}

/* Computes until it has seen samples from user mode and from the kernel, or from the first alone.
 */
static void profile(bool exclude_kernel)
{
	struct perf_event_attr attr = software(PERF_COUNT_SW_CPU_CLOCK);
	u64 user = 0, kernel = 0;
	struct record record;
	struct ring ring;

	attr.freq = 1;
	attr.sample_freq = 1000;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD;
	attr.exclude_kernel = exclude_kernel;
	ring = own_ring(attr, 4);
	while (user < 20 || (!kernel && !exclude_kernel)) {
		compute_for(MILLISECOND);
		fire_times(100);
		while (take_next(&ring, PERF_RECORD_SAMPLE, &record)) {
			bool in_kernel = record.header.misc == PERF_RECORD_MISC_KERNEL;

			CHECK(in_kernel == (record.words[0] >= KERNEL_START));
			CHECK(record.halves[2] == (u32)getpid() && record.words[2] >= MILLISECOND);
			kernel += in_kernel;
			user += !in_kernel;
		}
	}
	CHECK(!(kernel && exclude_kernel) && user + kernel <= count_of(ring.fd) / MILLISECOND + 1);
	close_ring(&ring);
}

static void clock_samples_both_modes(void)
{
	profile(false);
	profile(true);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "sample-has-the-chosen-fields", sample_has_the_chosen_fields },
		{ "period-thins-the-samples", period_thins_the_samples },
		{ "call-chain-starts-in-the-kernel", call_chain_starts_in_the_kernel },
		{ "user-chain-ends-at-a-false-frame", user_chain_ends_at_a_false_frame },
		{ "records-wrap-around", records_wrap_around },
		{ "losses-add-up", losses_add_up },
		{ "read-only-ring-overwrites", read_only_ring_overwrites },
		{ "reader-wakes-when-it-asked", reader_wakes_when_it_asked },
		{ "exit-hangs-up", exit_hangs_up },
		{ "events-share-a-ring", events_share_a_ring },
		{ "paused-ring-loses-records", paused_ring_loses_records },
		{ "backward-ring-starts-at-the-newest", backward_ring_starts_at_the_newest },
		{ "writable-backward-ring-stops-at-its-tail",
		  writable_backward_ring_stops_at_its_tail },
		{ "sample-has-registers-and-stack", sample_has_registers_and_stack },
		{ "fault-has-its-address-and-registers", fault_has_its_address_and_registers },
		{ "switches-are-recorded", switches_are_recorded },
		{ "life-of-a-child-is-recorded", life_of_a_child_is_recorded },
		{ "only-code-mappings-are-recorded", only_code_mappings_are_recorded },
		{ "clock-samples-both-modes", clock_samples_both_modes },
	};

	if (argc > 1 && !strcmp(argv[1], "--exit"))
		return 0;
	return run_case(argc, argv, cases, COUNT(cases));
}
