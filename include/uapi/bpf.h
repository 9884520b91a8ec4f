/* The ABI of bpf(2). */
#ifndef UAPI_BPF_H
#define UAPI_BPF_H

#include <stddef.h>
#include <uapi/bpf_insn.h>

enum bpf_command {
	BPF_MAP_CREATE = 0,
	BPF_MAP_LOOKUP_ELEM = 1,
	BPF_MAP_UPDATE_ELEM = 2,
	BPF_MAP_DELETE_ELEM = 3,
	BPF_MAP_GET_NEXT_KEY = 4,
	BPF_PROG_LOAD = 5,
	BPF_PROG_TEST_RUN = 10,
	BPF_PROG_GET_NEXT_ID = 11,
	BPF_MAP_GET_NEXT_ID = 12,
	BPF_PROG_GET_FD_BY_ID = 13,
	BPF_MAP_GET_FD_BY_ID = 14,
	BPF_OBJ_GET_INFO_BY_FD = 15,
	BPF_RAW_TRACEPOINT_OPEN = 17,
	BPF_BTF_LOAD = 18,
	BPF_BTF_GET_FD_BY_ID = 19,
	BPF_MAP_LOOKUP_AND_DELETE_ELEM = 21,
	BPF_MAP_FREEZE = 22,
	BPF_BTF_GET_NEXT_ID = 23,
	BPF_MAP_LOOKUP_BATCH = 24,
	BPF_MAP_LOOKUP_AND_DELETE_BATCH = 25,
	BPF_MAP_UPDATE_BATCH = 26,
	BPF_MAP_DELETE_BATCH = 27,
	BPF_LINK_CREATE = 28,
	BPF_LINK_GET_FD_BY_ID = 30,
	BPF_LINK_GET_NEXT_ID = 31,
	BPF_PROG_BIND_MAP = 35,
};

enum bpf_attach_type {
	BPF_TRACE_RAW_TP = 23,
	BPF_TRACE_FENTRY = 24,
	BPF_TRACE_FEXIT = 25,
	BPF_PERF_EVENT = 41,
};

enum bpf_link_type {
	BPF_LINK_TYPE_RAW_TRACEPOINT = 1,
	BPF_LINK_TYPE_TRACING = 2,
	BPF_LINK_TYPE_PERF_EVENT = 7,
};

enum bpf_map_type {
	BPF_MAP_TYPE_HASH = 1,
	BPF_MAP_TYPE_ARRAY = 2,
	BPF_MAP_TYPE_PERF_EVENT_ARRAY = 4,
	BPF_MAP_TYPE_PERCPU_HASH = 5,
	BPF_MAP_TYPE_PERCPU_ARRAY = 6,
	BPF_MAP_TYPE_STACK_TRACE = 7,
	BPF_MAP_TYPE_CGROUP_ARRAY = 8,
	BPF_MAP_TYPE_LRU_HASH = 9,
	BPF_MAP_TYPE_LRU_PERCPU_HASH = 10,
	BPF_MAP_TYPE_RINGBUF = 27,
};

enum bpf_prog_type {
	BPF_PROG_TYPE_SOCKET_FILTER = 1,
	BPF_PROG_TYPE_KPROBE = 2,
	BPF_PROG_TYPE_TRACEPOINT = 5,
	BPF_PROG_TYPE_PERF_EVENT = 7,
	BPF_PROG_TYPE_RAW_TRACEPOINT = 17,
	BPF_PROG_TYPE_TRACING = 26,
};

enum bpf_helper_id {
	BPF_FUNC_map_lookup_elem = 1,
	BPF_FUNC_map_update_elem = 2,
	BPF_FUNC_map_delete_elem = 3,
	BPF_FUNC_probe_read = 4,
	BPF_FUNC_ktime_get_ns = 5,
	BPF_FUNC_trace_printk = 6,
	BPF_FUNC_get_prandom_u32 = 7,
	BPF_FUNC_get_smp_processor_id = 8,
	BPF_FUNC_get_current_pid_tgid = 14,
	BPF_FUNC_get_current_uid_gid = 15,
	BPF_FUNC_get_current_comm = 16,
	BPF_FUNC_perf_event_output = 25,
	BPF_FUNC_get_stackid = 27,
	BPF_FUNC_get_current_task = 35,
	BPF_FUNC_current_task_under_cgroup = 37,
	BPF_FUNC_get_numa_node_id = 42,
	BPF_FUNC_probe_read_str = 45,
	BPF_FUNC_get_stack = 67,
	BPF_FUNC_send_signal = 109,
	BPF_FUNC_probe_read_user = 112,
	BPF_FUNC_probe_read_kernel = 113,
	BPF_FUNC_probe_read_user_str = 114,
	BPF_FUNC_probe_read_kernel_str = 115,
	BPF_FUNC_send_signal_thread = 117,
	BPF_FUNC_jiffies64 = 118,
	BPF_FUNC_get_ns_current_pid_tgid = 120,
	BPF_FUNC_ktime_get_boot_ns = 125,
	BPF_FUNC_ringbuf_output = 130,
	BPF_FUNC_ringbuf_reserve = 131,
	BPF_FUNC_ringbuf_submit = 132,
	BPF_FUNC_ringbuf_discard = 133,
	BPF_FUNC_ringbuf_query = 134,
	BPF_FUNC_get_current_task_btf = 158,
	BPF_FUNC_for_each_map_elem = 164,
	BPF_FUNC_snprintf = 165,
	BPF_FUNC_get_func_ip = 173,
	BPF_FUNC_get_attach_cookie = 174,
	BPF_FUNC_task_pt_regs = 175,
	BPF_FUNC_trace_vprintk = 177,
	BPF_FUNC_loop = 181,
	BPF_FUNC_strncmp = 182,
	BPF_FUNC_map_lookup_percpu_elem = 195,
	BPF_FUNC_ktime_get_tai_ns = 208,
};

/* Of a map. */
#define BPF_F_NO_PREALLOC 0x1
#define BPF_F_NO_COMMON_LRU 0x2
#define BPF_F_RDONLY 0x8
#define BPF_F_WRONLY 0x10
#define BPF_F_RDONLY_PROG 0x80
#define BPF_F_WRONLY_PROG 0x100
#define BPF_F_MMAPABLE 0x400

/* Of an update. */
#define BPF_ANY 0
#define BPF_NOEXIST 1
#define BPF_EXIST 2

/* Of perf_event_output. */
#define BPF_F_CURRENT_CPU 0xffffffffU

/* Of get_stackid and get_stack. */
#define BPF_F_SKIP_FIELD_MASK 0xff
#define BPF_F_USER_STACK 0x100
#define BPF_F_FAST_STACK_CMP 0x200
#define BPF_F_REUSE_STACKID 0x400

/* The ring buffer: a record's header, the flags of a submission, and what can be asked. */
#define BPF_RINGBUF_BUSY_BIT 0x80000000U
#define BPF_RINGBUF_DISCARD_BIT 0x40000000U
#define BPF_RINGBUF_HDR_SZ 8
#define BPF_RB_NO_WAKEUP 0x1
#define BPF_RB_FORCE_WAKEUP 0x2
#define BPF_RB_AVAIL_DATA 0
#define BPF_RB_RING_SIZE 1
#define BPF_RB_CONS_POS 2
#define BPF_RB_PROD_POS 3

#define BPF_OBJ_NAME_LEN 16
#define BPF_TAG_SIZE 8

/* Each command's attributes, as far as they are supported. What follows must be zero. */
struct bpf_map_create_attr {
	uint32_t map_type, key_size, value_size, max_entries, map_flags, inner_map_fd, numa_node;
	char map_name[BPF_OBJ_NAME_LEN];
	uint32_t map_ifindex, btf_fd, btf_key_type_id, btf_value_type_id;
};

struct bpf_element_attr {
	uint32_t map_fd;
	uint64_t key;
	union {
		uint64_t value, next_key;
	};
	uint64_t flags;
};

struct bpf_load_attr {
	uint32_t prog_type, insn_cnt;
	uint64_t insns, license;
	uint32_t log_level, log_size;
	uint64_t log_buf;
	uint32_t kern_version, prog_flags;
	char prog_name[BPF_OBJ_NAME_LEN];
	uint32_t prog_ifindex, expected_attach_type, prog_btf_fd, func_info_rec_size;
	uint64_t func_info;
	uint32_t func_info_cnt, line_info_rec_size;
	uint64_t line_info;
	uint32_t line_info_cnt, attach_btf_id, attach_prog_fd, core_relo_cnt;
	uint64_t fd_array, core_relos;
	uint32_t core_relo_rec_size, log_true_size;
};

struct bpf_test_run_attr {
	uint32_t prog_fd, retval, data_size_in, data_size_out;
	uint64_t data_in, data_out;
	uint32_t repeat, duration, ctx_size_in, ctx_size_out;
	uint64_t ctx_in;
};

struct bpf_id_attr {
	uint32_t id, next_id, open_flags;
};

struct bpf_info_attr {
	uint32_t bpf_fd, info_len;
	uint64_t info;
};

struct bpf_raw_tracepoint_attr {
	uint64_t name;
	uint32_t prog_fd, unused;
	uint64_t cookie;
};

struct bpf_link_attr {
	uint32_t prog_fd, target_fd, attach_type, flags;
	union {
		uint64_t perf_cookie;
		struct {
			uint32_t target_btf_id;
			uint64_t cookie;
		} tracing;
		uint64_t other_kinds[6];
	};
};

struct bpf_batch_attr {
	uint64_t in_batch, out_batch, keys, values;
	uint32_t count, map_fd;
	uint64_t elem_flags, flags;
};

struct bpf_bind_attr {
	uint32_t prog_fd, map_fd, flags;
};

struct bpf_btf_load_attr {
	uint64_t btf, btf_log_buf;
	uint32_t btf_size, btf_log_size, btf_log_level;
};

struct bpf_func_info {
	uint32_t insn_off, type_id;
};

#define BPF_LINE_COLUMN_BITS 10

struct bpf_line_info {
	uint32_t insn_off, file_name_off, line_off, line_col;
};

union bpf_attr {
	struct bpf_btf_load_attr btf;
	struct bpf_map_create_attr map;
	struct bpf_element_attr element;
	struct bpf_load_attr load;
	struct bpf_test_run_attr test;
	struct bpf_id_attr id;
	struct bpf_info_attr info;
	struct bpf_raw_tracepoint_attr raw_tracepoint;
	struct bpf_link_attr link;
	struct bpf_batch_attr batch;
	struct bpf_bind_attr bind;
};

struct bpf_map_info {
	uint32_t type, id, key_size, value_size, max_entries, map_flags;
	char name[BPF_OBJ_NAME_LEN];
	uint32_t unused[6], btf_id, btf_key_type_id, btf_value_type_id, unused_too[3];
};

struct bpf_prog_info {
	uint32_t type, id;
	uint8_t tag[BPF_TAG_SIZE];
	uint32_t jited_prog_len, xlated_prog_len;
	uint64_t jited_prog_insns, xlated_prog_insns, load_time;
	uint32_t created_by_uid, nr_map_ids;
	uint64_t map_ids;
	char name[BPF_OBJ_NAME_LEN];
	uint32_t ifindex, gpl_compatible;
	uint64_t netns_dev, netns_ino;
	uint32_t nr_jited_ksyms, nr_jited_func_lens;
	uint64_t jited_ksyms, jited_func_lens;
	uint32_t btf_id, func_info_rec_size;
	uint64_t func_info;
	uint32_t nr_func_info, nr_line_info;
	uint64_t line_info, jited_line_info;
	uint32_t nr_jited_line_info, line_info_rec_size, jited_line_info_rec_size, nr_prog_tags;
	uint64_t prog_tags, run_time_ns, run_cnt, recursion_misses;
	uint32_t verified_insns, attach_btf_obj_id, attach_btf_id;
};

struct bpf_link_info {
	uint32_t type, id, prog_id;
	union {
		struct {
			uint64_t name;
			uint32_t name_len;
		} raw_tracepoint;
		struct {
			uint32_t attach_type, target_obj_id, target_btf_id;
		} tracing;
		uint64_t other_kinds[6];
	};
};

struct bpf_btf_info {
	uint64_t btf;
	uint32_t btf_size, id;
	uint64_t name;
	uint32_t name_len, kernel_btf;
};

_Static_assert(offsetof(struct bpf_load_attr, fd_array) == 120, "bpf_attr");
_Static_assert(sizeof(struct bpf_map_info) == 88, "bpf_map_info");
_Static_assert(sizeof(struct bpf_prog_info) == 232, "bpf_prog_info");

/* The contexts of KPROBE and PERF_EVENT programs: struct pt_regs, and that with two more words. */
#define BPF_REGS_SIZE 168
#define BPF_PERF_EVENT_DATA_SIZE (BPF_REGS_SIZE + 16)

#define BPF_RAW_ARGUMENTS_MAX 12

#endif
