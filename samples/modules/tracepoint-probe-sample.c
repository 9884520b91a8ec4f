/*
 * Probes the tracepoint of tracepoint-sample.c. Either module may be loaded or removed first:
 * while the tracepoint is not there, the probe waits for it.
 */
#include "tracepoint-sample.h"
#include <kernel/module.h>

/*
 * A probe takes the pointer that it was registered with, then the tracepoint's arguments. It runs
 * in the caller's context with preemption off, so it may log but must not sleep.
 */
static void probe_open(void *data, const char *path, unsigned int count)
{
	pr_info("tracepoint-probe-sample: %s (pid %d) opened %s, count=%u\n", current->comm,
		current->pid, path, count);
}

static int __init probe_init(void)
{
	return register_trace_sample_open(probe_open, NULL);
}

static void __exit probe_exit(void)
{
	unregister_trace_sample_open(probe_open, NULL);
	tracepoint_synchronize_unregister();
}

module_init(probe_init);
module_exit(probe_exit);
MODULE_DESCRIPTION("Logs each firing of tracepoint-sample's tracepoint");
MODULE_LICENSE("Dual MIT/GPL");
