/*
 * Defines a tracepoint, and fires it whenever /proc/tracepoint-sample is opened. That is all the
 * file is for, so the open then fails. tracepoint-probe-sample.c is the other half.
 */
#include "tracepoint-sample.h"
#include <kernel/module.h>

#define FILE_NAME "tracepoint-sample"

DEFINE_TRACE(sample_open);
/* Lets other modules fire it too. To probe it, they need only the header. */
EXPORT_TRACEPOINT_SYMBOL(sample_open);

static atomic_t opens;

static int sample_open(struct file *file)
{
	/* One NOP, until a probe is registered. */
	trace_sample_open("/proc/" FILE_NAME, atomic_inc_return(&opens));
	return -EPERM;
}

static const struct file_ops sample_ops = { .open = sample_open };

static int __init sample_init(void)
{
	return proc_create(FILE_NAME, 0444, &sample_ops);
}

static void __exit sample_exit(void)
{
	proc_remove(FILE_NAME);
}

module_init(sample_init);
module_exit(sample_exit);
MODULE_DESCRIPTION("Fires a tracepoint when /proc/tracepoint-sample is opened");
MODULE_LICENSE("Dual MIT/GPL");
