/* The files of /proc that describe the CPUs, and how they have spent their time. */
#include <kernel/cpuinfo.h>
#include <kernel/node.h>
#include <kernel/sched.h>
#include <kernel/smp.h>
#include <kernel/task.h>
#include <kernel/time.h>

static int cpuinfo_show(struct file *file __maybe_unused, struct text *text)
{
	for_each_cpu(cpu)
		cpu_describe(cpu, text);
	return 0;
}

static int interrupts_show(struct file *file __maybe_unused, struct text *text)
{
	interrupts_describe(text);
	return 0;
}

/* Writes value / unit with two decimals, and a separator. */
static void show_fraction(struct text *text, u64 value, u64 unit, char separator)
{
	text_printf(text, "%lu.%02lu%c", value / unit, value % unit * 100 / unit, separator);
}

static struct sched_statistics all_cpus(void)
{
	struct sched_statistics sum = { 0 }, one;

	for_each_cpu(cpu) {
		sched_get_statistics(cpu, &one);
		sum.user_ns += one.user_ns;
		sum.system_ns += one.system_ns;
		sum.idle_ns += one.idle_ns;
		sum.iowait_ns += one.iowait_ns;
		sum.in_iowait += one.in_iowait;
		sum.switches += one.switches;
		sum.runnable += one.runnable;
	}
	return sum;
}

static void show_cpu_times(struct text *text, const struct sched_statistics *times)
{
	text_printf(text, " %ld 0 %ld %ld %ld 0 0 0 0 0\n", ns_to_clock_ticks(times->user_ns),
		    ns_to_clock_ticks(times->system_ns),
		    ns_to_clock_ticks(times->idle_ns - times->iowait_ns),
		    ns_to_clock_ticks(times->iowait_ns));
}

static int stat_show(struct file *file __maybe_unused, struct text *text)
{
	struct sched_statistics sum = all_cpus(), one;
	struct task_statistics tasks;

	text_puts(text, "cpu ");
	show_cpu_times(text, &sum);
	for_each_cpu(cpu) {
		sched_get_statistics(cpu, &one);
		text_printf(text, "cpu%u", cpu);
		show_cpu_times(text, &one);
	}
	task_get_statistics(&tasks);
	text_printf(text, "ctxt %lu\nbtime %lu\nprocesses %lu\nprocs_running %u\n", sum.switches,
		    (realtime_ns() - clock_ns()) / NSEC_PER_SEC, tasks.forks, sum.runnable);
	text_printf(text, "procs_blocked %u\n", sum.in_iowait);
	return 0;
}

static int uptime_show(struct file *file __maybe_unused, struct text *text)
{
	show_fraction(text, clock_ns(), NSEC_PER_SEC, ' ');
	show_fraction(text, all_cpus().idle_ns, NSEC_PER_SEC, '\n');
	return 0;
}

NODE_ADD(proc_root, "cpuinfo", S_IFREG | 0444, .show = cpuinfo_show);
NODE_ADD(proc_root, "interrupts", S_IFREG | 0444, .show = interrupts_show);
NODE_ADD(proc_root, "stat", S_IFREG | 0444, .show = stat_show);
NODE_ADD(proc_root, "uptime", S_IFREG | 0444, .show = uptime_show);
