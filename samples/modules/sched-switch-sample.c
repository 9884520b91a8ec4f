/*
 * Probes one of the kernel's tracepoints, to count each CPU's context switches:
 *
 *	modprobe sched-switch-sample		# or with pid=N, for the switches to one task
 *	cat /proc/sched-switch-sample
 */
#include <kernel/module.h>
#include <trace/events/sched.h>

#define FILE_NAME "sched-switch-sample"

static int pid = -1;
module_param(pid, int, 0444);
MODULE_PARM_DESC(pid, "Count only the switches to this task");

/* Each CPU writes only its own, with interrupts off, so they need no lock. */
static u64 switches[NR_CPUS];

/* This runs inside the scheduler, which holds its lock: it must not sleep, or wake a task. */
static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	u64 *count = &switches[smp_processor_id()];

	if (pid < 0 || next->pid == pid)
		WRITE_ONCE(*count, *count + 1);
}

static int show_counts(struct file *file, struct text *text)
{
	for (unsigned int cpu = 0; cpu < num_online_cpus(); cpu++)
		text_printf(text, "cpu%u %lu\n", cpu, READ_ONCE(switches[cpu]));
	return 0;
}

static long sample_read(struct file *file, struct io *io, s64 *pos)
{
	return text_read(file, io, pos, show_counts);
}

static const struct file_ops sample_ops = { .read = sample_read, .llseek = file_llseek };

static int __init sample_init(void)
{
	int err = proc_create(FILE_NAME, 0444, &sample_ops);

	if (err)
		return err;
	err = register_trace_sched_switch(probe_switch, NULL);
	if (err)
		proc_remove(FILE_NAME);
	return err;
}

static void __exit sample_exit(void)
{
	unregister_trace_sched_switch(probe_switch, NULL);
	tracepoint_synchronize_unregister();
	proc_remove(FILE_NAME);
}

module_init(sample_init);
module_exit(sample_exit);
MODULE_DESCRIPTION("Counts context switches with a probe on sched_switch");
MODULE_LICENSE("Dual MIT/GPL");
