/*
 * The kernel's half of trace-exits, which shows CO-RE: compile once, run everywhere.
 *
 * The structure below names only the members that are read, in any order. When the program is
 * loaded, libbpf finds their real offsets in the running kernel's BTF.
 */
#include <linux/bpf.h>
/* That header defines the types that these use. */
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

char licence[] SEC("license") = "Dual MIT/GPL";

struct task_struct {
	int tgid, exit_code;
	struct task_struct *real_parent;
	__u64 start_time;
	unsigned long maj_flt; /* Linux counts these, and tracekern has none */
} __attribute__((preserve_access_index));

/* The loader sets the first, and reads the others. */
const volatile int parent;
int exit_code;
__u64 lifetime_ns;
long major_faults = -1;

/* In a tp_btf program the argument is a typed pointer, which needs no helper to read through. */
SEC("tp_btf/sched_process_exit")
int BPF_PROG(note_exit, struct task_struct *task)
{
	if (task->real_parent->tgid != parent)
		return 0;
	exit_code = task->exit_code;
	lifetime_ns = bpf_ktime_get_ns() - task->start_time;
	if (bpf_core_field_exists(task->maj_flt))
		major_faults = (long)task->maj_flt;
	return 0;
}
