/* The table of helpers, and those that need no map. Context: probe. */
#include "helpers.h"
#include "program.h"
#include <kernel/hash.h>
#include <kernel/init.h>
#include <kernel/nsproxy.h>
#include <kernel/random.h>
#include <kernel/smp.h>
#include <kernel/string.h>
#include <kernel/task.h>
#include <kernel/time.h>

static u64 bpf_ktime_get_ns(void)
{
	return clock_ns();
}

static u64 bpf_jiffies64(void)
{
	return clock_ns() / TICK_NS;
}

static u64 bpf_get_smp_processor_id(void)
{
	return cpu_id();
}

/* All memory is one node. */
static u64 bpf_get_numa_node_id(void)
{
	return 0;
}

static u64 bpf_get_current_pid_tgid(void)
{
	return (u64)current->tgid << 32 | (u32)current->pid;
}

/* The one namespace is named as stat(2) shows /proc/self/ns/pid, a file that is on no device. */
static long bpf_get_ns_current_pid_tgid(u64 device, u64 inode, void *buffer, u64 size)
{
	const u32 ids[] = { current->pid, current->tgid };

	memset(buffer, 0, size);
	if (device || inode != PID_NAMESPACE_INUM || size != sizeof(ids))
		return -EINVAL;
	memcpy(buffer, ids, sizeof(ids));
	return 0;
}

static u64 bpf_get_current_uid_gid(void)
{
	return (u64)current->cred->gid.val << 32 | current->cred->uid.val;
}

static struct task_struct *bpf_get_current_task(void)
{
	return current;
}

static long bpf_get_current_comm(char *buffer, u64 size)
{
	size_t length = strnlen(current->comm, min_t(u64, size, TASK_COMM_LEN) - 1);

	memcpy(buffer, current->comm, length);
	memset(buffer + length, 0, size - length);
	return 0;
}

static u64 bpf_get_attach_cookie(void)
{
	return ((const struct perf_attachment *)probe_word())->cookie;
}

static u64 bpf_get_func_ip(void)
{
	return ((const struct perf_attachment *)probe_word())->function;
}

static long bpf_strncmp(const char *string, u64 size, const char *constant)
{
	int order = strncmp(string, constant, size);

	return (order > 0) - (order < 0);
}

/* SplitMix64 (Steele, Lea and Flood). Its state is a counter, so one addition is safe in an NMI. */
#define SPLITMIX_FIRST_FACTOR 0xbf58476d1ce4e5b9UL
#define SPLITMIX_SECOND_FACTOR 0x94d049bb133111ebUL

static struct {
	u64 state __aligned(64); /* atomic */
} generators[MAX_CPUS];

static u64 bpf_get_prandom_u32(void)
{
	u64 bits = __atomic_add_fetch(&generators[cpu_id()].state, GOLDEN_RATIO, __ATOMIC_RELAXED);

	bits = (bits ^ bits >> 30) * SPLITMIX_FIRST_FACTOR;
	bits = (bits ^ bits >> 27) * SPLITMIX_SECOND_FACTOR;
	return bits >> 32;
}

static int seed_generators(void)
{
	for_each_cpu(cpu)
		random_bytes(&generators[cpu].state, sizeof(generators[cpu].state));
	return 0;
}
initcall(seed_generators);

static long finish_read(void *buffer, u64 size, int err)
{
	if (err)
		memset(buffer, 0, size);
	return size ? err : 0;
}

static long bpf_probe_read_user(void *buffer, u64 size, u64 address)
{
	return finish_read(buffer, size,
			   copy_from_user_nofault(buffer, (const void __user *)address, size));
}

static long bpf_probe_read_kernel(void *buffer, u64 size, u64 address)
{
	return finish_read(buffer, size,
			   copy_from_kernel_nofault(buffer, (const void *)address, size));
}

static long bpf_probe_read(void *buffer, u64 size, u64 address)
{
	return address < USER_END ? bpf_probe_read_user(buffer, size, address)
				  : bpf_probe_read_kernel(buffer, size, address);
}

static u64 bpf_guarded_load(const void *address, size_t size)
{
	u64 value = 0;

	return copy_from_kernel_nofault(&value, address, size) ? 0 : value;
}

/* As task_regs(), for a pointer that may be bad. */
static struct pt_regs *bpf_task_pt_regs(const struct task_struct *task)
{
	u64 stack = bpf_guarded_load(&task->stack, sizeof(task->stack));

	return stack ? (struct pt_regs *)(stack + KERNEL_STACK_SIZE) - 1 : NULL;
}

/* The padding lets a string be a map's key. */
static long finish_string(char *buffer, u64 size, long length)
{
	if (length < 0 || !size)
		return finish_read(buffer, size, (int)length);
	length = min_t(u64, length, size - 1);
	memset(buffer + length, 0, size - length);
	return length + 1;
}

long bpf_probe_read_user_str(char *buffer, u64 size, u64 address)
{
	return finish_string(buffer, size,
			     strncpy_from_user_nofault(buffer, (const char __user *)address, size));
}

long bpf_probe_read_kernel_str(char *buffer, u64 size, u64 address)
{
	return finish_string(buffer, size,
			     strncpy_from_kernel_nofault(buffer, (const char *)address, size));
}

long bpf_probe_read_str(char *buffer, u64 size, u64 address)
{
	return address < USER_END ? bpf_probe_read_user_str(buffer, size, address)
				  : bpf_probe_read_kernel_str(buffer, size, address);
}

/*
 * Only a PERF_EVENT program's stack starts from its context. At a function's entry, the registers
 * of a KPROBE program would skip the caller, since the function has no frame yet.
 */

static long output_without_regs(const void *context __maybe_unused, struct bpf_map_shape *shape,
				u64 flags, const void *data, u64 size)
{
	return bpf_perf_event_output(NULL, shape, flags, data, size);
}

static long stackid_without_regs(const void *context __maybe_unused, struct bpf_map_shape *shape,
				 u64 flags)
{
	return bpf_get_stackid(NULL, shape, flags);
}

static long stack_without_regs(const void *context __maybe_unused, void *buffer, u64 size,
			       u64 flags)
{
	return bpf_get_stack(NULL, buffer, size, flags);
}

/* Every argument and result fills one register, so the exact types do not matter to a caller. */
typedef void any_function(void);

#define HELPER_AS(name, function) [BPF_FUNC_##name] = { (any_function *)(function), NULL }
#define HELPER(name) HELPER_AS(name, bpf_##name)
#define HELPER_OF_REGS(name, otherwise) \
	[BPF_FUNC_##name] = { (any_function *)(otherwise), (any_function *)bpf_##name }

static const struct {
	any_function *usual, *with_regs;
} functions[] = {
	HELPER(map_lookup_elem),
	HELPER(map_lookup_percpu_elem),
	HELPER(map_update_elem),
	HELPER(map_delete_elem),
	HELPER(ktime_get_ns),
	HELPER_AS(ktime_get_boot_ns, bpf_ktime_get_ns), /* the machine never suspends */
	HELPER_AS(ktime_get_tai_ns, realtime_ns),	/* nothing sets the offset between them */
	HELPER(jiffies64),
	HELPER(get_prandom_u32),
	HELPER(get_smp_processor_id),
	HELPER(get_numa_node_id),
	HELPER(get_current_pid_tgid),
	HELPER(get_ns_current_pid_tgid),
	HELPER(current_task_under_cgroup),
	HELPER(send_signal),
	HELPER(send_signal_thread),
	HELPER(get_attach_cookie),
	HELPER(get_func_ip),
	HELPER(get_current_uid_gid),
	HELPER(get_current_task),
	HELPER(get_current_comm),
	HELPER_AS(get_current_task_btf, bpf_get_current_task),
	HELPER(task_pt_regs),
	HELPER(guarded_load),
	HELPER(loop),
	HELPER(for_each_map_elem),
	HELPER(probe_read),
	HELPER(probe_read_user),
	HELPER(probe_read_kernel),
	HELPER(probe_read_str),
	HELPER(probe_read_user_str),
	HELPER(probe_read_kernel_str),
	HELPER(strncmp),
	HELPER_AS(snprintf, bpf_snprintf), /* the name is a macro here */
	HELPER(trace_printk),
	HELPER(trace_vprintk),
	HELPER_OF_REGS(perf_event_output, output_without_regs),
	HELPER_OF_REGS(get_stackid, stackid_without_regs),
	HELPER_OF_REGS(get_stack, stack_without_regs),
	HELPER(ringbuf_output),
	HELPER(ringbuf_reserve),
	HELPER(ringbuf_submit),
	HELPER(ringbuf_discard),
	HELPER(ringbuf_query),
};

bpf_helper_function *bpf_helper_function_of(int32_t id, enum bpf_prog_type type)
{
	if ((u32)id >= ARRAY_SIZE(functions))
		return NULL;
	if (type == BPF_PROG_TYPE_PERF_EVENT && functions[id].with_regs)
		return (bpf_helper_function *)functions[id].with_regs;
	return (bpf_helper_function *)functions[id].usual;
}
