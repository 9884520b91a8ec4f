/* The kernel's half of trace-opens: times each openat of one process and its descendants. */
#include <linux/bpf.h>
/* That header defines the types that this one uses. */
#include "trace-opens.h"
#include <bpf/bpf_helpers.h>

char licence[] SEC("license") = "Dual MIT/GPL";

/* The loader sets this before loading, so the verifier sees a constant. */
const volatile int failures_only;

/* The loader reads these through a shared mapping. */
__u64 system_calls, lost;

struct call {
	__u64 start_ns;
	const char *path;
};

/* The tasks that are followed, by pid. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1024);
	__type(key, int);
	__type(value, struct call);
} tasks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 256 * 1024);
} records SEC(".maps");

/* A TRACEPOINT program's context is the record that the event's `format` file describes. */
struct fork_event {
	__u64 common;
	char parent_comm[16];
	int parent_pid;
	char child_comm[16];
	int child_pid;
};

struct enter_openat_event {
	__u64 common, number, directory;
	const char *path;
};

struct exit_openat_event {
	__u64 common, number;
	long result;
};

static struct call *current_call(void)
{
	int pid = (int)bpf_get_current_pid_tgid();

	return bpf_map_lookup_elem(&tasks, &pid);
}

SEC("tracepoint/sched/sched_process_fork")
int follow_child(struct fork_event *event)
{
	int child = event->child_pid;

	if (current_call() && bpf_map_update_elem(&tasks, &child, &(struct call){}, BPF_ANY))
		__sync_fetch_and_add(&lost, 1);
	return 0;
}

SEC("raw_tracepoint/sched_process_exit")
int forget_task(void *arguments)
{
	int pid = (int)bpf_get_current_pid_tgid();

	bpf_map_delete_elem(&tasks, &pid);
	return 0;
}

SEC("raw_tracepoint/sys_enter")
int count_call(void *arguments)
{
	if (current_call())
		__sync_fetch_and_add(&system_calls, 1);
	return 0;
}

SEC("tracepoint/syscalls/sys_enter_openat")
int start_open(struct enter_openat_event *event)
{
	struct call *call = current_call();

	if (call)
		*call = (struct call){ bpf_ktime_get_ns(), event->path };
	return 0;
}

/* A probe cannot fault a page in, so the path is read once the kernel itself has read it. */
SEC("tracepoint/syscalls/sys_exit_openat")
int finish_open(struct exit_openat_event *event)
{
	struct call *call = current_call();
	struct open_record *record;

	if (!call || (failures_only && event->result >= 0))
		return 0;
	record = bpf_ringbuf_reserve(&records, sizeof(*record), 0);
	if (!record) {
		__sync_fetch_and_add(&lost, 1);
		return 0;
	}
	record->nanoseconds = bpf_ktime_get_ns() - call->start_ns;
	record->pid = (int)(bpf_get_current_pid_tgid() >> 32);
	record->result = (int)event->result;
	bpf_get_current_comm(record->comm, sizeof(record->comm));
	bpf_probe_read_user_str(record->path, sizeof(record->path), call->path);
	bpf_ringbuf_submit(record, 0);
	return 0;
}
