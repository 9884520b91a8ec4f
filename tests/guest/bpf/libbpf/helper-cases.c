/* BPF's helpers, and the maps that only they write. */
#include "helper-check.h"
#include "ring-cases.h"

#include <sys/prctl.h>
#include <time.h>

#define TRACING "/sys/kernel/tracing/"
#define ADDRESS(pointer) ((__u64)(pointer))

static long now(void)
{
	struct timespec time;

	CHECK(clock_gettime(CLOCK_MONOTONIC, &time) == 0);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void clocks_are_the_monotonic_clock(void)
{
	long before = now(), time = RUN(time_ns, 0), boot = RUN(boot_ns, 0),
	     ticks = RUN(jiffies, 0);

	CHECK(before <= time && time <= boot && boot <= now());
	CHECK(before / 4000000 <= ticks && ticks <= now() / 4000000);
}

static void task_and_cpu_are_the_callers(void)
{
	CHECK(RUN(pid_tgid, 0) == ((long)getpid() << 32 | gettid()));
	CHECK(setresgid(7, 0, 0) == 0 && setresuid(5, 0, 0) == 0);
	CHECK(RUN(uid_gid, 0) == (7L << 32 | 5));
	for (int cpu = 0; cpu < 2; cpu++) {
		pin(0, cpu);
		CHECK(RUN(cpu, 0) == cpu && RUN(node, 0) == 0);
	}
	CHECK(prctl(PR_SET_NAME, "a-name") == 0);
	CHECK(RUN(comm, 40) == 0 && buffer_is("a-name", 40));
	CHECK(RUN(comm, 4) == 0 && buffer_is("a-n", 4));
	CHECK(RUN(comm, 1) == 0 && buffer_is("", 1));
}

static void random_numbers_use_every_bit(void)
{
	unsigned ones[32] = { 0 };

	for (int i = 0; i < 1000; i++) {
		long bits = RUN(random_bits, 0);

		for (size_t bit = 0; bit < COUNT(ones); bit++)
			ones[bit] += bits >> bit & 1;
	}
	for (size_t bit = 0; bit < COUNT(ones); bit++)
		CHECK(ones[bit] > 350 && ones[bit] < 650);
}

static void reads_keep_to_their_half_of_memory(void)
{
	__u64 text = ADDRESS("some text"), task = RUN(task, 0);
	const char *name;

	CHECK(RUN(probe_read_user, text, 4) == 0 && buffer_is("some", 4));
	CHECK(RUN(probe_read, text, 4) == 0 && buffer_is("some", 4));
	CHECK(RUN(probe_read_kernel, text, 4) == -EFAULT && buffer_is("", 4));
	CHECK(RUN(probe_read_kernel_str, text, 4) == -EFAULT && buffer_is("", 4));
	CHECK(RUN(probe_read_user, task, 4) == -EFAULT && buffer_is("", 4));
	CHECK(RUN(probe_read_user_str, task, 4) == -EFAULT && buffer_is("", 4));

	CHECK(prctl(PR_SET_NAME, "needle") == 0 && RUN(probe_read_kernel, task, 256) == 0);
	name = memmem(shared->buffer, 256, "needle", 7);
	CHECK(name);
	task += name - shared->buffer;
	spoil_buffer();
	CHECK(RUN(probe_read, task, 6) == 0 && buffer_is("needle", 6));
	CHECK(RUN(probe_read_str, task, 20) == 7 && buffer_is("needle", 20));
	CHECK(RUN(probe_read_kernel_str, task, 20) == 7 && buffer_is("needle", 20));
}

static void strings_are_cut_and_padded(void)
{
	__u64 text = ADDRESS("some text");

	CHECK(RUN(probe_read_user_str, text, 64) == 10 && buffer_is("some text", 64));
	CHECK(RUN(probe_read_str, text, 10) == 10 && buffer_is("some text", 10));
	CHECK(RUN(probe_read_user_str, text, 9) == 9 && buffer_is("some tex", 9));
	CHECK(RUN(probe_read_user_str, text, 0) == 0 && buffer_is("", 0));
}

static void bad_addresses_fail_and_give_zeros(void)
{
	char *pages = mmap(NULL, 2 * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const __u64 addresses[] = { 0, ADDRESS(pages + PAGE - 4), 1UL << 47, 1UL << 63, -1UL };

	memcpy(pages + PAGE - 4, "edge", 4); /* NOLINT(bugprone-not-null-terminated-result) */
	for (size_t i = 0; i < COUNT(addresses); i++) {
		CHECK(RUN(probe_read, addresses[i], 32) == -EFAULT && buffer_is("", 32));
		CHECK(RUN(probe_read_str, addresses[i], 32) == -EFAULT && buffer_is("", 32));
	}
	pages[PAGE - 1] = '\0';
	CHECK(RUN(probe_read_str, addresses[1], 32) == 4 && buffer_is("edg", 32));
}

#define PRINT(format, ...) (strcpy(shared->buffer, format), RUN(print, __VA_ARGS__))

/* Whether the last call printed `text`, and nothing else has since the last look. */
static bool printed(const char *text)
{
	char line[512] = "", expected[256];
	int fd = open(TRACING "trace_pipe", O_RDONLY | O_NONBLOCK);
	const char *found;

	CHECK(read(fd, line, sizeof(line) - 1) > 0 && close(fd) == 0);
	snprintf(expected, sizeof(expected), ": bpf_trace_printk: %s\n", text);
	found = strstr(line, ": bpf_trace_printk");
	return found && !strcmp(found, expected) && shared->result == (long)strlen(text);
}

static void printk_writes_to_the_trace(void)
{
	CHECK(close(open(TRACING "trace", O_WRONLY | O_TRUNC)) == 0);
	CHECK(PRINT("%d %u %x%%", -1, -1, 0x1000000abUL) && printed("-1 4294967295 ab%"));
	CHECK(PRINT("%lld %lu %llX", -1, -1, 0xabUL << 32) &&
	      printed("-1 18446744073709551615 AB00000000"));
	CHECK(PRINT("%-4d|%04d|%c", 1, 2, 'c') && printed("1   |0002|c"));
	CHECK(PRINT("%5s|%s|%pks|", ADDRESS("abc"), 8, ADDRESS("abc")) && printed("  abc|||"));
	for (size_t i = 0; i < COUNT(shared->values); i++)
		shared->values[i] = i;
	strcpy(shared->buffer, "%x%x%x%x%x%x%x%x%x%x%x%x");
	CHECK(RUN(print_many, 12 * 8) && printed("0123456789ab"));
}

static void bad_formats_are_refused(void)
{
	static const char *const formats[] = { "%",	"%n",  "%f",	   "%*d",  "%.3s",
					       "%llld", "%pZ", "%d%d%d%d", "\x01", "%99999d" };

	for (size_t i = 0; i < COUNT(formats); i++)
		CHECK(PRINT(formats[i], 0) == -EINVAL);
	spoil_buffer();
	CHECK(RUN(print, 0) == -EINVAL);
	strcpy(shared->buffer, "%d%d");
	CHECK(RUN(print_many, 8) == -EINVAL && RUN(print_many, 17) == -EINVAL);
	CHECK(RUN(print_many, 13 * 8) == -EINVAL);
}

static void printk_does_not_recurse(void)
{
	CHECK(bpf_program__attach(bpf->progs.print_while_printing));
	CHECK(PRINT("once", 0) == 4 && (long)shared->third == -EBUSY);
}

static bool is_in_function(__u64 address, const char *wanted)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char line[256], name[128];
	__u64 nearest = 0;
	bool is_wanted = false;

	CHECK(symbols);
	while (fgets(line, sizeof(line), symbols)) {
		__u64 start = strtoull(line, NULL, 16);

		if (start <= address && start > nearest && sscanf(line, "%*s %*c %127s", name)) {
			nearest = start;
			is_wanted = strstr(name, wanted);
		}
	}
	fclose(symbols);
	return is_wanted;
}

static void kernel_stack_starts_at_the_site(void)
{
	const __u64 *frames = (const __u64 *)shared->buffer;
	__u64 stored[127];
	__u32 id;

	CHECK(bpf_program__attach(bpf->progs.stack_at_tracepoint) && kill(getpid(), SIGURG) == 0);
	id = shared->first;
	CHECK(shared->result >= 16 && !frames[shared->result / 8]);
	CHECK(is_in_function(frames[0], "signal") && !is_in_function(frames[0], "trace"));
	CHECK(bpf_map_lookup_elem(MAP(stacks), &id, stored) == 0 && !memcmp(stored, frames, 512));
}

static void sample_stack_starts_at_the_registers(void)
{
	CHECK(bpf_program__attach_perf_event(
		bpf->progs.stack_at_sample,
		open_software(PERF_COUNT_SW_CPU_CLOCK, 1000000, 0, -1)));
	while (!*(volatile __u64 *)&shared->first)
		continue;
	__sync_synchronize();
	CHECK(shared->result >= 8 && *(const __u64 *)shared->buffer == shared->first);
	CHECK((long)shared->second == -EFAULT);
}

/* Makes the call itself, since the libraries keep no frame pointers. */
static __attribute__((noinline)) long run_from_here(const struct bpf_program *program, __u64 flags)
{
	union bpf_attr attr;
	long err;

	memset(&attr, 0, sizeof(attr));
	attr.test.prog_fd = bpf_program__fd(program);
	shared->first = flags;
	shared->second = 64;
	shared->third = ADDRESS(__builtin_return_address(0));
	__asm__ volatile("syscall"
			 : "=a"(err)
			 : "a"(SYS_bpf), "D"(BPF_PROG_TEST_RUN), "S"(&attr), "d"(sizeof(attr))
			 : "rcx", "r11", "memory");
	CHECK(err == 0);
	return shared->result;
}

static void user_stack_follows_frame_pointers(void)
{
	const __u64 *frames = (const __u64 *)shared->buffer;

	CHECK(run_from_here(bpf->progs.stack, BPF_F_USER_STACK) >= 24 &&
	      frames[1] == shared->third);
	CHECK(run_from_here(bpf->progs.stack, BPF_F_USER_STACK | 1) && frames[0] == shared->third);
	spoil_buffer();
	CHECK(RUN(stack, 200, 64) == -EFAULT && buffer_is("", 64));
	CHECK(RUN(stack, 0, 63) == -EINVAL && buffer_is("", 63));
	CHECK(RUN(stack, BPF_F_REUSE_STACKID, 64) == -EINVAL && buffer_is("", 64));
}

static void full_stack_map_refuses_or_reuses(void)
{
	const struct bpf_program *program = bpf->progs.user_stack_id;
	__u32 ids[2], other, key;
	__u64 frames[127];

	for (volatile int i = 0; i < 2; i++)
		ids[i] = run_from_here(program, 0);
	other = run_from_here(program, 0);
	CHECK(ids[0] == ids[1] && ids[0] + other == 1);
	CHECK(run_from_here(program, 0) == -EEXIST);
	key = run_from_here(program, BPF_F_REUSE_STACKID);
	CHECK(bpf_map_lookup_elem(MAP(stacks), &key, frames) == 0 && frames[1] == shared->third);

	CHECK(bpf_map_delete_elem(MAP(stacks), &other) == 0);
	CHECK(bpf_map_delete_elem(MAP(stacks), &other) == -ENOENT);
	CHECK(bpf_map_lookup_elem(MAP(stacks), &other, frames) == -ENOENT);
	CHECK(bpf_map_get_next_key(MAP(stacks), NULL, &key) == 0 && key == ids[0]);
	CHECK(bpf_map_get_next_key(MAP(stacks), &key, &key) == -ENOENT);
	CHECK(run_from_here(program, 0) == other && run_from_here(program, 1 << 12) == -EINVAL);
}

static void stack_maps_are_checked_and_bounded(void)
{
	int huge = create_map(BPF_MAP_TYPE_STACK_TRACE, 4, 1016, 1U << 30);
	__u64 frames[127];

	CHECK(huge >= 0 && bpf_map_lookup_elem(huge, &(__u32){ 1U << 29 }, frames) == -ENOENT);
	CHECK(create_map(BPF_MAP_TYPE_STACK_TRACE, 4, 1024, 1) == -EINVAL);
	CHECK(create_map(BPF_MAP_TYPE_STACK_TRACE, 4, 12, 1) == -EINVAL);
	CHECK(create_map(BPF_MAP_TYPE_STACK_TRACE, 8, 8, 1) == -EINVAL);
	CHECK(create_map(BPF_MAP_TYPE_STACK_TRACE, 4, 8, 0) == -EINVAL);
}

static void snprintf_cuts_and_pads(void)
{
	static char name[] = "name";

	shared->values[0] = ADDRESS(name);
	shared->values[1] = 0xab;
	name[0] = 'N'; /* makes its page resident */
	CHECK(RUN(format, 20, 16) == 10 && buffer_is("Name=00ab", 20));
	CHECK(RUN(format, 4, 16) == 10 && buffer_is("Nam", 4));
	CHECK(RUN(format, 0, 16) == 10 && buffer_is("", 0));
	CHECK(RUN(format, 20, 8) == -EINVAL && buffer_is("", 20));
}

static void strncmp_orders_strings(void)
{
	strcpy(shared->buffer, "midday");
	CHECK(RUN(compare, 4) == 0 && RUN(compare, 5) == -1);
	strcpy(shared->buffer, "middle");
	CHECK(RUN(compare, 100) == 0);
	strcpy(shared->buffer, "middles");
	CHECK(RUN(compare, 100) == 1);
}

static void tai_is_the_time_of_day(void)
{
	long before = time(NULL), seconds = RUN(tai_ns, 0) / 1000000000;

	CHECK(before <= seconds && seconds <= time(NULL));
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "clocks-are-the-monotonic-clock", clocks_are_the_monotonic_clock },
		{ "task-and-cpu-are-the-callers", task_and_cpu_are_the_callers },
		{ "random-numbers-use-every-bit", random_numbers_use_every_bit },
		{ "reads-keep-to-their-half-of-memory", reads_keep_to_their_half_of_memory },
		{ "strings-are-cut-and-padded", strings_are_cut_and_padded },
		{ "bad-addresses-fail-and-give-zeros", bad_addresses_fail_and_give_zeros },
		{ "printk-writes-to-the-trace", printk_writes_to_the_trace },
		{ "bad-formats-are-refused", bad_formats_are_refused },
		{ "snprintf-cuts-and-pads", snprintf_cuts_and_pads },
		{ "strncmp-orders-strings", strncmp_orders_strings },
		{ "tai-is-the-time-of-day", tai_is_the_time_of_day },
		{ "printk-does-not-recurse", printk_does_not_recurse },
		{ "kernel-stack-starts-at-the-site", kernel_stack_starts_at_the_site },
		{ "sample-stack-starts-at-the-registers", sample_stack_starts_at_the_registers },
		{ "user-stack-follows-frame-pointers", user_stack_follows_frame_pointers },
		{ "full-stack-map-refuses-or-reuses", full_stack_map_refuses_or_reuses },
		{ "stack-maps-are-checked-and-bounded", stack_maps_are_checked_and_bounded },
		{ "ring-records-never-wrap", ring_records_never_wrap },
		{ "full-ring-refuses", full_ring_refuses },
		{ "discarded-record-is-marked", discarded_record_is_marked },
		{ "ring-wakes-its-reader", ring_wakes_its_reader },
		{ "only-the-consumer-page-is-writable", only_the_consumer_page_is_writable },
		{ "false-consumer-cannot-overlap-records", false_consumer_cannot_overlap_records },
		{ "racing-producers-lose-nothing-unseen", racing_producers_lose_nothing_unseen },
		{ "bad-rings-are-refused", bad_rings_are_refused },
		{ "output-reaches-the-perf-ring", output_reaches_the_perf_ring },
		{ "outputs-can-be-replaced-under-a-writer",
		  outputs_can_be_replaced_under_a_writer },
		{ "bad-outputs-are-refused", bad_outputs_are_refused },
	};

	bpf = helper_cases_bpf__open_and_load();
	CHECK(bpf);
	shared = bpf->bss;
	spoil_buffer();
	return run_case(argc, argv, cases, COUNT(cases));
}
