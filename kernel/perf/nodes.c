/* What tools learn of perf events from /sys and /proc/sys. */
#include "perf.h"
#include <kernel/event_sources.h>

#define PERF_FOR_ROOT_ONLY 3 /* Debian's number for the policy that is fixed here */

static const struct node software_nodes[] = {
	{ "type", NUMBER_FILE(PERF_TYPE_SOFTWARE) },
	{ 0 },
};

static const struct node tracepoint_nodes[] = {
	{ "type", NUMBER_FILE(PERF_TYPE_TRACEPOINT) },
	{ 0 },
};

NODE_ADD(event_source_devices, "software", S_IFDIR | 0755, .children = software_nodes);
NODE_ADD(event_source_devices, "tracepoint", S_IFDIR | 0755, .children = tracepoint_nodes);

static const struct node event_source_nodes[] = {
	{ "devices", S_IFDIR | 0755, .children = event_source_devices },
	{ 0 },
};

static const struct node bus_nodes[] = {
	{ "event_source", S_IFDIR | 0755, .children = event_source_nodes },
	{ 0 },
};

NODE_ADD(sysfs_root, "bus", S_IFDIR | 0755, .children = bus_nodes);

NODE_ADD(proc_sys_kernel, "perf_event_max_sample_rate", NUMBER_FILE(PERF_SAMPLE_RATE_MAX));
NODE_ADD(proc_sys_kernel, "perf_event_max_stack", NUMBER_FILE(PERF_STACK_MAX));
NODE_ADD(proc_sys_kernel, "perf_event_paranoid", NUMBER_FILE(PERF_FOR_ROOT_ONLY));
