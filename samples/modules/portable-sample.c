/*
 * A module that builds unchanged for Linux. Each write to its file fires its events:
 *
 *	modprobe portable-sample
 *	echo 'depot:*' > /sys/kernel/tracing/set_event
 *	echo Leeds > /proc/portable-sample
 *	cat /sys/kernel/tracing/trace /proc/portable-sample
 *
 * Linux's build needs `ccflags-y := -I$(src)` to find the header again.
 */
#include <linux/cpumask.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sched.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

#define CREATE_TRACE_POINTS
#include "portable-sample.h"

#define TOWN_SIZE 32
#define DUE_NS 2000000042ULL

static struct proc_dir_entry *entry;
static atomic_t parcels;
static bool watched;

int depot_watched(void)
{
	WRITE_ONCE(watched, true);
	return 0;
}

void depot_unwatched(void)
{
	WRITE_ONCE(watched, false);
}

static __printf(1, 2) void note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	trace_depot_note(cpu_online_mask, format, &arguments);
	va_end(arguments);
}

static ssize_t sample_write(struct file *file, const char __user *buffer, size_t size, loff_t *pos)
{
	char town[TOWN_SIZE] = "";
	int number;

	if (size >= sizeof(town))
		return -EMSGSIZE;
	if (copy_from_user(town, buffer, size))
		return -EFAULT;
	town[strcspn(town, "\n")] = '\0';

	number = atomic_inc_return(&parcels);
	trace_parcel_odd(number, PARCEL_WAITING);
	trace_parcel_brief(number, PARCEL_SENT);
	note("parcel %d for %s", number, town);
	trace_depot_label(town, cpumask_of(0), DUE_NS);
	trace_depot_scan(town, strlen(town));
	return (ssize_t)size;
}

static int sample_show(struct seq_file *seq, void *unused)
{
	seq_printf(seq, "parcels=%d watched=%d\n", atomic_read(&parcels), READ_ONCE(watched));
	return 0;
}

static int sample_open(struct inode *inode, struct file *file)
{
	trace_depot_open(current);
	return single_open(file, sample_show, NULL);
}

static const struct proc_ops sample_ops = {
	.proc_open = sample_open,
	.proc_read = seq_read,
	.proc_write = sample_write,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};

static int __init sample_init(void)
{
	entry = proc_create("portable-sample", 0644, NULL, &sample_ops);
	return entry ? 0 : -ENOMEM;
}

static void __exit sample_exit(void)
{
	proc_remove(entry);
}

module_init(sample_init);
module_exit(sample_exit);
MODULE_DESCRIPTION("Defines events as a module for Linux does");
MODULE_LICENSE("Dual MIT/GPL");
