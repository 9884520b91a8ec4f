/* /sys/kernel/debug/crash: stops the kernel on request, to show what a crash leaves behind. */
#include "debugfs.h"
#include <kernel/printk.h>

static int crash_store(const struct debugfs_entry *entry, struct trace_span command,
		       struct trace_error *error)
{
	(void)entry;
	if (trace_span_is(trace_trim(command), "panic"))
		panic("asked for through /sys/kernel/debug/crash");
	return trace_refuse(error, NULL, "Expected panic");
}

const struct debugfs_node debugfs_crash_node = { .store = crash_store };
