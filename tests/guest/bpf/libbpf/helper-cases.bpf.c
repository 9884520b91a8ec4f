/* Each program calls a helper with the arguments that helper-cases.c gives it. */
#include <linux/bpf.h>
/* That header defines the types that this one uses. */
#include <bpf/bpf_helpers.h>

#define BUFFER_SIZE 1024
#define BOUNDED(size) ((size) & (BUFFER_SIZE - 1))
#define RUN_ONCE SEC("raw_tracepoint")

char licence[] SEC("license") = "Dual MIT/GPL";

__u64 first, second, third, values[16];
long result;
char buffer[BUFFER_SIZE] __attribute__((aligned(8)));
__u64 sent, refused;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, 16);
	__uint(key_size, 4);
	__uint(value_size, 4);
} outputs SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_STACK_TRACE);
	__uint(max_entries, 2);
	__uint(key_size, 4);
	__uint(value_size, 127 * 8);
} stacks SEC(".maps");

#define CALLER(name, call)                 \
	RUN_ONCE int name(void *context)   \
	{                                  \
		result = (long)bpf_##call; \
		return 0;                  \
	}
#define READER(name) CALLER(name, name(buffer, BOUNDED(second), (void *)first))

CALLER(time_ns, ktime_get_ns())
CALLER(boot_ns, ktime_get_boot_ns())
CALLER(tai_ns, ktime_get_tai_ns())
CALLER(jiffies, jiffies64())
CALLER(random_bits, get_prandom_u32())
CALLER(cpu, get_smp_processor_id())
CALLER(node, get_numa_node_id())
CALLER(pid_tgid, get_current_pid_tgid())
CALLER(uid_gid, get_current_uid_gid())
CALLER(task, get_current_task())
CALLER(comm, get_current_comm(buffer, BOUNDED(first - 1) + 1))
READER(probe_read)
READER(probe_read_user)
READER(probe_read_kernel)
READER(probe_read_str)
READER(probe_read_user_str)
READER(probe_read_kernel_str)
CALLER(print, trace_printk(buffer, 128, first, second, third))
CALLER(print_many, trace_vprintk(buffer, 128, values, first & 127))
CALLER(format, snprintf(buffer, BOUNDED(first), "%s=%04x", values, second & 127))
CALLER(compare, strncmp(buffer, BOUNDED(first - 1) + 1, "middle"))
CALLER(output, perf_event_output(context, &outputs, first, buffer, BOUNDED(second)))
CALLER(ring_output, ringbuf_output(&ring, buffer, BOUNDED(first), second))
CALLER(ring_query, ringbuf_query(&ring, first))
CALLER(user_stack_id, get_stackid(context, &stacks, BPF_F_USER_STACK | first))
CALLER(stack, get_stack(context, buffer, BOUNDED(second), first))

RUN_ONCE int ring_discard(void *context)
{
	void *record = bpf_ringbuf_reserve(&ring, 8, first);

	result = !!record;
	if (record)
		bpf_ringbuf_discard(record, 0);
	return 0;
}

/* Together they would wrap onto the first one's header. */
RUN_ONCE int ring_reserve_twice(void *context)
{
	void *older = bpf_ringbuf_reserve(&ring, 3000, 0);
	void *newer = bpf_ringbuf_reserve(&ring, 3000, 0);

	result = !!older + !!newer;
	if (older)
		bpf_ringbuf_submit(older, 0);
	if (newer)
		bpf_ringbuf_submit(newer, 0);
	return 0;
}

static int send_record(void)
{
	__u64 *record = bpf_ringbuf_reserve(&ring, 3 * sizeof(*record), 0);

	if (!record) {
		__sync_fetch_and_add(&refused, 1);
		return 0;
	}
	record[0] = bpf_get_prandom_u32();
	record[1] = ~record[0];
	record[2] = record[0] * 3;
	bpf_ringbuf_submit(record, 0);
	__sync_fetch_and_add(&sent, 1);
	return 0;
}

RUN_ONCE int send_once(void *context)
{
	return send_record();
}

SEC("perf_event")
int send_from_interrupt(void *context)
{
	return send_record();
}

SEC("tracepoint/signal/signal_generate")
int stack_at_tracepoint(void *context)
{
	first = bpf_get_stackid(context, &stacks, 0);
	result = bpf_get_stack(context, buffer, 512, 0);
	return 0;
}

/* Keeps one sample from user mode: its instruction pointer, and the stacks at it. */
SEC("perf_event")
int stack_at_sample(const __u64 *registers)
{
	enum {
		RIP = 16
	};

	if (first || (long)registers[RIP] < 0)
		return 0;
	second = bpf_get_stackid((void *)registers, &stacks, 0);
	result = bpf_get_stack((void *)registers, buffer, 512, BPF_F_USER_STACK);
	first = registers[RIP];
	return 0;
}

SEC("raw_tracepoint/bpf_trace_printk")
int print_while_printing(void *context)
{
	third = bpf_printk("again");
	return 0;
}
