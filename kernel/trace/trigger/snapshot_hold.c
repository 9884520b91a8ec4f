/* Keeping the snapshot allocated while a trigger may take one. */
#include <trace/snapshot.h>
#include <trace/tracer.h>

int trace_snapshot_hold(struct trace_instance *instance)
{
	int err = instance->tracer->show_kept ? -TRACE_EBUSY : trace_snapshot_allocate(instance);

	if (!err)
		instance->snapshot_holds++;
	return err;
}

void trace_snapshot_put(struct trace_instance *instance)
{
	instance->snapshot_holds--;
}
