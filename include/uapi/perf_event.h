/* The ABI of perf_event_open(2), as its manual page describes it. */
#ifndef UAPI_PERF_EVENT_H
#define UAPI_PERF_EVENT_H

#include <stddef.h>
#include <stdint.h>

#define PERF_TYPE_HARDWARE 0
#define PERF_TYPE_SOFTWARE 1
#define PERF_TYPE_TRACEPOINT 2

enum perf_software_id {
	PERF_COUNT_SW_CPU_CLOCK,
	PERF_COUNT_SW_TASK_CLOCK,
	PERF_COUNT_SW_PAGE_FAULTS,
	PERF_COUNT_SW_CONTEXT_SWITCHES,
	PERF_COUNT_SW_CPU_MIGRATIONS,
	PERF_COUNT_SW_PAGE_FAULTS_MIN,
	PERF_COUNT_SW_PAGE_FAULTS_MAJ,
	PERF_COUNT_SW_ALIGNMENT_FAULTS,
	PERF_COUNT_SW_EMULATION_FAULTS,
	PERF_COUNT_SW_DUMMY,
	PERF_COUNT_SW_BPF_OUTPUT,
	PERF_COUNT_SW_MAX
};

#define PERF_SAMPLE_IP 0x1
#define PERF_SAMPLE_TID 0x2
#define PERF_SAMPLE_TIME 0x4
#define PERF_SAMPLE_ADDR 0x8
#define PERF_SAMPLE_READ 0x10
#define PERF_SAMPLE_CALLCHAIN 0x20
#define PERF_SAMPLE_ID 0x40
#define PERF_SAMPLE_CPU 0x80
#define PERF_SAMPLE_PERIOD 0x100
#define PERF_SAMPLE_STREAM_ID 0x200
#define PERF_SAMPLE_RAW 0x400
#define PERF_SAMPLE_BRANCH_STACK 0x800
#define PERF_SAMPLE_REGS_USER 0x1000
#define PERF_SAMPLE_STACK_USER 0x2000
#define PERF_SAMPLE_DATA_SRC 0x8000
#define PERF_SAMPLE_IDENTIFIER 0x10000
#define PERF_SAMPLE_REGS_INTR 0x40000

#define PERF_SAMPLE_REGS_ABI_NONE 0
#define PERF_SAMPLE_REGS_ABI_64 2

/* The bits of sample_regs_user and sample_regs_intr. */
enum perf_event_x86_regs {
	PERF_REG_X86_AX,
	PERF_REG_X86_BX,
	PERF_REG_X86_CX,
	PERF_REG_X86_DX,
	PERF_REG_X86_SI,
	PERF_REG_X86_DI,
	PERF_REG_X86_BP,
	PERF_REG_X86_SP,
	PERF_REG_X86_IP,
	PERF_REG_X86_FLAGS,
	PERF_REG_X86_CS,
	PERF_REG_X86_SS,
	PERF_REG_X86_DS,
	PERF_REG_X86_ES,
	PERF_REG_X86_FS,
	PERF_REG_X86_GS,
	PERF_REG_X86_R8,
	PERF_REG_X86_R9,
	PERF_REG_X86_R10,
	PERF_REG_X86_R11,
	PERF_REG_X86_R12,
	PERF_REG_X86_R13,
	PERF_REG_X86_R14,
	PERF_REG_X86_R15,
	PERF_REG_X86_64_MAX
};

/* A PERF_SAMPLE_DATA_SRC that says "not available" in each of its fields. */
#define PERF_MEM_NA 0x1e05080021

#define PERF_FORMAT_TOTAL_TIME_ENABLED 0x1
#define PERF_FORMAT_TOTAL_TIME_RUNNING 0x2
#define PERF_FORMAT_ID 0x4
#define PERF_FORMAT_GROUP 0x8
#define PERF_FORMAT_LOST 0x10

#define PERF_FLAG_FD_NO_GROUP 0x1
#define PERF_FLAG_FD_OUTPUT 0x2
#define PERF_FLAG_PID_CGROUP 0x4
#define PERF_FLAG_FD_CLOEXEC 0x8

#define PERF_ATTR_SIZE_VER0 64

struct perf_event_attr {
	uint32_t type, size;
	uint64_t config;
	union {
		uint64_t sample_period, sample_freq;
	};
	uint64_t sample_type, read_format;
	uint64_t disabled : 1, inherit : 1, pinned : 1, exclusive : 1, exclude_user : 1,
		exclude_kernel : 1, exclude_hv : 1, exclude_idle : 1, mmap : 1, comm : 1, freq : 1,
		inherit_stat : 1, enable_on_exec : 1, task : 1, watermark : 1, precise_ip : 2,
		mmap_data : 1, sample_id_all : 1, exclude_host : 1, exclude_guest : 1,
		exclude_callchain_kernel : 1, exclude_callchain_user : 1, mmap2 : 1, comm_exec : 1,
		use_clockid : 1, context_switch : 1, write_backward : 1, namespaces : 1,
		ksymbol : 1, bpf_event : 1, aux_output : 1, cgroup : 1, text_poke : 1, build_id : 1,
		inherit_thread : 1, remove_on_exec : 1, sigtrap : 1, reserved_flags : 26;
	union {
		uint32_t wakeup_events, wakeup_watermark;
	};
	uint32_t bp_type;
	uint64_t config1, config2, branch_sample_type, sample_regs_user;
	uint32_t sample_stack_user;
	int32_t clockid;
	uint64_t sample_regs_intr;
	uint32_t aux_watermark;
	uint16_t sample_max_stack, reserved2;
	uint32_t aux_sample_size, reserved3;
	uint64_t sig_data, config3;
};

#define PERF_EVENT_IOC_ENABLE 0x2400
#define PERF_EVENT_IOC_DISABLE 0x2401
#define PERF_EVENT_IOC_REFRESH 0x2402
#define PERF_EVENT_IOC_RESET 0x2403
#define PERF_EVENT_IOC_PERIOD 0x40082404
#define PERF_EVENT_IOC_SET_OUTPUT 0x2405
#define PERF_EVENT_IOC_SET_FILTER 0x40082406
#define PERF_EVENT_IOC_ID 0x80082407
#define PERF_EVENT_IOC_SET_BPF 0x40042408
#define PERF_EVENT_IOC_PAUSE_OUTPUT 0x40042409
#define PERF_IOC_FLAG_GROUP 0x1

#define PERF_CAP_BIT0_IS_DEPRECATED 0x2

/* The first page of a mapped ring. */
struct perf_event_mmap_page {
	uint32_t version, compat_version, lock, index;
	int64_t offset;
	uint64_t time_enabled, time_running, capabilities;
	uint8_t user_clock[24];
	uint32_t size;
	uint8_t reserved[948];
	uint64_t data_head, data_tail, data_offset, data_size;
};

#define PERF_RECORD_MMAP 1
#define PERF_RECORD_LOST 2
#define PERF_RECORD_COMM 3
#define PERF_RECORD_EXIT 4
#define PERF_RECORD_FORK 7
#define PERF_RECORD_SAMPLE 9
#define PERF_RECORD_MMAP2 10
#define PERF_RECORD_SWITCH 14
#define PERF_RECORD_SWITCH_CPU_WIDE 15
#define PERF_RECORD_KSYMBOL 17
#define PERF_RECORD_BPF_EVENT 18

#define PERF_RECORD_KSYMBOL_TYPE_BPF 1
#define PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER 0x1
#define PERF_BPF_EVENT_PROG_LOAD 1
#define PERF_BPF_EVENT_PROG_UNLOAD 2

#define PERF_RECORD_MISC_KERNEL 0x1
#define PERF_RECORD_MISC_USER 0x2
#define PERF_RECORD_MISC_MMAP_DATA 0x2000
#define PERF_RECORD_MISC_COMM_EXEC 0x2000
#define PERF_RECORD_MISC_SWITCH_OUT 0x2000
#define PERF_RECORD_MISC_SWITCH_OUT_PREEMPT 0x4000

struct perf_event_header {
	uint32_t type;
	uint16_t misc, size;
};

/* In a call chain, these come before the kernel's frames and the program's. */
#define PERF_CONTEXT_KERNEL ((uint64_t)-128)
#define PERF_CONTEXT_USER ((uint64_t)-512)

_Static_assert(sizeof(struct perf_event_attr) == 136, "PERF_ATTR_SIZE_VER8");
_Static_assert(offsetof(struct perf_event_mmap_page, data_head) == 1024, "perf_event_mmap_page");

#endif
