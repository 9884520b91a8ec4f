/* Typed programs and callbacks, for typed-cases.c. Those with a ? are loaded only on request. */
#include <linux/bpf.h>
/* That header defines the types that this one uses. */
#include <bpf/bpf_helpers.h>

#define RELOCATED __attribute__((preserve_access_index))

char licence[] SEC("license") = "GPL";

struct task_struct {
	int pid;
	char comm[16];
	struct task_struct *vfork_parent;
	void *stack;
} RELOCATED;

struct pt_regs {
	unsigned long orig_ax;
} RELOCATED;

__u64 seen[4], runs;
long result;
__u32 watched, count;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 64);
	__uint(key_size, 4);
	__uint(value_size, 4);
} hash SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 64);
	__uint(key_size, 4);
	__uint(value_size, 4);
} array SEC(".maps");

static int is_watched(void)
{
	return bpf_get_current_task_btf()->pid == (int)watched;
}

SEC("?fentry/vfs_read") int entering(__u64 *arguments)
{
	if (!is_watched())
		return 0;
	runs++;
	seen[0] = bpf_get_current_task_btf()->vfork_parent->vfork_parent->pid + 1;
	seen[1] = arguments[2];
	seen[2] = ((struct pt_regs *)bpf_task_pt_regs(bpf_get_current_task_btf()))->orig_ax;
	return 0;
}

SEC("?fexit/vfs_read") int leaving(__u64 *arguments)
{
	if (!is_watched())
		return 0;
	seen[3] = arguments[2];
	result = (long)arguments[4];
	return 0;
}

SEC("?tp_btf/task_rename") int renaming(__u64 *arguments)
{
	const struct task_struct *task = (void *)arguments[0];

	runs++;
	seen[0] = task->pid;
	seen[1] = (__u8)task->comm[1];
	return 0;
}

SEC("?fentry/vfs_read") int reads_result_early(__u64 *arguments)
{
	return (int)arguments[4];
}

SEC("?fentry/vfs_read") int reads_a_buffer(__u64 *arguments)
{
	return *(char *)arguments[1];
}

SEC("?tp_btf/task_rename") int writes(__u64 *arguments)
{
	((struct task_struct *)arguments[0])->pid = 0;
	return 0;
}

SEC("?tp_btf/task_rename") int overruns(__u64 *arguments)
{
	return ((char *)arguments[0])[30000];
}

SEC("?tp_btf/task_rename") int splits_a_pointer(__u64 *arguments)
{
	return *(volatile int *)&((struct task_struct *)arguments[0])->stack;
}

static long add_index(__u32 index, __u64 *sum)
{
	*sum += index;
	return index == 99;
}

SEC("raw_tracepoint") int sums(void *context)
{
	__u64 sum = 0;

	result = bpf_loop(count, add_index, &sum, 0);
	seen[0] = sum;
	return 0;
}

static long go_on(__u32 index, void *unused)
{
	return 0;
}

static long loop_again(__u32 index, void *unused)
{
	bpf_loop(count, go_on, NULL, 0);
	return 0;
}

SEC("raw_tracepoint") int nests(void *context)
{
	result = bpf_loop(count, loop_again, NULL, 0);
	return 0;
}

/* Deletes the odd keys, and replaces the values of the others. */
static long visit(void *map, const __u32 *key, const __u32 *value, __u64 *sum)
{
	__u32 doubled = 2 * *value;

	*sum += *value;
	if (*key & 1)
		bpf_map_delete_elem(map, key);
	else
		bpf_map_update_elem(map, key, &doubled, BPF_ANY);
	return 0;
}

SEC("raw_tracepoint") int walks(void *context)
{
	__u64 sums[2] = { 0 };

	seen[2] = bpf_for_each_map_elem(&hash, visit, &sums[0], 0);
	seen[3] = bpf_for_each_map_elem(&array, visit, &sums[1], 0);
	seen[0] = sums[0];
	seen[1] = sums[1];
	return 0;
}
