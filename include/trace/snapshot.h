/* The snapshot: a spare ring for each CPU, which trades places with the live one. */
#ifndef TRACE_SNAPSHOT_H
#define TRACE_SNAPSHOT_H

#include <trace/instance.h>
TRACE_BEGIN_C

/* Gives the spare rings memory, if they have none. */
int trace_snapshot_allocate(struct trace_instance *instance);

/* Refused with -TRACE_EBUSY while it is held. */
int trace_snapshot_free(struct trace_instance *instance);

/* For triggers: allocates it, and keeps it from being freed until the put. */
int trace_snapshot_hold(struct trace_instance *instance);
void trace_snapshot_put(struct trace_instance *instance);

/* Returns false if there is no snapshot, or its rings are being changed. Context: probe. */
bool trace_snapshot_take(struct trace_instance *instance, int cpus);

void trace_snapshot_clear(struct trace_instance *instance, int cpus);

static inline bool trace_snapshot_is_allocated(const struct trace_instance *instance)
{
	return trace_spare_ring(&instance->buffers[0])->data;
}

TRACE_END_C
#endif
