/* What writing to `snapshot` does. It reads as `trace` does. */
#include "tracing.h"
#include <trace/snapshot.h>
#include <trace/tracer.h>

enum {
	SNAPSHOT_FREE,
	SNAPSHOT_TAKE
};

int snapshot_store(const struct debugfs_entry *entry, struct trace_span command,
		   struct trace_error *error)
{
	uint64_t value;
	int err = trace_parse_number(command, 10, &value, error);

	if (err)
		return err;
	if (entry->instance->tracer->show_kept)
		return trace_fail(error, EBUSY, NULL, "The current tracer uses the snapshot");
	if (value == SNAPSHOT_FREE) {
		if (entry->cpu != TRACE_ALL_CPUS)
			return trace_refuse(error, NULL, "Only all CPUs' snapshots can be freed");
		err = trace_snapshot_free(entry->instance);
		if (err == -EBUSY)
			error->cause = "A trigger uses the snapshot";
	} else if (value == SNAPSHOT_TAKE) {
		err = trace_snapshot_allocate(entry->instance);
		if (err)
			return err;
		trace_port_probe_enter();
		trace_snapshot_take(entry->instance, entry->cpu);
		trace_port_probe_leave();
		/* Wait, so that records being written are in the snapshot on return. */
		trace_port_wait_for_probes();
	} else {
		trace_snapshot_clear(entry->instance, entry->cpu);
	}
	return err;
}
