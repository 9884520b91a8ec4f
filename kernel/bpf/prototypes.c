/* What each helper takes and gives. The verifier checks every call against this. */
#include <bpf/helper.h>

#define PER_CPU_MAPS                                                      \
	(BPF_MAP_TYPE_BIT(PERCPU_HASH) | BPF_MAP_TYPE_BIT(PERCPU_ARRAY) | \
	 BPF_MAP_TYPE_BIT(LRU_PERCPU_HASH))
#define KEYED_MAPS                                                                       \
	(BPF_MAP_TYPE_BIT(HASH) | BPF_MAP_TYPE_BIT(ARRAY) | BPF_MAP_TYPE_BIT(LRU_HASH) | \
	 PER_CPU_MAPS)

#define HELPER(function, gives, ...)                            \
	[BPF_FUNC_##function] = { .name = "bpf_" #function,     \
				  .result = BPF_RESULT_##gives, \
				  __VA_ARGS__ }
#define TAKES(...) .arguments = { __VA_ARGS__ }
#define PROBE_READ(function, gives)                                                   \
	HELPER(function, gives, TAKES(BPF_ARG_WRITE, BPF_ARG_SIZE_OR_0, BPF_ARG_ANY), \
	       .gpl_only = true)

static const struct bpf_helper helpers[] = {
	HELPER(map_lookup_elem, VALUE_OR_NULL, TAKES(BPF_ARG_MAP, BPF_ARG_KEY),
	       .map_types = KEYED_MAPS),
	HELPER(map_lookup_percpu_elem, VALUE_OR_NULL, TAKES(BPF_ARG_MAP, BPF_ARG_KEY, BPF_ARG_ANY),
	       .map_types = PER_CPU_MAPS),
	HELPER(map_update_elem, NUMBER, TAKES(BPF_ARG_MAP, BPF_ARG_KEY, BPF_ARG_VALUE, BPF_ARG_ANY),
	       .map_types = KEYED_MAPS, .writes_map = true),
	HELPER(map_delete_elem, NUMBER, TAKES(BPF_ARG_MAP, BPF_ARG_KEY), .map_types = KEYED_MAPS,
	       .writes_map = true),

	HELPER(ktime_get_ns, NUMBER),
	HELPER(ktime_get_boot_ns, NUMBER),
	HELPER(ktime_get_tai_ns, NUMBER),
	HELPER(jiffies64, NUMBER),
	HELPER(get_prandom_u32, NUMBER),
	HELPER(get_smp_processor_id, NUMBER),
	HELPER(get_numa_node_id, NUMBER),
	HELPER(get_current_pid_tgid, NUMBER),
	HELPER(get_ns_current_pid_tgid, NUMBER,
	       TAKES(BPF_ARG_ANY, BPF_ARG_ANY, BPF_ARG_WRITE, BPF_ARG_SIZE)),
	HELPER(current_task_under_cgroup, NUMBER, TAKES(BPF_ARG_MAP, BPF_ARG_ANY),
	       .map_types = BPF_MAP_TYPE_BIT(CGROUP_ARRAY)),
	HELPER(send_signal, NUMBER, TAKES(BPF_ARG_ANY)),
	HELPER(send_signal_thread, NUMBER, TAKES(BPF_ARG_ANY)),
	HELPER(get_attach_cookie, NUMBER, TAKES(BPF_ARG_CONTEXT)),
	HELPER(get_func_ip, NUMBER, TAKES(BPF_ARG_CONTEXT), .gpl_only = true),
	HELPER(get_current_uid_gid, NUMBER),
	HELPER(get_current_task, NUMBER, .gpl_only = true),
	HELPER(get_current_comm, NUMBER, TAKES(BPF_ARG_WRITE, BPF_ARG_SIZE)),

	HELPER(get_current_task_btf, TASK, .gpl_only = true),
	HELPER(task_pt_regs, REGS, TAKES(BPF_ARG_TASK), .gpl_only = true),

	HELPER(loop, NUMBER, TAKES(BPF_ARG_ANY, BPF_ARG_CALLBACK, BPF_ARG_ANY, BPF_ARG_ANY)),
	HELPER(for_each_map_elem, NUMBER,
	       TAKES(BPF_ARG_MAP, BPF_ARG_CALLBACK, BPF_ARG_ANY, BPF_ARG_ANY),
	       .map_types = KEYED_MAPS),

	PROBE_READ(probe_read, NUMBER),
	PROBE_READ(probe_read_user, NUMBER),
	PROBE_READ(probe_read_kernel, NUMBER),
	PROBE_READ(probe_read_str, LENGTH),
	PROBE_READ(probe_read_user_str, LENGTH),
	PROBE_READ(probe_read_kernel_str, LENGTH),

	HELPER(strncmp, NUMBER, TAKES(BPF_ARG_READ, BPF_ARG_SIZE, BPF_ARG_STRING)),
	HELPER(snprintf, NUMBER,
	       TAKES(BPF_ARG_WRITE, BPF_ARG_SIZE_OR_0, BPF_ARG_STRING, BPF_ARG_READ,
		     BPF_ARG_SIZE_OR_0),
	       .gpl_only = true),
	HELPER(trace_printk, NUMBER, TAKES(BPF_ARG_READ, BPF_ARG_SIZE), .gpl_only = true),
	HELPER(trace_vprintk, NUMBER,
	       TAKES(BPF_ARG_READ, BPF_ARG_SIZE, BPF_ARG_READ, BPF_ARG_SIZE_OR_0),
	       .gpl_only = true),
	HELPER(perf_event_output, NUMBER,
	       TAKES(BPF_ARG_CONTEXT, BPF_ARG_MAP, BPF_ARG_ANY, BPF_ARG_READ, BPF_ARG_SIZE_OR_0),
	       .map_types = BPF_MAP_TYPE_BIT(PERF_EVENT_ARRAY), .gpl_only = true),

	HELPER(get_stackid, NUMBER, TAKES(BPF_ARG_CONTEXT, BPF_ARG_MAP, BPF_ARG_ANY),
	       .map_types = BPF_MAP_TYPE_BIT(STACK_TRACE), .gpl_only = true),
	HELPER(get_stack, LENGTH,
	       TAKES(BPF_ARG_CONTEXT, BPF_ARG_WRITE, BPF_ARG_SIZE_OR_0, BPF_ARG_ANY),
	       .gpl_only = true),

	HELPER(ringbuf_output, NUMBER,
	       TAKES(BPF_ARG_MAP, BPF_ARG_READ, BPF_ARG_SIZE_OR_0, BPF_ARG_ANY),
	       .map_types = BPF_MAP_TYPE_BIT(RINGBUF)),
	HELPER(ringbuf_reserve, RESERVATION_OR_NULL,
	       TAKES(BPF_ARG_MAP, BPF_ARG_CONSTANT, BPF_ARG_ANY),
	       .map_types = BPF_MAP_TYPE_BIT(RINGBUF)),
	HELPER(ringbuf_submit, NOTHING, TAKES(BPF_ARG_RESERVATION, BPF_ARG_ANY)),
	HELPER(ringbuf_discard, NOTHING, TAKES(BPF_ARG_RESERVATION, BPF_ARG_ANY)),
	HELPER(ringbuf_query, NUMBER, TAKES(BPF_ARG_MAP, BPF_ARG_ANY),
	       .map_types = BPF_MAP_TYPE_BIT(RINGBUF)),
};

const struct bpf_helper *bpf_helper_of(int32_t id)
{
	return (uint32_t)id < TRACE_COUNT(helpers) && helpers[id].name ? &helpers[id] : NULL;
}
